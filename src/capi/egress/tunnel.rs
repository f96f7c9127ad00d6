//! A CONNECT proxy on loopback, which leads to a cluster's API through the user's own ssh, and to
//! anything else as usual.

use std::collections::HashSet;
use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::PROXY_AUTHORIZATION;
use http::uri::Authority;
use http::{Method, Request, Response, StatusCode, Uri};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::client::legacy::connect::{HttpConnector, proxy};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio::task::AbortHandle;
use tower::Service;

use crate::{Egress, Report};

/// Accepting fails when file descriptors run out, and would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// ssh's own failures, as against a remote command's.
const SSH_FAILED: i32 = 255;

pub struct Tunnel {
    url: String,
    routes: Arc<Routes>,
    listener: AbortHandle,
}

struct Routes {
    jump_host: String,
    /// Other users of this machine must not get to ride on our ssh.
    authorization: String,
    /// As `HOST:PORT`.
    clusters: Mutex<HashSet<String>>,
    elsewhere: Matcher,
    told: Mutex<HashSet<String>>,
    warn: Report,
}

impl Tunnel {
    /// `jump_host` is an `ssh://` URL. Other traffic goes on by `egress`.
    pub async fn open(jump_host: &str, egress: &Egress, warn: Report) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let login = format!("capo-boot:{}", uuid::Uuid::new_v4().simple());
        let url = format!("http://{login}@{}", socket.local_addr()?);
        let routes = Arc::new(Routes {
            jump_host: jump_host.to_owned(),
            authorization: format!("Basic {}", BASE64_STANDARD.encode(login)),
            clusters: Mutex::default(),
            elsewhere: egress.proxy_in_force().matcher(),
            told: Mutex::default(),
            warn,
        });
        let listener = tokio::spawn(routes.clone().serve(socket)).abort_handle();
        Ok(Self {
            url,
            routes,
            listener,
        })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// From now on this server is reached through the jump host, by the children too.
    pub(crate) fn carry(&self, server: &Uri) {
        let (host, port) = (
            server.host().unwrap_or_default(),
            server.port_u16().unwrap_or(443),
        );
        locked(&self.routes.clusters).insert(format!("{host}:{port}"));
    }

    /// Fails with ssh's own words if it cannot log in.
    pub async fn try_login(&self) -> Result<(), String> {
        let mut ssh = self.routes.ssh(&[]);
        let ended = ssh.arg("true").stdin(Stdio::null()).output().await;
        let ended = ended.map_err(|error| format!("cannot run ssh: {error}"))?;
        match ended.status.code() {
            Some(SSH_FAILED) => Err(last_line(&String::from_utf8_lossy(&ended.stderr))),
            _ => Ok(()),
        }
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

impl Routes {
    async fn serve(self: Arc<Self>, socket: TcpListener) {
        loop {
            match socket.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(self.clone().converse(stream))),
                Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
            }
        }
    }

    /// A connection that fails concerns only its client, which dials again.
    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let service = service_fn(|request| {
            let routes = self.clone();
            async move {
                let mut response = Response::new(String::new());
                *response.status_mut() = routes.open(request).await;
                Ok::<_, Infallible>(response)
            }
        });
        let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        let _ = connection.with_upgrades().await;
    }

    async fn open(self: Arc<Self>, request: Request<Incoming>) -> StatusCode {
        if request
            .headers()
            .get(PROXY_AUTHORIZATION)
            .is_none_or(|it| *it != self.authorization)
        {
            return StatusCode::PROXY_AUTHENTICATION_REQUIRED;
        }
        let (&Method::CONNECT, Some(target)) =
            (request.method(), request.uri().authority().cloned())
        else {
            return StatusCode::METHOD_NOT_ALLOWED;
        };
        let client = hyper::upgrade::on(request);
        if locked(&self.clusters).contains(target.as_str()) {
            tokio::spawn(async move {
                let said = self.jump(&target, client).await;
                self.tell(&said.unwrap_or_else(|error| format!("cannot run it: {error}")));
            });
            return StatusCode::OK;
        }
        let Some(mut server) = self.dial(&target).await else {
            return StatusCode::BAD_GATEWAY;
        };
        tokio::spawn(async move {
            if let Ok(client) = client.await {
                let _ = copy_bidirectional(&mut TokioIo::new(client), &mut server).await;
            }
        });
        StatusCode::OK
    }

    async fn dial(&self, target: &Authority) -> Option<TcpStream> {
        let uri: Uri = format!("https://{target}").parse().ok()?;
        let Some(onward) = self.elsewhere.intercept(&uri) else {
            return TcpStream::connect(target.as_str()).await.ok();
        };
        let mut connector = proxy::Tunnel::new(onward.uri().clone(), HttpConnector::new());
        if let Some(login) = onward.basic_auth() {
            connector = connector.with_auth(login.clone());
        }
        Some(connector.call(uri).await.ok()?.into_inner())
    }

    /// Returns what ssh said, if it failed. ssh ends when its input does, also if we are killed.
    async fn jump(&self, target: &Authority, client: OnUpgrade) -> io::Result<String> {
        let mut ssh = self.ssh(&["-W", target.as_str()]);
        let mut child = ssh
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let (Some(mut input), Some(mut output), Some(mut errors), Ok(client)) = (
            child.stdin.take(),
            child.stdout.take(),
            child.stderr.take(),
            client.await,
        ) else {
            return Ok(String::new());
        };
        let (mut from_client, mut to_client) = tokio::io::split(TokioIo::new(client));
        tokio::select! {
            _ = tokio::io::copy(&mut from_client, &mut input) => {}
            _ = tokio::io::copy(&mut output, &mut to_client) => {}
        }
        drop((input, output, from_client, to_client));
        let mut said = String::new();
        let (_, status) = tokio::join!(errors.read_to_string(&mut said), child.wait());
        Ok(if status?.code() == Some(SSH_FAILED) {
            said
        } else {
            String::new()
        })
    }

    fn ssh(&self, arguments: &[&str]) -> Command {
        let mut ssh = Command::new("ssh");
        for option in [
            "BatchMode=yes",
            "ConnectTimeout=15",
            "ServerAliveInterval=10",
        ] {
            ssh.args(["-o", option]);
        }
        ssh.args(arguments).args(["--", &self.jump_host]);
        // Ctrl-C must reach only us, so that the Lease can still be released.
        ssh.process_group(0).kill_on_drop(true);
        ssh
    }

    /// Each trouble once. That the API takes no connection yet is none of ssh's.
    fn tell(&self, said: &str) {
        let line = last_line(said);
        let is_routine = line.is_empty() || said.contains("open failed: connect failed");
        if !is_routine && locked(&self.told).insert(line.clone()) {
            (self.warn)(format!("ssh to the jump host: {line}"));
        }
    }
}

fn last_line(text: &str) -> String {
    text.trim().lines().last().unwrap_or_default().to_owned()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
