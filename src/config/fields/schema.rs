//! JSON Schemas learnt from the readers themselves, so that the two cannot disagree.
//!
//! A reader is run on an empty map, and each parser that it names is shown null. The parser's
//! refusal says what it wants.

use serde_json::{Map, Value, json};

use super::{Fields, Findings};
use crate::tree::Tree;
use crate::{Fault, Origin};

#[derive(Default)]
pub(super) struct Properties(Map<String, Value>);

impl Properties {
    /// Notes a key whose type is not known, or not yet.
    pub(super) fn name(&mut self, key: &str) {
        self.0.entry(key).or_insert_with(|| json!({}));
    }

    pub(super) fn define(&mut self, key: &str, schema: Value) {
        self.0.insert(key.to_owned(), nullable(schema));
    }
}

/// What `reader` makes of an empty map, and the schema of the maps that it takes. That requires no
/// key, since any may come from another file.
pub(crate) fn describe<T>(reader: impl FnOnce(&mut Fields) -> T) -> (T, Value) {
    let mut fields = Fields {
        tree: &Tree::empty_map(&Origin::file("")),
        known: Vec::new(),
        findings: &mut Findings::default(),
        properties: Some(Properties::default()),
    };
    let result = reader(&mut fields);
    let Properties(properties) = fields.properties.unwrap_or_default();
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    (result, schema)
}

/// The schema of what `parse` takes.
pub(crate) fn of<T>(parse: impl FnOnce(&Tree) -> Result<T, Fault>) -> Value {
    let refusal = parse(&Tree::new(Value::Null, &Origin::file(""))).err();
    let wanted = refusal.and_then(|fault| fault.wanted);
    wanted.map_or_else(|| json!({}), |schema| *schema)
}

pub(crate) fn nullable(mut schema: Value) -> Value {
    let nulls = [
        ("type", json!("null")),
        ("enum", Value::Null),
        ("anyOf", json!({"type": "null"})),
    ];
    for (keyword, choice) in nulls {
        match schema.get_mut(keyword) {
            Some(Value::Array(choices)) => choices.push(choice),
            Some(only) => *only = json!([only.take(), choice]),
            None => {}
        }
    }
    schema
}
