//! Reads a schema. An unknown keyword is refused, since ignoring it could admit bad objects.

use serde::Deserialize;
use serde_json::Value;

use super::constraint::{Bound, Constraint};
use super::pattern::Pattern;
use super::{ListType, Schema, Type, resource};
use crate::field::{Error, ErrorKind, Trail};

pub(super) fn node(source: &Value, at: &Trail<'_>) -> Result<Schema, Error> {
    let keywords = source
        .as_object()
        .ok_or_else(|| expected("an object", at))?;
    let mut schema = Schema::default();
    for (keyword, value) in keywords.iter().filter(|(_, value)| !value.is_null()) {
        let at = Trail::Field(at, keyword);
        if !read_structure(&mut schema, keyword, value, &at)? {
            schema
                .constraints
                .extend(read_constraint(source, keyword, value, &at)?);
        }
    }
    schema.list_type = list_type(source, at)?;
    schema.constraints.shrink_to_fit();
    if schema.embedded_resource {
        resource::graft(&mut schema)?;
    }
    schema.note_rules();
    Ok(schema)
}

/// Returns whether the keyword is dealt with.
fn read_structure(
    schema: &mut Schema,
    keyword: &str,
    value: &Value,
    at: &Trail<'_>,
) -> Result<bool, Error> {
    match keyword {
        "$schema" | "description" | "title" | "example" | "externalDocs" => {}
        "x-kubernetes-list-type" | "x-kubernetes-list-map-keys" => {}
        "type" => schema.value_type = Some(value_type(value, at)?),
        "format" => schema.format = Some(read(value, at)?),
        "nullable" => schema.nullable = read(value, at)?,
        "default" => schema.default = Some(value.clone()),
        "required" => schema.required = read(value, at)?,
        "items" => schema.items = Some(Box::new(node(value, at)?)),
        "properties" => {
            let properties = value.as_object().ok_or_else(|| expected("an object", at))?;
            for (name, property) in properties {
                let property = node(property, &Trail::Key(at, name))?;
                schema.properties.insert(name.clone(), property);
            }
        }
        "additionalProperties" => {
            if value == false {
                schema.constraints.push(Constraint::Closed);
            }
            let entry = match value {
                Value::Bool(_) => Schema::anything(),
                _ => node(value, at)?,
            };
            schema.additional_properties = Some(Box::new(entry));
        }
        "x-kubernetes-map-type" => match value.as_str() {
            Some("atomic") => schema.atomic_map = true,
            Some("granular") => {}
            _ => return Err(unsupported(value, &["atomic", "granular"], at)),
        },
        "x-kubernetes-int-or-string" => schema.int_or_string = read(value, at)?,
        "x-kubernetes-preserve-unknown-fields" => schema.preserve_unknown_fields = read(value, at)?,
        "x-kubernetes-embedded-resource" => schema.embedded_resource = read(value, at)?,
        "x-kubernetes-validations" => schema.rules = read(value, at)?,
        "x-kubernetes-patch-merge-key" => schema.patch_merge_key = Some(read(value, at)?),
        "x-kubernetes-patch-strategy" => {
            let strategies: &str = read(value, at)?;
            schema.patch_merges = strategies.split(',').any(|strategy| strategy == "merge");
        }
        "x-protobuf" => schema.protobuf = Some(value.clone()),
        _ => return Ok(false),
    }
    Ok(true)
}

