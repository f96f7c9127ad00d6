//! The functions of strings.

use regex::Regex;

use super::{convert, count};
use crate::schema::cel::meter::{Fault, Meter, Outcome, UNIT};
use crate::schema::cel::url::Url;
use crate::schema::cel::value::BYTES_PER_TICK;
use crate::schema::cel::{Scalar, Value, library};

/// `matches`, `find` and `findAll`.
pub(in crate::schema::cel) fn search(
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

pub(super) fn on_text(
    name: &str,
    text: &str,
    rest: &[Value],
    meter: &mut Meter,
) -> Outcome<Option<Value>> {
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
        _ => return Ok(None),
    }))
}

/// A list for `format`, with its times as they are to be shown.
pub(super) fn with_times_spelled(items: &[Value]) -> Value {
    Value::list(items.iter().map(|item| match item {
        Value::Scalar(time @ (Scalar::Duration(_) | Scalar::Timestamp(_))) => {
            convert::scalar("string", time).map_or_else(|| item.clone(), Value::Scalar)
        }
        _ => item.clone(),
    }))
}

/// A count that is negative or left out sets no limit.
fn limit(argument: Option<&Value>) -> usize {
    match argument {
        Some(Value::Scalar(Scalar::Int(most))) => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => usize::MAX,
    }
}
