//! Operators, and the functions that kube-cel lacks, gets wrong or cannot bound.

use std::cmp::Ordering;

use kube_cel::cel::ExecutionError;
use regex::Regex;

use super::meter::{Fault, Meter, Outcome, UNIT};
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
        (_, [Value::List(list), rest @ ..]) => on_list(name, list, rest, meter)?,
        (_, [Value::Scalar(Scalar::String(text)), rest @ ..]) => on_text(name, text, rest, meter)?,
        (_, [Value::Scalar(Scalar::Timestamp(time))]) if name.starts_with("get") => {
            let utc = Value::Scalar(Scalar::Timestamp(time.to_utc().fixed_offset()));
            return library::call(function, &[utc], meter);
        }
        (_, [Value::Scalar(Scalar::Opaque(opaque))]) => match opaque.downcast_ref::<Url>() {
            Some(url) => meter.charge(url.length()).map(|()| url.part(name))?,
            None => None,
        },
        (_, [Value::Scalar(scalar)]) => convert(name, scalar).map(Value::Scalar),
        _ => None,
    };
    own.map_or_else(|| library::call(function, args, meter), Ok)
}

/// `matches`, `find` and `findAll`.
pub(super) fn search(
    name: &str,
    regex: &Regex,
    args: &[Value],
    meter: &mut Meter,
) -> Outcome<Value> {
    let text = args.first().ok_or(Fault::Overload)?.text()?;
    let pattern_length = args.get(1).map_or(0, Value::byte_length);
    meter.charge(text.len().saturating_mul(pattern_length.div_ceil(4)))?;
    let mut found = regex.find_iter(text).map(|found| found.as_str());
    Ok(match name {
        "matches" => Value::scalar(regex.is_match(text)),
        "find" => Value::scalar(found.next().unwrap_or_default()),
        _ => {
            let mut all = Vec::new();
            for each in found.take(limit(args.get(2))) {
                // Each search may read to the end of the text.
                meter.charge(UNIT + text.len() / BYTES_PER_TICK)?;
                all.push(Value::scalar(each));
            }
            Value::list(all)
        }
    })
}

fn on_list(name: &str, list: &List, rest: &[Value], meter: &mut Meter) -> Outcome<Option<Value>> {
    let items = &list.items;
    Ok(Some(match (name, rest) {
        ("size", _) => count(items.len()),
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

fn on_text(name: &str, text: &str, rest: &[Value], meter: &mut Meter) -> Outcome<Option<Value>> {
    let unreadable = || Fault::Failed(format!("type conversion error from 'string' to '{name}'"));
    let operand = rest.first().and_then(|first| first.text().ok());
    let is_affix = matches!(name, "startsWith" | "endsWith");
    meter.charge(operand.filter(|_| is_affix).unwrap_or(text).len() / BYTES_PER_TICK)?;
    Ok(Some(match (name, operand) {
        ("size", _) => count(text.chars().count()),
        ("startsWith", Some(prefix)) => Value::scalar(text.starts_with(prefix)),
        ("endsWith", Some(suffix)) => Value::scalar(text.ends_with(suffix)),
        ("duration", _) => Value::Scalar(library::duration(text).ok_or_else(unreadable)?),
        ("isURL" | "url", _) => {
            meter.charge(text.len())?;
            match Url::parse(text) {
                url if name == "isURL" => Value::scalar(url.is_some()),
                url => Value::Scalar(url.ok_or_else(unreadable)?),
            }
        }
        ("bool", _) => Value::scalar(match text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => true,
            "0" | "f" | "F" | "false" | "False" | "FALSE" => false,
            _ => return Err(unreadable()),
        }),
        ("split", Some(separator)) => {
            meter.charge(text.len())?;
            let parts: Vec<&str> = match (separator, limit(rest.get(1))) {
                // Rust also splits before the first character and after the last.
                ("", most) if most > 0 => {
                    let parts = text.splitn(most.saturating_add(1), "");
                    parts.filter(|part| !part.is_empty()).collect()
                }
                (_, most) => text.splitn(most, separator).collect(),
            };
            meter.charge(parts.len() * UNIT)?;
            Value::list(parts.into_iter().map(Value::scalar))
        }
        ("replace", Some(from)) => {
            let to = rest.get(1).ok_or(Fault::Overload)?.text()?;
            let times = text.matches(from).take(limit(rest.get(2))).count();
            meter.charge(times.saturating_mul(to.len()).saturating_add(text.len()))?;
            Value::scalar(text.replacen(from, to, times))
        }
        ("indexOf" | "lastIndexOf", Some(part)) => {
            meter.charge(text.len().saturating_mul(part.len()) / BYTES_PER_TICK)?;
            return Ok(None);
        }
        ("format", _) if text.split("%.").skip(1).any(has_long_number) => {
            return Err(Fault::failed("a precision may be at most 99"));
        }
        _ => return Ok(None),
    }))
}

fn convert(to: &str, scalar: &Scalar) -> Option<Scalar> {
    Some(match (to, scalar) {
        ("size", Scalar::Bytes(bytes)) => Scalar::Int(bytes.len() as i64),
        ("timestamp", Scalar::Int(second)) => {
            library::timestamp(&jiff::Timestamp::from_second(*second).ok()?.to_string())?
        }
        ("int", Scalar::Timestamp(time)) => time.timestamp().into(),
        ("int", Scalar::Duration(span)) => span.num_nanoseconds()?.into(),
        ("string", Scalar::Bool(truth)) => truth.to_string().into(),
        ("string", Scalar::Timestamp(time)) => time.to_rfc3339().replace("+00:00", "Z").into(),
        ("string", Scalar::Duration(span)) => {
            format!("{}s", span.num_nanoseconds()? as f64 / 1e9).into()
        }
        _ => return None,
    })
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

/// A count that is negative or left out sets no limit.
fn limit(argument: Option<&Value>) -> usize {
    match argument {
        Some(Value::Scalar(Scalar::Int(most))) => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => usize::MAX,
    }
}

pub(super) fn count(number: usize) -> Value {
    Value::scalar(number as i64)
}
