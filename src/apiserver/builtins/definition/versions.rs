//! The versions that a CRD lists.

use std::collections::HashSet;

use machinery::field::{Error, Path, Segment};
use machinery::jsonpath::JsonPath;
use machinery::schema::{NameRule, Schema, Type, check_definition};
use serde_json::{Value, json};

use super::{STORED_VERSIONS, storage_versions};
use crate::object::{self, get, items, text};

pub(super) const SCHEMA: &str = "schema.openAPIV3Schema";
const COLUMNS: &str = "additionalPrinterColumns";
const SELECTABLE: &str = "selectableFields";
const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] = [
    "byte",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "password",
];
const MAX_SELECTABLE_FIELDS: usize = 8;
const MAX_WARNING_BYTES: usize = 256;
/// A scale's path is followed level by level.
const MAX_PATH_BYTES: usize = 200;

/// Drops what says nothing.
pub(super) fn normalize(version: &mut Value) {
    if let Some(Value::Array(columns)) = version.get_mut(COLUMNS) {
        for column in columns.iter_mut().filter_map(Value::as_object_mut) {
            column.retain(|_, value| *value != "" && *value != 0);
        }
    }
    for (name, nothing) in [
        (COLUMNS, json!([])),
        (SELECTABLE, json!([])),
        ("deprecated", json!(false)),
    ] {
        if version[name] == nothing {
            object::remove(version, name);
        }
    }
}

pub(super) fn validate_list(definition: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let versions = items(definition, "spec.versions").iter();
    let names: Vec<&str> = versions.map(|version| text(version, "name")).collect();
    for (index, name) in names.iter().enumerate() {
        let mut places = vec![Path::from("spec.versions").index(index).field("name")];
        places.extend((index == 0 && !name.is_empty()).then(|| "spec.version".into()));
        if let Some(fault) = NameRule::Dns1035Label.check(name).pop() {
            errors.extend(
                places
                    .into_iter()
                    .map(|at| Error::invalid(at, &json!(name), &fault)),
            );
        }
    }
    let mut refuse = |detail| errors.push(Error::invalid("spec.versions", &json!(names), detail));
    let distinct: HashSet<&str> = names.iter().copied().collect();
    if distinct.len() < names.len() {
        refuse("must contain unique version names");
    }
    if storage_versions(definition).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }
    let stored = items(definition, STORED_VERSIONS);
    if stored.is_empty() || storage_versions(definition).any(|name| !stored.contains(name)) {
        let detail = "must have the storage version";
        errors.push(Error::invalid(STORED_VERSIONS, &json!(stored), detail));
    }
    for (index, name) in stored.iter().enumerate() {
        if !distinct.contains(name.as_str().unwrap_or_default()) {
            let at = Path::from(STORED_VERSIONS).index(index);
            errors.push(Error::invalid(at, name, "must appear in spec.versions"));
        }
    }
    errors
}

pub(super) fn validate_each(versions: &[Value]) -> Vec<Error> {
    let mut errors = Vec::new();
    for (index, version) in versions.iter().enumerate() {
        let at = Path::from("spec.versions").index(index);
        // kube-apiserver reports a part that all versions share as if `spec` held it.
        let place = |part: &str, shared_name: &str| {
            if versions.iter().all(|other| other[part] == version[part]) {
                Path::from("spec").field(shared_name)
            } else {
                at.field(part)
            }
        };
        let has_status = !get(version, "subresources.status").is_null();
        match get(version, SCHEMA) {
            Value::Null => errors.push(Error::required(
                at.join(&SCHEMA.into()),
                "schemas are required",
            )),
            source => match check_definition(source, has_status) {
                Ok(schema) => {
                    let fields = items(version, SELECTABLE);
                    errors.extend(validate_selectable(
                        fields,
                        &schema,
                        &place(SELECTABLE, SELECTABLE),
                    ));
                }
                Err(faults) => {
                    let at = place("schema", "validation").field("openAPIV3Schema");
                    errors.extend(faults.into_iter().map(|fault| fault.under(&at)));
                }
            },
        }
        errors.extend(validate_warning(version, at.field("deprecationWarning")));
        let scale_at = place("subresources", "subresources").field("scale");
        errors.extend(validate_scale(
            get(version, "subresources.scale"),
            &scale_at,
        ));
        let columns_at = place(COLUMNS, COLUMNS);
        for (index, column) in items(version, COLUMNS).iter().enumerate() {
            errors.extend(validate_column(column, &columns_at.index(index)));
        }
    }
    let mut seen = HashSet::new();
    errors.retain(|error| seen.insert(error.to_string()));
    errors
}