fn read_constraint(
    source: &Value,
    keyword: &str,
    value: &Value,
    at: &Trail<'_>,
) -> Result<Option<Constraint>, Error> {
    let bound = |modifier: &str| -> Result<Bound, Error> {
        Ok(Bound {
            limit: read(value, at)?,
            exclusive: source[modifier] == true,
        })
    };
    Ok(Some(match keyword {
        "enum" => Constraint::Enum(read(value, at)?),
        "pattern" => Constraint::Pattern(Pattern::new(read(value, at)?)),
        "minLength" => Constraint::MinLength(read(value, at)?),
        "maxLength" => Constraint::MaxLength(read(value, at)?),
        "minItems" => Constraint::MinItems(read(value, at)?),
        "maxItems" => Constraint::MaxItems(read(value, at)?),
        "minProperties" => Constraint::MinProperties(read(value, at)?),
        "maxProperties" => Constraint::MaxProperties(read(value, at)?),
        "minimum" => Constraint::Minimum(bound("exclusiveMinimum")?),
        "maximum" => Constraint::Maximum(bound("exclusiveMaximum")?),
        "exclusiveMinimum" | "exclusiveMaximum" => return read::<bool>(value, at).map(|_| None),
        "multipleOf" => Constraint::MultipleOf(read(value, at)?),
        "allOf" => Constraint::AllOf(nodes(value, at)?),
        "anyOf" => Constraint::AnyOf(nodes(value, at)?),
        "oneOf" => Constraint::OneOf(nodes(value, at)?),
        "not" => Constraint::Not(Box::new(node(value, at)?)),
        "uniqueItems" if value == false => return Ok(None),
        _ => {
            let detail = format!("{keyword} is not supported");
            return Err(Error::forbidden(at.path(), detail));
        }
    }))
}

fn list_type(source: &Value, at: &Trail<'_>) -> Result<ListType, Error> {
    const TYPE: &str = "x-kubernetes-list-type";
    const KEYS: &str = "x-kubernetes-list-map-keys";
    let (type_at, keys_at) = (Trail::Field(at, TYPE), Trail::Field(at, KEYS));
    let keys = read::<Option<Vec<String>>>(&source[KEYS], &keys_at)?.unwrap_or_default();
    match (read(&source[TYPE], &type_at)?, keys.is_empty()) {
        (None | Some("atomic"), true) => Ok(ListType::Atomic),
        (Some("set"), true) => Ok(ListType::Set),
        (Some("map"), false) => Ok(ListType::Map(keys)),
        (Some("map"), true) => {
            let detail = format!("must not be empty if {TYPE} is map");
            Err(Error::required(keys_at.path(), detail))
        }
        (None | Some("atomic" | "set"), false) => {
            let detail = format!("must be map if {KEYS} is non-empty");
            Err(Error::invalid(type_at.path(), &source[TYPE], detail))
        }
        _ => Err(unsupported(
            &source[TYPE],
            &["atomic", "set", "map"],
            &type_at,
        )),
    }
}

fn value_type(value: &Value, at: &Trail<'_>) -> Result<Type, Error> {
    Type::ALL
        .into_iter()
        .find(|candidate| value == candidate.name())
        .ok_or_else(|| unsupported(value, &Type::ALL.map(Type::name), at))
}

fn nodes(value: &Value, at: &Trail<'_>) -> Result<Vec<Schema>, Error> {
    let items = value.as_array().ok_or_else(|| expected("a list", at))?;
    let parse = |(index, item)| node(item, &Trail::Index(at, index));
    items.iter().enumerate().map(parse).collect()
}

fn read<'a, T: Deserialize<'a>>(value: &'a Value, at: &Trail<'_>) -> Result<T, Error> {
    T::deserialize(value)
        .map_err(|error| Error::new(ErrorKind::TypeInvalid, at.path(), error.to_string()))
}

fn expected(what: &str, at: &Trail<'_>) -> Error {
    Error::new(ErrorKind::TypeInvalid, at.path(), format!("must be {what}"))
}

fn unsupported(value: &Value, supported: &[&str], at: &Trail<'_>) -> Error {
    Error::not_supported(at.path(), value, supported)
}

impl Schema {
    pub(super) fn note_rules(&mut self) {
        let nested = [&self.items, &self.additional_properties];
        self.has_rules = !self.rules.is_empty()
            || self.properties.values().any(|child| child.has_rules)
            || nested.into_iter().flatten().any(|child| child.has_rules);
    }

    /// Any value passes, but the fields of an object are unknown.
    fn anything() -> Self {
        Self {
            nullable: true,
            ..Self::default()
        }
    }
}
