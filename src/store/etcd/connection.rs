//! Calls to etcd that outlast a restart, an election or the loss of a member.

use std::error::Error as _;
use std::iter;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use etcd_client::{Certificate, Client, ConnectOptions, Identity, TlsOptions, Txn, TxnResponse};
use tokio::time::{Instant, sleep, timeout_at};
use tonic::Code;

use crate::{Error, Etcd};

/// It doubles with each attempt that gets no answer, for a large request on a slow line.
const FIRST_TIMEOUT: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(100);
/// A connection that has gone silent is replaced. etcd allows no pings more often than this.
const PING: Duration = Duration::from_secs(5);

pub(super) struct Connection {
    pub(super) place: String,
    /// One for each endpoint. Calls stay with one until it fails.
    clients: Vec<Client>,
    current: AtomicUsize,
}

impl Connection {
    /// Dials nothing yet.
    pub(super) async fn new(location: &Etcd) -> Result<Self, Error> {
        let mut options = ConnectOptions::new()
            .with_connect_timeout(PING)
            .with_keep_alive(PING, FIRST_TIMEOUT)
            .with_require_leader(true);
        if let Some(tls) = &location.tls {
            let mut settings = TlsOptions::new().ca_certificate(Certificate::from_pem(&tls.ca));
            if let Some(ours) = &tls.identity {
                settings = settings.identity(Identity::from_pem(&ours.certificate, &ours.key));
            }
            options = options.with_tls(settings);
        }
        let unusable = |reason| Error::Settings {
            place: location.to_string(),
            reason,
        };
        let mut clients = Vec::new();
        for endpoint in &location.endpoints {
            let client = Client::connect([endpoint], Some(options.clone())).await;
            clients.push(client.map_err(|error| unusable(describe(&error)))?);
        }
        if clients.is_empty() {
            return Err(unusable("there is no endpoint".to_owned()));
        }
        Ok(Self {
            place: location.to_string(),
            clients,
            current: AtomicUsize::new(0),
        })
    }

    pub(super) async fn transact(
        &self,
        action: &'static str,
        patience: Duration,
        transaction: Txn,
    ) -> Result<TxnResponse, Error> {
        self.call(action, Instant::now() + patience, |client| {
            let mut keys = client.kv_client().max_decoding_message_size(usize::MAX);
            let transaction = transaction.clone();
            async move { keys.txn(transaction).await }
        })
        .await
    }

    /// Repeats `attempt` until `deadline`, so it must be safe to repeat.
    pub(super) async fn call<T, F: Future<Output = Result<T, etcd_client::Error>>>(
        &self,
        action: &'static str,
        deadline: Instant,
        attempt: impl Fn(Client) -> F,
    ) -> Result<T, Error> {
        let mut timeout = FIRST_TIMEOUT;
        let mut reason = "it does not answer".to_owned();
        while Instant::now() < deadline {
            let index = self.current.load(Ordering::Relaxed);
            let answer = attempt(self.clients[index].clone());
            match timeout_at(deadline.min(Instant::now() + timeout), answer).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => {
                    reason = describe(&error);
                    match judge(&error) {
                        Fault::Passing => sleep(PAUSE).await,
                        Fault::TooLarge => return Err(Error::TooLarge { reason }),
                        Fault::Lasting => break,
                    }
                }
                Err(_) => timeout *= 2,
            }
            let next = (index + 1) % self.clients.len();
            self.current.store(next, Ordering::Relaxed);
        }
        Err(Error::io(action, &self.place, reason))
    }
}

enum Fault {
    Passing,
    TooLarge,
    Lasting,
}

fn judge(error: &etcd_client::Error) -> Fault {
    let etcd_client::Error::GRpcStatus(status) = error else {
        return Fault::Passing;
    };
    let says = |words| status.message().contains(words);
    match status.code() {
        _ if says("request is too large") || says("larger than max") => Fault::TooLarge,
        _ if says("too many requests") => Fault::Passing,
        Code::Aborted
        | Code::Cancelled
        | Code::DeadlineExceeded
        | Code::Internal
        | Code::Unavailable
        | Code::Unknown => Fault::Passing,
        _ => Fault::Lasting,
    }
}

/// The innermost cause, since the outer ones only say that the transport failed.
fn describe(error: &etcd_client::Error) -> String {
    let (summary, source) = match error {
        etcd_client::Error::GRpcStatus(status) => (status.message().to_owned(), status.source()),
        etcd_client::Error::TransportError(error) => (error.to_string(), error.source()),
        other => (other.to_string(), None),
    };
    let innermost = iter::successors(source, |&cause| cause.source()).last();
    innermost.map_or(summary, ToString::to_string)
}
