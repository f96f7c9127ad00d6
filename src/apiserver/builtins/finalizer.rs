//! Finalizers whose names have no domain: refused on built-in kinds, and discouraged on others.

use std::collections::BTreeSet;

use machinery::field::{Error, MAX_FAULTS, Path};
use serde_json::Value;

use crate::object::items;
use crate::write::delete::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER};

pub(crate) const NAMESPACE: &str = "kubernetes";
pub(super) const BARE: &str = "name is neither a standard finalizer name nor is it fully qualified";
const PATH: &str = "metadata.finalizers";

pub(super) fn is_bare(name: &str) -> bool {
    !name.contains('/') && ![NAMESPACE, ORPHAN_FINALIZER, FOREGROUND_FINALIZER].contains(&name)
}

pub(super) fn validate(object: &Value) -> impl Iterator<Item = Error> {
    let names = items(object, PATH).iter().enumerate();
    names
        .filter(|(_, name)| name.as_str().is_some_and(is_bare))
        .map(|(index, name)| Error::invalid(Path::from(PATH).index(index), name, BARE))
        .take(MAX_FAULTS)
}

pub(crate) fn added<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = &'a str> {
    let names = |object| items(object, PATH).iter().filter_map(Value::as_str);
    let held = BTreeSet::from_iter(names(old));
    names(new).filter(move |name| !held.contains(name))
}

/// Cluster API's clients know these warnings by their words, and silence them.
pub(super) fn warnings(old: Option<&Value>, new: &Value) -> Vec<String> {
    let added = BTreeSet::from_iter(added(old.unwrap_or(&Value::Null), new));
    let warn = |name: &str| {
        let path = if name.contains('.') {
            " including a path (/)"
        } else {
            ""
        };
        format!(
            "{PATH}: {name:?}: prefer a domain-qualified finalizer name{path} to avoid accidental \
             conflicts with other finalizer writers"
        )
    };
    let bare = added.into_iter().filter(|name| is_bare(name));
    bare.map(warn).collect()
}
