//! Keeps quantities within the range in which kube-cel's arithmetic cannot overflow.

use crate::schema::cel::meter::{Fault, Meter, Outcome};
use crate::schema::cel::signature::{self, Function};
use crate::schema::cel::{Scalar, Value, library};

const MAX_MAGNITUDE: f64 = 1e24;
const MAX_DECIMAL_PLACES: i64 = 12;
const MAX_EXPONENT: i64 = 99;

/// `quantity`, `isQuantity`, `add` and `sub`.
pub(super) fn call(function: &Function, args: &[Value], meter: &mut Meter) -> Outcome<Value> {
    let out_of_range = || Fault::failed("a quantity may be at most 1e24, with 12 decimal places");
    if matches!(args, [Value::Scalar(Scalar::String(text))] if is_extreme(text)) {
        return Err(out_of_range());
    }
    let result = library::call(function, args, meter)?;
    if let (Value::Scalar(Scalar::Opaque(_)), Some(measure)) =
        (&result, signature::find(".asApproximateFloat"))
        && let Value::Scalar(Scalar::Float(size)) =
            library::call(measure, std::slice::from_ref(&result), meter)?
        && size.abs() > MAX_MAGNITUDE
    {
        return Err(out_of_range());
    }
    Ok(result)
}

fn is_extreme(text: &str) -> bool {
    let text = text.trim();
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let exponent = match suffix {
        "n" => -9,
        "u" => -6,
        "m" => -3,
        _ => {
            let digits = suffix.strip_prefix(['e', 'E']);
            i64::from(
                digits
                    .and_then(|digits| digits.parse::<i32>().ok())
                    .unwrap_or(0),
            )
        }
    };
    let fraction = number.split_once('.').map_or("", |(_, fraction)| fraction);
    let places = fraction.trim_end_matches('0').len() as i64 - exponent;
    exponent > MAX_EXPONENT || places > MAX_DECIMAL_PLACES
}
