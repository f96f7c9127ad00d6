//! Checks a value against a schema.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{ListType, Schema, Type, format, metadata, rules, type_name};
use crate::field::{Error, ErrorKind, Path, Trail};

impl Schema {
    /// Everything that is wrong with `new`, which should be pruned and defaulted.
    ///
    /// On an update, what has not changed since `old` is let through, except by transition rules.
    pub fn validate(&self, new: &Value, old: Option<&Value>) -> Vec<Error> {
        let mut errors = self.keyword_errors(new, old, &Trail::Root);
        let is_duplicate = |error: &Error| error.kind == ErrorKind::Duplicate;
        if let (true, Some(old)) = (errors.iter().any(is_duplicate), old) {
            let earlier = self.keyword_errors(old, None, &Trail::Root);
            if earlier.iter().any(is_duplicate) {
                errors.retain(|error| !is_duplicate(error));
            }
        }
        // Rules are written for values of the right type and size.
        let blocks_rules = |error: &Error| {
            use ErrorKind::{Duplicate, Forbidden, Invalid};
            !matches!(error.kind, Invalid | Duplicate | Forbidden)
        };
        if self.has_rules && errors.iter().any(blocks_rules) {
            errors.push(Error::invalid(
                Path::root(),
                &Value::Null,
                RULES_NOT_CHECKED,
            ));
        } else {
            rules::evaluate(self, new, old, false, &Trail::Root, &mut errors);
        }
        errors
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
        let mut errors = Vec::new();
        if let (Some(name), Some(text)) = (&self.format, new.as_str())
            && !format::accepts(name, text)
        {
            errors.push(not_of_type(name, self.quotes_values().then_some(text), at));
        }
        errors.extend(self.range_error(new, at));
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
        let is_integer = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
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

    fn range_error(&self, value: &Value, at: &Trail<'_>) -> Option<Error> {
        let (number, value_type) = (value.as_f64()?, self.value_type?);
        let (format, fits) = match (value_type, self.format.as_deref()) {
            (Type::Integer, Some("int32")) => ("int32", f64::from(number as i32) == number),
            (Type::Integer, _) => ("int64", !value.is_u64() || value.is_i64()),
            (Type::Number, Some("float")) => ("float", (number as f32).is_finite()),
            _ => return None,
        };
        let fits = fits && (value_type == Type::Number || number.abs() <= i64::MAX as f64);
        (!fits).then(|| {
            let (name, path) = (value_type.name(), at.path());
            let detail =
                format!("Checked value must be of type {name} with format {format} in {path}");
            Error::invalid(path, value, detail)
        })
    }

    fn check_members(
        &self,
        members: &Map<String, Value>,
        old: Option<&Value>,
        at: &Trail<'_>,
        errors: &mut Vec<Error>,
    ) {
        for (name, member) in members {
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
                if *count == 2 {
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
