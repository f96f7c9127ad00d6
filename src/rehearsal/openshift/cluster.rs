//! A simulated OpenShift: an API server, in which the signals of an installation appear in order.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;

use apiserver::{BuiltinKind, Pki, Server};
use axum::body::Body;
use futures::FutureExt;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use jiff::{SignedDuration, Timestamp};
use machinery::yaml;
use serde_json::{Value, json};
use store::Store;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use super::ignition::{self, Files};
use super::installer::ROOT;
use super::machine_api::MachineApi;
use super::{Error, manifests};
use crate::cloud::{Inside, Route};
use crate::guest::{Api, Authority, Providers};
use crate::json::text;
use crate::nodes::Nodes;
use crate::nodes::host::Host;

const CONFIG: &str = "config.openshift.io";
const KINDS: [(&str, &str, &str); 5] = [
    ("", "Node", "nodes"),
    (CONFIG, "ClusterOperator", "clusteroperators"),
    (CONFIG, "ClusterVersion", "clusterversions"),
    (CONFIG, "Console", "consoles"),
    ("operator.openshift.io", "Etcd", "etcds"),
];
const OPERATORS: [&str; 3] = ["etcd", "ingress", "machine-api"];

pub(super) struct Cluster {
    pub(super) domain: String,
    /// The API's virtual one.
    pub(super) address: IpAddr,
    pub(super) is_user_managed: bool,
    pub(super) root_ca: String,
    api: Api,
    tls: TlsAcceptor,
    bootstrap: Arc<Host>,
    members: watch::Sender<Members>,
}

#[derive(Default)]
struct Members {
    masters: Vec<Arc<Host>>,
    workers: usize,
}

pub(crate) struct ApiServer(Arc<Cluster>, Arc<Host>);

impl Cluster {
    pub(super) async fn found(
        nodes: &Nodes,
        bootstrap: &Arc<Host>,
        files: &Files,
    ) -> Result<Arc<Self>, Error> {
        let file = |path: &'static str| {
            files
                .get(&format!("{ROOT}/{path}"))
                .ok_or(Error::Lacks(path))
        };
        let manifest = yaml::from_str(file(manifests::CONFIG)?).unwrap_or_default();
        let config = yaml::from_str(text(&manifest, "/data/install-config")).unwrap_or_default();
        let domain = format!(
            "{}.{}",
            text(&config, "/metadata/name"),
            text(&config, "/baseDomain")
        );
        let root_ca = file("tls/root-ca.crt")?;
        let authority =
            Authority::new(root_ca, file("tls/root-ca.key")?).ok_or(Error::Lacks("CA"))?;
        let platform = &config["platform"]["openstack"];

