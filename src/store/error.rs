use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Revision;

/// Why the store refused or failed. `Clone`, because one commit answers many writes.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is in use by another process", path.display())]
    InUse { path: PathBuf },

    #[error("another capo-boot holds {place}: {holder}")]
    Held { place: String, holder: String },

    #[error(
        "this build of capo-boot cannot keep its state in etcd; install protoc (on Debian, \
         protobuf-compiler and libprotobuf-dev), and build it with \
         `cargo install --locked --features etcd --path .`"
    )]
    NoEtcd,

    #[error("the settings for {place} cannot be used: {reason}")]
    Settings { place: String, reason: String },

    #[error("{place} is damaged, and was left as it is: {reason}")]
    Damaged { place: String, reason: String },

    #[error(
        "{place} was written by a newer version of this program (format {found}, this one reads {supported})"
    )]
    NewerFormat {
        place: String,
        found: u64,
        supported: u64,
    },

    /// A write that fails in this way is not published, though it may show after a restart.
    #[error("cannot {action} {place}: {reason}")]
    Io {
        action: &'static str,
        place: String,
        reason: String,
    },

    /// It concerns this write alone.
    #[error("the value is larger than etcd accepts: {reason}")]
    TooLarge { reason: String },

    /// `current` is `None` if the key does not exist.
    #[error("{key} is not at the expected revision")]
    Conflict {
        key: Arc<str>,
        current: Option<Revision>,
    },

    #[error("revision {requested} is too old: the history starts at {oldest}")]
    Expired {
        requested: Revision,
        oldest: Revision,
    },

    #[error("revision {requested} is in the future: the store is at {current}")]
    FutureRevision {
        requested: Revision,
        current: Revision,
    },

    #[error("the store is closed")]
    Closed,
}

impl Error {
    /// Whether the store was not opened, for a reason that trying again at once will not mend.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::InUse { .. }
                | Self::Held { .. }
                | Self::NoEtcd
                | Self::Settings { .. }
                | Self::NewerFormat { .. }
        )
    }

    pub(crate) fn io(action: &'static str, place: impl Display, reason: impl Display) -> Self {
        Self::Io {
            action,
            place: place.to_string(),
            reason: reason.to_string(),
        }
    }
}
