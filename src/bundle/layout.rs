//! An OCI image layout as a stream of tar. Nothing in it depends on the time or the host.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tar::{EntryType, Header};

use crate::blob::Chunks;
use crate::digest::Digest;
use crate::manifest::{Descriptor, OCI_INDEX};

pub(crate) const LOCK: &str = "capo-boot.lock.json";
pub(crate) const MARKER: &str = "oci-layout";
pub(crate) const MARKER_CONTENT: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
pub(crate) const INDEX: &str = "index.json";
pub(crate) const BLOBS: &str = "blobs/sha256/";
pub(crate) const FOLDERS: [&str; 2] = ["blobs/", BLOBS];

pub(crate) const REF_NAME: &str = "org.opencontainers.image.ref.name";
/// On the index. Without it, damage to the lock could go unseen.
pub(crate) const LOCK_DIGEST: &str = "capo-boot.lock.digest";

pub(crate) const BLOCK: u64 = 512;
pub(crate) const TRAILER: u64 = 2 * BLOCK;

pub(crate) struct Content {
    pub(crate) size: u64,
    pub(crate) chunks: Chunks,
}

impl From<Bytes> for Content {
    fn from(bytes: Bytes) -> Self {
        Self {
            size: bytes.len() as u64,
            chunks: stream::iter([Ok(bytes)]).boxed(),
        }
    }
}

pub(crate) fn blob_name(digest: &Digest) -> String {
    format!("{BLOBS}{}", digest.hex())
}

pub(crate) fn index(entries: &[Descriptor], lock: Option<&[u8]>) -> Bytes {
    let mut index = json!({"manifests": entries, "mediaType": OCI_INDEX, "schemaVersion": 2});
    if let Some(lock) = lock {
        index["annotations"] = json!({LOCK_DIGEST: Digest::of(lock)});
    }
    pretty(&index)
}

pub(crate) fn pretty(value: &Value) -> Bytes {
    format!("{value:#}\n").into()
}

/// The lock comes first, so that a reader learns the format before it meets anything else.
pub(crate) fn tar(lock: Option<Bytes>, index: Bytes, blobs: BTreeMap<Digest, Content>) -> Content {
    let mut entries: Vec<(String, Content)> = Vec::new();
    entries.extend(lock.map(|lock| (LOCK.to_owned(), lock.into())));
    entries.push((MARKER.to_owned(), Bytes::from_static(MARKER_CONTENT).into()));
    entries.push((INDEX.to_owned(), index.into()));
    entries.extend(FOLDERS.map(|folder| (folder.to_owned(), Bytes::new().into())));
    entries.extend(
        blobs
            .into_iter()
            .map(|(digest, blob)| (blob_name(&digest), blob)),
    );

    let mut pieces: Vec<Content> = Vec::new();
    for (name, content) in entries {
        let padding = zeros(content.size.next_multiple_of(BLOCK) - content.size);
        pieces.extend([header(&name, content.size).into(), content, padding.into()]);
    }
    pieces.push(zeros(TRAILER).into());
    Content {
        size: pieces.iter().map(|piece| piece.size).sum(),
        chunks: stream::iter(pieces).flat_map(|piece| piece.chunks).boxed(),
    }
}

/// GNU's format, in which an entry can exceed 8 GiB. Every name of ours fits its 100 bytes.
fn header(name: &str, size: u64) -> Bytes {
    let (kind, mode) = if name.ends_with('/') {
        (EntryType::Directory, 0o755)
    } else {
        (EntryType::Regular, 0o644)
    };
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(size);
    header.set_cksum();
    Bytes::copy_from_slice(header.as_bytes())
}

fn zeros(count: u64) -> Bytes {
    vec![0; count as usize].into()
}
