//! Values as rules see them.

use std::collections::BTreeMap;
use std::rc::Rc;

use kube_cel::cel::objects::Key;
use serde_json::Value as Json;

use super::meter::{Fault, Meter, Outcome};
use super::{Scalar, library};
use crate::schema::{ListType, Schema, Type, format};

/// Deeper than any object, and shallow enough to walk by recursion.
const MAX_DEPTH: usize = 150;
/// How many bytes can be compared or copied in a tick.
pub(super) const BYTES_PER_TICK: usize = 16;

pub(super) type Entries = BTreeMap<Key, Value>;

#[derive(Clone)]
pub(in crate::schema) enum Value {
    Scalar(Scalar),
    List(Rc<List>),
    Map(Rc<Entries>),
    /// A map whose keys a schema declares, and which rules write with escapes.
    Object(Rc<Entries>),
    Optional(Option<Rc<Value>>),
    Type(Rc<str>),
}

pub(in crate::schema) struct List {
    pub(super) items: Vec<Value>,
    pub(super) identity: ListType,
}

impl Value {
    pub(in crate::schema) fn from_json(schema: Option<&Schema>, json: &Json) -> Self {
        match json {
            Json::Null => Self::Scalar(Scalar::Null),
            Json::Bool(truth) => Self::scalar(*truth),
            Json::Number(number) => match (number.as_i64(), schema.and_then(|s| s.value_type)) {
                (None, _) | (_, Some(Type::Number)) => Self::scalar(number.as_f64()),
                (Some(integer), _) => Self::scalar(integer),
            },
            Json::String(text) => Self::Scalar(formatted(schema, text)),
            Json::Array(items) => {
                let item_schema = schema.and_then(|schema| schema.items.as_deref());
                let items = items.iter().map(|item| Self::from_json(item_schema, item));
                Self::List(Rc::new(List {
                    items: items.collect(),
                    identity: schema.map(|s| s.list_type.clone()).unwrap_or_default(),
                }))
            }
            Json::Object(members) => {
                let is_object = schema.is_some_and(|schema| !schema.properties.is_empty());
                let entry = |(name, member): (&String, _)| {
                    let schema = schema.and_then(|schema| schema.member(name));
                    (name.as_str().into(), Self::from_json(schema, member))
                };
                let members = members.iter();
                let present = members.filter(|(_, member)| !(is_object && member.is_null()));
                let wrap = if is_object { Self::Object } else { Self::Map };
                wrap(Rc::new(present.map(entry).collect()))
            }
        }
    }

    pub(super) fn scalar(scalar: impl Into<Scalar>) -> Self {
        Self::Scalar(scalar.into())
    }

