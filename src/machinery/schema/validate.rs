//! Checks a value against a schema.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::prune::MAX_EXACT_FLOAT;
use super::{ListType, Schema, Type, format, metadata, rules, type_name};
use crate::field::{Error, ErrorKind, MAX_FAULTS, Path, Trail};

/// What is wrong with an object.
#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<Error>,
    /// Rules that fail only for values which the update leaves as they were.
    pub excused: Vec<Error>,
}

impl Schema {
    /// Everything that is wrong with `new`, which should be pruned and defaulted.
    ///
    /// On an update, what has not changed since `old` is let through, except by transition rules.
    pub fn validate(&self, new: &Value, old: Option<&Value>) -> Vec<Error> {
        self.examine(new, old).errors
    }

    /// As `validate`, with what was let through.
    pub fn examine(&self, new: &Value, old: Option<&Value>) -> Findings {
        let mut errors = self.keyword_errors(new, old, &Trail::Root);
        let is_duplicate = |error: &Error| error.kind == ErrorKind::Duplicate;
        if let (true, Some(old)) = (errors.iter().any(is_duplicate), old) {
            let earlier = self.keyword_errors(old, None, &Trail::Root);
            if earlier.iter().any(is_duplicate) {
                errors.retain(|error| !is_duplicate(error));
            }
        }
        // Rules are written for values of the right type and size.
        let blocks_rules = errors.iter().any(|error| {
            use ErrorKind::{Duplicate, Forbidden, Invalid};
            !matches!(error.kind, Invalid | Duplicate | Forbidden)
        });
        let excused = Vec::new();
        let mut findings = Findings { errors, excused };
        if self.has_rules && blocks_rules {
            let unchecked = Error::invalid(Path::root(), &Value::Null, RULES_NOT_CHECKED);
            findings.errors.push(unchecked);
        } else {
            rules::evaluate(self, new, old, &mut findings);
        }
        findings
    }

    pub(super) fn keyword_errors(
        &self,
        new: &Value,
        old: Option<&Value>,
        at: &Trail<'_>,
    ) -> Vec<Error> {
        if old == Some(new) || (new.is_null() && self.nullable) {
            return Vec::new();
        }
        if let Some(expected) = self.expected_instead_of(new) {
            return vec![not_of_type(expected, Some(type_name(new)), at)];
        }
        let mut errors = Vec::from_iter(self.format_error(new, at));
        self.check_constraints(new, at, &mut errors);
        match new {
            Value::Object(members) => self.check_members(members, old, at, &mut errors),
            Value::Array(items) => self.check_items(items, old, at, &mut errors),
            _ => {}
        }
        if self.embedded_resource && new.is_object() {
            let found = metadata::validate_embedded(new).into_iter();
            errors.extend(found.map(|error| error.under(&at.path())));
        }
        errors
    }

    /// Bytes and passwords never appear in a message.
    pub(super) fn quotes_values(&self) -> bool {
        !matches!(self.format.as_deref(), Some("byte" | "password"))
    }

    fn expected_instead_of(&self, value: &Value) -> Option<&'static str> {
        let is_exact = |float: f64| float.fract() == 0.0 && float.abs() <= MAX_EXACT_FLOAT;
        let is_integer = || value.is_i64() || value.as_f64().is_some_and(is_exact);
        if self.int_or_string {
            return (!is_integer() && !value.is_string()).then_some("integer,string");
        }
        let expected = self.value_type?;
        let fits = match expected {
            Type::Object => value.is_object(),
            Type::Array => value.is_array(),
            Type::String => value.is_string(),
            Type::Integer => is_integer(),
            Type::Number => value.is_number(),
            Type::Boolean => value.is_boolean(),
        };
        (!fits).then(|| expected.name())
    }

    fn format_error(&self, value: &Value, at: &Trail<'_>) -> Option<Error> {
        let (name, text) = (self.format.as_deref()?, value.as_str()?);
        let fits = match name {
            // Unlike a CRD's, these may be empty or wrapped in lines.
            "byte" if self.is_built_in => format::decode_bytes(text).is_some(),
            _ => format::accepts(name, text),
        };
        (!fits).then(|| not_of_type(name, self.quotes_values().then_some(text), at))
    }

    fn check_members(
        &self,
        members: &Map<String, Value>,
        old: Option<&Value>,
        at: &Trail<'_>,
        errors: &mut Vec<Error>,
    ) {
        for (name, member) in members {
            if errors.len() >= MAX_FAULTS {
                return;
            }
            if let Some(schema) = self.member(name) {
                let old = old.and_then(|old| old.get(name));
                errors.extend(schema.keyword_errors(member, old, &Trail::Field(at, name)));
            }
        }
        let missing = self
            .required
            .iter()
            .filter(|name| !members.contains_key(*name));
        errors.extend(missing.map(|name| Error::required(at.path().field(name), "")));
    }

    fn check_items(
        &self,
        items: &[Value],
        old: Option<&Value>,
        at: &Trail<'_>,
        errors: &mut Vec<Error>,
    ) {
        if let Some(schema) = &self.items {
            for (index, (item, old)) in self.pair_items(items, old).into_iter().enumerate() {
                if errors.len() >= MAX_FAULTS {
                    return;
                }
                let old = old.filter(|_| self.list_type != ListType::Set);
                errors.extend(schema.keyword_errors(item, old, &Trail::Index(at, index)));
            }
        }
        // kube-apiserver lets finalizers and owners repeat.
        if self.patch_merges {
            return;
        }
        let mut counts: HashMap<Value, usize> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            if let Some(identity) = self.identity(item) {
                let count = counts.entry(identity.clone()).or_default();
                *count += 1;
                if *count == 2 && errors.len() < MAX_FAULTS {
                    errors.push(Error::duplicate(at.path().index(index), &identity));
                }
            }
        }
    }
}

/// The detail of the error that follows others when rules could not be evaluated.
pub const RULES_NOT_CHECKED: &str = "some validation rules were not checked because the object \
    was invalid; correct the existing errors to complete validation";

/// How a message names a place: `spec.size in body`.
pub(super) fn in_body(at: &Trail<'_>) -> String {
    match at {
        Trail::Root => " in body".to_owned(),
        _ => format!("{} in body", at.path()),
    }
}

fn not_of_type(expected: &str, found: Option<&str>, at: &Trail<'_>) -> Error {
    let detail = format!("{} must be of type {expected}", in_body(at));
    match found.map(Value::from) {
        Some(found) => Error::type_invalid(at.path(), &found, format!("{detail}: {found}")),
        None => Error::new(ErrorKind::TypeInvalid, at.path(), detail),
    }
}
