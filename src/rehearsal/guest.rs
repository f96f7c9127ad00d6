//! A simulated cluster: a second instance of our API server, with stand-ins for what would run
//! around a real one.

mod api;
mod authority;
mod conditions;
mod etcd;
mod front;
mod kinds;
mod kubelet;
mod placement;
mod pods;
mod providers;
mod seed;
mod spdy;
mod stand_ins;
mod workloads;

pub use kinds::serves_group;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use apiserver::{Pki, Server};
use serde_json::Value;
use store::Store;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

pub(crate) use api::{Api, Refusal, secret_text};
pub(crate) use authority::{Authorities, Authority};
pub(crate) use front::ApiServer;
pub(crate) use providers::Providers;

use crate::json::{text, texts};
use crate::lock::lock;
use crate::nodes::Surroundings;
use crate::nodes::host::Host;
use crate::nodes::kubeadm::{Registration, with_port};
use etcd::Etcd;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("its user data has no usable {0}.crt and {0}.key")]
    Authority(&'static str),
    #[error("the CAs in its user data are not the cluster's")]
    OtherAuthority,
    #[error("its certificates cannot be made: {0}")]
    Certificate(Box<dyn std::error::Error + Send + Sync>),
    #[error("the API server did not start: {0}")]
    Server(#[from] apiserver::Error),
    #[error(transparent)]
    Api(#[from] api::Refusal),
}

pub(crate) struct Guest {
    /// Its `controlPlaneEndpoint`, with the port.
    pub endpoint: String,
    /// As kubeadm pins it.
    pub ca_hash: String,
    /// `None` with an external etcd.
    etcd_ca_hash: Option<String>,
    pub api: Api,
    etcd: Etcd,
    providers: Arc<Providers>,
    /// By Node name.
    members: Mutex<BTreeMap<String, Arc<Member>>>,
    troubles: Mutex<Vec<String>>,
    /// Cancelled when the cluster is gone.
    life: CancellationToken,
}

/// A server that has joined.
struct Member {
    host: Arc<Host>,
    registration: Registration,
    /// Such as `v1.34.3`. No image is at hand to say, so it is the cluster's at the time of joining.
    version: String,
    api_tls: Option<TlsAcceptor>,
    etcd_tls: Option<TlsAcceptor>,
    /// A CNI's files stay on the node when its pod goes.
    has_cni: Mutex<bool>,
}

impl Guest {
    /// Starts the cluster that a ClusterConfiguration describes. It has no node yet.
    pub(crate) async fn found(
        surroundings: &Surroundings,
        cluster: &Value,
        authorities: &Authorities,
        has_kube_proxy: bool,
    ) -> Result<Arc<Self>, Error> {
        let store = Store::in_memory();
        let providers = Arc::new(Providers::default());
        // Its own listener and CA serve only the cluster's controllers, as a pod's credentials do.
        let server = Server::start(apiserver::Config {
            store: store.clone(),
            pki: Pki::generate()?,
            builtins: kinds::all(),
            services: providers.clone(),
        })
        .await?;
        let kubeconfig = server.kubeconfig()?;
        let guest = Arc::new(Self {
            endpoint: with_port(text(cluster, "/controlPlaneEndpoint")),
            ca_hash: authorities.cluster.hash.clone(),
            etcd_ca_hash: authorities.etcd_hash(),
            api: Api::new(server.router()),
            etcd: Etcd::default(),
            providers: providers.clone(),
            members: Mutex::default(),
            troubles: Mutex::default(),
            life: surroundings.stopping.child_token(),
        });
        seed::plant(&guest.api, cluster, has_kube_proxy).await?;

        let logs = surroundings
            .scratch
            .join(text(cluster, "/clusterName").replace('/', "-"));
        let (running, shared) = (guest.clone(), surroundings.clone());
        surroundings.tasks.spawn(async move {
            let stand_ins = stand_ins::run(&running, &store, &shared.changes);
            tokio::join!(
                running.life.run_until_cancelled(stand_ins),
                providers.run(kubeconfig, &logs, &shared, &running.life),
            );
            server.shutdown().await;
            store.close().await;
        });
        Ok(guest)
    }

    /// Makes the server a Node. With `authorities` it is a control plane too.
    pub(crate) async fn admit(
        &self,
        host: &Arc<Host>,
        registration: Registration,
        authorities: Option<&Authorities>,
    ) -> Result<(), Error> {
        let cluster = seed::cluster_configuration(&self.api).await?;
        let name = registration.name.clone();
        let mut member = Member {
            host: host.clone(),
            registration,
            version: text(&cluster, "/kubernetesVersion").to_owned(),
            api_tls: None,
            etcd_tls: None,
            has_cni: Mutex::new(false),
        };
        if let Some(own) = authorities {
            if own.cluster.hash != self.ca_hash || own.etcd_hash() != self.etcd_ca_hash {
                return Err(Error::OtherAuthority);
            }
            let names = self.api_names(&member, &cluster);
            member.api_tls = Some(own.cluster.acceptor("kube-apiserver", names)?);
            if let Some(etcd) = &own.etcd {
                let names = vec![name.clone(), format!("etcd-{name}")];
                member.etcd_tls = Some(etcd.acceptor(&name, names)?);
            }
        }
        kubelet::register(&self.api, &member).await?;
        if member.etcd_tls.is_some() {
            self.etcd.add(&name, host);
        }
        lock(&self.members).insert(name, Arc::new(member));
        Ok(())
    }

    fn api_names(&self, member: &Member, cluster: &Value) -> Vec<String> {
        let (host, _port) = self.endpoint.rsplit_once(':').unwrap_or_default();
        let own = [
            host.trim_matches(['[', ']']),
            &member.registration.name,
            "kubernetes.default.svc",
        ];
        let names = own.into_iter().chain(texts(cluster, "/apiServer/certSANs"));
        let addresses = member
            .host
            .instance
            .addresses
            .iter()
            .map(ToString::to_string);
        names
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .chain(addresses)
            .collect()
    }

    /// The ones that are running.
    pub(crate) fn api_servers(self: &Arc<Self>) -> Vec<ApiServer> {
        let members = lock(&self.members);
        let serving = members.values().filter(|member| member.serves_api());
        Vec::from_iter(serving.map(|member| ApiServer::new(self, member)))
    }

    /// Forgets a deleted server, and ends the cluster if that was its last.
    pub(crate) fn survives_loss_of(&self, server_id: &str) -> bool {
        let mut members = lock(&self.members);
        let before = members.len();
        members.retain(|_, member| member.host.instance.id != server_id);
        if members.is_empty() && before > 0 {
            self.life.cancel();
        }
        !self.life.is_cancelled()
    }

    pub(crate) fn troubles(&self) -> Vec<String> {
        let mut troubles = lock(&self.troubles).clone();
        troubles.extend(self.providers.failure());
        troubles
    }

    pub(crate) fn has_controllers(&self) -> bool {
        self.providers.are_started()
    }
}

impl Member {
    fn serves_api(&self) -> bool {
        self.api_tls.is_some() && self.host.is_running()
    }
}
