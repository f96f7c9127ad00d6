//! Ends a rehearsal that can never finish. On a real cloud it would run into the timeout.

use std::sync::Arc;
use std::time::Duration;

use rehearsal::Simulator;
use tokio::sync::watch;
use tokio::time::timeout;
use workflow::Sink;

/// A healthy run also has nodes without a CNI for a moment, but it never falls silent then.
const SILENCE: Duration = Duration::from_secs(20);

pub(super) struct Stall {
    inner: Sink,
    heard: watch::Sender<()>,
}

impl Stall {
    pub(super) fn new(inner: Sink) -> Self {
        let heard = watch::Sender::new(());
        Self { inner, heard }
    }

    /// Passes events on, and takes each as a sign of life.
    pub(super) fn sink(&self) -> Sink {
        let (inner, heard) = (self.inner.clone(), self.heard.clone());
        Arc::new(move |event| {
            heard.send_replace(());
            inner(event);
        })
    }

    /// Resolves once all is silent and the simulator knows why a node is stuck.
    pub(super) async fn cause(&self, simulator: &Simulator) -> String {
        let mut heard = self.heard.subscribe();
        loop {
            if timeout(SILENCE, heard.changed()).await.is_err()
                && let Some(cause) = simulator.diagnosis()
            {
                return cause;
            }
        }
    }
}
