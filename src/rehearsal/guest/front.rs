//! One node's kube-apiserver: TLS from the cluster's CA before the shared API server, and the few
//! paths that only a cluster with nodes has.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures::future::{BoxFuture, FutureExt};
use http::header::{CONNECTION, UPGRADE};
use http::{Method, Request, StatusCode};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};

use super::{Guest, Member, pods, spdy};
use crate::lock::lock;

/// A manager holds all its watches on one connection.
const MAX_STREAMS: u32 = 1000;
const FORWARDING_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(crate) struct ApiServer {
    guest: Arc<Guest>,
    member: Arc<Member>,
}

impl ApiServer {
    pub(super) fn new(guest: &Arc<Guest>, member: &Arc<Member>) -> Self {
        Self {
            guest: guest.clone(),
            member: member.clone(),
        }
    }

    pub(crate) fn listens_on(&self, server_id: &str, port: u16) -> bool {
        self.member.host.instance.id == server_id && self.member.registration.api_port == Some(port)
    }

    /// Serves one connection, until it ends or the server is halted.
    pub(crate) fn serve(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> BoxFuture<'static, ()> {
        let power = self.member.host.power();
        let serving = async move {
            let stream = self.member.api_tls.as_ref()?.accept(stream).await.ok()?;
            let service =
                service_fn(|request| self.clone().answer(request).map(Ok::<_, Infallible>));
            let mut builder = Builder::new(TokioExecutor::new());
            builder.http2().max_concurrent_streams(MAX_STREAMS);
            let connection = builder.serve_connection_with_upgrades(TokioIo::new(stream), service);
            connection.await.ok()
        };
        power.run_until_cancelled_owned(serving).map(drop).boxed()
    }

    async fn answer(self, request: Request<Incoming>) -> Response {
        let path = request.uri().path().to_owned();
        let segments = Vec::from_iter(path.split('/').filter(|segment| !segment.is_empty()));
        match segments[..] {
            ["version"] => self.version(),
            ["api", "v1", "namespaces", namespace, "pods", pod, part] => {
                self.answer_for_pod(namespace, pod, part, request).await
            }
            _ => self.guest.api.forward(request.map(Body::new)).await,
        }
    }

    async fn answer_for_pod(
        &self,
        namespace: &str,
        pod: &str,
        subresource: &str,
        request: Request<Incoming>,
    ) -> Response {
        let api = &self.guest.api;
        match subresource {
            "portforward" => self.forward_port(namespace, pod, request),
            "eviction" if request.method() == Method::POST => {
                self.evict(namespace, pod, request.uri().query()).await
            }
            "log" => match api.get(&pod_path(namespace, pod)).await {
                Ok(pod) => pods::log(&pod).into_response(),
                Err(_) => status(StatusCode::NOT_FOUND, "there is no such pod"),
            },
            _ => api.forward(request.map(Body::new)).await,
        }
    }

    fn version(&self) -> Response {
        let version = &self.member.version;
        let mut numbers = version.trim_start_matches('v').split('.');
        let (major, minor) = (numbers.next(), numbers.next());
        Json(json!({"major": major, "minor": minor, "gitVersion": version})).into_response()
    }

    /// Disruption budgets are not simulated, so an eviction is a deletion.
    async fn evict(&self, namespace: &str, pod: &str, query: Option<&str>) -> Response {
        let query = query.unwrap_or_default();
        let path = format!("{}?{query}", pod_path(namespace, pod));
        let Ok(deletion) = Request::delete(path).body(Body::empty()) else {
            return status(StatusCode::BAD_REQUEST, "no pod has such a name");
        };
        match self.guest.api.forward(deletion).await {
            deleted if deleted.status().is_success() => status(StatusCode::CREATED, ""),
            refused => refused,
        }
    }

    fn forward_port(&self, namespace: &str, pod: &str, request: Request<Incoming>) -> Response {
        // Clients try WebSocket first, and take this refusal as the cue for SPDY.
        if request
            .headers()
            .get(UPGRADE)
            .is_none_or(|protocol| protocol != spdy::PROTOCOL)
        {
            return status(
                StatusCode::BAD_REQUEST,
                "a simulated cluster forwards ports only over SPDY",
            );
        }
        let (ours, theirs) = tokio::io::duplex(FORWARDING_BUFFER_BYTES);
        let Some(program) = self
            .program(pod, theirs)
            .filter(|_| namespace == "kube-system")
        else {
            let why = "only a running etcd or kube-apiserver listens in a simulated cluster";
            return status(StatusCode::SERVICE_UNAVAILABLE, why);
        };
        let forwarding = async move {
            if let Ok(client) = hyper::upgrade::on(request).await {
                tokio::join!(spdy::relay(TokioIo::new(client), ours), program);
            }
        };
        tokio::spawn(
            self.member
                .host
                .power()
                .run_until_cancelled_owned(forwarding),
        );
        let headers = [
            (CONNECTION.as_str(), "Upgrade"),
            (UPGRADE.as_str(), spdy::PROTOCOL),
            ("x-stream-protocol-version", "portforward.k8s.io"),
        ];
        (StatusCode::SWITCHING_PROTOCOLS, headers).into_response()
    }

    /// What listens in a static pod, serving `stream`.
    fn program(&self, pod: &str, stream: DuplexStream) -> Option<BoxFuture<'static, ()>> {
        let members = lock(&self.guest.members);
        if let Some(node) = pod.strip_prefix("kube-apiserver-") {
            let member = members.get(node).filter(|member| member.serves_api())?;
            return Some(Self::new(&self.guest, member).serve(stream));
        }
        let member = members.get(pod.strip_prefix("etcd-")?)?;
        self.guest.etcd.serve(member, stream)
    }
}

fn pod_path(namespace: &str, pod: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/pods/{pod}")
}

fn status(code: StatusCode, message: &str) -> Response {
    let body = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": if code.is_success() { "Success" } else { "Failure" },
        "code": code.as_u16(),
        "message": message,
    });
    (code, Json(body)).into_response()
}
