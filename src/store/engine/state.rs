//! What readers see: the committed entries and their recent history.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use super::history::{History, Limits};
use crate::{Change, Entry, Error, Listing, Revision};

/// Every entry at one revision.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) entries: BTreeMap<Arc<str>, Entry>,
    pub(crate) revision: Revision,
}

impl Snapshot {
    pub(crate) fn empty() -> Self {
        Self {
            entries: BTreeMap::new(),
            revision: 1,
        }
    }

    pub(super) fn apply(&mut self, change: &Change) {
        match change.entry() {
            Some(entry) => self.entries.insert(change.key.clone(), entry),
            None => self.entries.remove(&change.key),
        };
        self.revision = change.revision;
    }
}

impl Change {
    /// The entry that this change leaves behind.
    pub(crate) fn entry(&self) -> Option<Entry> {
        Some(Entry {
            key: self.key.clone(),
            value: self.value.clone()?,
            revision: self.revision,
        })
    }
}

pub(super) struct State {
    pub(super) current: Snapshot,
    pub(super) history: History,
    pub(super) closed: bool,
}

impl State {
    /// Checks that every change under `prefix` since `revision` is known.
    pub(super) fn check_reachable(&self, prefix: &str, revision: Revision) -> Result<(), Error> {
        if revision > self.current.revision {
            return Err(Error::FutureRevision {
                requested: revision,
                current: self.current.revision,
            });
        }
        self.history.check_complete(prefix, revision)
    }

    pub(super) fn list(&self, prefix: &str, revision: Revision) -> Result<Listing, Error> {
        self.check_reachable(prefix, revision)?;
        // What each key that has changed since was then.
        let mut past: BTreeMap<&str, Option<&Entry>> = BTreeMap::new();
        for change in self.history.since(prefix, revision) {
            past.entry(&change.key).or_insert(change.previous.as_ref());
        }
        let unchanged = under(&self.current.entries, prefix)
            .filter(|(_, entry)| entry.revision <= revision)
            .map(|(_, entry)| entry.clone());
        let mut entries: Vec<Entry> = unchanged.collect();
        if !past.is_empty() {
            entries.extend(past.into_values().flatten().cloned());
            // Merges the two ordered runs, in linear time.
            entries.sort_by(|a, b| a.key.cmp(&b.key));
        }
        Ok(Listing { entries, revision })
    }
}

/// The state, shared between the writer and the readers. No one holds it across I/O.
pub(super) struct Shared {
    state: RwLock<State>,
    changed: Notify,
}

impl Shared {
    pub(super) fn new(current: Snapshot, limits: Limits) -> Self {
        let state = State {
            history: History::new(current.revision, limits),
            current,
            closed: false,
        };
        Self {
            state: RwLock::new(state),
            changed: Notify::new(),
        }
    }

    pub(super) fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read_open(&self) -> Result<RwLockReadGuard<'_, State>, Error> {
        Some(self.read())
            .filter(|state| !state.closed)
            .ok_or(Error::Closed)
    }

    pub(super) fn publish(&self, update: impl FnOnce(&mut State)) {
        update(&mut self.state.write().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_waiters();
    }

    /// Resolves at the first publication after this call. Call it before looking at the state.
    pub(super) fn changed(&self) -> Notified<'_> {
        self.changed.notified()
    }

    pub(super) async fn closed(&self) {
        loop {
            let changed = self.changed();
            if self.read().closed {
                return;
            }
            changed.await;
        }
    }
}

/// The part of `map` whose keys start with `prefix`.
pub(super) fn under<'a, T>(
    map: &'a BTreeMap<Arc<str>, T>,
    prefix: &'a str,
) -> impl Iterator<Item = (&'a str, &'a T)> {
    map.range::<str, _>((Bound::Included(prefix), Bound::Unbounded))
        .map(|(key, value)| (&**key, value))
        .take_while(move |(key, _)| key.starts_with(prefix))
}
