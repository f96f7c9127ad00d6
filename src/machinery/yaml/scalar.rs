//! The types that Go's YAML 1.1 reader, and so kubectl, gives to scalars.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::Problem;

/// The value of a scalar without quotes or a tag.
pub(super) fn plain(text: &str) -> Result<Value, Problem> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => return Err(Problem::NotFinite),
        _ if matches!(split_sign(text).1, ".inf" | ".Inf" | ".INF") => {
            return Err(Problem::NotFinite);
        }
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

/// The value of a scalar tagged `!!NAME`.
pub(super) fn tagged(name: &str, text: &str) -> Result<Value, Problem> {
    let value = match name {
        "str" | "timestamp" => Some(text.into()),
        "binary" => {
            let encoded: String = text.split_whitespace().collect();
            let bytes = BASE64_STANDARD.decode(encoded).ok();
            bytes.and_then(|bytes| String::from_utf8(bytes).ok().map(Value::String))
        }
        "null" => Some(plain(text)?).filter(Value::is_null),
        "bool" => Some(plain(text)?).filter(Value::is_boolean),
        "int" => Some(plain(text)?).filter(|value| value.is_i64() || value.is_u64()),
        "float" => Some(plain(text)?).filter(Value::is_number),
        _ => None,
    };
    value.ok_or(Problem::UnusableTag)
}

fn number(text: &str) -> Option<Value> {
    if text.starts_with('.') {
        // Here Go lets an underscore stand only between two digits.
        let is_digit = |character: char| character.is_ascii_digit();
        let parts: Vec<&str> = text.split('_').collect();
        let mut joints = parts.iter().zip(parts.iter().skip(1));
        if !joints.all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit))
        {
            return None;
        }
    } else if !text.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first)) {
        return None;
    }
    let compact = text.replace('_', "");
    integer(&compact).or_else(|| float(&compact))
}

fn split_sign(text: &str) -> (bool, &str) {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    (text.starts_with('-'), unsigned)
}

fn integer(text: &str) -> Option<Value> {
    let (negative, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if negative {
        0_i64.checked_sub_unsigned(magnitude).map(Value::from)
    } else {
        Some(magnitude.into())
    }
}

fn float(text: &str) -> Option<Value> {
    let number = text.parse().ok().filter(|read: &f64| read.is_finite())?;
    // On its way through JSON, a whole float such as 1e3 becomes an integer.
    let whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    Some(if whole {
        (number as i64).into()
    } else {
        number.into()
    })
}
