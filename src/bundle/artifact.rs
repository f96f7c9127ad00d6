//! An image or a chart, with every manifest that it has.

use std::collections::{BTreeMap, BTreeSet};

use crate::Error;
use crate::digest::Digest;
use crate::manifest::{Descriptor, Manifest};
use crate::reference::Place;

#[derive(Clone, Debug)]
pub(crate) struct Artifact {
    /// Its name in the index and in messages.
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) root: Manifest,
    /// All manifests below the root. An index follows its entries, as a registry demands.
    pub(crate) descendants: Vec<Manifest>,
}

/// Gathers an artifact's manifests, depth first, from wherever the caller reads them.
pub(crate) struct Walk {
    artifact: Artifact,
    /// The manifests between the root and the next one to read.
    trail: Vec<Manifest>,
    seen: BTreeSet<Digest>,
}

/// A configuration or a layer, and the artifacts that have it.
pub(crate) struct SharedBlob<'a> {
    pub(crate) descriptor: &'a Descriptor,
    pub(crate) first_owner: &'a Artifact,
    pub(crate) owners: Vec<&'a Artifact>,
}

impl Artifact {
    pub(crate) fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.descendants.iter().chain([&self.root])
    }

    pub(crate) fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        self.manifests().flat_map(|manifest| &manifest.blobs)
    }

    /// Its manifests and its blobs.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Descriptor> {
        self.manifests()
            .map(|manifest| &manifest.descriptor)
            .chain(self.blobs())
    }
}

impl Walk {
    pub(crate) fn new(name: &str, place: Place, root: Manifest) -> Self {
        Self {
            artifact: Artifact {
                name: name.to_owned(),
                place,
                root,
                descendants: Vec::new(),
            },
            trail: Vec::new(),
            seen: BTreeSet::new(),
        }
    }

    /// The next manifest to read and [`Self::add`].
    pub(crate) fn wanted(&mut self) -> Option<Descriptor> {
        loop {
            let parent = self.trail.last().unwrap_or(&self.artifact.root);
            match parent
                .children
                .iter()
                .find(|child| !self.seen.contains(&child.digest))
            {
                Some(child) => return Some(child.clone()),
                None => self.artifact.descendants.push(self.trail.pop()?),
            }
        }
    }

    pub(crate) fn add(&mut self, manifest: Manifest) {
        self.seen.insert(manifest.digest().clone());
        self.trail.push(manifest);
    }

    pub(crate) fn finish(self) -> Artifact {
        self.artifact
    }
}

/// Each blob once, in the order of the artifacts, so that those finish one after another.
pub(crate) fn shared_blobs<'a>(artifacts: &[&'a Artifact]) -> Vec<SharedBlob<'a>> {
    let mut blobs = Vec::new();
    let mut positions = BTreeMap::new();
    for &artifact in artifacts {
        for descriptor in artifact.blobs() {
            let position = *positions.entry(&descriptor.digest).or_insert_with(|| {
                blobs.push(SharedBlob {
                    descriptor,
                    first_owner: artifact,
                    owners: Vec::new(),
                });
                blobs.len() - 1
            });
            let owners = &mut blobs[position].owners;
            if owners
                .last()
                .is_none_or(|owner| owner.name != artifact.name)
            {
                owners.push(artifact);
            }
        }
    }
    blobs
}

/// A mirror drops the host, so different things can claim one path and tag.
pub(crate) fn refuse_collisions<'a>(
    claims: impl IntoIterator<Item = (String, &'a Artifact)>,
) -> Result<(), Error> {
    let mut holders = BTreeMap::new();
    for (claimant, artifact) in claims {
        let Some(place) = artifact.place.tagged() else {
            continue;
        };
        let digest = artifact.root.digest();
        let (holder, held) = holders
            .entry(place.clone())
            .or_insert((claimant.clone(), digest));
        if *held != digest {
            return Err(Error::Collision {
                first: holder.clone(),
                second: claimant,
                place,
            });
        }
    }
    Ok(())
}
