use std::time::Duration;

use super::{Stall, StallKind};

/// What one look has found amiss. Its text is not redacted yet.
#[derive(Debug)]
pub(super) struct Finding {
    pub(super) stall: Stall,
    pub(super) outlook: Outlook,
    /// The one that a replacement could cure.
    pub(super) machine: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outlook {
    /// Waiting cannot help.
    Final,
    /// Something has failed, and is being tried again.
    Faulty,
    /// A healthy run passes through this too, but not for so long.
    Suspect(Duration),
}

impl Outlook {
    pub(super) const fn after(seconds: u64) -> Self {
        Self::Suspect(Duration::from_secs(seconds))
    }
}

impl Finding {
    /// A cause must read the same for as long as it holds, since that is how its age is known.
    pub(super) fn new(
        kind: StallKind,
        outlook: Outlook,
        cause: String,
        evidence: Vec<String>,
        next: &str,
    ) -> Self {
        let next = next.to_owned();
        Self {
            stall: Stall {
                kind,
                cause,
                evidence,
                next,
            },
            outlook,
            machine: None,
        }
    }
}
