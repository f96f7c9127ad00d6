//! Accepts connections, and serves HTTP/1.1 or HTTP/2 on those that show a client certificate.

use std::time::Duration;

use axum::Router;
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Accepting fails when file descriptors run out, and would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// A manager holds all its watches on one connection.
const MAX_STREAMS: u32 = 1000;

/// Tasks that can all be ended at once, and waited for.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    pub tracker: TaskTracker,
    pub abort: CancellationToken,
}

impl Tasks {
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let abortable = self.abort.clone().run_until_cancelled_owned(task);
        self.tracker.spawn(abortable);
    }
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for Tasks {
    fn execute(&self, task: F) {
        self.spawn(task);
    }
}

#[derive(Clone)]
pub(crate) struct Listener {
    pub tls: TlsAcceptor,
    pub router: Router,
    pub tasks: Tasks,
    pub stopping: CancellationToken,
}

impl Listener {
    pub(crate) async fn accept(self, socket: TcpListener) {
        while let Some(accepted) = self.stopping.run_until_cancelled(socket.accept()).await {
            match accepted {
                Ok((stream, _)) => self.tasks.spawn(self.clone().serve(stream)),
                Err(_) => sleep(ACCEPT_RETRY).await,
            }
        }
    }

    /// A connection that fails concerns only its client.
    async fn serve(self, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let Ok(Ok(stream)) = timeout(HANDSHAKE_TIMEOUT, self.tls.accept(stream)).await else {
            return;
        };
        let mut builder = Builder::new(self.tasks);
        builder.http2().max_concurrent_streams(MAX_STREAMS);
        let service = TowerToHyperService::new(self.router);
        let connection = builder.serve_connection(TokioIo::new(stream), service);
        let mut connection = std::pin::pin!(connection);
        let ended = self.stopping.run_until_cancelled(connection.as_mut()).await;
        if ended.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
