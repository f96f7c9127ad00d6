//! Which failures pass by themselves. A new cluster's API comes and goes while its control plane
//! grows, and its webhooks answer a moment after their pods are ready.

use std::error::Error;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::{ApiClient, ApiError};
use crate::object::Known;

pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
pub(super) const MOST_PATIENCE: Duration = Duration::from_secs(45);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// A new connection takes three round trips before its request does, and more through a proxy.
const PATIENCE_IN_ROUND_TRIPS: u32 = 6;

impl ApiClient {
    /// A client that soon hangs up on a slow request and sends it again, so only for requests that
    /// can be repeated. An API server that has just joined waits 10 s for a webhook to which its
    /// node has no route yet, and the load balancer may give the next connection to another.
    pub(crate) async fn impatient(&self) -> Result<Self, ApiError> {
        let began = Instant::now();
        self.get(&Known::Namespace.resource(), None, "kube-system")
            .await?;
        let patience = began.elapsed() * PATIENCE_IN_ROUND_TRIPS;
        Ok(Self {
            patience: patience.clamp(LEAST_PATIENCE, MOST_PATIENCE),
            ..self.clone()
        })
    }

    pub(super) async fn retrying<T, F>(
        &self,
        what: &str,
        attempt: impl Fn() -> F,
    ) -> Result<T, ApiError>
    where
        F: Future<Output = Result<T, kube::Error>>,
    {
        let (mut pause, mut patience) = (FIRST_PAUSE, self.patience);
        loop {
            match timeout(patience, attempt()).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) if is_transient(&error) => self.report_trouble(&error),
                Ok(Err(kube::Error::Api(status))) => {
                    let what = what.to_owned();
                    return Err(ApiError::Refused { what, status });
                }
                Ok(Err(error)) => {
                    let (what, source) = (what.to_owned(), Box::new(error));
                    return Err(ApiError::Request { what, source });
                }
                Err(elapsed) => {
                    self.report_trouble(&elapsed);
                    patience = MOST_PATIENCE.min(patience * 2);
                }
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub(super) fn report_trouble(&self, error: &(dyn Error + 'static)) {
        let chain = std::iter::successors(Some(error), |&error| error.source());
        let cause = chain.last().unwrap_or(error);
        (self.report)(format!("{} to answer ({cause})", self.url));
    }
}

fn is_transient(error: &kube::Error) -> bool {
    match error {
        // kube-apiserver answers 500 to an applied object with a misspelt field.
        kube::Error::Api(status) if status.message.contains("typed patch object") => false,
        kube::Error::Api(status) => status.code == 429 || status.code >= 500,
        kube::Error::HyperError(_) | kube::Error::Service(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kube::core::Status;
    use serde_json::json;
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::{TcpListener, TcpStream};

    use super::*;
    use crate::Egress;

    /// Serves the namespace `kube-system` at once, and any other after `delay` and with `code`.
    async fn serve(connection: TcpStream, delay: Duration, code: u16) -> std::io::Result<()> {
        let mut lines = BufReader::new(connection).lines();
        while let Some(request) = lines.next_line().await? {
            while lines.next_line().await?.is_some_and(|it| !it.is_empty()) {}
            let code = if request.contains("kube-system") {
                200
            } else {
                sleep(delay).await;
                code
            };
            let answer =
                format!("HTTP/1.1 {code} X\r\ncontent-length: 15\r\n\r\n{{\"metadata\":{{}}}}");
            lines.get_mut().write_all(answer.as_bytes()).await?;
        }
        Ok(())
    }

    #[tokio::test]
    async fn an_impatient_client_leaves_a_stuck_server_and_learns_to_wait_for_a_slow_one() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let accept = async || listener.accept().await.unwrap().0;
            tokio::spawn(serve(accept().await, MOST_PATIENCE / 2, 403));
            for _ in 0..3 {
                tokio::spawn(serve(accept().await, LEAST_PATIENCE * 3 / 2, 200));
            }
            tokio::spawn(serve(accept().await, Duration::ZERO, 403));
        });
        let kubeconfig = json!({
            "clusters": [{"name": "c", "cluster": {"server": url}}],
            "users": [{"name": "u", "user": {}}],
        });
        let api = ApiClient::new(&kubeconfig.to_string(), &Egress::default(), Arc::new(drop));
        let api = api.unwrap().impatient().await.unwrap();
        let found = api.get(&Known::Namespace.resource(), None, "slow").await;
        assert!(found.unwrap().is_some());
    }

    fn answer(code: u16, message: &str) -> kube::Error {
        kube::Error::Api(Status::failure(message, "").with_code(code).boxed())
    }

    #[test]
    fn only_the_servers_own_trouble_is_retried() {
        assert!(is_transient(&answer(500, "failed calling webhook")));
        assert!(is_transient(&answer(429, "slow down")));
        assert!(!is_transient(&answer(422, "spec.replicas: Invalid value")));
        assert!(!is_transient(&answer(
            500,
            "failed to create typed patch object: .spec.replica: field not declared in schema"
        )));
    }
}
