//! The images alone, as containerd imports them.

use std::collections::BTreeMap;
use std::io;
use std::pin::Pin;

use futures::TryStreamExt;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

use super::Bundle;
use crate::Error;
use crate::digest::Digest;
use crate::layout::{self, REF_NAME};
use crate::reference::Reference;

const CONTAINERD_NAME: &str = "io.containerd.image.name";
const ID_LENGTH: usize = 12;

/// A tar for `ctr -n k8s.io images import -`.
pub struct ImagesArchive {
    /// From the images' names and digests, so equal for bundles with the same images.
    pub id: String,
    pub size: u64,
    /// A read fails on a damaged blob, with an [`Error`] inside.
    pub content: Pin<Box<dyn AsyncRead + Send>>,
}

impl Bundle {
    pub fn images_archive(&self) -> Result<ImagesArchive, Error> {
        let (mut by_name, mut blobs) = (BTreeMap::new(), BTreeMap::new());
        for image in &self.0.images {
            for name in Reference::parse(&image.name)?.containerd_names() {
                let entry = image.root.descriptor.clone();
                let entry = entry
                    .annotated(CONTAINERD_NAME, &name)
                    .annotated(REF_NAME, &name);
                by_name.insert(name, entry);
            }
            for part in image.parts() {
                blobs.insert(part.digest.clone(), self.blob(&part.digest)?);
            }
        }
        let names = by_name
            .iter()
            .map(|(name, entry)| format!("{name} {}\n", entry.digest));
        let id = Digest::of(String::from_iter(names).as_bytes()).hex()[..ID_LENGTH].to_owned();
        let index = layout::index(&Vec::from_iter(by_name.into_values()), None);
        let tar = layout::tar(None, index, blobs);
        Ok(ImagesArchive {
            id,
            size: tar.size,
            content: Box::pin(StreamReader::new(tar.chunks.map_err(io::Error::other))),
        })
    }
}
