//! A transactional key-value store with revisions and watches.
//!
//! [`Store`] gives compare-and-swap writes, one counter across all keys, and a recent history. It
//! keeps its entries in a file or in etcd, and `tests/contract.rs` holds both to the same.

mod engine;
mod error;
#[cfg(feature = "etcd")]
mod etcd;
mod file;
mod location;
mod medium;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use bytes::Bytes;
use engine::{Engine, Limits, Snapshot, Span};
pub use error::Error;
use file::Disk;
pub use location::{Etcd, Identity, Tls};
use medium::Failure;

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
    engine: Arc<Engine>,
    failure: Failure,
}

impl Store {
    /// Opens or creates the file at `path`, in a directory that exists. Blocks.
    ///
    /// `PATH.lock` and, briefly, `PATH.new` appear beside it.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (disk, snapshot) = Disk::open(path)?;
        Ok(Self::new(Engine::on(disk, snapshot)?, Failure::default()))
    }

    /// What the file at `path` holds now, in memory. It takes no lock and creates nothing, and its
    /// writes go nowhere. Blocks.
    pub fn copy_of_file(path: &Path) -> Result<Self, Error> {
        Ok(Self::holding(file::read_unlocked(path)?, Limits::default()))
    }

    /// A store that keeps nothing once it is closed.
    pub fn in_memory() -> Self {
        Self::holding(Snapshot::empty(), Limits::default())
    }

    fn holding(snapshot: Snapshot, limits: Limits) -> Self {
        Self::new(Engine::in_memory(snapshot, limits), Failure::default())
    }

    fn new(engine: Engine, failure: Failure) -> Self {
        let engine = Arc::new(engine);
        Self { engine, failure }
    }

    /// The revision of the latest change.
    pub async fn revision(&self) -> Result<Revision, Error> {
        self.engine.revision()
    }

    pub async fn get(&self, key: &str) -> Result<Option<Entry>, Error> {
        self.engine.get(key)
    }

    pub async fn list(&self, prefix: &str) -> Result<Listing, Error> {
        self.engine.list(Span::whole(prefix), None)
    }

    /// Lists as of `revision`, or fails with [`Error::Expired`] or [`Error::FutureRevision`].
    pub async fn list_at(&self, prefix: &str, revision: Revision) -> Result<Listing, Error> {
        self.engine.list(Span::whole(prefix), Some(revision))
    }

    /// The first `limit` entries of [`Self::list_at`] whose keys follow `after`. Its cost does not
    /// depend on how many others there are.
    pub async fn list_after(
        &self,
        prefix: &str,
        revision: Revision,
        after: &str,
        limit: usize,
    ) -> Result<Vec<Entry>, Error> {
        let span = Span {
            prefix,
            after: Some(after),
            limit,
        };
        Ok(self.engine.list(span, Some(revision))?.entries)
    }

    /// Writes `key` if its revision is `expected`; `None` means that it must not exist.
    pub async fn put(
        &self,
        key: &str,
        value: Bytes,
        expected: Option<Revision>,
    ) -> Result<Revision, Error> {
        self.note(self.engine.write(key, Some(value), expected).await)
    }

    /// Deletes `key` if its revision is `expected`, and returns the revision of the deletion.
    pub async fn delete(&self, key: &str, expected: Revision) -> Result<Revision, Error> {
        self.note(self.engine.write(key, None, Some(expected)).await)
    }

    /// Follows the changes under `prefix` that are later than `after`, or fails with
    /// [`Error::Expired`] or [`Error::FutureRevision`].
    pub async fn watch(&self, prefix: &str, after: Revision) -> Result<Watch, Error> {
        self.engine.watch(prefix, after).map(Watch)
    }

    /// Removes the keys under `prefix`, and leaves none of their values, past or present, in
    /// a file. etcd keeps them until it is compacted. It takes one revision, and watches on the
    /// removed keys expire.
    pub async fn wipe(&self, prefix: &str) -> Result<(), Error> {
        self.engine.wipe(prefix).await
    }

    /// Resolves once a write through any handle has failed for a fault of the medium, such as a
    /// full disk, or etcd's lease is lost. Clients of the API server would otherwise retry for ever.
    pub async fn failure(&self) -> Error {
        self.failure.wait().await
    }

    fn note<T>(&self, written: Result<T, Error>) -> Result<T, Error> {
        if let Err(error @ Error::Io { .. }) = &written {
            self.failure.set(error.clone());
        }
        written
    }

    /// Finishes the pending writes and releases the medium. Other handles get [`Error::Closed`].
    pub async fn close(&self) {
        self.engine.close().await;
    }
}

/// The changes under a prefix, in order and without gaps.
#[derive(Debug)]
pub struct Watch(engine::Watch);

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
