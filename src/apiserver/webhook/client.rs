//! HTTPS to webhooks: direct, never through a proxy, over connections that are kept open.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, HOST};
use http::{Request, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_util::sync::CancellationToken;

use super::{Endpoint, Peer, Service, Services};
use crate::{object, tls};

const MAX_IDLE_CONNECTIONS: usize = 8;
/// A converted list comes back in one response.
const MAX_RESPONSE_BYTES: usize = 256 << 20;

type Connection = SendRequest<Full<Bytes>>;

pub(crate) struct Client {
    services: Arc<dyn Services>,
    pools: Mutex<HashMap<Peer, Arc<Pool>>>,
    stopping: CancellationToken,
}

struct Pool {
    connector: TlsConnector,
    /// Each with the Service's address at the time it was made.
    idle: Mutex<Vec<(Option<SocketAddr>, Connection)>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CallError {
    #[error("its caBundle holds no usable certificate")]
    CaBundle,
    #[error("its service is not available: {0}")]
    Service(io::Error),
    #[error("it is out of this server's reach")]
    OutOfReach,
    #[error("cannot connect: {0}")]
    Connect(#[from] io::Error),
    #[error("the request failed: {0}")]
    Exchange(Box<dyn std::error::Error + Send + Sync>),
    #[error("it answered {0}")]
    Refused(StatusCode),
    #[error("its answer is not a review of this request")]
    Unrelated,
    #[error("its answer is invalid: {0}")]
    Invalid(&'static str),
    #[error("it did not answer within {0} s")]
    Timeout(u64),
    #[error("the server is shutting down")]
    Stopping,
}

impl Client {
    pub(crate) fn new(services: Arc<dyn Services>, stopping: CancellationToken) -> Self {
        Self {
            services,
            pools: Mutex::default(),
            stopping,
        }
    }

    pub(crate) fn reaches(&self, endpoint: &Endpoint) -> bool {
        let service = endpoint.peer.service.as_ref();
        let namespace = service.map(|(namespace, _)| namespace.as_str());
        self.services.is_in_reach(namespace)
    }

    /// Sends `request` in a review of the given group and kind, and returns its `response`.
    pub(crate) async fn review(
        &self,
        endpoint: &Endpoint,
        group: &str,
        kind: &str,
        mut request: Value,
    ) -> Result<Value, CallError> {
        if !self.reaches(endpoint) {
            return Err(CallError::OutOfReach);
        }
        let uid = uuid::Uuid::new_v4().to_string();
        object::set(&mut request, "uid", uid.as_str());
        let api_version = format!("{group}/{}", endpoint.review_version);
        let mut review = json!({"apiVersion": api_version, "kind": kind});
        object::set(&mut review, "request", request);
        let body = serde_json::to_vec(&review).map_err(exchange_failed)?;
        drop(review);

        let answer = tokio::time::timeout(endpoint.timeout, self.post(endpoint, body.into()))
            .await
            .map_err(|_| CallError::Timeout(endpoint.timeout.as_secs()))??;
        let mut answer: Value =
            serde_json::from_slice(&answer).map_err(|_| CallError::Unrelated)?;
        let response = object::remove(&mut answer, "response").ok_or(CallError::Unrelated)?;
        // Only v1 obliges a webhook to echo the uid and the type.
        let is_echoed =
            response["uid"] == uid && answer["apiVersion"] == api_version && answer["kind"] == kind;
        if !response.is_object() || (endpoint.review_version == "v1" && !is_echoed) {
            return Err(CallError::Unrelated);
        }
        Ok(response)
    }

    async fn post(&self, endpoint: &Endpoint, body: Bytes) -> Result<Bytes, CallError> {
        let pool = self.pool(&endpoint.peer)?;
        loop {
            let address = self.resolve(&endpoint.peer).await?;
            let idle = pool.take(address);
            let reused = idle.is_some();
            let attempt = async {
                let mut connection = match idle {
                    Some(connection) => connection,
                    None => pool.connect(&endpoint.peer, address).await?,
                };
                let answer = exchange(&mut connection, endpoint, body.clone()).await?;
                pool.put_back(address, connection);
                Ok(answer)
            };
            // Webhooks have no side effects, so one that went away meanwhile can be asked again.
            match attempt.await {
                Err(CallError::Exchange(_) | CallError::Connect(_))
                    if reused || self.resolve(&endpoint.peer).await? != address => {}
                outcome => return outcome,
            }
        }
    }

    async fn resolve(&self, peer: &Peer) -> Result<Option<SocketAddr>, CallError> {
        let Some((namespace, name)) = &peer.service else {
            return Ok(None);
        };
        let service = Service {
            namespace,
            name,
            port: peer.port,
        };
        tokio::select! {
            biased;
            address = self.services.address(service) => {
                address.map(Some).map_err(CallError::Service)
            }
            () = self.stopping.cancelled() => Err(CallError::Stopping),
        }
    }

    fn pool(&self, peer: &Peer) -> Result<Arc<Pool>, CallError> {
        let mut pools = lock(&self.pools);
        if let Some(pool) = pools.get(peer) {
            return Ok(pool.clone());
        }
        let pool = Arc::new(Pool {
            connector: tls::connector(&peer.ca_pem).map_err(|_| CallError::CaBundle)?,
            idle: Mutex::default(),
        });
        pools.insert(peer.clone(), pool.clone());
        Ok(pool)
    }
}

impl Pool {
    fn take(&self, address: Option<SocketAddr>) -> Option<Connection> {
        let mut idle = lock(&self.idle);
        idle.retain(|(made_to, connection)| *made_to == address && !connection.is_closed());
        idle.pop().map(|(_, connection)| connection)
    }

    fn put_back(&self, address: Option<SocketAddr>, connection: Connection) {
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push((address, connection));
        }
    }

    async fn connect(
        &self,
        peer: &Peer,
        address: Option<SocketAddr>,
    ) -> Result<Connection, CallError> {
        let socket = match address {
            Some(address) => TcpStream::connect(address).await?,
            None => TcpStream::connect((peer.host.as_str(), peer.port)).await?,
        };
        socket.set_nodelay(true)?;
        let name = ServerName::try_from(peer.host.clone()).map_err(io::Error::other)?;
        let stream = self.connector.connect(name, socket).await?;
        let handshake = http1::handshake(TokioIo::new(stream));
        let (connection, driver) = handshake.await.map_err(exchange_failed)?;
        // The driver ends when the connection is dropped.
        tokio::spawn(driver);
        Ok(connection)
    }
}

async fn exchange(
    connection: &mut Connection,
    endpoint: &Endpoint,
    body: Bytes,
) -> Result<Bytes, CallError> {
    let Peer { host, port, .. } = &endpoint.peer;
    let authority = if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    };
    let request = Request::post(&endpoint.path)
        .header(HOST, authority)
        .header(CONTENT_TYPE, "application/json")
        .header(ACCEPT, "application/json")
        .body(Full::new(body))
        .map_err(exchange_failed)?;
    connection.ready().await.map_err(exchange_failed)?;
    let response = connection.send_request(request).await;
    let response = response.map_err(exchange_failed)?;
    if !response.status().is_success() {
        return Err(CallError::Refused(response.status()));
    }
    let body = Limited::new(response.into_body(), MAX_RESPONSE_BYTES);
    Ok(body.collect().await.map_err(exchange_failed)?.to_bytes())
}

fn exchange_failed(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> CallError {
    CallError::Exchange(error.into())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
