//! Manifests and indexes, OCI's and Docker's. Their bytes are kept, so that their digests are.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::platform::Platform;

pub(crate) const OCI_MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub(crate) const OCI_INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub(crate) const MEDIA_TYPES: [&str; 4] = [
    OCI_MANIFEST,
    OCI_INDEX,
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];
/// The limit of containerd and of the reference registry.
pub(crate) const MAX_MANIFEST_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Descriptor {
    #[serde(default)]
    pub(crate) media_type: String,
    pub(crate) digest: Digest,
    pub(crate) size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) platform: Option<Platform>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) annotations: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Manifest {
    pub(crate) descriptor: Descriptor,
    pub(crate) bytes: Bytes,
    /// The entries of an index.
    pub(crate) children: Vec<Descriptor>,
    /// The configuration and the layers of an image.
    pub(crate) blobs: Vec<Descriptor>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    media_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

impl Descriptor {
    pub(crate) fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self {
            media_type: media_type.to_owned(),
            digest: Digest::of(bytes),
            size: bytes.len() as u64,
            platform: None,
            annotations: None,
        }
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.as_ref()?.get(key).map(String::as_str)
    }

    pub(crate) fn annotated(mut self, key: &str, value: &str) -> Self {
        self.annotations
            .get_or_insert_default()
            .insert(key.to_owned(), value.to_owned());
        self
    }

    /// Windows' base layers are named by manifests, but registries do not hold them.
    fn is_foreign(&self) -> bool {
        self.media_type.contains(".foreign.") || self.media_type.contains(".nondistributable.")
    }
}

impl Manifest {
    pub(crate) fn parse(bytes: Bytes) -> Result<Self, serde_json::Error> {
        let refuse = <serde_json::Error as serde::de::Error>::custom;
        let fields: Fields = serde_json::from_slice(&bytes)?;
        let (implied_type, children, mut blobs) = match (fields.manifests, fields.config) {
            (Some(children), None) => (OCI_INDEX, children, Vec::new()),
            (None, Some(config)) => {
                let layers = fields.layers.unwrap_or_default();
                (OCI_MANIFEST, Vec::new(), [vec![config], layers].concat())
            }
            _ => return Err(refuse("it is neither an image nor an index of schema 2")),
        };
        let media_type = fields.media_type.as_deref().unwrap_or(implied_type);
        if !MEDIA_TYPES.contains(&media_type) {
            return Err(refuse("its media type is unknown"));
        }
        blobs.retain(|blob| !blob.is_foreign());
        Ok(Self {
            descriptor: Descriptor::of(media_type, &bytes),
            bytes,
            children,
            blobs,
        })
    }

    pub(crate) fn digest(&self) -> &Digest {
        &self.descriptor.digest
    }

    pub(crate) fn lists(&self, digest: &Digest) -> bool {
        self.children.iter().any(|child| child.digest == *digest)
    }
}
