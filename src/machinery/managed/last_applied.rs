//! Lets kubectl move between client-side and server-side apply.

use serde_json::Value;

use super::Writer;
use super::compare::Changes;
use super::set::FieldSet;
use super::shape::Shape;
use crate::schema::MAX_ANNOTATION_BYTES;

const MANAGER: &str = "kubectl";
const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The fields that a client-side apply set and nobody has changed since.
pub(super) fn inherited(shape: Shape<'_>, live: &Value, writer: &Writer<'_>) -> FieldSet {
    let last = live["metadata"]["annotations"][ANNOTATION]
        .as_str()
        .filter(|_| writer.manager == MANAGER)
        .and_then(|text| serde_json::from_str::<Value>(text).ok())
        .filter(|last| last["apiVersion"] == writer.api_version);
    let Some(last) = last else {
        return FieldSet::default();
    };
    let drift = Changes::between(shape, Some(&last), live);
    let mut fields = shape.fields(&last);
    fields.subtract(&drift.written);
    fields.subtract(&drift.removed);
    fields
}

/// Keeps the annotation true where there is one, or drops it if it no longer fits.
pub(super) fn refresh(merged: &mut Value, config: &Value, writer: &Writer<'_>) {
    let annotations = merged.pointer_mut("/metadata/annotations");
    let Some(Value::Object(annotations)) = annotations else {
        return;
    };
    if writer.manager != MANAGER || annotations.get(ANNOTATION).is_none_or(|text| text == "") {
        return;
    }
    let mut config = config.clone();
    if let Some(Value::Object(own)) = config.pointer_mut("/metadata/annotations") {
        own.remove(ANNOTATION);
    }
    annotations.insert(ANNOTATION.to_owned(), format!("{config}\n").into());
    let size = |(key, value): (&String, &Value)| key.len() + value.as_str().map_or(0, str::len);
    if annotations.iter().map(size).sum::<usize>() > MAX_ANNOTATION_BYTES {
        annotations.remove(ANNOTATION);
    }
}
