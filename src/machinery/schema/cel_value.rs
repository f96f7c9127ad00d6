//! JSON values as CEL rules see them.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::cel::{self, functions};
use serde_json::Value;

use super::{ListType, Schema, Type, format};

const RESERVED_WORDS: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// Sets and map lists are put in the order of `like`'s, since their order is no part of equality.
pub(super) fn convert(schema: Option<&Schema>, value: &Value, like: Option<&Value>) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(*truth),
        Value::Number(number) => match (number.as_i64(), schema.and_then(|s| s.value_type)) {
            (None, _) | (_, Some(Type::Number)) => number.as_f64().unwrap_or(f64::NAN).into(),
            (Some(integer), _) => cel::Value::Int(integer),
        },
        Value::String(text) => string(schema.and_then(|schema| schema.format.as_deref()), text),
        Value::Array(items) => list(schema, items, like),
        Value::Object(members) => {
            let mut map = HashMap::new();
            for (name, member) in members {
                let like = like.and_then(|like| like.get(name));
                let converted = convert(schema.and_then(|s| s.member(name)), member, like);
                if !schema.is_some_and(|schema| schema.properties.contains_key(name)) {
                    map.insert(name.clone(), converted);
                } else if !member.is_null() {
                    if RESERVED_WORDS.contains(&name.as_str()) {
                        map.insert(format!("__{name}__"), converted.clone());
                    }
                    map.insert(escape(name), converted);
                }
            }
            map.into()
        }
    }
}

fn string(format: Option<&str>, text: &str) -> cel::Value {
    let shared = Arc::new(text.to_owned());
    let typed = match format {
        Some("byte") => format::decode_bytes(text).map(|bytes| cel::Value::Bytes(bytes.into())),
        Some("date-time") => functions::timestamp(shared.clone()).ok(),
        Some("date") => functions::timestamp(format!("{text}T00:00:00Z").into()).ok(),
        Some("duration") => functions::duration(shared.clone()).ok(),
        _ => None,
    };
    typed.unwrap_or(cel::Value::String(shared))
}

fn list(schema: Option<&Schema>, items: &[Value], like: Option<&Value>) -> cel::Value {
    let model = like
        .and_then(Value::as_array)
        .map_or(&[][..], Vec::as_slice);
    let mut placed: Vec<(usize, &Value)> = items.iter().enumerate().collect();
    if let Some(schema) = schema.filter(|schema| schema.list_type != ListType::Atomic) {
        let positions: HashMap<Option<Value>, usize> = model
            .iter()
            .map(|item| schema.identity(item))
            .zip(0..)
            .collect();
        for (position, item) in &mut placed {
            *position = *positions.get(&schema.identity(item)).unwrap_or(&usize::MAX);
        }
        placed.sort_by_key(|(position, _)| *position);
    }
    let item_schema = schema.and_then(|schema| schema.items.as_deref());
    let converted = |(position, item)| convert(item_schema, item, model.get::<usize>(position));
    cel::Value::List(Arc::new(placed.into_iter().map(converted).collect()))
}

fn escape(name: &str) -> String {
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}
