use tokio::signal::unix::{SignalKind, signal};

use super::Error;

/// Takes over SIGINT and SIGTERM now, and resolves when either arrives.
pub(super) fn termination() -> Result<impl Future<Output = ()>, Error> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::Runtime)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::Runtime)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
