//! `PATH.lock`: a file of its own, because a lock on the data would not survive its replacement.
//!
//! It also holds the last acknowledged revision. After a kill, redb cannot tell damage to its last
//! commit from a commit that was never finished, and would go back to the one before in silence.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{failure, private_file};
use crate::{Error, Revision};

pub(super) struct Lock(File);

impl Lock {
    pub(super) fn take(data: &Path) -> Result<Self, Error> {
        let file = private_file()
            .open(beside(data))
            .map_err(|error| failure("open", data, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::InUse { path: data.into() }),
            Err(TryLockError::Error(error)) => Err(failure("lock", data, error)),
        }
    }

    /// The note may lag behind the data, so it needs no sync, and a failure does no harm.
    pub(super) fn note(&self, durable: Revision) {
        let line = format!("{durable:020}\n");
        let _ = self.0.write_all_at(line.as_bytes(), 0);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}

pub(super) fn noted(data: &Path) -> Option<Revision> {
    fs::read_to_string(beside(data)).ok()?.trim().parse().ok()
}

pub(super) fn check_none_lost(
    data: &Path,
    noted: Option<Revision>,
    found: Revision,
) -> Result<(), Error> {
    match noted {
        Some(noted) if noted > found => Err(Error::Damaged {
            place: data.display().to_string(),
            reason: format!(
                "it reached revision {noted}, but can be read only up to {found}; to go on \
                 without the later writes, delete {}",
                beside(data).display()
            ),
        }),
        _ => Ok(()),
    }
}

fn beside(data: &Path) -> PathBuf {
    data.with_added_extension("lock")
}
