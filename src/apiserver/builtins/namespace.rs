//! Namespaces: their label, phase and second list of finalizers.

use machinery::field::Error;
use machinery::schema::NameRule;
use serde_json::{Map, Value};

use super::finalizer;
use crate::object::{self, get, items, text};
use crate::write::{Origin, Subresource, Write};

const FINALIZERS: &str = "spec.finalizers";
const PHASE: &str = "status.phase";

/// So that a selector can pick a namespace by name.
pub(super) fn label_with_name(namespace: &mut Value) {
    let name = text(namespace, "metadata.name").to_owned();
    if name.is_empty() {
        return;
    }
    object::set_if_absent(namespace, "metadata.labels", Map::new());
    if let Some(Value::Object(labels)) = object::get_mut(namespace, "metadata.labels") {
        labels.insert("kubernetes.io/metadata.name".to_owned(), name.into());
    }
}

pub(super) fn prepare(write: &Write, old: Option<&Value>, new: &mut Value) {
    label_with_name(new);
    object::set_if_absent(new, PHASE, "Active");
    match old {
        None => {
            let mut finalizers = items(new, FINALIZERS).to_vec();
            if !finalizers.contains(&finalizer::NAMESPACE.into()) {
                finalizers.push(finalizer::NAMESPACE.into());
            }
            object::set(new, FINALIZERS, finalizers);
        }
        // The collector may release its own finalizer, and no other.
        Some(old) if write.origin == Origin::Collector && old["spec"] != new["spec"] => {
            let mut finalizers = items(old, FINALIZERS).to_vec();
            finalizers.retain(|name| name != finalizer::NAMESPACE);
            object::set(new, FINALIZERS, finalizers);
            object::drop_empty_members(new, "spec");
        }
        Some(_) if write.part == Subresource::Finalize => {}
        Some(old) => object::copy(new, "spec", old),
    }
}

pub(super) fn validate(new: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    for name in items(new, FINALIZERS) {
        let text = name.as_str().unwrap_or_default();
        let mut faults = NameRule::Qualified.check(text);
        faults.extend(finalizer::is_bare(text).then(|| finalizer::BARE.to_owned()));
        errors.extend(
            faults
                .iter()
                .map(|why| Error::invalid(FINALIZERS, name, why)),
        );
    }
    let phase = if object::is_deleting(new) {
        "Terminating"
    } else {
        "Active"
    };
    if get(new, PHASE) != phase {
        let detail = format!("must be {phase}, which follows from deletionTimestamp");
        errors.push(Error::invalid("status.Phase", get(new, PHASE), detail));
    }
    errors
}
