//! What several commands need for OpenShift. The installation itself is in `up::openshift`.

mod installer;
mod release;
mod ways;

use std::io;
use std::path::PathBuf;

use config::openshift::NAMESPACE;
use jiff::Timestamp;
use openstack::image::ImageError;
use openstack::{Claim, Cloud, Names};
use serde_json::json;

pub(crate) use self::installer::Installer;
pub(crate) use self::release::{KEY_PREFIX, Release, has_image};
pub(crate) use self::ways::Ways;
use crate::progress::Progress;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot run {}: {reason}; put your release's openshift-install on PATH, or name it with \
         OPENSHIFT_INSTALL",
        program.display()
    )]
    NoInstaller { program: PathBuf, reason: io::Error },
    #[error("`openshift-install {command}` failed:{said}")]
    Installer {
        command: String,
        said: String,
        blames_config: bool,
    },
    #[error("openshift-install has not written what it should: {0}")]
    Incomplete(String),
    #[error(
        "nothing tells where the machines' image is: set platform.openstack.clusterOSImage to its \
         URL, upload it as {0}, or put openshift-install on PATH"
    )]
    NoImage(String),
    #[error("the image {name}: {source}")]
    Image {
        name: String,
        source: Box<ImageError>,
    },
    #[error(
        "the certificates in bootstrap.ign last only until {0:.0}, since the installer makes them \
         for 24 hours, and the cluster could not finish with them; unless it has, and is only \
         out of reach, run `capo-boot down` and have the Ignition configs made anew"
    )]
    Stale(Timestamp),
    #[error("there is no usable auth/kubeconfig, which tells when the bootstrap machine can go")]
    NoKubeconfig,
    #[error(
        "the files are not those that {0} is being installed from, and cannot reach it any more; \
         undo the edit, or run `capo-boot down` and start again"
    )]
    Edited(String),
    #[error(
        "the directory's metadata.json, or that in auth/, is of the cluster {0}, and `up` would \
         build another; use a new directory, or run `capo-boot down` and then remove that file"
    )]
    AnotherCluster(String),
    #[error("{0} does not apply to OpenShift")]
    Option(&'static str),
    #[error("CAPO has not said where {0} is")]
    Unplaced(String),
}

impl Error {
    pub(crate) fn is_bad_input(&self) -> bool {
        match self {
            Self::Installer { blames_config, .. } => *blames_config,
            Self::Image { source, .. } => source.is_bad_input(),
            Self::Incomplete(_) | Self::Unplaced(_) => false,
            _ => true,
        }
    }
}

/// For a sweep without a record. CAPO's names hold the infrastructure ID, and so were never
/// anyone else's.
pub(crate) fn claim_by_name(infra_id: &str) -> Claim {
    Claim {
        names: Names {
            namespace: NAMESPACE.to_owned(),
            cluster: infra_id.to_owned(),
            server_prefixes: Vec::new(),
        },
        proven_at: Timestamp::UNIX_EPOCH,
        cluster_spec: Some(json!({"managedSubnets": [{}]})),
    }
}

pub(crate) fn warn_of_unswept(cloud: &Cloud, infra_id: &str, progress: &Progress) {
    if cloud.lists("sharev2") {
        progress.warn(format!(
            "Manila is not swept: the cluster's shares have {infra_id} in their metadata"
        ));
    }
}
