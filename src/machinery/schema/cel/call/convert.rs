//! One scalar as another, where kube-cel lacks the conversion or writes it otherwise than Go.

use crate::schema::cel::{Scalar, library};

pub(super) fn scalar(to: &str, scalar: &Scalar) -> Option<Scalar> {
    Some(match (to, scalar) {
        ("timestamp", Scalar::Int(second)) => {
            library::timestamp(&jiff::Timestamp::from_second(*second).ok()?.to_string())?
        }
        ("int", Scalar::Timestamp(time)) => time.timestamp().into(),
        ("int", Scalar::Duration(span)) => span.num_nanoseconds()?.into(),
        ("string", Scalar::Bool(truth)) => truth.to_string().into(),
        ("string", Scalar::Float(double)) => shortest(*double).into(),
        ("string", Scalar::Timestamp(time)) => {
            let exact = time.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
            let zone = time.offset().to_string().replace("+00:00", "Z");
            (exact.trim_end_matches('0').trim_end_matches('.').to_owned() + &zone).into()
        }
        ("string", Scalar::Duration(span)) => {
            format!("{}s", span.num_nanoseconds()? as f64 / 1e9).into()
        }
        _ => return None,
    })
}

/// Go's `%g`.
fn shortest(double: f64) -> String {
    let scientific = format!("{double:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ if double == f64::INFINITY => "+Inf".to_owned(),
        _ => double.to_string().replace("inf", "Inf"),
    }
}
