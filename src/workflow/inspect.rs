//! `status`, `kubeconfig` and `gather`. They take no lock and write nothing into DIR, so they work
//! while `up` runs.

mod archive;
mod expiry;
mod gather;
mod kubeconfig;
mod merge;
mod status;
mod vantage;

use std::io;
use std::path::PathBuf;

pub use self::expiry::Expiry;
pub use self::gather::{Gathered, gather};
pub use self::kubeconfig::{Merged, kubeconfig, merge_kubeconfig};
pub use self::status::{Status, status};
pub use self::vantage::{Side, Target};
use crate::Failure;
pub use capi::observe::{Branch, Condition};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workflow(#[from] crate::Error),
    #[error(
        "{} has no installation; `capo-boot up` makes one, and --kubeconfig names one that was \
         made elsewhere",
        .0.display()
    )]
    NoInstallation(PathBuf),
    #[error("the cluster at {url} does not answer, so its record cannot be had: {trouble}")]
    Silent { url: String, trouble: String },
    #[error("there is no {} yet; `up` writes it once the cluster's API answers", .0.display())]
    NoKubeconfig(PathBuf),
    #[error("{} was left as it is, because {reason}", path.display())]
    Unmergeable { path: PathBuf, reason: String },
    #[error("neither KUBECONFIG nor HOME is set, so there is no kubeconfig to merge into")]
    NoHome,
    #[error("{} exists already; name another file", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}", .0.display())]
    Unwritable(PathBuf, #[source] io::Error),
}

impl Error {
    pub fn failure(&self) -> Failure {
        match self {
            Self::Workflow(error) => error.failure(),
            Self::Silent { .. } | Self::Unwritable(..) => Failure::Resumable,
            _ => Failure::BadInput,
        }
    }
}
