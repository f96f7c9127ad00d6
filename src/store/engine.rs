//! Orders writes and serves reads, whatever the medium.
//!
//! A bootstrap holds a few megabytes, and one process holds the medium at a time. So every entry
//! stays in memory, and the medium is read once, at the start.

mod history;
mod state;
mod watch;
mod writer;

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use bytes::Bytes;
use tokio::sync::oneshot;

use crate::medium::Medium;
use crate::{Entry, Error, Listing, Revision};
pub(crate) use history::Limits;
use state::Shared;
pub(crate) use state::{Snapshot, Span};
pub(crate) use watch::Watch;
use writer::{Reply, Request, Write, Writer};

pub(crate) struct Engine {
    shared: Arc<Shared>,
    queue: Queue,
}

/// The way to the one writer.
enum Queue {
    Thread {
        requests: mpsc::Sender<Request>,
        thread: Option<JoinHandle<()>>,
    },
    /// With no medium to wait for, the caller does the writing.
    Inline(Mutex<Writer>),
}

impl Engine {
    /// `snapshot` is what `medium` holds.
    pub(crate) fn on(medium: impl Medium, snapshot: Snapshot) -> Result<Self, Error> {
        let shared = Arc::new(Shared::new(snapshot, Limits::default()));
        let writer = Writer::new(shared.clone(), Some(Box::new(medium)));
        let (requests, receiver) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("store-writer".into())
            .spawn(move || writer.run(&receiver))
            .map_err(|error| Error::io("start", "the store's writer", error))?;
        let thread = Some(thread);
        let queue = Queue::Thread { requests, thread };
        Ok(Self { shared, queue })
    }

    pub(crate) fn in_memory(snapshot: Snapshot, limits: Limits) -> Self {
        let shared = Arc::new(Shared::new(snapshot, limits));
        let queue = Queue::Inline(Mutex::new(Writer::new(shared.clone(), None)));
        Self { shared, queue }
    }

    pub(crate) fn revision(&self) -> Result<Revision, Error> {
        Ok(self.shared.read_open()?.current.revision)
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<Entry>, Error> {
        Ok(self.shared.read_open()?.current.entries.get(key).cloned())
    }

    pub(crate) fn list(&self, span: Span, at: Option<Revision>) -> Result<Listing, Error> {
        let state = self.shared.read_open()?;
        state.list(span, at.unwrap_or(state.current.revision))
    }

    pub(crate) fn watch(&self, prefix: &str, after: Revision) -> Result<Watch, Error> {
        self.shared.read_open()?.check_reachable(prefix, after)?;
        Ok(Watch::new(self.shared.clone(), prefix, after))
    }

    pub(crate) async fn write(
        &self,
        key: &str,
        value: Option<Bytes>,
        expected: Option<Revision>,
    ) -> Result<Revision, Error> {
        let write = Write {
            key: key.into(),
            // The caller's bytes may keep a much larger buffer alive.
            value: value.map(|value| Bytes::copy_from_slice(&value)),
            expected,
        };
        self.ask(|reply| Request::Write(write, reply)).await
    }

    pub(crate) async fn wipe(&self, prefix: &str) -> Result<(), Error> {
        self.ask(|reply| Request::Wipe(prefix.into(), reply))
            .await
            .map(drop)
    }

    pub(crate) async fn close(&self) {
        self.submit(Request::Close);
        self.shared.closed().await;
    }

    async fn ask(&self, request: impl FnOnce(Reply) -> Request) -> Result<Revision, Error> {
        let (reply, answer) = oneshot::channel();
        self.submit(request(reply));
        answer.await.unwrap_or(Err(Error::Closed))
    }

    /// A closed writer drops the request, and with it the reply that its caller waits for.
    fn submit(&self, request: Request) {
        match &self.queue {
            Queue::Thread { requests, .. } => drop(requests.send(request)),
            Queue::Inline(writer) => writer
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .handle([request]),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.submit(Request::Close);
        if let Queue::Thread { thread, .. } = &mut self.queue
            && let Some(thread) = thread.take()
        {
            // Waiting means that the medium can be opened again as soon as this returns.
            let _ = thread.join();
        }
    }
}
