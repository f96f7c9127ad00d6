//! A bundle on disk. It is read in place, and nothing is ever extracted.

mod entries;
mod images;
mod open;
mod push;
mod verify;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::entries::Entries;
pub use self::images::ImagesArchive;
pub use self::push::Pushed;
use crate::artifact::Artifact;
use crate::chart::MAX_CHART_BYTES;
use crate::digest::Digest;
use crate::layout::Content;
use crate::{ChartName, Error, Lock};

const MACHINE_IMAGE: &str = "the machine image";

#[derive(Clone, Debug)]
pub struct Bundle(Arc<Opened>);

#[derive(Debug)]
struct Opened {
    entries: Entries,
    lock: Lock,
    images: Vec<Artifact>,
    charts: Vec<Artifact>,
    /// The names of the images and charts that need each blob.
    owners: BTreeMap<Digest, Vec<String>>,
}

impl Bundle {
    /// Checks the structure and the manifests, but reads no layer. Blocks, briefly.
    pub fn open(path: &Path) -> Result<Self, Error> {
        open::open(path).map(|opened| Self(Arc::new(opened)))
    }

    pub fn lock(&self) -> &Lock {
        &self.0.lock
    }

    /// Of the file, in bytes.
    pub fn size(&self) -> u64 {
        self.0.entries.source.size
    }

    /// The chart's `.tgz`, with its digest checked.
    pub fn chart(&self, chart: &ChartName) -> Result<Option<Vec<u8>>, Error> {
        let locked = self
            .lock()
            .charts
            .iter()
            .find(|locked| locked.name == *chart);
        let Some(digest) = locked.and_then(|locked| Digest::parse(&locked.digest)) else {
            return Ok(None);
        };
        let bytes = self
            .0
            .entries
            .small_blob(&digest, MAX_CHART_BYTES, self.owners(&digest))?;
        Ok(Some(bytes.into()))
    }

    /// Where the machine image's bytes are. The reader checks them against the lock.
    pub fn machine_image(&self) -> Option<(PathBuf, Range<u64>)> {
        let digest = Digest::from_hex(&self.lock().machine_image.as_ref()?.sha256)?;
        let range = self.0.entries.blobs.get(&digest)?;
        Some((self.0.entries.source.path.clone(), range.clone()))
    }

    fn owners(&self, digest: &Digest) -> &[String] {
        self.0.owners.get(digest).map_or(&[], Vec::as_slice)
    }

    fn blob(&self, digest: &Digest) -> Result<Content, Error> {
        self.0.entries.blob(digest, self.owners(digest))
    }
}
