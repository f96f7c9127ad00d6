//! Charts as Helm's OCI artifacts.

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Error;
use crate::artifact::Artifact;
use crate::manifest::{Descriptor, Manifest, OCI_MANIFEST};
use crate::reference::{Place, is_path, is_tag};

const CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const CONTENT: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
pub(crate) const MAX_CHART_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChartName {
    pub repository: String,
    pub name: String,
    pub version: String,
}

/// A chart on its way into a bundle.
pub(crate) struct PackedChart {
    pub(crate) artifact: Artifact,
    pub(crate) config: Bytes,
    pub(crate) content: Bytes,
}

impl ChartName {
    pub(crate) fn place(&self) -> Result<Place, Error> {
        let path = format!("charts/{}", self.name.to_ascii_lowercase());
        // As Helm does, since a tag cannot hold a plus.
        let tag = self.version.replace('+', "_");
        if !is_path(&path) || !is_tag(&tag) {
            return Err(Error::BadReference {
                kind: "chart",
                reference: self.to_string(),
                problem: "it needs a plain name and one exact version",
            });
        }
        Ok(Place {
            path,
            tag: Some(tag),
            digest: None,
        })
    }

    pub(crate) fn name_in_index(&self) -> String {
        format!("charts/{self}")
    }

    pub(crate) fn pack(&self, content: Bytes) -> Result<PackedChart, Error> {
        let config = json!({"apiVersion": "v2", "name": self.name, "version": self.version});
        let config = Bytes::from(config.to_string());
        let blobs = vec![
            Descriptor::of(CONFIG, &config),
            Descriptor::of(CONTENT, &content),
        ];
        let manifest = json!({
            "config": blobs[0],
            "layers": [blobs[1]],
            "mediaType": OCI_MANIFEST,
            "schemaVersion": 2,
        });
        let bytes = Bytes::from(manifest.to_string());
        let artifact = Artifact {
            name: self.name_in_index(),
            place: self.place()?,
            root: Manifest {
                descriptor: Descriptor::of(OCI_MANIFEST, &bytes),
                bytes,
                children: Vec::new(),
                blobs,
            },
            descendants: Vec::new(),
        };
        Ok(PackedChart {
            artifact,
            config,
            content,
        })
    }
}

/// Without the repository, whose URL may hold a login.
impl fmt::Display for ChartName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.version)
    }
}

/// The `.tgz`, if the manifest is a chart's.
pub(crate) fn content_of(manifest: &Manifest) -> Option<&Descriptor> {
    manifest
        .blobs
        .iter()
        .find(|blob| blob.media_type == CONTENT)
}
