//! Reading and editing objects of any shape by dotted path, without a panic.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) const RESOURCE_VERSION: &str = "metadata.resourceVersion";

/// The part of `metadata` that the server acts on.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub name: String,
    pub namespace: Option<String>,
    pub uid: String,
    pub generation: i64,
    pub deletion_timestamp: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub finalizers: Vec<String>,
    pub owner_references: Vec<OwnerReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_owner_deletion: Option<bool>,
}

impl Metadata {
    pub(crate) fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    /// Whether the object is being deleted, and `finalizer` holds it back.
    pub(crate) fn waits_for(&self, finalizer: &str) -> bool {
        self.is_deleting() && self.finalizers.iter().any(|held| held == finalizer)
    }
}

/// Null where the path leads nowhere.
pub(crate) fn get<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(object, |parent, name| &parent[name])
}

pub(crate) fn get_mut<'a>(object: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split('.')
        .try_fold(object, |parent, name| parent.get_mut(name))
}

/// Empty where there is no string.
pub(crate) fn text<'a>(object: &'a Value, path: &str) -> &'a str {
    get(object, path).as_str().unwrap_or_default()
}

/// Empty where there is no list.
pub(crate) fn items<'a>(object: &'a Value, path: &str) -> &'a [Value] {
    get(object, path).as_array().map_or(&[], Vec::as_slice)
}

/// Makes objects of the parents on the way.
pub(crate) fn set(object: &mut Value, path: &str, value: impl Into<Value>) {
    let mut place = object;
    for name in path.split('.') {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[name];
    }
    *place = value.into();
}

pub(crate) fn set_if_absent(object: &mut Value, path: &str, value: impl Into<Value>) {
    let present = get(object, path);
    if present.is_null() || present == "" {
        set(object, path, value);
    }
}

pub(crate) fn remove(object: &mut Value, path: &str) -> Option<Value> {
    let (parent, name) = match path.rsplit_once('.') {
        Some((parent, name)) => (get_mut(object, parent)?, name),
        None => (object, path),
    };
    parent.as_object_mut()?.remove(name)
}

/// Makes `object` agree with `source` at `path`, also where `source` has nothing.
pub(crate) fn copy(object: &mut Value, path: &str, source: &Value) {
    match get(source, path) {
        Value::Null => drop(remove(object, path)),
        value => set(object, path, value.clone()),
    }
}

/// Drops the members at `path` that Go's `omitempty` would drop, so that they count as no change.
pub(crate) fn drop_empty_members(object: &mut Value, path: &str) {
    if let Some(Value::Object(members)) = get_mut(object, path) {
        members.retain(|_, value| !is_empty(value));
    }
}

pub(crate) fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

pub(crate) fn is_deleting(object: &Value) -> bool {
    !get(object, "metadata.deletionTimestamp").is_null()
}

pub(crate) fn is_deeper_than(value: &Value, limit: usize) -> bool {
    let exceeds = |child| limit == 0 || is_deeper_than(child, limit - 1);
    match value {
        Value::Array(items) => items.iter().any(exceeds),
        Value::Object(members) => members.values().any(exceeds),
        _ => false,
    }
}

/// The present, to the second, as Kubernetes writes it.
pub(crate) fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
