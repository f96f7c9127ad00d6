//! Accepts connections, and serves HTTP/1.1 or HTTP/2 on those that show a client certificate.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use http::StatusCode;
use http::header::RETRY_AFTER;
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::request::reply;
use crate::status::Status;

/// With the handshakes, they stay below the usual limit of 1024 open files.
const MAX_CONNECTIONS: usize = 512;
/// The oldest gives way to a new one, so that strangers cannot keep our clients out.
const MAX_HANDSHAKES: usize = 256;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// Accepting fails when file descriptors run out, and would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// A manager holds all its watches on one connection.
const MAX_STREAMS: u32 = 1000;
/// For a request's line and headers. It also bounds what is queued for a client that has stopped
/// reading, beyond one event.
const BUFFER_BYTES: usize = 64 << 10;

/// Tasks that can all be ended at once, and waited for.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    pub tracker: TaskTracker,
    pub abort: CancellationToken,
}

impl Tasks {
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // A token of its own, because each poll takes the token's lock.
        let abortable = self.abort.child_token().run_until_cancelled_owned(task);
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
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        // Each is cancelled once its handshake is over, or in order to end it.
        let mut handshakes: VecDeque<CancellationToken> = VecDeque::new();
        while let Some(accepted) = self.stopping.run_until_cancelled(socket.accept()).await {
            let Ok((stream, _)) = accepted else {
                sleep(ACCEPT_RETRY).await;
                continue;
            };
            handshakes.retain(|handshake| !handshake.is_cancelled());
            if handshakes.len() >= MAX_HANDSHAKES
                && let Some(oldest) = handshakes.pop_front()
            {
                oldest.cancel();
            }
            let handshake = CancellationToken::new();
            handshakes.push_back(handshake.clone());
            let connection = self.clone().connect(stream, handshake, places.clone());
            self.tasks.spawn(connection);
        }
    }

    /// A connection that fails concerns only its client.
    async fn connect(
        self,
        stream: TcpStream,
        handshake: CancellationToken,
        places: Arc<Semaphore>,
    ) {
        let admission = timeout(HANDSHAKE_TIMEOUT, self.admit(stream, places));
        let admitted = handshake.run_until_cancelled(admission).await;
        handshake.cancel();
        if let Some(Ok(Some((stream, _place)))) = admitted {
            self.serve(stream, self.builder(), self.router.clone())
                .await;
        }
    }

    /// A refusal counts as part of the handshake, and so has the same bounds.
    async fn admit(
        &self,
        stream: TcpStream,
        places: Arc<Semaphore>,
    ) -> Option<(TlsStream<TcpStream>, OwnedSemaphorePermit)> {
        let _ = stream.set_nodelay(true);
        let stream = self.tls.accept(stream).await.ok()?;
        if let Ok(place) = places.try_acquire_owned() {
            return Some((stream, place));
        }
        let refuse = || async {
            let message = format!("the server has its limit of {MAX_CONNECTIONS} connections");
            let status = Status::new(StatusCode::TOO_MANY_REQUESTS, "TooManyRequests", message);
            ([(RETRY_AFTER, "1")], reply::failure(&status))
        };
        let mut builder = self.builder();
        builder.http1().keep_alive(false);
        self.serve(stream, builder, Router::new().fallback(refuse))
            .await;
        None
    }

    fn builder(&self) -> Builder<Tasks> {
        let mut builder = Builder::new(self.tasks.clone());
        builder.http1().max_buf_size(BUFFER_BYTES);
        builder
            .http2()
            .max_concurrent_streams(MAX_STREAMS)
            .max_header_list_size(BUFFER_BYTES as u32)
            .max_send_buf_size(BUFFER_BYTES);
        builder
    }

    async fn serve(&self, stream: TlsStream<TcpStream>, builder: Builder<Tasks>, router: Router) {
        let service = TowerToHyperService::new(router);
        let connection = builder.serve_connection(TokioIo::new(stream), service);
        let mut connection = std::pin::pin!(connection);
        let stopping = self.stopping.child_token();
        let ended = stopping.run_until_cancelled(connection.as_mut()).await;
        if ended.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
