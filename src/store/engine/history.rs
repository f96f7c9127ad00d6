//! The recent changes. All watchers read this one copy, so a stalled watcher costs nothing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::state::Span;
use crate::{Change, Error, Revision};

/// How much the history keeps.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) changes: usize,
    /// Counts old and new values, though consecutive changes of a key share one.
    pub(crate) bytes: usize,
    /// For how many keys it remembers that it dropped a change.
    pub(crate) dropped_keys: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            changes: 4096,
            bytes: 16 << 20,
            dropped_keys: 8192,
        }
    }
}

pub(super) struct History {
    limits: Limits,
    changes: VecDeque<Change>,
    bytes: usize,
    /// Each key's latest dropped change, by which a quiet prefix outlives the busy ones.
    dropped: BTreeMap<Arc<str>, Revision>,
    /// Nothing has been dropped after this revision.
    latest_dropped: Revision,
    /// Up to this revision, it is no longer known which keys changed.
    horizon: Revision,
}

impl History {
    pub(super) fn new(start: Revision, limits: Limits) -> Self {
        Self {
            limits,
            changes: VecDeque::new(),
            bytes: 0,
            dropped: BTreeMap::new(),
            latest_dropped: start,
            horizon: start,
        }
    }

    pub(super) fn push(&mut self, change: Change) {
        self.bytes += size(&change);
        self.changes.push_back(change);
        // The newest change stays whatever its size, or no watcher could ever receive it.
        while self.changes.len() > 1
            && (self.changes.len() > self.limits.changes || self.bytes > self.limits.bytes)
            && let Some(oldest) = self.changes.pop_front()
        {
            self.bytes -= size(&oldest);
            self.mark_dropped(oldest.key, oldest.revision);
        }
    }

    /// Drops every change under `prefix`.
    pub(super) fn forget(&mut self, prefix: &str) {
        for change in std::mem::take(&mut self.changes) {
            if change.key.starts_with(prefix) {
                self.bytes -= size(&change);
                self.mark_dropped(change.key, change.revision);
            } else {
                self.changes.push_back(change);
            }
        }
    }

    /// Notes that `key` changed at `revision`, and that the history does not say how.
    pub(super) fn mark_dropped(&mut self, key: Arc<str>, revision: Revision) {
        self.latest_dropped = self.latest_dropped.max(revision);
        self.dropped.insert(key, revision);
        if self.dropped.len() > self.limits.dropped_keys {
            let mut revisions: Vec<Revision> = self.dropped.values().copied().collect();
            let middle = revisions.len() / 2;
            let median = *revisions.select_nth_unstable(middle).1;
            self.dropped.retain(|_, revision| *revision > median);
            self.horizon = self.horizon.max(median);
        }
    }

    /// Checks that no change under `prefix` later than `after` has been dropped.
    pub(super) fn check_complete(&self, prefix: &str, after: Revision) -> Result<(), Error> {
        if after >= self.latest_dropped {
            return Ok(());
        }
        let oldest = Span::whole(prefix)
            .of(&self.dropped)
            .copied()
            .fold(self.horizon, Revision::max);
        if after < oldest {
            return Err(Error::Expired {
                requested: after,
                oldest,
            });
        }
        Ok(())
    }

    /// The changes under `prefix` that are later than `after`, oldest first.
    pub(super) fn since<'a>(
        &'a self,
        prefix: &'a str,
        after: Revision,
    ) -> impl DoubleEndedIterator<Item = &'a Change> {
        let start = self
            .changes
            .partition_point(|change| change.revision <= after);
        self.changes
            .range(start..)
            .filter(move |change| change.key.starts_with(prefix))
    }
}

fn size(change: &Change) -> usize {
    let new = change.value.as_ref().map_or(0, |value| value.len());
    let old = change.previous.as_ref().map_or(0, |old| old.value.len());
    change.key.len() + new + old
}
