//! A transactional key-value store with revisions and watches.
//!
//! [`Store`] promises no more than etcd can also keep: compare-and-swap writes, one counter
//! across all keys, and a recent history. `tests/contract.rs` holds a backend to that.

mod error;
mod local;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use bytes::Bytes;
pub use error::Error;
use local::{Limits, Local};
use tokio::sync::watch;

/// Orders all changes. An empty store is at 1, and the number never goes back.
pub type Revision = u64;

/// A key and its value.
#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    pub key: Arc<str>,
    pub value: Bytes,
    /// When the value was last written.
    pub revision: Revision,
}

/// The entries under a prefix at one revision, ordered by key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub revision: Revision,
}

/// One committed write.
#[derive(Clone, PartialEq, Eq)]
pub struct Change {
    pub key: Arc<str>,
    pub revision: Revision,
    /// `None` for a deletion.
    pub value: Option<Bytes>,
    /// `None` for a creation.
    pub previous: Option<Entry>,
}

/// A handle on the store. Dropping the last one finishes the pending writes and closes it.
///
/// A write is durable before anyone can see it. Once its future has been polled, dropping the
/// future does not cancel it.
#[derive(Clone)]
pub struct Store {
    backend: Arc<Local>,
    failure: watch::Sender<Option<Error>>,
}

impl Store {
    /// Opens or creates the file at `path`, in a directory that exists. Blocks.
    ///
    /// `PATH.lock` and, briefly, `PATH.new` appear beside it.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Local::open(path, Limits::default()).map(Self::new)
    }

    /// A store that keeps nothing once it is closed.
    pub fn in_memory() -> Self {
        Self::new(Local::in_memory(Limits::default()))
    }

    fn new(backend: Local) -> Self {
        Self {
            backend: Arc::new(backend),
            failure: watch::Sender::new(None),
        }
    }

    /// The revision of the latest change.
    pub async fn revision(&self) -> Result<Revision, Error> {
        self.backend.revision()
    }

    pub async fn get(&self, key: &str) -> Result<Option<Entry>, Error> {
        self.backend.get(key)
    }

    pub async fn list(&self, prefix: &str) -> Result<Listing, Error> {
        self.backend.list(prefix, None)
    }

    /// Lists as of `revision`, or fails with [`Error::Expired`] or [`Error::FutureRevision`].
    pub async fn list_at(&self, prefix: &str, revision: Revision) -> Result<Listing, Error> {
        self.backend.list(prefix, Some(revision))
    }

    /// Writes `key` if its revision is `expected`; `None` means that it must not exist.
    pub async fn put(
        &self,
        key: &str,
        value: Bytes,
        expected: Option<Revision>,
    ) -> Result<Revision, Error> {
        self.note(self.backend.write(key, Some(value), expected).await)
    }

    /// Deletes `key` if its revision is `expected`, and returns the revision of the deletion.
    pub async fn delete(&self, key: &str, expected: Revision) -> Result<Revision, Error> {
        self.note(self.backend.write(key, None, Some(expected)).await)
    }

    /// Follows the changes under `prefix` that are later than `after`, or fails with
    /// [`Error::Expired`] or [`Error::FutureRevision`].
    pub async fn watch(&self, prefix: &str, after: Revision) -> Result<Watch, Error> {
        self.backend.watch(prefix, after).map(Watch)
    }

    /// Removes the keys under `prefix`, and leaves none of their values, past or present, in
    /// the file. It takes one revision, and watches on the removed keys expire.
    pub async fn wipe(&self, prefix: &str) -> Result<(), Error> {
        self.backend.wipe(prefix).await
    }

    /// Resolves once a write through any handle has failed for a fault of the medium, such as a
    /// full disk. Clients of the API server would otherwise retry for ever.
    pub async fn failure(&self) -> Error {
        let mut failure = self.failure.subscribe();
        let failed = failure.wait_for(Option::is_some).await;
        failed
            .ok()
            .and_then(|error| error.clone())
            .unwrap_or(Error::Closed)
    }

    fn note<T>(&self, written: Result<T, Error>) -> Result<T, Error> {
        if let Err(error @ Error::Io { .. }) = &written {
            self.failure.send_replace(Some(error.clone()));
        }
        written
    }

    /// Finishes the pending writes and releases the file. Other handles get [`Error::Closed`].
    pub async fn close(&self) {
        self.backend.close().await;
    }
}

/// The changes under a prefix, in order and without gaps.
#[derive(Debug)]
pub struct Watch(local::Watch);

impl Watch {
    /// Waits for the next change. Cancel-safe.
    ///
    /// Fails with [`Error::Expired`] if an undelivered change has left the history, and with
    /// [`Error::Closed`] after the last change of a closed store.
    pub async fn next(&mut self) -> Result<Change, Error> {
        self.0.next().await
    }

    /// A revision up to which this watch has delivered everything, so a place to resume from.
    pub fn progress(&self) -> Revision {
        self.0.progress()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

// Values hold secrets, so these two show only their size.
impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("key", &self.key)
            .field("size", &self.value.len())
            .field("revision", &self.revision)
            .finish()
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("key", &self.key)
            .field("revision", &self.revision)
            .field("size", &self.value.as_ref().map(Bytes::len))
            .field("previous", &self.previous)
            .finish()
    }
}
