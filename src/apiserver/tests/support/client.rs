//! An HTTP/2 client that shows the server's answers as they are.

use std::sync::Arc;
use std::time::Duration;

use apiserver::{Issued, Pki};
use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

pub(crate) const JSON: &str = "application/json";
pub(crate) const MERGE: &str = "application/merge-patch+json";
pub(crate) const JSON_PATCH: &str = "application/json-patch+json";
pub(crate) const STRATEGIC: &str = "application/strategic-merge-patch+json";
pub(crate) const APPLY: &str = "application/apply-patch+yaml";
/// Only so that a broken server fails a test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Client {
    url: String,
    sender: http2::SendRequest<Full<Bytes>>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub code: u16,
    pub body: Value,
    pub media_type: String,
    pub warnings: Vec<String>,
}

pub(crate) struct Events {
    body: Incoming,
    buffer: Vec<u8>,
}

impl Client {
    pub(crate) async fn connect(url: &str, pki: &Pki) -> Self {
        let identity = pki.issue_client("tester").unwrap();
        let stream = TokioIo::new(dial(url, pki, Some(&identity), "h2").await);
        let (sender, driver) = http2::handshake(TokioExecutor::new(), stream)
            .await
            .unwrap();
        tokio::spawn(driver);
        let url = url.to_owned();
        Self { url, sender }
    }

    pub(crate) async fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> http::Response<Incoming> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("user-agent", "tester/1.0");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let request = request.body(Full::new(body));
        let mut sender = self.sender.clone();
        patiently(sender.send_request(request.unwrap()))
            .await
            .unwrap()
    }

    pub(crate) async fn send_bytes(
        &self,
        method: &str,
        path: &str,
        media_type: &str,
        body: impl Into<Bytes>,
    ) -> Reply {
        let header = ("content-type", media_type);
        Reply::read(self.open(method, path, &[header], body.into()).await).await
    }

    pub(crate) async fn send(&self, method: &str, path: &str, mut body: Value) -> Reply {
        if matches!(method, "POST" | "PUT") {
            add_widget_type(&mut body, path);
        }
        self.send_bytes(method, path, JSON, body.to_string()).await
    }

    pub(crate) async fn patch(&self, path: &str, media_type: &str, body: Value) -> Reply {
        self.send_bytes("PATCH", path, media_type, body.to_string())
            .await
    }

    pub(crate) async fn get_as(&self, path: &str, accept: &str) -> Reply {
        Reply::read(
            self.open("GET", path, &[("accept", accept)], Bytes::new())
                .await,
        )
        .await
    }

    pub(crate) async fn try_get(&self, path: &str) -> Reply {
        self.get_as(path, JSON).await
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        self.try_get(path).await.expect(200)
    }

    pub(crate) async fn create(&self, path: &str, object: Value) -> Value {
        self.send("POST", path, object).await.expect(201)
    }

    pub(crate) async fn merge(&self, path: &str, changes: Value) -> Value {
        self.patch(path, MERGE, changes).await.expect(200)
    }

    pub(crate) async fn delete(&self, path: &str) -> Reply {
        self.send_bytes("DELETE", path, JSON, "").await
    }

    pub(crate) async fn watch_as(&self, path: &str, query: &str, accept: &str) -> Events {
        let path = format!("{path}?watch=true&{query}");
        let response = self
            .open("GET", &path, &[("accept", accept)], Bytes::new())
            .await;
        assert_eq!(response.status(), 200);
        Events::of(response)
    }

    pub(crate) async fn watch(&self, path: &str, query: &str) -> Events {
        self.watch_as(path, query, JSON).await
    }

    /// Waits until the object, or `None` once there is none, meets the condition.
    pub(crate) async fn until(&self, path: &str, condition: impl Fn(Option<&Value>) -> bool) {
        let (collection, name) = path.rsplit_once('/').unwrap();
        let query = format!("resourceVersion=1&fieldSelector=metadata.name={name}");
        let mut events = self.watch(collection, &query).await;
        loop {
            let reply = self.try_get(path).await;
            if condition((reply.code != 404).then_some(&reply.body)) {
                return;
            }
            events.next().await.unwrap();
        }
    }

    pub(crate) async fn until_gone(&self, path: &str) {
        self.until(path, |object| object.is_none()).await;
    }
}

