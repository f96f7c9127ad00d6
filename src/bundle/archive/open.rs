//! Holds a bundle's lock, index, manifests and entries to one another.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::entries::Entries;
use super::{MACHINE_IMAGE, Opened};
use crate::artifact::{Artifact, Walk, refuse_collisions};
use crate::digest::Digest;
use crate::layout::{INDEX, LOCK, LOCK_DIGEST, MARKER, MARKER_CONTENT, REF_NAME, blob_name};
use crate::manifest::{Descriptor, MAX_MANIFEST_BYTES, Manifest};
use crate::reference::{Place, Reference};
use crate::{Error, Lock, chart};

#[derive(Deserialize)]
struct Index {
    manifests: Vec<Descriptor>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

struct Reader<'a> {
    entries: &'a Entries,
    index: Index,
    owners: BTreeMap<Digest, Vec<String>>,
}

pub(super) fn open(path: &Path) -> Result<Opened, Error> {
    let entries = Entries::scan(path)?;
    let lock_bytes = entries.document(LOCK)?;
    let lock = Lock::parse(&lock_bytes)?;
    if entries.document(MARKER)? != MARKER_CONTENT {
        return Err(Error::damaged(
            MARKER,
            &[],
            "is not that of an OCI layout 1.0.0",
        ));
    }
    let index: Index = serde_json::from_slice(&entries.document(INDEX)?)
        .map_err(|error| Error::damaged(INDEX, &[], format!("cannot be read: {error}")))?;
    if index.annotations.get(LOCK_DIGEST) != Some(&Digest::of(&lock_bytes).to_string()) {
        return Err(Error::damaged(
            LOCK,
            &[],
            format!("does not match its digest in {INDEX}"),
        ));
    }
    let mut reader = Reader {
        entries: &entries,
        index,
        owners: BTreeMap::new(),
    };
    let (images, charts) = (reader.images(&lock)?, reader.charts(&lock)?);
    refuse_collisions(
        images
            .iter()
            .chain(&charts)
            .map(|artifact| (artifact.name.clone(), artifact)),
    )?;
    if let Some(file) = &lock.machine_image {
        let digest = Digest::from_hex(&file.sha256).ok_or_else(|| disagreement(MACHINE_IMAGE))?;
        reader.claim(&digest, file.size, MACHINE_IMAGE)?;
    }
    Ok(Opened {
        owners: reader.owners,
        entries,
        lock,
        images,
        charts,
    })
}

impl Reader<'_> {
    fn images(&mut self, lock: &Lock) -> Result<Vec<Artifact>, Error> {
        let mut images = Vec::new();
        for (name, locked) in &lock.images {
            let image = self.artifact(name, Reference::parse(name)?.place)?;
            let digest = image.root.digest();
            let breaks_pin = image.place.digest.as_ref().is_some_and(|pin| pin != digest);
            if breaks_pin || digest.to_string() != *locked {
                return Err(disagreement(name));
            }
            images.push(image);
        }
        Ok(images)
    }

    /// Two repositories may have the very same chart, which is then one artifact.
    fn charts(&mut self, lock: &Lock) -> Result<Vec<Artifact>, Error> {
        let mut charts = BTreeMap::new();
        for locked in &lock.charts {
            let name = locked.name.name_in_index();
            let artifact = self.artifact(&name, locked.name.place()?)?;
            let content = chart::content_of(&artifact.root);
            if content.is_none_or(|content| content.digest.to_string() != locked.digest) {
                return Err(disagreement(&name));
            }
            charts.insert(name, artifact);
        }
        Ok(charts.into_values().collect())
    }

    fn artifact(&mut self, name: &str, place: Place) -> Result<Artifact, Error> {
        // The first of that name. A second is only there for other readers.
        let mut listed = self.index.manifests.iter();
        let entry = listed.find(|entry| entry.annotation(REF_NAME) == Some(name));
        let entry = entry.ok_or_else(|| disagreement(name))?;
        let root = self.manifest(entry, name)?;
        if (&entry.media_type, entry.size) != (&root.descriptor.media_type, root.descriptor.size) {
            return Err(disagreement(name));
        }
        let mut walk = Walk::new(name, place, root);
        while let Some(child) = walk.wanted() {
            walk.add(self.manifest(&child, name)?);
        }
        let artifact = walk.finish();
        for part in artifact.parts() {
            self.claim(&part.digest, part.size, name)?;
        }
        Ok(artifact)
    }

    fn manifest(&self, descriptor: &Descriptor, owner: &str) -> Result<Manifest, Error> {
        let (digest, owners) = (&descriptor.digest, [owner.to_owned()]);
        let bytes = self
            .entries
            .small_blob(digest, MAX_MANIFEST_BYTES, &owners)?;
        Manifest::parse(bytes).map_err(|error| {
            Error::damaged(
                &blob_name(digest),
                &owners,
                format!("cannot be read: {error}"),
            )
        })
    }

    fn claim(&mut self, digest: &Digest, size: u64, owner: &str) -> Result<(), Error> {
        let owners = self.owners.entry(digest.clone()).or_default();
        if !owners.iter().any(|known| known == owner) {
            owners.push(owner.to_owned());
        }
        self.entries.require(digest, size, owners)
    }
}

fn disagreement(name: &str) -> Error {
    Error::damaged(INDEX, &[], format!("and {LOCK} disagree on {name}"))
}
