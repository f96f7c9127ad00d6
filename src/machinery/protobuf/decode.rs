//! Walks a message and its schema together.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::wire::{self, Payload};
use super::{Error, Problem};
use crate::schema::{Schema, Type};

/// The `keepZero` fields of `metadata`, whose schema has plain numbers only.
const METADATA_KEEPS_ZERO: [&str; 7] = [
    "metadata.deletionGracePeriodSeconds",
    "metadata.ownerReferences.apiVersion",
    "metadata.ownerReferences.blockOwnerDeletion",
    "metadata.ownerReferences.controller",
    "metadata.ownerReferences.kind",
    "metadata.ownerReferences.name",
    "metadata.ownerReferences.uid",
];

/// Decodes a message whose fields are the properties of `schema`.
pub(super) fn message(
    schema: &Schema,
    bytes: &[u8],
    path: &str,
) -> Result<Map<String, Value>, Error> {
    let mut object = Map::new();
    for field in wire::fields(bytes) {
        let (number, payload) = field.map_err(|problem| problem.at(path))?;
        let mut properties = schema.properties.iter();
        match properties.find(|(_, property)| field_number(property) == Some(number)) {
            Some((name, property)) => {
                let slot = object.entry(name).or_insert(Value::Null);
                add(slot, property, payload, &join(path, name))?;
            }
            None if payload.is_zero() => {}
            None => return Err(Problem::UnknownField(number).at(path)),
        }
    }
    object.retain(|name, value| match value {
        Value::Null => false,
        value if *value == "" || *value == 0 || *value == false => {
            let property = schema.properties.get(name);
            property.is_some_and(|it| {
                it.has_protobuf_option("keepZero") || it.has_protobuf_option("always")
            }) || METADATA_KEEPS_ZERO.contains(&join(path, name).as_str())
        }
        _ => true,
    });
    Ok(object)
}

/// Adds one occurrence of a field to what earlier ones left in `slot`.
fn add(slot: &mut Value, schema: &Schema, payload: Payload<'_>, path: &str) -> Result<(), Error> {
    if let Some(items) = &schema.items {
        let item = value(items, payload, path)?;
        match slot {
            Value::Array(list) => list.push(item),
            _ => *slot = Value::Array(vec![item]),
        }
    } else if let Some(values) = &schema.additional_properties {
        let (key, entry) = map_entry(payload).map_err(|problem| problem.at(path))?;
        let entry = value(values, entry, path)?;
        match slot {
            Value::Object(map) => map.extend([(key.to_owned(), entry)]),
            _ => *slot = Value::from_iter([(key, entry)]),
        }
    } else if slot.is_null() {
        *slot = value(schema, payload, path)?;
    } else {
        return Err(Problem::Repeated.at(path));
    }
    Ok(())
}

fn map_entry(payload: Payload<'_>) -> Result<(&str, Payload<'_>), Problem> {
    let [key, value] = wire::leading(payload.bytes()?)?;
    let key = key.map_or(Ok(""), Payload::text)?;
    Ok((key, value.unwrap_or(Payload::Delimited(&[]))))
}

fn value(schema: &Schema, payload: Payload<'_>, path: &str) -> Result<Value, Error> {
    let decoded = match (schema.value_type, schema.format.as_deref()) {
        (Some(Type::Object), _) if schema.preserve_unknown_fields => embedded_json(payload),
        (Some(Type::Object), _) => {
            let bytes = payload.bytes().map_err(|problem| problem.at(path))?;
            return message(schema, bytes, path).map(Value::Object);
        }
        (Some(Type::String), Some("date-time")) => time(payload, schema),
        (Some(Type::String), Some("byte")) => {
            payload.bytes().map(|bytes| STANDARD.encode(bytes).into())
        }
        (Some(Type::String), _) => payload.text().map(Value::from),
        (Some(Type::Integer), _) => payload.integer().map(Value::from),
        (Some(Type::Boolean), _) => payload.integer().map(|number| (number != 0).into()),
        _ => Err(Problem::Unsupported),
    };
    decoded.map_err(|problem| problem.at(path))
}

/// `FieldsV1` and `RawExtension` carry JSON text in their first field.
fn embedded_json(payload: Payload<'_>) -> Result<Value, Problem> {
    match wire::leading(payload.bytes()?)? {
        [Some(json)] => serde_json::from_slice(json.bytes()?).map_err(|_| Problem::NotJson),
        [None] => Ok(Value::Null),
    }
}

/// An empty message is Go's zero time, which is not the epoch.
fn time(payload: Payload<'_>, schema: &Schema) -> Result<Value, Problem> {
    let bytes = payload.bytes()?;
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    let [seconds, nanoseconds] = wire::leading(bytes)?;
    let seconds = seconds.map_or(Ok(0), Payload::integer)?;
    let nanoseconds = match nanoseconds.map_or(Ok(0), Payload::integer)?.try_into() {
        Ok(nanoseconds @ 0..1_000_000_000) => nanoseconds,
        _ => return Err(Problem::TimeOutOfRange),
    };
    let time = Timestamp::new(seconds, nanoseconds).map_err(|_| Problem::TimeOutOfRange)?;
    let precise = schema.has_protobuf_option("microseconds");
    let digits = if precise { 6 } else { 0 };
    Ok(format!("{time:.digits$}").into())
}

fn field_number(schema: &Schema) -> Option<u64> {
    let annotation = schema.protobuf.as_ref()?;
    annotation.get("number").unwrap_or(annotation).as_u64()
}

fn join(path: &str, name: &str) -> String {
    match path {
        "" => name.into(),
        _ => format!("{path}.{name}"),
    }
}