fn validate_warning(version: &Value, at: Path) -> Option<Error> {
    let warning = version["deprecationWarning"].as_str()?;
    let detail = if version["deprecated"] != true {
        "can only be set for deprecated versions".to_owned()
    } else if !(1..=MAX_WARNING_BYTES).contains(&warning.len())
        || warning.contains(char::is_control)
    {
        format!("must be 1 to {MAX_WARNING_BYTES} printable characters")
    } else {
        return None;
    };
    Some(Error::invalid(at, &warning.into(), detail))
}

fn validate_scale(scale: &Value, at: &Path) -> Vec<Error> {
    let check = |name: &str, starts: &[&str], is_required: bool| match text(scale, name) {
        "" => (is_required && scale.is_object()).then(|| Error::required(at.field(name), "")),
        path if path.len() > MAX_PATH_BYTES => {
            Some(Error::too_long(at.field(name), MAX_PATH_BYTES))
        }
        path if starts.iter().any(|start| path.starts_with(start)) => None,
        _ => {
            let detail = format!(
                "should be a json path that starts with {}",
                starts.join(" or ")
            );
            Some(Error::invalid(at.field(name), &scale[name], detail))
        }
    };
    let faults = [
        check("specReplicasPath", &[".spec."], true),
        check("statusReplicasPath", &[".status."], true),
        check("labelSelectorPath", &[".spec.", ".status."], false),
    ];
    faults.into_iter().flatten().collect()
}

fn validate_column(column: &Value, at: &Path) -> Vec<Error> {
    let mut errors = Vec::new();
    for (name, shown) in [("name", "name"), ("type", "type"), ("jsonPath", "JSONPath")] {
        errors.extend(
            text(column, name)
                .is_empty()
                .then(|| Error::required(at.field(shown), "")),
        );
    }
    for (name, choices) in [("type", &COLUMN_TYPES[..]), ("format", &COLUMN_FORMATS)] {
        if column[name]
            .as_str()
            .is_some_and(|chosen| !choices.contains(&chosen))
        {
            let detail = format!("must be one of {}", choices.join(","));
            errors.push(Error::invalid(at.field(name), &column[name], detail));
        }
    }
    let fault = column["jsonPath"]
        .as_str()
        .and_then(|path| match path.parse::<JsonPath>() {
            _ if !path.starts_with('.') => {
                Some("must be a simple json path starting with .".to_owned())
            }
            parsed => parsed.err().map(|why| why.to_string()),
        });
    errors.extend(fault.map(|why| Error::invalid(at.field("JSONPath"), &column["jsonPath"], why)));
    errors
}

fn validate_selectable(fields: &[Value], schema: &Schema, at: &Path) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    for (index, field) in fields.iter().enumerate() {
        let (at, written) = (at.index(index).field("jsonPath"), text(field, "jsonPath"));
        let mut refuse = |detail| errors.push(Error::invalid(at.clone(), &written.into(), detail));
        match schema.locate(written).filter(|_| !written.contains('[')) {
            _ if written.is_empty() => errors.push(Error::required(at, "")),
            None => refuse("is an invalid path"),
            Some((path, found)) => {
                if path.segments().first() == Some(&Segment::Field("metadata".to_owned())) {
                    refuse("must not point to fields in metadata");
                }
                if !matches!(
                    found.value_type,
                    Some(Type::String | Type::Boolean | Type::Integer)
                ) {
                    refuse("must point to a field of type string, boolean or integer");
                }
                if !seen.insert(path) {
                    errors.push(Error::duplicate(at, &written.into()));
                }
            }
        }
    }
    if seen.len() > MAX_SELECTABLE_FIELDS {
        errors.push(Error::too_many(
            at.clone(),
            seen.len(),
            MAX_SELECTABLE_FIELDS,
        ));
    }
    errors
}
