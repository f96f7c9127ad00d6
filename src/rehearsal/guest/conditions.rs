//! The conditions in an object's status.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::json::items;

/// A condition for the object's status. It keeps its time if it has not changed.
pub(super) fn condition(
    object: &Value,
    kind: &str,
    status: &str,
    reason: &str,
    message: &str,
) -> Value {
    let mut present = items(object, "/status/conditions").iter();
    let same = present.find(|old| old["type"] == kind && old["status"] == status);
    let now = || format!("{:.0}", Timestamp::now()).into();
    let since = same.map_or_else(now, |old| old["lastTransitionTime"].clone());
    json!({
        "type": kind,
        "status": status,
        "reason": reason,
        "message": message,
        "lastTransitionTime": since,
    })
}

pub(super) fn is_true(object: &Value, kind: &str) -> bool {
    let mut conditions = items(object, "/status/conditions").iter();
    conditions.any(|condition| condition["type"] == kind && condition["status"] == "True")
}

pub(super) fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}
