mod cost;
mod keywords;
mod rules;
mod structure;

use serde_json::{Value, json};

use super::Schema;

/// The schema of a kind whose one field, `v`, is as given.
fn with_field(field: Value) -> Schema {
    Schema::for_resource(&json!({"type": "object", "properties": {"v": field}})).unwrap()
}

fn ruled(mut schema: Value, rule: &str) -> Value {
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    schema
}

fn faults(schema: &Schema, new: Value, old: Option<Value>) -> Vec<String> {
    let old = old.map(|old| json!({"v": old}));
    let errors = schema.validate(&json!({"v": new}), old.as_ref());
    errors.iter().map(ToString::to_string).collect()
}