    pub(super) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let (items, identity) = (Vec::from_iter(items), ListType::Atomic);
        Self::List(Rc::new(List { items, identity }))
    }

    pub(in crate::schema) fn optional(content: Option<Self>) -> Self {
        Self::Optional(content.map(Rc::new))
    }

    pub(in crate::schema) fn truth(&self) -> Outcome<bool> {
        match self {
            Self::Scalar(Scalar::Bool(truth)) => Ok(*truth),
            _ => Err(Fault::Overload),
        }
    }

    pub(in crate::schema) fn text(&self) -> Outcome<&str> {
        match self {
            Self::Scalar(Scalar::String(text)) => Ok(text),
            _ => Err(Fault::Overload),
        }
    }

    pub(super) fn key(&self) -> Outcome<Key> {
        match self {
            Self::Scalar(scalar) => scalar.clone().try_into().map_err(|_| Fault::Overload),
            _ => Err(Fault::Overload),
        }
    }

    pub(super) fn type_name(&self) -> &str {
        match self {
            Self::Scalar(scalar) => scalar_type(scalar),
            Self::List(_) => "list",
            Self::Map(_) | Self::Object(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
        }
    }

    /// Of a string or bytes. Anything else has none.
    pub(super) fn byte_length(&self) -> usize {
        match self {
            Self::Scalar(Scalar::String(text)) => text.len(),
            Self::Scalar(Scalar::Bytes(bytes)) => bytes.len(),
            _ => 0,
        }
    }

    /// Charges for a walk of the whole value, whose parts may be shared many times over.
    pub(super) fn weigh(&self, depth: usize, meter: &mut Meter) -> Outcome<()> {
        meter.charge(1 + self.byte_length() / BYTES_PER_TICK)?;
        let mut weigh = |part: &Self| part.weigh(depth + 1, meter);
        match self {
            _ if depth > MAX_DEPTH => Err(Fault::failed("a value is nested too deeply")),
            Self::List(list) => list.items.iter().try_for_each(weigh),
            Self::Map(entries) | Self::Object(entries) => entries
                .iter()
                .try_for_each(|(key, part)| weigh(&Self::scalar(key)).and_then(|()| weigh(part))),
            Self::Optional(Some(content)) => weigh(content),
            _ => Ok(()),
        }
    }

    /// The order of a set or a map list on the left is no part of equality.
    pub(super) fn equals(&self, other: &Self, meter: &mut Meter) -> Outcome<bool> {
        meter.charge(2 + self.byte_length().min(other.byte_length()) / BYTES_PER_TICK)?;
        Ok(match (self, other) {
            (Self::Scalar(a), Self::Scalar(b)) => a == b,
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Optional(Some(a)), Self::Optional(Some(b))) => a.equals(b, meter)?,
            (Self::Optional(None), Self::Optional(None)) => true,
            (Self::List(a), Self::List(b)) if a.items.len() == b.items.len() => {
                for (ours, theirs) in a.items.iter().zip(&b.items) {
                    if !ours.equals(theirs, meter)?
                        && (a.identity == ListType::Atomic || !a.contains(theirs, meter)?)
                    {
                        return Ok(false);
                    }
                }
                true
            }
            (Self::Map(a) | Self::Object(a), Self::Map(b) | Self::Object(b))
                if a.len() == b.len() =>
            {
                for (ours, theirs) in a.iter().zip(b.iter()) {
                    let same_key = Self::scalar(ours.0).equals(&Self::scalar(theirs.0), meter)?;
                    if !same_key || !ours.1.equals(theirs.1, meter)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ => false,
        })
    }
}

impl List {
    pub(super) fn contains(&self, wanted: &Value, meter: &mut Meter) -> Outcome<bool> {
        Ok(position(self.items.iter(), wanted, meter)?.is_some())
    }

    /// Sets are united, and an item of a map list takes the place of the one with its keys.
    pub(super) fn join(&self, other: &Self, meter: &mut Meter) -> Outcome<Value> {
        meter.charge(self.items.len() + other.items.len())?;
        let identify = |item: &Value| match (&self.identity, item) {
            (ListType::Map(keys), Value::Object(entries)) => {
                let field = |key: &String| entries.get(&Key::from(key.as_str())).cloned();
                Value::list(keys.iter().map(field).map(Value::optional))
            }
            _ => item.clone(),
        };
        let known: Vec<Value> = match self.identity {
            ListType::Atomic => Vec::new(),
            _ => self.items.iter().map(identify).collect(),
        };
        let mut items = self.items.clone();
        for item in &other.items {
            match position(known.iter(), &identify(item), meter)? {
                Some(index) => items[index] = item.clone(),
                None => items.push(item.clone()),
            }
        }
        let identity = self.identity.clone();
        Ok(Value::List(Rc::new(Self { items, identity })))
    }
}

pub(super) fn position<'a>(
    items: impl Iterator<Item = &'a Value>,
    wanted: &Value,
    meter: &mut Meter,
) -> Outcome<Option<usize>> {
    for (index, item) in items.enumerate() {
        if wanted.equals(item, meter)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn scalar_type(scalar: &Scalar) -> &str {
    match scalar {
        Scalar::Bool(_) => "bool",
        Scalar::Int(_) => "int",
        Scalar::UInt(_) => "uint",
        Scalar::Float(_) => "double",
        Scalar::String(_) => "string",
        Scalar::Bytes(_) => "bytes",
        Scalar::Duration(_) => "duration",
        Scalar::Timestamp(_) => "timestamp",
        Scalar::Opaque(opaque) => opaque.runtime_type_name(),
        _ => "null_type",
    }
}

fn formatted(schema: Option<&Schema>, text: &str) -> Scalar {
    let typed = match schema.and_then(|schema| schema.format.as_deref()) {
        Some("byte") => format::decode_bytes(text).map(|bytes| Scalar::Bytes(bytes.into())),
        Some("date-time") => library::timestamp(text),
        Some("date") => library::timestamp(&format!("{text}T00:00:00Z")),
        Some("duration") => library::duration(text)
            .or_else(|| library::duration(&format!("{}ns", format::nanoseconds_in_words(text)?))),
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}