        let kinds = KINDS.map(|(group, kind, plural)| BuiltinKind {
            group,
            version: "v1",
            kind,
            plural,
            namespaced: false,
            ..BuiltinKind::default()
        });
        let server = Server::start(apiserver::Config {
            store: Store::in_memory(),
            pki: Pki::generate()?,
            builtins: apiserver::standard_kinds()
                .into_iter()
                .chain(kinds)
                .collect(),
            services: Arc::new(Providers::default()),
        });
        let server = server.await?;
        let cluster = Self {
            tls: authority.acceptor("kube-apiserver", vec![format!("api.{domain}")])?,
            domain,
            address: text(platform, "/apiVIPs/0")
                .parse()
                .map_err(|_| Error::Lacks("apiVIPs"))?,
            is_user_managed: text(platform, "/loadBalancer/type") == "UserManaged",
            root_ca: root_ca.clone(),
            api: Api::new(server.router()),
            bootstrap: bootstrap.clone(),
            members: watch::Sender::default(),
        };
        nodes.run_until_the_end(server);
        Ok(Arc::new(cluster))
    }

    /// A running control plane that the route leads to. The user's own load balancer knows all.
    pub(super) fn server_behind(
        self: &Arc<Self>,
        route: Option<&Route>,
        port: u16,
    ) -> Option<ApiServer> {
        let is_behind = |host: &Host| match route {
            Some(Route::Servers(servers)) => servers.contains(&(host.instance.id.clone(), port)),
            Some(Route::Unknown) => false,
            None => true,
        };
        let members = self.members.borrow();
        let mut hosts = [&self.bootstrap].into_iter().chain(&members.masters);
        let host = hosts.find(|host| host.is_running() && is_behind(host))?;
        Some(ApiServer(self.clone(), host.clone()))
    }

    pub(super) async fn admit(&self, host: &Arc<Host>, is_master: bool) -> Result<(), Error> {
        let node =
            json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": host.instance.name}});
        self.api.create(&node).await?;
        self.members.send_modify(|members| match is_master {
            true => members.masters.push(host.clone()),
            false => members.workers += 1,
        });
        Ok(())
    }

    pub(super) async fn install(&self, cloud: &Inside, files: &Files) -> Result<(), Error> {
        let folder = format!("{ROOT}/openshift/");
        let manifests = files.iter().filter(|(path, _)| path.starts_with(&folder));
        let manifests = Vec::from_iter(manifests.filter_map(|(_, text)| yaml::from_str(text).ok()));
        let version = object(CONFIG, "ClusterVersion", "version", progress(false));
        self.api.create(&version).await?;

        let masters = manifests
            .iter()
            .filter(|it| it["kind"] == "Machine")
            .count();
        self.until(|members| members.masters.len() >= masters).await;
        self.api
            .create(&json!({
                "apiVersion": "v1", "kind": "ConfigMap", "data": {"status": "complete"},
                "metadata": {"namespace": "kube-system", "name": "bootstrap"},
            }))
            .await?;
        let removed =
            json!({"conditions": [{"type": "EtcdBootstrapMemberRemoved", "status": "True"}]});
        self.api
            .create(&object("operator.openshift.io", "Etcd", "cluster", removed))
            .await?;

        let first = self.members.borrow().masters.first().cloned();
        let machine_api = MachineApi {
            cloud,
            server_id: &first.as_ref().unwrap_or(&self.bootstrap).instance.id,
            worker_config: &ignition::pointing(&self.address.to_string(), "worker", &self.root_ca),
        };
        let workers = machine_api.reconcile(&manifests).await?;
        self.until(|members| members.workers >= workers).await;

        for name in OPERATORS {
            self.api
                .create(&object(CONFIG, "ClusterOperator", name, progress(true)))
                .await?;
        }
        let url = format!("https://console-openshift-console.apps.{}", self.domain);
        let console = json!({"consoleURL": url});
        self.api
            .create(&object(CONFIG, "Console", "cluster", console))
            .await?;
        self.api
            .patch(&version, &json!({"status": progress(true)}))
            .await?;
        Ok(())
    }

    async fn until(&self, holds: impl FnMut(&Members) -> bool) {
        // The sender is our own, and so outlives the wait.
        let _ = self.members.subscribe().wait_for(holds).await;
    }
}

fn object(group: &str, kind: &str, name: &str, status: Value) -> Value {
    json!({
        "apiVersion": format!("{group}/v1"),
        "kind": kind,
        "metadata": {"name": name},
        "status": status,
    })
}

/// It is dated back, so that nobody need wait to see whether it lasts.
fn progress(is_done: bool) -> Value {
    let since = format!("{:.0}", Timestamp::now() - SignedDuration::from_mins(1));
    let condition = |kind: &str, holds: bool| {
        let (status, message) = if holds {
            ("True", "simulated")
        } else {
            ("False", "")
        };
        json!({"type": kind, "status": status, "message": message, "lastTransitionTime": since})
    };
    json!({
        "desired": {"version": "0.0.0-stand-in"},
        "conditions": [condition("Available", is_done), condition("Progressing", !is_done)],
    })
}

impl ApiServer {
    /// Serves one connection, until it ends or the server is halted.
    pub(crate) async fn serve(self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let Self(cluster, host) = self;
        let serving = async {
            let stream = cluster.tls.accept(stream).await.ok()?;
            let service = service_fn(|request| {
                let cluster = cluster.clone();
                async move { cluster.api.forward(request.map(Body::new)).await }
                    .map(Ok::<_, Infallible>)
            });
            let builder = Builder::new(TokioExecutor::new());
            builder
                .serve_connection(TokioIo::new(stream), service)
                .await
                .ok()
        };
        host.power().run_until_cancelled(serving).await;
    }
}
