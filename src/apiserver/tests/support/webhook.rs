//! A webhook on loopback, reached as the Service `hooks` of the namespace `system`.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use apiserver::{BoxFuture, Service, Services};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use super::Fixture;
use super::client::{credentials, provider};

#[derive(Default)]
pub(crate) struct Directory(Mutex<Option<SocketAddr>>);

impl Services for Directory {
    fn address<'a>(&'a self, service: Service<'a>) -> BoxFuture<'a, io::Result<SocketAddr>> {
        let is_ours = (service.namespace, service.name, service.port) == ("system", "hooks", 443);
        let address = self.0.lock().unwrap().filter(|_| is_ours);
        Box::pin(async move { address.ok_or_else(|| io::Error::other("no such service")) })
    }

    fn is_in_reach(&self, namespace: Option<&str>) -> bool {
        namespace != Some("distant")
    }
}

pub(crate) struct Webhook {
    pub address: SocketAddr,
    pub ca_bundle: String,
    reviews: Arc<Mutex<Vec<Value>>>,
    connections: Arc<AtomicUsize>,
    task: JoinHandle<()>,
}

impl Webhook {
    /// `answer` turns a path and a review's request into its response.
    pub(crate) async fn start<F: Future<Output = Value> + Send + 'static>(
        fixture: &Fixture,
        answer: impl Fn(String, Value) -> F + Clone + Send + Sync + 'static,
    ) -> Self {
        let names = ["hooks.system.svc".to_owned(), "127.0.0.1".to_owned()];
        let (chain, key) = credentials(&fixture.pki.issue_server(&names).unwrap());
        let config = ServerConfig::builder_with_provider(provider());
        let config = config.with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth();
        let tls = TlsAcceptor::from(Arc::new(config.with_single_cert(chain, key).unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        *fixture.services.0.lock().unwrap() = Some(address);

        let reviews: Arc<Mutex<Vec<Value>>> = Arc::default();
        let seen = reviews.clone();
        let service = service_fn(move |request: http::Request<Incoming>| {
            let (answer, seen) = (answer.clone(), seen.clone());
            async move {
                let path = request.uri().path().to_owned();
                let body = request.into_body().collect().await.unwrap().to_bytes();
                let mut review: Value = serde_json::from_slice(&body).unwrap();
                seen.lock().unwrap().push(review.clone());
                review["response"] = answer(path, review["request"].clone()).await;
                review["response"]["uid"] = review["request"]["uid"].clone();
                Ok::<_, Infallible>(http::Response::new(Full::new(Bytes::from(
                    review.to_string(),
                ))))
            }
        });
        let connections: Arc<AtomicUsize> = Arc::default();
        let accepted = connections.clone();
        let task = tokio::spawn(async move {
            let mut serving = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                accepted.fetch_add(1, Ordering::SeqCst);
                if let Ok(stream) = tls.accept(socket).await {
                    let stream = TokioIo::new(stream);
                    serving.spawn(http1::Builder::new().serve_connection(stream, service.clone()));
                }
            }
        });
        Self {
            address,
            ca_bundle: BASE64_STANDARD.encode(fixture.pki.ca_pem()),
            reviews,
            connections,
            task,
        }
    }

    pub(crate) fn client_config(&self, path: &str) -> Value {
        let service = json!({"namespace": "system", "name": "hooks", "path": path});
        json!({"caBundle": self.ca_bundle, "service": service})
    }

    /// An entry for a configuration, on every operation on v1 Widgets.
    pub(crate) fn entry(&self, path: &str) -> Value {
        json!({
            "name": format!("{}.example.test", path.trim_start_matches('/')),
            "clientConfig": self.client_config(path),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "rules": [{
                "operations": ["*"],
                "apiGroups": ["example.test"],
                "apiVersions": ["v1"],
                "resources": ["widgets"],
            }],
        })
    }

    /// The reviews since the last call.
    pub(crate) fn take_reviews(&self) -> Vec<Value> {
        std::mem::take(&mut self.reviews.lock().unwrap())
    }

    pub(crate) fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(crate) const MUTATING: &str =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
pub(crate) const VALIDATING: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

pub(crate) fn configuration(entries: impl Into<Value>) -> Value {
    json!({"metadata": {"name": "hooks"}, "webhooks": entries.into()})
}

pub(crate) fn allow() -> Value {
    json!({"allowed": true})
}

pub(crate) fn deny(message: &str) -> Value {
    json!({"allowed": false, "status": {"code": 403, "reason": "Forbidden", "message": message}})
}

pub(crate) fn add(path: &str, value: impl Into<Value>) -> Value {
    let patch = json!([{"op": "add", "path": path, "value": value.into()}]);
    let patch = BASE64_STANDARD.encode(patch.to_string());
    json!({"allowed": true, "patchType": "JSONPatch", "patch": patch})
}
