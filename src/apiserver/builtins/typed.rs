//! What becomes of a value that Kubernetes reads into a Go struct and writes out again: built-in
//! kinds, and every object's metadata. No error here shows a value.
//!
//! A field's `x-protobuf` tells its Go type. With `keepZero` its zero value is kept, and with
//! `always` it is written even if it was absent.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use machinery::field::{Error, ErrorKind, Path, Segment};
use machinery::schema::{Schema, Type, decode_bytes};
use serde_json::{Map, Value};

/// Refuses a value of the wrong type, and writes times and bytes in their usual form.
pub(crate) fn read(schema: &Schema, value: &mut Value) -> Result<(), Error> {
    let expected = match (schema.value_type, value) {
        (None, _) | (_, Value::Null) => return Ok(()),
        (Some(Type::Object), Value::Object(members)) => return read_members(schema, members),
        (Some(Type::Array), Value::Array(items)) => return read_items(schema, items),
        (Some(Type::String), Value::String(text)) => match read_text(schema, text) {
            Ok(()) => return Ok(()),
            Err(expected) => expected,
        },
        (Some(Type::Integer), Value::Number(number)) => {
            let is_short = schema.format.as_deref() == Some("int32");
            match number.as_i64() {
                Some(whole) if !is_short || i32::try_from(whole).is_ok() => return Ok(()),
                _ if is_short => "a 32-bit integer",
                _ => "a 64-bit integer",
            }
        }
        (Some(Type::Number), Value::Number(_)) | (Some(Type::Boolean), Value::Bool(_)) => {
            return Ok(());
        }
        (Some(Type::Object), _) => "a map",
        (Some(Type::Array), _) => "a list",
        (Some(Type::String), _) => "a string",
        (Some(Type::Integer | Type::Number), _) => "a number",
        (Some(Type::Boolean), _) => "true or false",
    };
    let detail = format!("must be {expected}");
    Err(Error::new(ErrorKind::TypeInvalid, Path::root(), detail))
}

fn read_members(schema: &Schema, members: &mut Map<String, Value>) -> Result<(), Error> {
    for (name, member) in members {
        let Some(declared) = schema.member(name) else {
            continue;
        };
        let is_entry = !schema.properties.contains_key(name);
        if is_entry && member.is_null() && declared.value_type == Some(Type::String) {
            *member = "".into();
        }
        let segment = if is_entry {
            Segment::Key
        } else {
            Segment::Field
        };
        read(declared, member)
            .map_err(|error| error.under(&Path::from_iter([segment(name.clone())])))?;
    }
    Ok(())
}

fn read_items(schema: &Schema, items: &mut [Value]) -> Result<(), Error> {
    let Some(declared) = &schema.items else {
        return Ok(());
    };
    for (index, item) in items.iter_mut().enumerate() {
        read(declared, item).map_err(|error| error.under(&Path::root().index(index)))?;
    }
    Ok(())
}

/// Fails with what was expected.
fn read_text(schema: &Schema, text: &mut String) -> Result<(), &'static str> {
    match schema.format.as_deref() {
        Some("byte") => *text = BASE64_STANDARD.encode(decode_bytes(text).ok_or("base64")?),
        Some("date-time") => {
            let time: Timestamp = text.parse().map_err(|_| "an RFC 3339 time")?;
            let fraction = text.split_once('.').unwrap_or_default().1;
            let digits = fraction.chars().take_while(char::is_ascii_digit).count();
            *text = match (schema.has_protobuf_option("microseconds"), digits) {
                (false, _) => format!("{time:.0}"),
                (true, 6) => format!("{time:.6}"),
                (true, _) => return Err("a time with six decimal places"),
            };
        }
        _ => {}
    }
    Ok(())
}

/// Leaves out the zero values that Go would, and adds those that it always writes.
pub(crate) fn tidy(schema: &Schema, value: &mut Value) {
    match (value, &schema.items) {
        (Value::Array(items), Some(schema)) => items.iter_mut().for_each(|item| tidy(schema, item)),
        (Value::Object(members), _) => {
            for (name, field) in &schema.properties {
                if field.protobuf.is_some() && name != "metadata" {
                    tidy_field(field, name, members);
                }
            }
        }
        _ => {}
    }
}

fn tidy_field(field: &Schema, name: &str, members: &mut Map<String, Value>) {
    let given = members.remove(name).filter(|value| !value.is_null());
    let is_always = field.has_protobuf_option("always");
    let Some(mut value) = given.or_else(|| is_always.then(|| zero(field))) else {
        return;
    };
    tidy(field, &mut value);
    let is_pointer = field.value_type == Some(Type::Object) && !field.properties.is_empty();
    if is_always || is_pointer || field.has_protobuf_option("keepZero") || value != zero(field) {
        members.insert(name.to_owned(), value);
    }
}

fn zero(schema: &Schema) -> Value {
    match schema.value_type {
        _ if schema.nullable => Value::Null,
        Some(Type::Object) => Map::new().into(),
        Some(Type::Array) => Value::Array(Vec::new()),
        Some(Type::String) => "".into(),
        Some(Type::Integer | Type::Number) => 0.into(),
        Some(Type::Boolean) => false.into(),
        None => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn base64_is_read_as_go_reads_it() {
        let schema = Schema::parse(&json!({"type": "string", "format": "byte"})).unwrap();
        // In lines, and with spare bits that are not zero.
        for written in ["YQ==", "Y\nQ==\r\n", "YR=="] {
            let mut value = json!(written);
            read(&schema, &mut value).unwrap();
            assert_eq!(value, "YQ==");
        }
        assert!(read(&schema, &mut json!("YQ")).is_err());
    }
}
