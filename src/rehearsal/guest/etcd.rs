//! etcd's membership, and the gRPC calls about it. It stores nothing and counts no quorum.

mod messages;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Request};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio::io::DuplexStream;

use super::Member;
use crate::lock::lock;
use crate::nodes::host::Host;
use messages::{Answer, Header, Target};

const CLUSTER_ID: u64 = 1;
const PEER_PORT: u16 = 2380;
const MAX_REQUEST_BYTES: usize = 1024;
/// A flag for compression, and the length.
const GRPC_PREFIX_BYTES: usize = 5;

/// A gRPC status code with etcd's text, by which its clients know the error.
#[derive(Debug, PartialEq)]
struct Failure(u16, &'static str);

const MALFORMED: Failure = Failure(3, "the request cannot be decoded");
const NO_SUCH_MEMBER: Failure = Failure(5, "etcdserver: member not found");
const NOT_LEADER: Failure = Failure(9, "etcdserver: not leader");
const BAD_TRANSFEREE: Failure = Failure(9, "etcdserver: bad leader transferee");
const UNIMPLEMENTED: Failure = Failure(12, "a simulated etcd answers only about its members");

#[derive(Clone, Default)]
pub(super) struct Etcd(Arc<Mutex<Membership>>);

#[derive(Default)]
struct Membership {
    /// Name and server, by ID. One that is halted stays until it is removed.
    members: BTreeMap<u64, (String, Arc<Host>)>,
    last_id: u64,
    leader: u64,
}

impl Etcd {
    pub(super) fn add(&self, name: &str, host: &Arc<Host>) {
        let mut membership = lock(&self.0);
        membership.last_id += 1;
        let id = membership.last_id;
        membership
            .members
            .insert(id, (name.to_owned(), host.clone()));
    }

    /// Serves one connection to that node's member, if it has one that runs.
    pub(super) fn serve(
        &self,
        node: &Member,
        stream: DuplexStream,
    ) -> Option<BoxFuture<'static, ()>> {
        let id = lock(&self.0)
            .running()
            .find(|(_, host)| Arc::ptr_eq(host, &node.host))?
            .0;
        let (etcd, tls) = (self.clone(), node.etcd_tls.clone()?);
        let serving = async move {
            let stream = TokioIo::new(tls.accept(stream).await.ok()?);
            let service =
                service_fn(|request| etcd.clone().answer(id, request).map(Ok::<_, Infallible>));
            let builder = http2::Builder::new(TokioExecutor::new());
            builder.serve_connection(stream, service).await.ok()
        };
        Some(
            node.host
                .power()
                .run_until_cancelled_owned(serving)
                .map(drop)
                .boxed(),
        )
    }

    async fn answer(self, member: u64, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let body = to_bytes(Body::new(body), MAX_REQUEST_BYTES)
            .await
            .unwrap_or_default();
        let message = body.get(GRPC_PREFIX_BYTES..).ok_or(MALFORMED);
        reply(message.and_then(|message| lock(&self.0).call(member, head.uri.path(), message)))
    }
}

impl Membership {
    fn call(&mut self, member: u64, method: &str, request: &[u8]) -> Result<Answer, Failure> {
        if !self.is_running(self.leader) {
            let successor = self.running().next().map(|(id, _)| id);
            self.leader = successor.unwrap_or_default();
        }
        let target = || {
            Target::decode(request)
                .map(|target| target.id)
                .map_err(|_| MALFORMED)
        };
        let mut answer = Answer {
            header: Some(Header {
                cluster_id: CLUSTER_ID,
                member_id: member,
            }),
            ..Answer::default()
        };
        match method {
            "/etcdserverpb.Maintenance/Status" => answer.leader = self.leader,
            "/etcdserverpb.Maintenance/Alarm" => {}
            "/etcdserverpb.Maintenance/MoveLeader" if member != self.leader => {
                return Err(NOT_LEADER);
            }
            "/etcdserverpb.Maintenance/MoveLeader" => {
                let successor = Some(target()?).filter(|id| self.is_running(*id));
                self.leader = successor.ok_or(BAD_TRANSFEREE)?;
            }
            "/etcdserverpb.Cluster/MemberList" => answer.members = self.list(),
            "/etcdserverpb.Cluster/MemberRemove" => {
                let (_, host) = self.members.remove(&target()?).ok_or(NO_SUCH_MEMBER)?;
                host.say("removed from etcd's members");
                answer.members = self.list();
            }
            _ => return Err(UNIMPLEMENTED),
        }
        Ok(answer)
    }

    fn running(&self) -> impl Iterator<Item = (u64, &Arc<Host>)> {
        let members = self.members.iter().map(|(id, (_, host))| (*id, host));
        members.filter(|(_, host)| host.is_running())
    }

    fn is_running(&self, member: u64) -> bool {
        self.running().any(|(id, _)| id == member)
    }

    fn list(&self) -> Vec<messages::Member> {
        let url = |ip: &IpAddr| format!("https://{}", SocketAddr::new(*ip, PEER_PORT));
        let describe = |(id, (name, host)): (&u64, &(String, Arc<Host>))| messages::Member {
            id: *id,
            name: name.clone(),
            peer_urls: Vec::from_iter(host.instance.addresses.first().map(url)),
        };
        self.members.iter().map(describe).collect()
    }
}

fn reply(outcome: Result<Answer, Failure>) -> Response {
    let mut trailers = HeaderMap::new();
    let mut body = Vec::new();
    match outcome {
        Ok(answer) => {
            body.push(0);
            body.extend((answer.encoded_len() as u32).to_be_bytes());
            body.extend(answer.encode_to_vec());
            trailers.insert("grpc-status", 0.into());
        }
        Err(Failure(code, message)) => {
            trailers.insert("grpc-status", code.into());
            trailers.insert("grpc-message", HeaderValue::from_static(message));
        }
    }
    let trailers = std::future::ready(Some(Ok(trailers)));
    let body = Full::new(Bytes::from(body)).with_trailers(trailers);
    ([(CONTENT_TYPE, "application/grpc")], Body::new(body)).into_response()
}
