//! The fields that every Kubernetes object has, whatever its schema says.

use std::sync::LazyLock;

use serde_json::Value;

use super::{Role, Schema, Type, parse};
use crate::field::{Error, Trail};

/// The OpenAPI schema of `metadata`.
pub fn object_meta() -> &'static Value {
    static SOURCE: LazyLock<Value> = LazyLock::new(|| {
        serde_json::from_str(include_str!("object_meta.json")).unwrap_or_default()
    });
    &SOURCE
}

pub(super) fn graft(schema: &mut Schema) -> Result<(), Error> {
    if schema.role == Role::Resource {
        return Ok(());
    }
    schema.role = Role::Resource;
    for name in ["apiVersion", "kind"] {
        let property = schema.properties.entry(name.to_owned()).or_default();
        property.value_type.get_or_insert(Type::String);
    }
    let mut metadata = parse::node(object_meta(), &Trail::Root)?;
    metadata.role = Role::Metadata;
    if let Some(mut declared) = schema.properties.remove("metadata") {
        metadata.protobuf = declared.protobuf.take();
        restrict(&mut metadata, declared);
    }
    schema.properties.insert("metadata".to_owned(), metadata);
    Ok(())
}

/// A kind may narrow its metadata, such as the length of names, but not reshape it.
fn restrict(standard: &mut Schema, declared: Schema) {
    standard.constraints = declared.constraints;
    standard.rules = declared.rules;
    standard.has_rules = declared.has_rules;
    standard.required = declared.required;
    standard.default = declared.default;
    standard.format = standard.format.take().or(declared.format);
    for (name, property) in declared.properties {
        if standard.additional_properties.is_some() {
            standard.properties.insert(name, property);
        } else if let Some(known) = standard.properties.get_mut(&name) {
            restrict(known, property);
        }
    }
    let nested = [
        (&mut standard.items, declared.items),
        (
            &mut standard.additional_properties,
            declared.additional_properties,
        ),
    ];
    for pair in nested {
        if let (Some(known), Some(declared)) = pair {
            restrict(known, *declared);
        }
    }
}
