//! The JSON Schema of the values, for editors. `manifests/values.schema.json` is a copy of it.

use machinery::yaml;
use serde_json::{Value, json};

use super::sources::UMBRELLA_KEY;
use super::{DEFAULTS, Values};
use crate::addons;
use crate::fields::schema::describe;

pub(crate) fn generate() -> Value {
    let (_, mut schema) = describe(|fields| Values::read(fields, "cluster"));
    add_defaults(&mut schema, &yaml::from_str(DEFAULTS).unwrap());
    schema["properties"]["addons"] = addons::schema::addons();
    schema["properties"]["autoscaler"] = addons::schema::autoscaler();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "The values of a capo-boot cluster".into();
    schema["properties"][UMBRELLA_KEY] = json!({"$ref": "#"});
    schema
}

fn add_defaults(schema: &mut Value, defaults: &Value) {
    match (schema.get_mut("properties"), defaults.as_object()) {
        (Some(properties), Some(defaults)) => {
            for (key, default) in defaults {
                add_defaults(&mut properties[key], default);
            }
        }
        _ => schema["default"] = defaults.clone(),
    }
}
