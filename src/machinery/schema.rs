//! Structural schemas: one typed tree that pruning, defaults, validation, apply, strategic merge
//! and the protobuf decoder all walk.

mod cel;
mod check;
mod constraint;
mod definition;
mod format;
mod identity;
mod metadata;
mod names;
mod parse;
mod pattern;
mod prune;
mod resource;
mod rules;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::field;
use constraint::Constraint;
pub use definition::{check_definition, unchecked_formats};
pub use format::decode_bytes;
pub(crate) use identity::canonical_json;
pub(crate) use metadata::MAX_ANNOTATION_BYTES;
pub use metadata::validate_metadata;
pub use names::NameRule;
pub use resource::object_meta;
use rules::Rule;
pub use validate::{Findings, RULES_NOT_CHECKED};

/// A node of an OpenAPI v3 schema, without its prose. Patterns and rules compile on first use.
#[derive(Debug, Default)]
pub struct Schema {
    /// Absent for int-or-string, and for a value of any type.
    pub value_type: Option<Type>,
    pub format: Option<String>,
    pub nullable: bool,
    pub default: Option<Value>,
    pub properties: BTreeMap<String, Schema>,
    pub additional_properties: Option<Box<Schema>>,
    pub required: Vec<String>,
    pub items: Option<Box<Schema>>,
    pub(crate) list_type: ListType,
    pub(crate) atomic_map: bool,
    pub(crate) int_or_string: bool,
    pub(crate) preserve_unknown_fields: bool,
    pub(crate) embedded_resource: bool,
    pub(crate) patch_merge_key: Option<String>,
    /// Whether `x-kubernetes-patch-strategy` includes `merge`.
    pub(crate) patch_merges: bool,
    /// `x-protobuf`, as written.
    pub protobuf: Option<Value>,
    role: Role,
    is_built_in: bool,
    constraints: Vec<Constraint>,
    rules: Vec<Rule>,
    /// Whether this node or one below it has rules.
    has_rules: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

/// What identifies the items of a list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum ListType {
    /// Nothing: the list is one value.
    #[default]
    Atomic,
    /// The item itself.
    Set,
    /// These fields of the item.
    Map(Vec<String>),
}

/// The nodes that Kubernetes treats specially.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Plain,
    /// An object with `apiVersion`, `kind` and `metadata`.
    Resource,
    Metadata,
}

/// A schema that cannot be read. The path is relative to the schema's root.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SchemaError(#[from] pub field::Error);

impl Schema {
    /// Reads a bare schema.
    pub fn parse(schema: &Value) -> Result<Self, SchemaError> {
        Ok(parse::node(schema, &field::Trail::Root)?)
    }

    /// Reads the schema of a kind, and adds `apiVersion`, `kind` and `metadata` to it.
    pub fn for_resource(open_api_v3_schema: &Value) -> Result<Self, SchemaError> {
        let mut schema = Self::parse(open_api_v3_schema)?;
        resource::graft(&mut schema)?;
        Ok(schema)
    }

    /// The same schema, for a kind that kube-apiserver decodes into Go types.
    pub fn built_in(mut self) -> Self {
        let mut pending = vec![&mut self];
        while let Some(node) = pending.pop() {
            node.is_built_in = true;
            pending.extend(node.properties.values_mut());
            pending.extend(node.items.as_deref_mut());
            pending.extend(node.additional_properties.as_deref_mut());
        }
        self
    }

    /// Whether `x-protobuf` sets this option, such as `keepZero`.
    pub fn has_protobuf_option(&self, option: &str) -> bool {
        let annotation = self.protobuf.as_ref();
        annotation.is_some_and(|annotation| annotation[option] == true)
    }

    /// The schema of an object's member, whether a declared property or a map entry.
    pub fn member(&self, name: &str) -> Option<&Schema> {
        self.properties
            .get(name)
            .or(self.additional_properties.as_deref())
    }
}

impl Type {
    const ALL: [Self; 6] = [
        Self::Array,
        Self::Boolean,
        Self::Integer,
        Self::Number,
        Self::Object,
        Self::String,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }
}

/// The name that OpenAPI gives to the type of a value.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
