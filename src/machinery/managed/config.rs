//! Checks that an applied configuration can be merged. No message quotes a value other than a
//! list's key.

use serde_json::Value;

use super::ApplyError;
use super::shape::Shape;
use crate::schema::{ListType, Schema, Type, type_name};

pub(super) fn check(schema: &Schema, config: &Value) -> Result<(), ApplyError> {
    if !config["metadata"]["managedFields"].is_null() {
        let why = "metadata.managedFields must be nil";
        return Err(ApplyError::Invalid(why.to_owned()));
    }
    check_node(schema, config, false)
        .map_err(|Fault { path, problem }| ApplyError::Mistyped(format!("{path}: {problem}")))
}

struct Fault {
    path: String,
    problem: String,
}

impl Fault {
    fn new(problem: impl Into<String>) -> Self {
        Self {
            path: String::new(),
            problem: problem.into(),
        }
    }

    fn under(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

/// `open` says that an enclosing node preserves unknown fields.
fn check_node(schema: &Schema, value: &Value, open: bool) -> Result<(), Fault> {
    let open = open || schema.preserve_unknown_fields;
    let expected = match schema.value_type {
        _ if value.is_null() => None,
        Some(Type::Object) if !value.is_object() => Some("map"),
        Some(Type::Array) if !value.is_array() => Some("list"),
        Some(Type::String) if !value.is_string() => Some("string"),
        Some(Type::Boolean) if !value.is_boolean() => Some("boolean"),
        Some(Type::Integer | Type::Number) if !value.is_number() => Some("numeric (int or float)"),
        _ => None,
    };
    if let Some(expected) = expected {
        let found = type_name(value);
        return Err(Fault::new(format!("expected {expected}, got {found}")));
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        match schema.member(name) {
            Some(declared) => check_node(declared, member, open),
            None if open || schema.properties.is_empty() => Ok(()),
            None => Err(Fault::new("field not declared in schema")),
        }
        .map_err(|fault| fault.under(&format!(".{name}")))?;
    }
    if let (Some(items), Some(list)) = (&schema.items, value.as_array()) {
        for (index, item) in list.iter().enumerate() {
            let is_scalar = !item.is_object() && !item.is_array();
            if schema.list_type == ListType::Set && !is_scalar {
                let problem = format!("element {index} of a set is not a scalar");
                return Err(Fault::new(problem));
            }
            if schema.list_type != ListType::Atomic && schema.identity(item).is_none() {
                let problem = format!("element {index} of an associative list has no key");
                return Err(Fault::new(problem));
            }
            check_node(items, item, open).map_err(|fault| fault.under(&format!("[{index}]")))?;
        }
        let parts = Shape::of(schema).parts(value).unwrap_or_default();
        if let Some((element, _)) = parts.iter().find(|(_, items)| items.len() > 1) {
            let key = element.describe();
            return Err(Fault::new(format!("duplicate entries for key {key}")));
        }
    }
    Ok(())
}
