//! The tables that `kubectl get` prints.

use jiff::Timestamp;
use machinery::jsonpath::JsonPath;
use serde_json::{Value, json};

use super::{META_V1, PARTIAL, RowObject, TableForm};
use crate::kind::{Column, Version};

pub(super) fn build(
    version: &Version,
    objects: Vec<Value>,
    metadata: Value,
    form: TableForm,
) -> Value {
    let mut columns = version.columns.clone();
    if columns.is_empty() {
        columns.push(Column::age());
    }
    if columns.iter().all(|column| column.format != "name") {
        columns.insert(0, Column::name());
    }
    let paths: Vec<Option<JsonPath>> = columns
        .iter()
        .map(|column| column.json_path.parse().ok())
        .collect();
    let row = |object: Value| {
        let cell = |(column, path): (&Column, &Option<JsonPath>)| match column.computed {
            Some(compute) => Some(compute(&object)),
            None => cell(column, path.as_ref()?.first(&object)?),
        };
        let cells: Vec<Option<Value>> = columns.iter().zip(&paths).map(cell).collect();
        let object = match form.row_object {
            RowObject::Nothing => Value::Null,
            RowObject::Whole => object,
            RowObject::Metadata => {
                json!({"apiVersion": META_V1, "kind": PARTIAL, "metadata": object["metadata"]})
            }
        };
        json!({"cells": cells, "object": object})
    };
    let heading = || Vec::from_iter(columns.iter().map(definition));
    json!({
        "apiVersion": META_V1,
        "kind": "Table",
        "metadata": metadata,
        "columnDefinitions": form.has_heading.then(heading),
        "rows": Vec::from_iter(objects.into_iter().map(row)),
    })
}

fn definition(column: &Column) -> Value {
    json!({
        "name": column.name,
        "type": column.value_type,
        "format": column.format,
        "description": column.description,
        "priority": column.priority,
    })
}

/// `None` for a value that is not of the column's type.
fn cell(column: &Column, value: &Value) -> Option<Value> {
    match (column.value_type.as_str(), value) {
        ("integer", Value::Number(number)) if number.is_f64() => {
            Some((number.as_f64()? as i64).into())
        }
        ("string", Value::String(_))
        | ("integer" | "number", Value::Number(_))
        | ("boolean", Value::Bool(_)) => Some(value.clone()),
        ("string", Value::Null) => Some("<no value>".into()),
        ("string", other) => Some(other.to_string().into()),
        ("date", Value::String(time)) => Some(age_of(time).into()),
        _ => None,
    }
}

pub(crate) fn age_of(time: &str) -> String {
    match time.parse() {
        Ok(time) => age(Timestamp::now().duration_since(time).as_secs()),
        Err(_) if time.is_empty() => "<unknown>".to_owned(),
        Err(_) => "<invalid>".to_owned(),
    }
}

/// Two or three significant figures, as kubectl users know them.
fn age(seconds: i64) -> String {
    const SECOND: (i64, &str) = (1, "s");
    const MINUTE: (i64, &str) = (60, "m");
    const HOUR: (i64, &str) = (60 * MINUTE.0, "h");
    const DAY: (i64, &str) = (24 * HOUR.0, "d");
    const YEAR: (i64, &str) = (365 * DAY.0, "y");
    // Below each bound: the unit, and the one for the remainder.
    let scales = [
        (2 * MINUTE.0, SECOND, None),
        (10 * MINUTE.0, MINUTE, Some(SECOND)),
        (3 * HOUR.0, MINUTE, None),
        (8 * HOUR.0, HOUR, Some(MINUTE)),
        (2 * DAY.0, HOUR, None),
        (8 * DAY.0, DAY, Some(HOUR)),
        (2 * YEAR.0, DAY, None),
        (8 * YEAR.0, YEAR, Some(DAY)),
    ];
    if seconds < -1 {
        return "<invalid>".to_owned();
    }
    let seconds = seconds.max(0);
    let scale = scales.into_iter().find(|(bound, ..)| seconds < *bound);
    let (_, (size, unit), finer) = scale.unwrap_or((0, YEAR, None));
    let whole = format!("{}{unit}", seconds / size);
    match finer.map(|(finer_size, finer_unit)| (seconds % size / finer_size, finer_unit)) {
        None | Some((0, _)) => whole,
        Some((rest, finer_unit)) => format!("{whole}{rest}{finer_unit}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ages_read_as_in_kubectl() {
        let cases = [
            (-5, "<invalid>"),
            (-1, "0s"),
            (119, "119s"),
            (120, "2m"),
            (599, "9m59s"),
            (10_799, "179m"),
            (12_660, "3h31m"),
            (47 * 3600, "47h"),
            (51 * 3600, "2d3h"),
            (800 * 86_400, "2y70d"),
            (3000 * 86_400, "8y"),
        ];
        for (seconds, expected) in cases {
            assert_eq!(super::age(seconds), expected);
        }
    }
}
