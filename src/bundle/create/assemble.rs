//! Puts the index, the manifests and the blobs together.

use std::collections::BTreeMap;
use std::slice;

use bytes::Bytes;
use serde_json::json;

use crate::Lock;
use crate::artifact::Artifact;
use crate::digest::Digest;
use crate::layout::{self, Content, REF_NAME};
use crate::manifest::{Descriptor, Manifest, OCI_INDEX, OCI_MANIFEST};

pub(super) fn assemble(
    lock: &Lock,
    artifacts: Vec<&Artifact>,
    mut blobs: BTreeMap<Digest, Content>,
) -> Content {
    let by_name = BTreeMap::from_iter(
        artifacts
            .into_iter()
            .map(|artifact| (&artifact.name, artifact)),
    );
    let mut entries = Vec::new();
    for (name, artifact) in by_name {
        for manifest in artifact.manifests() {
            blobs.insert(manifest.digest().clone(), manifest.bytes.clone().into());
        }
        entries.push(artifact.root.descriptor.clone().annotated(REF_NAME, name));
        if let Some(stand_in) = oci_stand_in(&artifact.root) {
            let entry = Descriptor::of(OCI_INDEX, &stand_in).annotated(REF_NAME, name);
            blobs.insert(entry.digest.clone(), stand_in.into());
            entries.push(entry);
        }
    }
    let lock = layout::pretty(&json!(lock));
    let index = layout::index(&entries, Some(&lock));
    layout::tar(Some(lock), index, blobs)
}

/// skopeo passes over entries of Docker's media types, and converting one would change its
/// digest. It does follow an OCI index to the same manifests.
fn oci_stand_in(root: &Manifest) -> Option<Bytes> {
    if [OCI_MANIFEST, OCI_INDEX].contains(&root.descriptor.media_type.as_str()) {
        return None;
    }
    let entries = match root.children.as_slice() {
        [] => slice::from_ref(&root.descriptor),
        children => children,
    };
    Some(layout::index(entries, None))
}
