use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::layout::LOCK;
use crate::{ChartName, Error};

/// What a bundle holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    pub version: u32,
    /// Each image as it was asked for, and the digest of the manifest that is stored for it.
    pub images: BTreeMap<String, String>,
    pub charts: Vec<LockedChart>,
    pub machine_image: Option<LockedFile>,
    /// kubeadm's images, by Kubernetes version.
    pub kubeadm: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedChart {
    #[serde(flatten)]
    pub name: ChartName,
    /// Of the `.tgz`, as `sha256:HEX`.
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedFile {
    /// In hex.
    pub sha256: String,
    pub size: u64,
}

impl Lock {
    pub(crate) const VERSION: u32 = 1;

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error| Error::damaged(LOCK, &[], format!("cannot be read: {error}"));
        // A newer one may have any shape.
        let Versioned { version } = serde_json::from_slice(bytes).map_err(damaged)?;
        if version > Self::VERSION {
            return Err(Error::NewerFormat(version));
        }
        serde_json::from_slice(bytes).map_err(damaged)
    }
}
