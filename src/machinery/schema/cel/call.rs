//! Operators, and the functions that kube-cel lacks, gets wrong or cannot bound.

mod convert;
mod quantity;
mod text;

use std::cmp::Ordering;

use kube_cel::cel::ExecutionError;

pub(super) use text::search;

use super::meter::{Fault, Meter, Outcome};
use super::signature::Function;
use super::url::Url;
use super::value::{BYTES_PER_TICK, List, position};
use super::{Scalar, Value, library};

pub(super) fn binary(symbol: &str, a: &Value, b: &Value, meter: &mut Meter) -> Outcome<Value> {
    let truth = match (symbol, a, b) {
        ("==", ..) => a.equals(b, meter)?,
        ("!=", ..) => !a.equals(b, meter)?,
        ("in", _, Value::List(list)) => list.contains(a, meter)?,
        ("in", _, Value::Map(entries) | Value::Object(entries)) => {
            a.weigh(0, meter)?;
            a.key().is_ok_and(|key| entries.contains_key(&key))
        }
        ("+", Value::List(a), Value::List(b)) => return a.join(b, meter),
        ("+" | "-" | "*" | "/" | "%", Value::Scalar(left), Value::Scalar(right)) => {
            meter.charge(a.byte_length() + b.byte_length())?;
            return arithmetic(symbol, left.clone(), right.clone());
        }
        ("<" | "<=" | ">" | ">=", Value::Scalar(left), Value::Scalar(right)) => {
            meter.charge(a.byte_length().min(b.byte_length()) / BYTES_PER_TICK)?;
            let order = match (left, right) {
                (Scalar::Bytes(left), Scalar::Bytes(right)) => left.cmp(right),
                _ => left.partial_cmp(right).ok_or(Fault::Overload)?,
            };
            symbol.contains(match order {
                Ordering::Less => '<',
                Ordering::Equal => '=',
                Ordering::Greater => '>',
            })
        }
        _ => return Err(Fault::Overload),
    };
    Ok(Value::scalar(truth))
}

pub(super) fn arithmetic(symbol: &str, a: Scalar, b: Scalar) -> Outcome<Value> {
    let result = match (symbol, &a, &b) {
        ("+", Scalar::Bytes(a), Scalar::Bytes(b)) => {
            Ok(Scalar::Bytes([a.as_slice(), b.as_slice()].concat().into()))
        }
        ("+", ..) => a + b,
        ("-", ..) => a - b,
        ("*", ..) => a * b,
        ("/", ..) => a / b,
        _ => a % b,
    };
    result.map(Value::Scalar).map_err(|error| match error {
        ExecutionError::DivisionByZero(_) => Fault::failed("division by zero"),
        ExecutionError::RemainderByZero(_) => Fault::failed("modulus by zero"),
        ExecutionError::Overflow(..) => Fault::failed("overflow"),
        _ => Fault::Overload,
    })
}

