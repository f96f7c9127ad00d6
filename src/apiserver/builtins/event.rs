//! Validation of Events. Errors name the fields of the core API, whichever API was used.

use machinery::field::Error;
use machinery::schema::NameRule;
use serde_json::Value;

use crate::object::{self, get, text};

/// The name in `events.k8s.io`, then the name in the core API.
pub(super) const RENAMED_FIELDS: [(&str, &str); 7] = [
    ("deprecatedCount", "count"),
    ("deprecatedFirstTimestamp", "firstTimestamp"),
    ("deprecatedLastTimestamp", "lastTimestamp"),
    ("deprecatedSource", "source"),
    ("note", "message"),
    ("regarding", "involvedObject"),
    ("reportingController", "reportingComponent"),
];
const DEPRECATED_FIELDS: [&str; 4] = ["count", "firstTimestamp", "lastTimestamp", "source"];
const FIXED_FIELDS: [&str; 9] = [
    "action",
    "eventTime",
    "involvedObject",
    "message",
    "reason",
    "related",
    "reportingController",
    "reportingInstance",
    "type",
];
const MAX_WORD_BYTES: usize = 128;
const MAX_MESSAGE_BYTES: usize = 1024;

/// A top-level field of an Event in either API, by its name in the core API.
pub(super) fn field<'a>(event: &'a Value, name: &str) -> &'a Value {
    let renamed = RENAMED_FIELDS.iter().find(|(_, core)| *core == name);
    let renamed = renamed.and_then(|(newer, _)| event.get(newer));
    renamed.unwrap_or(&event[name])
}

pub(super) fn validate(old: Option<&Value>, new: &Value) -> Vec<Error> {
    if new["apiVersion"] == "v1" {
        return validate_common(new, "reportingComponent");
    }
    let mut errors = validate_common(new, "reportingController");
    if old.is_none_or(|old| old["series"] != new["series"]) {
        errors.extend(validate_series(&new["series"]));
    }
    match old {
        None => errors.extend(validate_first_report(new)),
        Some(old) => {
            let fixed = FIXED_FIELDS.into_iter().chain(DEPRECATED_FIELDS);
            let changed = fixed.filter(|name| field(old, name) != field(new, name));
            let refuse = |name| Error::invalid(name, field(new, name), "field is immutable");
            errors.extend(changed.map(refuse));
        }
    }
    errors
}

fn validate_common(event: &Value, controller: &str) -> Vec<Error> {
    let mut errors = Vec::new();
    let is_timed = !event["eventTime"].is_null();
    let subject = text(field(event, "involvedObject"), "namespace");
    let is_in_place = match (subject, text(event, "metadata.namespace")) {
        ("", "default") => true,
        ("", "kube-system") => is_timed,
        ("", _) => false,
        (subject, own) => is_timed || subject == own,
    };
    if !is_in_place {
        let (path, detail) = ("involvedObject.namespace", "does not match event.namespace");
        errors.push(Error::invalid(path, &subject.into(), detail));
    }
    if !is_timed {
        return errors;
    }
    for name in [controller, "reportingInstance", "action", "reason"] {
        if text(event, name).is_empty() {
            errors.push(Error::required(name, ""));
        }
    }
    for fault in NameRule::Qualified.check(text(event, controller)) {
        errors.push(Error::invalid(controller, &event[controller], fault));
    }
    for (name, limit) in [
        ("reportingInstance", MAX_WORD_BYTES),
        ("action", MAX_WORD_BYTES),
        ("reason", MAX_WORD_BYTES),
        ("message", MAX_MESSAGE_BYTES),
    ] {
        let value = field(event, name).as_str();
        if value.is_some_and(|value| value.len() > limit) {
            let detail = format!("can have at most {limit} characters");
            errors.push(Error::invalid(name, &"".into(), detail));
        }
    }
    errors
}

fn validate_series(series: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    if series.is_null() {
        return errors;
    }
    if series["count"].as_i64() < Some(2) {
        let detail = "should be at least 2";
        errors.push(Error::invalid("series.count", &series["count"], detail));
    }
    if series["lastObservedTime"].is_null() {
        errors.push(Error::required("series.lastObservedTime", ""));
    }
    errors
}

fn validate_first_report(event: &Value) -> Vec<Error> {
    let name = "metadata.name";
    let faults = NameRule::DnsSubdomain.check(text(event, name)).into_iter();
    let mut errors = Vec::from_iter(faults.map(|why| Error::invalid(name, get(event, name), why)));
    if event["eventTime"].is_null() {
        errors.push(Error::required("eventTime", ""));
    }
    if !matches!(text(event, "type"), "Normal" | "Warning") {
        let detail = "must be Normal or Warning";
        errors.push(Error::invalid("type", &event["type"], detail));
    }
    for name in DEPRECATED_FIELDS {
        let value = field(event, name);
        if !object::is_empty(value) {
            errors.push(Error::invalid(name, value, "needs to be unset"));
        }
    }
    errors
}
