//! Brings an object into the form in which it is stored.

mod definition;

use serde_json::{Map, Value};

use super::{Role, Schema};
use crate::field::{MAX_FAULTS, Path, Trail};

/// Above this, not every whole number has a float of its own.
pub(super) const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

impl Schema {
    /// Removes the fields that the schema does not know, and returns their paths.
    ///
    /// It also drops nulls that are neither allowed nor defaulted, drops empty fields of
    /// `metadata`, and writes whole numbers as integers, as a trip through kube-apiserver does.
    pub fn prune(&self, value: &mut Value) -> Vec<Path> {
        Pruner::run(self, value, false)
    }

    /// As `prune`, but a null outside `metadata` is left for validation to refuse.
    pub fn prune_unknown(&self, value: &mut Value) -> Vec<Path> {
        Pruner::run(self, value, true)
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

struct Pruner {
    keeps_nulls: bool,
    unknown: Vec<Path>,
}

impl Pruner {
    fn run(schema: &Schema, value: &mut Value, keeps_nulls: bool) -> Vec<Path> {
        let unknown = Vec::new();
        let mut pruner = Self {
            keeps_nulls,
            unknown,
        };
        pruner.prune(Some(schema), value, false, &Trail::Root);
        pruner.unknown
    }

    fn note_unknown(&mut self, at: &Trail<'_>) {
        if self.unknown.len() < MAX_FAULTS {
            self.unknown.push(at.path());
        }
    }

    /// `preserved` comes from a list that preserves unknown fields, or from an unknown field.
    fn prune(
        &mut self,
        schema: Option<&Schema>,
        value: &mut Value,
        preserved: bool,
        at: &Trail<'_>,
    ) {
        let preserved = preserved || schema.is_some_and(|schema| schema.preserve_unknown_fields);
        let format = schema.and_then(|schema| schema.format.as_deref());
        match value {
            _ if format == Some(definition::FORMAT) => self.prune_definition(value, at),
            Value::Object(members) => self.prune_members(schema, members, preserved, at),
            Value::Array(items) => {
                let schema = schema.and_then(|schema| schema.items.as_deref());
                for (index, item) in items.iter_mut().enumerate() {
                    self.prune(schema, item, preserved, &Trail::Index(at, index));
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

    fn prune_members(
        &mut self,
        schema: Option<&Schema>,
        members: &mut Map<String, Value>,
        preserved: bool,
        at: &Trail<'_>,
    ) {
        let is_metadata = schema.is_some_and(|schema| schema.role == Role::Metadata);
        if is_metadata {
            blank_null_entries(members);
        }
        let outside = self.keeps_nulls;
        self.keeps_nulls &= !is_metadata;
        members.retain(|name, member| {
            let at = Trail::Field(at, name);
            let declared = schema.and_then(|schema| schema.member(name));
            if declared.is_none() && !preserved {
                self.note_unknown(&at);
                return false;
            }
            self.prune(declared, member, declared.is_none(), &at);
            declared.is_none_or(|declared| match member {
                Value::Null => self.keeps_nulls || declared.nullable || declared.default.is_some(),
                _ => !(is_metadata && is_omitted(name, member)),
            })
        });
        self.keeps_nulls = outside;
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
