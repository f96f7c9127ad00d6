//! The rules for `metadata` that a schema cannot express. Types are the schema's business.

use serde_json::Value;

use super::NameRule;
use crate::field::{Error, MAX_FAULTS, Path};

pub(crate) const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// Checks an object's name, which it must have, and its namespace, labels, annotations,
/// finalizers and owners.
pub fn validate_metadata(object: &Value, names: NameRule) -> Vec<Error> {
    let mut errors = contents(&object["metadata"], names);
    if text(&object["metadata"]["name"]).is_empty() {
        let missing = Error::required("metadata.name", "name or generateName is required");
        errors.insert(0, missing);
    }
    errors
}

/// An object inside another needs its type, but no name.
pub(super) fn validate_embedded(object: &Value) -> Vec<Error> {
    let mut errors = contents(&object["metadata"], NameRule::PathSegment);
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    for (name, is_valid) in [
        (
            "apiVersion",
            !api_version.is_empty() && api_version.matches('/').count() < 2,
        ),
        (
            "kind",
            NameRule::Dns1035Label
                .check(&kind.to_lowercase())
                .is_empty(),
        ),
    ] {
        errors.extend(match &object[name] {
            Value::Null => Some(Error::required(name, "")),
            given => {
                (!is_valid).then(|| Error::invalid(name, given, format!("is not a valid {name}")))
            }
        });
    }
    errors
}

fn contents(metadata: &Value, names: NameRule) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut check = |field: &str, rule: NameRule, shown: &str, checked: &str| {
        if errors.len() >= MAX_FAULTS {
            return;
        }
        for fault in rule.check(checked) {
            let path = Path::from("metadata").field(field);
            errors.push(Error::invalid(path, &shown.into(), fault));
        }
    };
    let prefix = text(&metadata["generateName"]);
    if !prefix.is_empty() {
        let completed = prefix.strip_suffix('-').map(|stem| format!("{stem}a"));
        check(
            "generateName",
            names,
            prefix,
            completed.as_deref().unwrap_or(prefix),
        );
    }
    for (field, rule) in [("name", names), ("namespace", NameRule::DnsLabel)] {
        let name = text(&metadata[field]);
        if !name.is_empty() {
            check(field, rule, name, name);
        }
    }
    for (key, value) in metadata["labels"].as_object().into_iter().flatten() {
        check("labels", NameRule::Qualified, key, key);
        check("labels", NameRule::LabelValue, text(value), text(value));
    }
    let mut annotation_bytes = 0;
    for (key, value) in metadata["annotations"].as_object().into_iter().flatten() {
        check("annotations", NameRule::Qualified, key, &key.to_lowercase());
        annotation_bytes += key.len() + text(value).len();
    }
    let finalizers = items(&metadata["finalizers"]);
    for finalizer in finalizers.iter().map(text) {
        check("finalizers", NameRule::Qualified, finalizer, finalizer);
    }

    if annotation_bytes > MAX_ANNOTATION_BYTES {
        errors.push(Error::too_long(
            "metadata.annotations",
            MAX_ANNOTATION_BYTES,
        ));
    }
    if finalizers.contains(&"orphan".into()) && finalizers.contains(&"foregroundDeletion".into()) {
        let detail = "finalizer orphan and foregroundDeletion cannot be both set";
        errors.push(Error::invalid(
            "metadata.finalizers",
            &metadata["finalizers"],
            detail,
        ));
    }
    errors.extend(owners(&metadata["ownerReferences"]));
    errors
}

fn owners(references: &Value) -> Vec<Error> {
    let path = Path::from("metadata.ownerReferences");
    let mut errors = Vec::new();
    for owner in items(references) {
        if errors.len() >= MAX_FAULTS {
            break;
        }
        let api_version = text(&owner["apiVersion"]);
        let version = match api_version.split_once('/') {
            Some((_, version)) if version.contains('/') => "",
            Some((_, version)) => version,
            None => api_version,
        };
        if version.is_empty() {
            let (field, detail) = (path.field("apiVersion"), "version must not be empty");
            errors.push(Error::invalid(field, &api_version.into(), detail));
        }
        for field in ["kind", "name", "uid"] {
            if text(&owner[field]).is_empty() {
                errors.push(Error::invalid(
                    path.field(field),
                    &"".into(),
                    "must not be empty",
                ));
            }
        }
        if api_version == "v1" && owner["kind"] == "Event" {
            let detail = "/v1, Kind=Event is disallowed from being an owner";
            errors.push(Error::invalid(path.clone(), owner, detail));
        }
    }
    let mut controllers = items(references)
        .iter()
        .filter(|owner| owner["controller"] == true)
        .map(|owner| format!("{}/{}", text(&owner["kind"]), text(&owner["name"])));
    if let (Some(first), Some(second)) = (controllers.next(), controllers.next()) {
        let detail = format!(
            "Only one reference can have Controller set to true. \
             Found \"true\" in references for {first} and {second}"
        );
        errors.push(Error::invalid(path, references, detail));
    }
    errors
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
