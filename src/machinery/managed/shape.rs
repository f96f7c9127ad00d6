//! How a schema divides a value into parts that can have different owners.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::set::{Element, FieldSet};
use crate::schema::{ListType, Schema, canonical_json};

/// Where there is no schema, maps are divided by key and lists are atomic.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a>(Option<&'a Schema>);

impl<'a> From<Option<&'a Schema>> for Shape<'a> {
    fn from(schema: Option<&'a Schema>) -> Self {
        Self(schema)
    }
}

/// The parts of a value. Only a list with duplicates has several under one element.
pub(super) type Parts<'v> = BTreeMap<Element, Vec<&'v Value>>;

impl<'a> Shape<'a> {
    pub(super) fn of(schema: &'a Schema) -> Self {
        Self(Some(schema))
    }

    pub(super) fn child(self, element: &Element) -> Self {
        match element {
            Element::Field(name) => self.member(name),
            _ => Self(self.0.and_then(|schema| schema.items.as_deref())),
        }
    }

    pub(super) fn member(self, name: &str) -> Self {
        Self(self.0.and_then(|schema| schema.member(name)))
    }

    pub(super) fn as_map(self, value: &Value) -> Option<&Map<String, Value>> {
        let atomic = self.0.is_some_and(|schema| schema.atomic_map);
        value.as_object().filter(|_| !atomic)
    }

    /// The items of a list with their identities, unless the list is one value.
    pub(super) fn as_list(self, value: &Value) -> Option<Vec<(Element, &Value)>> {
        let schema = self.0?;
        let element = match schema.list_type {
            ListType::Atomic => return None,
            ListType::Set => Element::Value,
            ListType::Map(_) => Element::Key,
        };
        let identify = |item| Some((element(canonical_json(schema.identity(item)?)), item));
        value.as_array()?.iter().map(identify).collect()
    }

    /// `None` for a scalar, null or an atomic value.
    pub(super) fn parts(self, value: &Value) -> Option<Parts<'_>> {
        if let Some(map) = self.as_map(value) {
            let part = |(name, member)| (Element::Field(String::clone(name)), vec![member]);
            return Some(map.iter().map(part).collect());
        }
        let mut parts = Parts::new();
        for (element, item) in self.as_list(value)? {
            parts.entry(element).or_default().push(item);
        }
        Some(parts)
    }

    /// What one owns by applying `value`. A declared field is owned only through its leaves.
    pub(super) fn fields(self, value: &Value) -> FieldSet {
        let Some(parts) = self.parts(value) else {
            return FieldSet::leaf();
        };
        let owned = |(element, values): (Element, Vec<&Value>)| {
            let [part] = values[..] else {
                return (element, FieldSet::leaf());
            };
            let mut fields = self.child(&element).fields(part);
            fields.member |=
                !self.declares(&element) || part.as_object().is_some_and(Map::is_empty);
            (element, fields)
        };
        parts.into_iter().map(owned).collect()
    }

    /// Adds each declared field that has a member below it.
    pub(super) fn with_parents(self, fields: &FieldSet) -> FieldSet {
        let widen = |(element, below): (&Element, &FieldSet)| {
            let mut below = self.child(element).with_parents(below);
            below.member |= self.declares(element);
            (element.clone(), below)
        };
        let mut widened: FieldSet = fields.children().map(widen).collect();
        widened.member = fields.member;
        widened
    }

    /// Who owned a part of what the schema now calls atomic owns all of it.
    pub(super) fn fit(self, fields: &FieldSet) -> FieldSet {
        let fit = |(element, below): (&Element, &FieldSet)| {
            let shape = self.child(element);
            let below = if shape.is_atomic() {
                FieldSet::leaf()
            } else {
                shape.fit(below)
            };
            (element.clone(), below)
        };
        let mut fitted: FieldSet = fields.children().map(fit).collect();
        fitted.member = fields.member;
        fitted
    }

    fn is_atomic(self) -> bool {
        self.0.is_some_and(|schema| {
            schema.atomic_map || (schema.items.is_some() && schema.list_type == ListType::Atomic)
        })
    }

    fn declares(self, element: &Element) -> bool {
        matches!((self.0, element), (Some(schema), Element::Field(name))
            if schema.properties.contains_key(name))
    }
}
