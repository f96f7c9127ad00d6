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

/// Which keys to list.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) prefix: &'a str,
    pub(crate) after: Option<&'a str>,
    pub(crate) limit: usize,
}

impl<'a> Span<'a> {
    pub(crate) fn whole(prefix: &'a str) -> Self {
        Self {
            prefix,
            after: None,
            limit: usize::MAX,
        }
    }

    /// The values of its keys, whatever its limit.
    pub(super) fn of<T>(self, map: &'a BTreeMap<Arc<str>, T>) -> impl Iterator<Item = &'a T> {
        let start = match self.after {
            Some(after) if after >= self.prefix => Bound::Excluded(after),
            _ => Bound::Included(self.prefix),
        };
        map.range::<str, _>((start, Bound::Unbounded))
            .take_while(move |(key, _)| key.starts_with(self.prefix))
            .map(|(_, value)| value)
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

    pub(super) fn list(&self, span: Span, revision: Revision) -> Result<Listing, Error> {
        self.check_reachable(span.prefix, revision)?;
        // What each key that has changed since was then.
        let mut past: BTreeMap<&str, Option<&Entry>> = BTreeMap::new();
        for change in self.history.since(span.prefix, revision) {
            if Some(&*change.key) > span.after {
                past.entry(&change.key).or_insert(change.previous.as_ref());
            }
        }
        let current = span.of(&self.current.entries);
        let unchanged = current.filter(|entry| entry.revision <= revision);
        let mut entries: Vec<Entry> = unchanged.take(span.limit).cloned().collect();
        if !past.is_empty() {
            entries.extend(past.into_values().flatten().take(span.limit).cloned());
            // Merges the two ordered runs, in linear time.
            entries.sort_by(|a, b| a.key.cmp(&b.key));
            entries.truncate(span.limit);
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
