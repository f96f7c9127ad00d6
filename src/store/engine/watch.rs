//! A watch is only a position in the shared history.

use std::fmt;
use std::sync::Arc;

use super::state::{Shared, State};
use crate::{Change, Error, Revision};

pub(crate) struct Watch {
    shared: Arc<Shared>,
    prefix: String,
    delivered: Revision,
}

impl Watch {
    pub(super) fn new(shared: Arc<Shared>, prefix: &str, after: Revision) -> Self {
        Self {
            shared,
            prefix: prefix.into(),
            delivered: after,
        }
    }

    pub(crate) async fn next(&mut self) -> Result<Change, Error> {
        loop {
            let changed = self.shared.changed();
            {
                let state = self.shared.read();
                if let Some(change) = self.pending(&state)? {
                    self.delivered = change.revision;
                    return Ok(change);
                }
                self.delivered = state.current.revision;
                if state.closed {
                    return Err(Error::Closed);
                }
            }
            changed.await;
        }
    }

    pub(crate) fn progress(&self) -> Revision {
        let state = self.shared.read();
        match self.pending(&state) {
            Ok(Some(change)) => change.revision - 1,
            Ok(None) => state.current.revision,
            Err(_) => self.delivered,
        }
    }

    fn pending(&self, state: &State) -> Result<Option<Change>, Error> {
        let history = &state.history;
        history.check_complete(&self.prefix, self.delivered)?;
        Ok(history.since(&self.prefix, self.delivered).next().cloned())
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} after {}", self.prefix, self.delivered)
    }
}
