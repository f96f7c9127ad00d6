//! The one writer. It commits, then publishes, then answers.

use std::collections::HashMap;
use std::iter;
use std::sync::{Arc, mpsc};

use bytes::Bytes;
use tokio::sync::oneshot;

use super::state::Shared;
use crate::medium::Medium;
use crate::{Change, Entry, Error, Revision};

/// Far below the history's length, so that one commit cannot expire an attentive watcher, and
/// below etcd's 128 operations in a transaction.
const MAX_BATCH: usize = 100;

pub(super) type Reply = oneshot::Sender<Result<Revision, Error>>;

pub(super) enum Request {
    Write(Write, Reply),
    Wipe(String, Reply),
    Close,
}

pub(super) struct Write {
    pub(super) key: Arc<str>,
    /// `None` deletes.
    pub(super) value: Option<Bytes>,
    pub(super) expected: Option<Revision>,
}

pub(super) struct Writer {
    shared: Arc<Shared>,
    medium: Option<Box<dyn Medium>>,
}

impl Writer {
    pub(super) fn new(shared: Arc<Shared>, medium: Option<Box<dyn Medium>>) -> Self {
        Self { shared, medium }
    }

    /// Whatever arrives during one commit shares the next.
    pub(super) fn run(mut self, requests: &mpsc::Receiver<Request>) {
        while !self.is_closed()
            && let Ok(first) = requests.recv()
        {
            self.handle(iter::once(first).chain(requests.try_iter()).take(MAX_BATCH));
        }
    }

    pub(super) fn handle(&mut self, requests: impl IntoIterator<Item = Request>) {
        if self.is_closed() {
            return;
        }
        let capacity = self.medium.as_ref().map_or(0, |it| it.batch_bytes());
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for request in requests {
            match request {
                Request::Write(write, reply) => {
                    let size = write.key.len() + write.value.as_ref().map_or(0, Bytes::len);
                    bytes += size;
                    if bytes > capacity {
                        self.write(std::mem::take(&mut batch));
                        bytes = size;
                    }
                    batch.push((write, reply));
                }
                Request::Wipe(prefix, reply) => {
                    self.write(std::mem::take(&mut batch));
                    let _ = reply.send(self.wipe(&prefix));
                }
                Request::Close => {
                    self.write(batch);
                    self.close();
                    return;
                }
            }
        }
        self.write(batch);
    }

    fn write(&mut self, batch: Vec<(Write, Reply)>) {
        let (writes, replies): (Vec<Write>, Vec<Reply>) = batch.into_iter().unzip();
        let outcomes = self.stage(writes);
        let changes: Vec<Change> = outcomes.iter().flatten().cloned().collect();
        let committed = self.commit(changes);
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            // A conflict may be with a write of this batch, so it too stands only if that does.
            let outcome = committed.clone().and(outcome);
            let _ = reply.send(outcome.map(|change| change.revision));
        }
    }

    /// Decides each write as if those before it were already committed.
    fn stage(&self, writes: Vec<Write>) -> Vec<Result<Change, Error>> {
        let state = self.shared.read();
        let mut revision = state.current.revision;
        let mut staged: HashMap<Arc<str>, Option<Entry>> = HashMap::new();
        let decide = |write: Write| {
            let key = write.key;
            let entry = staged
                .entry(key.clone())
                .or_insert_with(|| state.current.entries.get(&key).cloned());
            let current = entry.as_ref().map(|entry| entry.revision);
            if current != write.expected {
                return Err(Error::Conflict { key, current });
            }
            revision += 1;
            let change = Change {
                key,
                revision,
                value: write.value,
                previous: entry.take(),
            };
            *entry = change.entry();
            Ok(change)
        };
        writes.into_iter().map(decide).collect()
    }

    fn commit(&mut self, changes: Vec<Change>) -> Result<(), Error> {
        if changes.is_empty() {
            return Ok(());
        }
        if let Some(medium) = &mut self.medium {
            medium.commit(&changes, &|| self.shared.read().current.clone())?;
        }
        self.shared.publish(|state| {
            for change in changes {
                state.current.apply(&change);
                state.history.push(change);
            }
        });
        Ok(())
    }

    fn wipe(&mut self, prefix: &str) -> Result<Revision, Error> {
        let mut kept = self.shared.read().current.clone();
        let removed: Vec<Arc<str>> = kept
            .entries
            .extract_if(.., |key, _| key.starts_with(prefix))
            .map(|(key, _)| key)
            .collect();
        kept.revision += 1;
        let revision = kept.revision;
        if let Some(medium) = &mut self.medium {
            medium.wipe(prefix, &kept)?;
        }
        self.shared.publish(|state| {
            state.current = kept;
            state.history.forget(prefix);
            for key in removed {
                state.history.mark_dropped(key, revision);
            }
        });
        Ok(revision)
    }

    fn is_closed(&self) -> bool {
        self.shared.read().closed
    }

    fn close(&mut self) {
        self.medium = None;
        self.shared.publish(|state| state.closed = true);
    }
}

/// Should the thread die, readers must not go on waiting for it.
impl Drop for Writer {
    fn drop(&mut self) {
        self.close();
    }
}
