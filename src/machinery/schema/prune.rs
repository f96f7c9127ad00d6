//! Brings an object into the form in which it is stored.

use serde_json::{Map, Value};

use super::{Role, Schema};
use crate::field::{Path, Trail};

/// Above this, not every whole number has a float of its own.
const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

impl Schema {
    /// Removes the fields that the schema does not know, and returns their paths.
    ///
    /// It also drops nulls that are neither allowed nor defaulted, drops empty fields of
    /// `metadata`, and writes whole numbers as integers, as a trip through kube-apiserver does.
    pub fn prune(&self, value: &mut Value) -> Vec<Path> {
        let mut unknown = Vec::new();
        prune(Some(self), value, false, &Trail::Root, &mut unknown);
        unknown
    }

    /// Fills in defaults for what is absent, or null where null is not allowed.
    pub fn apply_defaults(&self, value: &mut Value) {
        if let (true, Some(default)) = (value.is_null() && !self.nullable, &self.default) {
            *value = default.clone();
        }
        match value {
            Value::Object(members) => {
                for (name, property) in &self.properties {
                    if let Some(default) = &property.default {
                        members.entry(name).or_insert_with(|| default.clone());
                    }
                }
                for (name, member) in members {
                    if let Some(schema) = self.member(name) {
                        schema.apply_defaults(member);
                    }
                }
            }
            Value::Array(items) => {
                if let Some(schema) = &self.items {
                    items
                        .iter_mut()
                        .for_each(|item| schema.apply_defaults(item));
                }
            }
            _ => {}
        }
    }
}

/// `preserved` comes from a list that preserves unknown fields, or from an unknown field.
fn prune(
    schema: Option<&Schema>,
    value: &mut Value,
    preserved: bool,
    at: &Trail<'_>,
    unknown: &mut Vec<Path>,
) {
    let preserved = preserved || schema.is_some_and(|schema| schema.preserve_unknown_fields);
    match value {
        Value::Object(members) => {
            let is_metadata = schema.is_some_and(|schema| schema.role == Role::Metadata);
            if is_metadata {
                blank_null_entries(members);
            }
            members.retain(|name, member| {
                let at = Trail::Field(at, name);
                let declared = schema.and_then(|schema| schema.member(name));
                if declared.is_none() && !preserved {
                    unknown.push(at.path());
                    return false;
                }
                prune(declared, member, declared.is_none(), &at, unknown);
                declared.is_none_or(|declared| match member {
                    Value::Null => declared.nullable || declared.default.is_some(),
                    _ => !(is_metadata && is_omitted(name, member)),
                })
            });
        }
        Value::Array(items) => {
            let schema = schema.and_then(|schema| schema.items.as_deref());
            for (index, item) in items.iter_mut().enumerate() {
                prune(schema, item, preserved, &Trail::Index(at, index), unknown);
            }
        }
        Value::Number(number) if number.is_f64() => {
            let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() <= MAX_EXACT_FLOAT;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}

/// `key:` with no value in YAML is a label or annotation that is empty, not one that is absent.
fn blank_null_entries(metadata: &mut Map<String, Value>) {
    for name in ["labels", "annotations"] {
        if let Some(Value::Object(entries)) = metadata.get_mut(name) {
            for entry in entries.values_mut().filter(|entry| entry.is_null()) {
                *entry = "".into();
            }
        }
    }
}

fn is_omitted(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => name == "generation" && value == 0,
    }
}
