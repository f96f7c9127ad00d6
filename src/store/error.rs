use std::path::PathBuf;
use std::sync::Arc;

use crate::Revision;

/// Why the store refused or failed. `Clone`, because one commit answers many writes.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is in use by another process", path.display())]
    InUse { path: PathBuf },

    #[error("{} is damaged, and was left as it is: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },

    #[error(
        "{} was written by a newer version of this program (format {found}, this one reads {supported})",
        path.display()
    )]
    NewerFormat {
        path: PathBuf,
        found: u64,
        supported: u64,
    },

    /// A write that fails in this way is not published, though it may show after a restart.
    #[error("cannot {action} {}: {reason}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        reason: String,
    },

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
        matches!(self, Self::InUse { .. } | Self::NewerFormat { .. })
    }
}
