//! What is known of a value before there is one: its type, and how large it can be.

use std::rc::Rc;

use crate::schema::constraint::Constraint;
use crate::schema::{self, Role, Schema};

/// What bounds a size that no keyword does: the limit on a request.
const MAX_BYTES: u64 = 3 << 20;

#[derive(Clone)]
pub(in crate::schema) struct Type<'s> {
    /// As in `signatures.txt`.
    pub(super) name: &'s str,
    /// The type of a list's items, a map's values or an optional's content.
    item: Option<Rc<Self>>,
    /// Of an object.
    fields: Option<&'s Schema>,
    /// The most items, entries or bytes. Zero if that is not known.
    pub(super) size: u64,
}

impl<'s> Type<'s> {
    pub(super) fn named(name: &'s str) -> Self {
        Self {
            name,
            item: None,
            fields: None,
            size: 0,
        }
    }

    pub(super) fn holding(name: &'s str, item: Self) -> Self {
        Self {
            item: Some(Rc::new(item)),
            ..Self::named(name)
        }
    }

    pub(super) fn sized(self, size: u64) -> Self {
        Self { size, ..self }
    }

    pub(in crate::schema) fn optional(self) -> Self {
        Self::holding("optional_type", self)
    }

    pub(in crate::schema) fn of(schema: &'s Schema) -> Self {
        let collection = |name, part: &'s Schema, overhead: u64| {
            let fitting = (MAX_BYTES - 2) / (min_bytes(part) + overhead);
            Self::holding(name, Self::of(part)).sized(schema.max_size().unwrap_or(fitting))
        };
        match (
            schema.value_type,
            &schema.items,
            &schema.additional_properties,
        ) {
            _ if schema.int_or_string => Self::named("dyn"),
            (Some(schema::Type::Array), Some(items), _) => collection("list", items, 1),
            (Some(schema::Type::Object), _, Some(entry)) if schema.properties.is_empty() => {
                collection("map", entry, 6)
            }
            (Some(schema::Type::Object), ..) => Self {
                fields: Some(schema),
                ..Self::named("object")
            },
            (Some(schema::Type::String), ..) => match schema.format.as_deref() {
                Some("byte") => Self::named("bytes"),
                Some("duration") => Self::named("duration"),
                Some("date" | "date-time") => Self::named("timestamp"),
                _ => Self::named("string").sized(max_text_bytes(schema)),
            },
            (Some(schema::Type::Integer), ..) => Self::named("int"),
            (Some(schema::Type::Number), ..) => Self::named("double"),
            (Some(schema::Type::Boolean), ..) => Self::named("bool"),
            _ => Self::named("dyn"),
        }
    }

    /// A function's result, as its signature writes it.
    pub(super) fn result(written: &'static str, first: Option<&Self>) -> Self {
        let inner = written.strip_suffix('>');
        match (
            inner.and_then(|inner| inner.split_once('<')),
            written,
            first,
        ) {
            (Some((name, item)), ..) => Self::holding(name, Self::result(item, first)),
            (_, "first", Some(first)) => first.clone(),
            (_, "item", Some(first)) => first.item(),
            _ => Self::named(written),
        }
    }

    pub(super) fn item(&self) -> Self {
        let item = self.item.as_deref().cloned();
        item.unwrap_or(Self::named("dyn"))
    }

    /// Rules see no field that lacks a type, and of `metadata` only the names.
    pub(super) fn field(&self, name: &str) -> Option<Self> {
        let Some(object) = self.fields else {
            return self.may_be(&["map"]).then(|| self.item());
        };
        let field = object.properties.get(name)?;
        let is_hidden = object.role == Role::Metadata && !matches!(name, "name" | "generateName");
        let is_typed = field.value_type.is_some() || field.int_or_string;
        (is_typed && !is_hidden).then(|| Self::of(field))
    }

    pub(super) fn may_be(&self, names: &[&str]) -> bool {
        self.name == "dyn" || names.contains(&self.name)
    }

    /// Whether values of the two types can be compared, or stand for each other.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let is_open = |each: &Self| each.may_be(&["null_type"]);
        let same_items = || match (&self.item, &other.item) {
            (Some(ours), Some(theirs)) => ours.agrees_with(theirs),
            _ => true,
        };
        is_open(self) || is_open(other) || (self.name == other.name && same_items())
    }
}

impl Schema {
    /// Its `maxItems`, `maxProperties` or `maxLength`.
    pub(in crate::schema) fn max_size(&self) -> Option<u64> {
        let limit = |constraint: &Constraint| match (constraint, self.value_type?) {
            (Constraint::MaxItems(limit), schema::Type::Array)
            | (Constraint::MaxProperties(limit), schema::Type::Object)
            | (Constraint::MaxLength(limit), schema::Type::String) => Some(*limit as u64),
            _ => None,
        };
        self.constraints.iter().find_map(limit)
    }
}

/// How many values of this schema fit in a request.
pub(in crate::schema) fn max_occurrences(schema: &Schema) -> u64 {
    MAX_BYTES / (min_bytes(schema) + 1)
}

fn max_text_bytes(schema: &Schema) -> u64 {
    let longest_choice = |constraint: &Constraint| match constraint {
        Constraint::Enum(choices) => {
            let choices = choices.iter().filter_map(|choice| choice.as_str());
            choices.map(|choice| choice.len() as u64).max()
        }
        _ => None,
    };
    let declared = schema.max_size().map(|length| length.saturating_mul(4));
    let implied = || schema.constraints.iter().find_map(longest_choice);
    declared.or_else(implied).unwrap_or(MAX_BYTES - 2)
}

/// The length of the shortest JSON that the schema allows.
fn min_bytes(schema: &Schema) -> u64 {
    let needed = |name: &String| {
        let field = schema.properties.get(name)?;
        let is_written = field.default.is_none();
        is_written.then(|| name.len() as u64 + min_bytes(field) + 4)
    };
    match (schema.value_type, schema.format.as_deref()) {
        (Some(schema::Type::Object), _) => {
            let names = schema.properties.keys();
            let required = names.filter(|name| schema.required.contains(name));
            2 + required.filter_map(needed).sum::<u64>()
        }
        (Some(schema::Type::String), Some("date-time")) => 21,
        (Some(schema::Type::String), Some("date")) => 12,
        (Some(schema::Type::String), Some("duration")) => 3,
        (Some(schema::Type::String | schema::Type::Array), _) => 2,
        (Some(schema::Type::Boolean), _) => 4,
        _ => 1,
    }
}
