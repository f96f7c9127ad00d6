//! Writes the copies, and checks them.

use std::collections::{BTreeSet, HashMap};

use futures::{StreamExt, TryStreamExt, stream};
use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectMeta, TypeMeta};
use serde_json::{Value, json};

use super::{Cargo, Listed, PAUSED_ANNOTATION, PivotError};
use crate::object::Known;
use crate::{ApiClient, ApiError};

/// Enough to hide the round trips without swamping a young control plane.
const CONCURRENT_REQUESTS: usize = 8;

/// From an object's UID in the source to its copy's.
type NewUids = HashMap<String, String>;

pub(super) async fn write(cargo: &Cargo, target: &ApiClient) -> Result<(), PivotError> {
    let namespaces = cargo.objects().filter_map(|l| l.object.namespace());
    for namespace in namespaces.collect::<BTreeSet<_>>() {
        target.ensure_namespace(&namespace).await?;
    }
    let mut new_uids = NewUids::new();
    for layer in &cargo.layers {
        let written: Vec<_> = stream::iter(layer)
            .map(|listed| write_one(target, listed, paused_copy(listed, &new_uids)))
            .buffered(CONCURRENT_REQUESTS)
            .try_collect()
            .await?;
        for (listed, copy) in layer.iter().zip(written) {
            new_uids.extend(listed.object.uid().zip(copy.uid()));
        }
    }
    Ok(())
}

async fn write_one(
    target: &ApiClient,
    original: &Listed,
    mut copy: DynamicObject,
) -> Result<DynamicObject, ApiError> {
    let resource = &original.resource;
    let written = loop {
        match target.put(resource, &copy).await {
            // An earlier run left it there, or a controller has just marked it as paused.
            Err(error) if error.is_conflict() => {
                let existing = find(target, original).await?;
                copy.metadata.resource_version = existing.and_then(|e| e.resource_version());
            }
            written => break written?,
        }
    };
    // CAPO would look the image and flavor up by name again, and they may have changed since.
    let resolved = &original.object.data["status"]["resolved"];
    if original.kind() == "OpenStackServer" && !resolved.is_null() {
        let (namespace, name) = (written.namespace().unwrap_or_default(), written.name_any());
        let status = json!({"ready": false, "resolved": resolved});
        target
            .merge_status(Known::OpenStackServer, Some(&namespace), &name, &status)
            .await?;
    }
    // Creating made us the manager of every field, and the controllers' server-side apply could
    // then never remove one. Status does not move, so its managers do not either.
    let managers = original.object.managed_fields().iter();
    let managers: Vec<_> = managers
        .filter(|entry| entry.subresource.as_deref() != Some("status"))
        .collect();
    if !managers.is_empty() {
        let patch = json!({"metadata": {"managedFields": managers}});
        target.merge(resource, &written, &patch).await?;
    }
    Ok(written)
}

fn paused_copy(listed: &Listed, new_uids: &NewUids) -> DynamicObject {
    let original = &listed.object.metadata;
    let owners = listed.object.owner_references().iter().filter_map(|owner| {
        let mut owner = owner.clone();
        owner.uid = new_uids.get(&owner.uid)?.clone();
        Some(owner)
    });
    let mut copy = DynamicObject {
        types: Some(TypeMeta {
            api_version: listed.resource.api_version.clone(),
            kind: listed.resource.kind.clone(),
        }),
        metadata: ObjectMeta {
            name: original.name.clone(),
            namespace: original.namespace.clone(),
            labels: original.labels.clone(),
            annotations: original.annotations.clone(),
            finalizers: original.finalizers.clone(),
            owner_references: Some(owners.collect()),
            ..ObjectMeta::default()
        },
        data: content(&listed.object),
    };
    match listed.pause_patch(true) {
        Some(patch) if listed.kind() == "Cluster" => {
            machinery::patch::merge(&mut copy.data, &patch);
        }
        Some(_) => {
            copy.annotations_mut()
                .insert(PAUSED_ANNOTATION.to_owned(), String::new());
        }
        None => {}
    }
    copy
}

/// All but the metadata and the status, which the target's controllers must work out themselves.
fn content(object: &DynamicObject) -> Value {
    let mut content = object.data.clone();
    machinery::patch::merge(&mut content, &json!({"status": null}));
    content
}

async fn find(target: &ApiClient, listed: &Listed) -> Result<Option<DynamicObject>, ApiError> {
    let namespace = listed.object.metadata.namespace.as_deref();
    target
        .get(&listed.resource, namespace, &listed.object.name_any())
        .await
}

pub(super) async fn verify(cargo: &Cargo, target: &ApiClient) -> Result<(), PivotError> {
    let copies: Vec<_> = stream::iter(cargo.objects())
        .map(|listed| find(target, listed))
        .buffered(CONCURRENT_REQUESTS)
        .try_collect()
        .await?;
    let mut new_uids = NewUids::new();
    for (listed, copy) in cargo.objects().zip(copies) {
        let expected = paused_copy(listed, &new_uids);
        let copy = copy.filter(|copy| {
            let mut owners = expected.owner_references().iter();
            copy.metadata.deletion_timestamp.is_none()
                && contains(&copy.data, &expected.data)
                && owners.all(|owner| copy.owner_references().iter().any(|o| o.uid == owner.uid))
        });
        let copy = copy.ok_or_else(|| PivotError::Mismatch(listed.describe()))?;
        new_uids.extend(listed.object.uid().zip(copy.uid()));
    }
    Ok(())
}

/// Whether `actual` has all of `expected`. The target may add defaults.
fn contains(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_) | Value::Null, Value::Object(fields)) => fields
            .iter()
            .all(|(name, field)| contains(&actual[name], field)),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(a, e)| contains(a, e))
        }
        _ => actual == expected,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_may_gain_fields_but_not_lose_or_change_any() {
        let original = json!({"spec": {"replicas": 3, "files": [{"path": "/a"}]}});
        let defaulted = json!({"spec": {"replicas": 3, "files": [{"path": "/a", "owner": "x"}]}});
        assert!(contains(&defaulted, &original));
        assert!(!contains(&original, &defaulted));
        assert!(!contains(
            &json!({"spec": {"replicas": 3, "files": []}}),
            &original
        ));
        assert!(!contains(&json!({}), &original));
    }
}
