use std::io::{self, IsTerminal};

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

/// Does `work`, and drops it on SIGINT or SIGTERM.
pub(super) async fn interruptible<T, E: Into<Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Error> {
    let interrupt = termination()?;
    tokio::select! {
        result = work => result.map_err(Into::into),
        () = interrupt => Err(workflow::Error::Interrupted.into()),
    }
}

/// Like [`termination`], but also resolves when the terminal closes, for a command that has more to
/// clean up than a kill would. Without a terminal SIGHUP is left alone, or `nohup` would no longer
/// work.
pub(super) fn termination_or_hangup() -> Result<impl Future<Output = ()>, Error> {
    let termination = termination()?;
    let hangup = io::stderr()
        .is_terminal()
        .then(|| signal(SignalKind::hangup()));
    let mut hangup = hangup.transpose().map_err(Error::Runtime)?;
    Ok(async move {
        tokio::select! {
            () = termination => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
        }
    })
}
