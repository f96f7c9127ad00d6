//! The CONNECT proxy. It dials nothing and resolves no name: a tunnel ends in this process, at a
//! simulated API server, or is refused.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::{Method, Request, StatusCode};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

use crate::cloud::Route;
use crate::nodes::Nodes;

/// Accepting fails when file descriptors run out, and would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

pub(crate) struct Proxy {
    socket: TcpListener,
    pub address: SocketAddr,
}

struct Tunnels {
    nodes: Nodes,
    route: Box<dyn Fn(SocketAddr) -> Route + Send + Sync>,
}

impl Proxy {
    pub(crate) async fn bind() -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = socket.local_addr()?;
        Ok(Self { socket, address })
    }

    /// Serves until the nodes stop. `route` says where an address of the cloud leads.
    pub(crate) fn serve(
        self,
        nodes: Nodes,
        route: impl Fn(SocketAddr) -> Route + Send + Sync + 'static,
    ) {
        let tunnels = Arc::new(Tunnels {
            nodes: nodes.clone(),
            route: Box::new(route),
        });
        nodes.spawn(async move {
            loop {
                match self.socket.accept().await {
                    Ok((stream, _)) => tunnels.nodes.spawn(tunnels.clone().converse(stream)),
                    Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
                }
            }
        });
    }
}

impl Tunnels {
    /// A connection that fails concerns only its client.
    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let service =
            service_fn(|request| std::future::ready(Ok::<_, Infallible>(self.open(request))));
        let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        let _ = connection.with_upgrades().await;
    }

    fn open(&self, request: Request<Incoming>) -> Response {
        let (&Method::CONNECT, Some(target)) = (request.method(), request.uri().authority()) else {
            let why = "a rehearsal's proxy takes only CONNECT\n";
            return (StatusCode::METHOD_NOT_ALLOWED, why).into_response();
        };
        let route = target.as_str().parse().map_or(Route::Unknown, &self.route);
        if let Some(server) = self.nodes.openshift.api_server(target.as_str(), &route) {
            return self.connect(request, move |tunnel| server.serve(tunnel));
        }
        let found = match route {
            Route::Servers(servers) => self.nodes.api_server_among(&servers),
            Route::Unknown => {
                let guests = self.nodes.guests_at(target.as_str());
                if guests.is_empty() {
                    let why = "a rehearsal reaches only simulated clusters\n";
                    return (StatusCode::FORBIDDEN, why).into_response();
                }
                guests.iter().find_map(|guest| guest.api_servers().pop())
            }
        };
        let Some(api_server) = found else {
            return (StatusCode::BAD_GATEWAY, "no API server runs there\n").into_response();
        };
        self.connect(request, move |tunnel| api_server.serve(tunnel))
    }

    fn connect<Served: Future<Output = ()> + Send>(
        &self,
        request: Request<Incoming>,
        serve: impl FnOnce(TokioIo<Upgraded>) -> Served + Send + 'static,
    ) -> Response {
        self.nodes.spawn(async move {
            if let Ok(tunnel) = hyper::upgrade::on(request).await {
                serve(TokioIo::new(tunnel)).await;
            }
        });
        StatusCode::OK.into_response()
    }
}