/// The arguments fit the function's signature.
pub(super) fn call(function: &Function, args: &[Value], meter: &mut Meter) -> Outcome<Value> {
    let name = function.name;
    let own = match (name, args) {
        ("quantity" | "isQuantity" | "add" | "sub", _) => {
            return quantity::call(function, args, meter);
        }
        ("dyn", [value]) => Some(value.clone()),
        ("type", [value]) => Some(Value::Type(value.type_name().into())),
        (_, [value]) if name == value.type_name() => Some(value.clone()),
        ("optional.of" | "optional.ofNonZeroValue", [value]) => {
            value.weigh(0, meter)?;
            let is_kept = name == "optional.of" || !is_zero(value);
            Some(Value::optional(is_kept.then(|| value.clone())))
        }
        ("hasValue", [Value::Optional(content)]) => Some(Value::scalar(content.is_some())),
        ("value", [Value::Optional(content)]) => {
            let content = content.as_deref().cloned();
            Some(content.ok_or_else(|| Fault::failed("optional.none() dereference"))?)
        }
        ("size", [Value::Map(map) | Value::Object(map)]) => Some(count(map.len())),
        ("size", [Value::Scalar(Scalar::Bytes(bytes))]) => Some(count(bytes.len())),
        ("format", [template, Value::List(list)]) => {
            if template.text()?.split("%.").skip(1).any(has_long_number) {
                return Err(Fault::failed("a precision may be at most 99"));
            }
            let args = [template.clone(), text::with_times_spelled(&list.items)];
            return library::call(function, &args, meter);
        }
        // Build metadata must be well formed, but is no part of a version's rank.
        ("semver", [version, rest @ ..])
            if let Some((core, _)) = version.text()?.split_once('+') =>
        {
            library::call(function, args, meter)?;
            return library::call(function, &[&[Value::scalar(core)], rest].concat(), meter);
        }
        (_, [Value::List(list), rest @ ..]) => on_list(name, list, rest, meter)?,
        (_, [Value::Scalar(Scalar::String(text)), rest @ ..]) => {
            text::on_text(name, text, rest, meter)?
        }
        (_, [Value::Scalar(Scalar::Timestamp(time))]) if name.starts_with("get") => {
            let utc = Value::Scalar(Scalar::Timestamp(time.to_utc().fixed_offset()));
            return library::call(function, &[utc], meter);
        }
        (_, [Value::Scalar(Scalar::Opaque(opaque))]) => match opaque.downcast_ref::<Url>() {
            Some(url) => meter.charge(url.length()).map(|()| url.part(name))?,
            None => None,
        },
        (_, [Value::Scalar(scalar)]) => convert::scalar(name, scalar).map(Value::Scalar),
        _ => None,
    };
    own.map_or_else(|| library::call(function, args, meter), Ok)
}

fn on_list(name: &str, list: &List, rest: &[Value], meter: &mut Meter) -> Outcome<Option<Value>> {
    let items = &list.items;
    Ok(Some(match (name, rest) {
        ("size", _) => count(items.len()),
        ("sum", _) if let [first, others @ ..] = &items[..] => {
            meter.charge(items.len())?;
            let add = |sum, item| binary("+", &sum, item, meter);
            others.iter().try_fold(first.clone(), add)?
        }
        ("first", _) => Value::optional(items.first().cloned()),
        ("last", _) => Value::optional(items.last().cloned()),
        ("optional.unwrap" | "unwrapOpt", _) => {
            meter.charge(items.len())?;
            let contents = items.iter().filter_map(|item| match item {
                Value::Optional(content) => content.as_deref().cloned().map(Ok),
                _ => Some(Err(Fault::Overload)),
            });
            Value::list(contents.collect::<Outcome<Vec<_>>>()?)
        }
        ("sets.intersects", [Value::List(other)]) => Value::scalar(shared(other, list, meter)? > 0),
        ("sets.contains", [Value::List(other)]) => {
            Value::scalar(shared(other, list, meter)? == other.items.len())
        }
        ("sets.equivalent", [Value::List(other)]) => Value::scalar(
            shared(other, list, meter)? == other.items.len()
                && shared(list, other, meter)? == items.len(),
        ),
        ("indexOf", [wanted]) => {
            position(items.iter(), wanted, meter)?.map_or(Value::scalar(-1_i64), count)
        }
        ("lastIndexOf", [wanted]) => position(items.iter().rev(), wanted, meter)?
            .map_or(Value::scalar(-1_i64), |back| count(items.len() - 1 - back)),
        ("join", _) => {
            let separator = rest.first().map_or(Ok(""), Value::text)?;
            let parts: Vec<&str> = items.iter().map(Value::text).collect::<Outcome<_>>()?;
            let lengths = parts.iter().map(|part| 1 + part.len() + separator.len());
            meter.charge(lengths.sum())?;
            Value::scalar(parts.join(separator))
        }
        _ => return Ok(None),
    }))
}

/// How many items of one list are in another.
fn shared(of: &List, with: &List, meter: &mut Meter) -> Outcome<usize> {
    let found = of.items.iter().map(|item| {
        meter.charge(1)?;
        with.contains(item, meter).map(usize::from)
    });
    found.sum()
}

fn has_long_number(text: &str) -> bool {
    text.bytes().take_while(u8::is_ascii_digit).count() > 2
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Scalar(scalar) => scalar.is_zero(),
        Value::List(list) => list.items.is_empty(),
        Value::Map(entries) | Value::Object(entries) => entries.is_empty(),
        Value::Optional(_) | Value::Type(_) => false,
    }
}

pub(super) fn count(number: usize) -> Value {
    Value::scalar(number as i64)
}
