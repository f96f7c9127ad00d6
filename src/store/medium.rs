//! What makes writes durable.

use tokio::sync::watch;

use crate::engine::Snapshot;
use crate::{Change, Error};

/// Used by the writer's thread alone, so it may block. Dropping it releases it.
pub(crate) trait Medium: Send + 'static {
    /// Writes share a commit up to this size. A larger one has a commit to itself.
    fn batch_bytes(&self) -> usize;

    /// Makes all of `changes` durable, or none. `published` gives the state that they follow.
    fn commit(&mut self, changes: &[Change], published: &dyn Fn() -> Snapshot)
    -> Result<(), Error>;

    /// Removes the keys under `prefix`, which leaves `kept`.
    fn wipe(&mut self, prefix: &str, kept: &Snapshot) -> Result<(), Error>;
}

/// The medium's first fault.
#[derive(Clone, Default)]
pub(crate) struct Failure(watch::Sender<Option<Error>>);

impl Failure {
    pub(crate) fn set(&self, error: Error) {
        self.0.send_modify(|first| {
            first.get_or_insert(error);
        });
    }

    pub(crate) async fn wait(&self) -> Error {
        let mut failure = self.0.subscribe();
        let failed = failure.wait_for(Option::is_some).await;
        failed
            .ok()
            .and_then(|error| error.clone())
            .unwrap_or(Error::Closed)
    }
}
