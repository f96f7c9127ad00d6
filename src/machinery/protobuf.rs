//! Decodes the protobuf bodies that Go clients send for built-in kinds.
//!
//! The result is the JSON that the same client would have sent, less its nulls. A kind's schema
//! drives the decoding. Each property has `x-protobuf`, either its field number or an object:
//!
//! | Key | Meaning |
//! |---|---|
//! | `number` | The field number |
//! | `keepZero` | `""`, `0` and `false` count: in Go it is a pointer |
//! | `always` | Likewise, because it lacks `omitempty` |
//! | `microseconds` | This `date-time` is a `MicroTime` |

mod decode;
#[cfg(test)]
mod tests;
mod wire;

use std::sync::LazyLock;

use serde_json::Value;

use crate::schema::Schema;
use wire::Payload;

pub const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";
const MAGIC: &[u8] = b"k8s\0";

/// A request body: a type's name around an encoded object.
pub struct Envelope<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    object: &'a [u8],
}

/// Says where a body is at fault, and never quotes it.
#[derive(Debug, thiserror::Error)]
#[error("cannot decode protobuf: {place} {problem}")]
pub struct Error {
    place: String,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("does not start with Kubernetes' magic number")]
    NoMagic,
    #[error("is truncated or malformed")]
    Malformed,
    #[error("has a field number {0}, which this server does not know")]
    UnknownField(u64),
    #[error("has a second value where only one belongs")]
    Repeated,
    #[error("has the wrong wire type")]
    WrongType,
    #[error("is not UTF-8 text")]
    NotText,
    #[error("is not JSON")]
    NotJson,
    #[error("is not a time that can be represented")]
    TimeOutOfRange,
    #[error("has a type or an encoding that is not supported")]
    Unsupported,
    #[error("does not hold DeleteOptions")]
    NotDeleteOptions,
}

impl Problem {
    fn at(self, path: &str) -> Error {
        let place = if path.is_empty() { "the body" } else { path };
        Error {
            place: place.into(),
            problem: self,
        }
    }
}

impl<'a> Envelope<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, Error> {
        Self::read(body).map_err(|problem| problem.at(""))
    }

    fn read(body: &'a [u8]) -> Result<Self, Problem> {
        let text = |field: Option<Payload<'a>>| field.map_or(Ok(""), Payload::text);
        let body = body.strip_prefix(MAGIC).ok_or(Problem::NoMagic)?;
        let [Some(type_name), Some(object), encoding, media_type] = wire::leading(body)? else {
            return Err(Problem::Malformed);
        };
        if !matches!((text(encoding)?, text(media_type)?), ("", "" | MEDIA_TYPE)) {
            return Err(Problem::Unsupported);
        }
        let [api_version, kind] = wire::leading(type_name.bytes()?)?;
        Ok(Self {
            api_version: text(api_version)?,
            kind: text(kind)?,
            object: object.bytes()?,
        })
    }

    /// The object, with the envelope's `apiVersion` and `kind`. The caller checks that `schema`
    /// is that kind's. A field that the schema lacks is an error unless it is zero.
    pub fn decode(&self, schema: &Schema) -> Result<Value, Error> {
        let mut object = decode::message(schema, self.object, "")?;
        for (name, value) in [("apiVersion", self.api_version), ("kind", self.kind)] {
            if !value.is_empty() {
                object.insert(name.into(), value.into());
            }
        }
        Ok(Value::Object(object))
    }

    /// The body of a DELETE, which clients send under any `apiVersion`.
    pub fn decode_delete_options(&self) -> Result<Value, Error> {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let source = serde_json::from_str(include_str!("protobuf/delete_options.json"));
            Schema::parse(&source.unwrap_or_default()).unwrap_or_default()
        });
        if self.kind != "DeleteOptions" {
            return Err(Problem::NotDeleteOptions.at(""));
        }
        self.decode(&SCHEMA)
    }
}