impl Reply {
    pub(crate) async fn read(response: http::Response<Incoming>) -> Self {
        let (head, body) = response.into_parts();
        let bytes = body.collect().await.unwrap().to_bytes();
        let texts = |name| {
            let values = head.headers.get_all(name).iter();
            Vec::from_iter(values.map(|value| value.to_str().unwrap().to_owned()))
        };
        let media_type = texts("content-type").concat();
        let body = if media_type.starts_with(JSON) {
            serde_json::from_slice(&bytes).unwrap()
        } else {
            String::from_utf8_lossy(&bytes).into()
        };
        Self {
            code: head.status.as_u16(),
            body,
            media_type,
            warnings: texts("warning"),
        }
    }

    #[track_caller]
    pub(crate) fn expect(self, code: u16) -> Value {
        assert_eq!(self.code, code, "{}", self.body);
        self.body
    }

    /// Asserts that the reply is a Status whose message holds `words`.
    #[track_caller]
    pub(crate) fn refused(self, code: u16, reason: &str, words: &str) -> Value {
        let status = self.expect(code);
        assert_eq!(status["kind"], "Status");
        assert_eq!(status["code"], code);
        assert_eq!(status["reason"], reason, "{status}");
        assert!(
            status["message"].as_str().unwrap().contains(words),
            "{status}"
        );
        status
    }
}

impl Events {
    pub(crate) fn of(response: http::Response<Incoming>) -> Self {
        Self {
            body: response.into_body(),
            buffer: Vec::new(),
        }
    }

    /// `None` at the end of the stream.
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.buffer.iter().position(|byte| *byte == b'\n') {
                let line = Vec::from_iter(self.buffer.drain(..=end));
                return Some(serde_json::from_slice(&line).unwrap());
            }
            let frame = patiently(self.body.frame()).await?.unwrap();
            self.buffer.extend(frame.into_data().unwrap());
        }
    }

    /// The object of the next event, which must have this type and name.
    pub(crate) async fn expect(&mut self, event_type: &str, name: &str) -> Value {
        let mut event = self.next().await.unwrap();
        let found = event["object"]["metadata"]["name"].as_str();
        assert_eq!(event["type"], event_type, "{event}");
        assert_eq!(found.unwrap_or_default(), name, "{event}");
        event["object"].take()
    }
}

/// So that a test need not repeat what the path says.
pub(crate) fn add_widget_type(body: &mut Value, path: &str) {
    let segments = Vec::from_iter(path.split(['/', '?']));
    if let (Value::Object(fields), ["", "apis", group, version, rest @ ..]) = (body, &segments[..])
        && rest.contains(&"widgets")
    {
        let api_version = format!("{group}/{version}");
        fields.entry("apiVersion").or_insert(api_version.into());
        fields.entry("kind").or_insert("Widget".into());
    }
}

pub(crate) async fn dial(
    url: &str,
    authority: &Pki,
    identity: Option<&Issued>,
    protocol: &str,
) -> TlsStream<TcpStream> {
    let mut roots = RootCertStore::empty();
    roots.add(certificate(authority.ca_pem())).unwrap();
    let config = ClientConfig::builder_with_provider(provider());
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_root_certificates(roots);
    let mut config = match identity.map(credentials) {
        Some((chain, key)) => config.with_client_auth_cert(chain, key).unwrap(),
        None => config.with_no_client_auth(),
    };
    config.alpn_protocols = vec![protocol.into()];
    let socket = TcpStream::connect(url.trim_start_matches("https://"))
        .await
        .unwrap();
    socket.set_nodelay(true).unwrap();
    let connector = TlsConnector::from(Arc::new(config));
    connector
        .connect("127.0.0.1".try_into().unwrap(), socket)
        .await
        .unwrap()
}

pub(crate) fn credentials(
    issued: &Issued,
) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
    let key = PrivateKeyDer::from_pem_slice(issued.key_pem.as_bytes());
    (vec![certificate(&issued.certificate_pem)], key.unwrap())
}

#[allow(deprecated, reason = "ring is the only provider in this build")]
pub(crate) fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn certificate(pem: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
}

pub(crate) async fn patiently<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap()
}
