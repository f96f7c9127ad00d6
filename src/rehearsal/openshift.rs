//! Stand-ins for OpenShift's installer, and for the cluster that boots from its Ignition configs.
//! They share no code with the installation, and find things only as the real ones do.

mod cluster;
mod coreos;
mod ignition;
pub mod installer;
mod machine_api;
mod manifests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use self::cluster::{ApiServer, Cluster};
pub(crate) use self::ignition::Pointer;
use crate::cloud::{Inside, Route};
use crate::lock::lock;
use crate::nodes::Nodes;
use crate::nodes::host::Host;

/// Nothing tells a node when the cloud has changed.
const RETRY: Duration = Duration::from_millis(100);
const API_PORT: u16 = 6443;
const CONFIG_PORT: u16 = 22623;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("Ignition failed: {0}")]
    Ignition(&'static str),
    #[error("its Ignition config has no usable {0}")]
    Lacks(&'static str),
    #[error("Machine API cannot make a machine: {0}")]
    MachineApi(String),
    #[error(transparent)]
    Guest(#[from] crate::guest::Error),
    #[error(transparent)]
    Server(#[from] apiserver::Error),
    #[error(transparent)]
    Api(#[from] crate::guest::Refusal),
}

#[derive(Default)]
pub(crate) struct Clusters {
    cloud: OnceLock<Inside>,
    all: Mutex<Vec<Arc<Cluster>>>,
    /// What the site's own web servers have, by URL.
    published: Mutex<BTreeMap<String, String>>,
}

impl Clusters {
    pub(crate) fn settle_on(&self, cloud: Inside) {
        self.cloud.get_or_init(|| cloud);
    }

    pub(crate) fn publish(&self, url: &str, text: &str) {
        lock(&self.published).insert(url.to_owned(), text.to_owned());
    }

    fn cloud(&self) -> Inside {
        self.cloud.get().cloned().unwrap_or_default()
    }

    /// Only a cluster behind the user's own load balancer is reached by its name.
    pub(crate) fn api_server(&self, target: &str, route: &Route) -> Option<ApiServer> {
        let clusters = lock(&self.all).clone();
        clusters.iter().find_map(|cluster| {
            match target == format!("api.{}:{API_PORT}", cluster.domain) {
                true if self.is_users(cluster) => cluster.server_behind(None, API_PORT),
                true => None,
                false => cluster.server_behind(Some(route), API_PORT),
            }
        })
    }

    /// Whether nothing in the cloud has the API's address, and the config says that this is meant.
    fn is_users(&self, cluster: &Cluster) -> bool {
        cluster.is_user_managed
            && self.cloud().route((cluster.address, API_PORT).into()) == Route::Unknown
    }

    /// The cluster whose machine config server answers a node with this pointer.
    fn serving(&self, pointer: &Pointer) -> Option<Arc<Cluster>> {
        let mut clusters = lock(&self.all).clone().into_iter();
        let cluster = clusters.find(|cluster| pointer.trusts(&cluster.root_ca))?;
        let route = self.cloud().route((cluster.address, CONFIG_PORT).into());
        let route = Some(&route).filter(|_| !self.is_users(&cluster));
        cluster.server_behind(route, CONFIG_PORT).map(|_| cluster)
    }
}

pub(crate) async fn boot(nodes: &Nodes, host: &Arc<Host>, pointer: &Pointer) -> Result<(), Error> {
    let clusters = &nodes.openshift;
    if let Some(role) = pointer.role() {
        loop {
            if let Some(cluster) = clusters.serving(pointer) {
                host.say("GET result: OK");
                return cluster.admit(host, role == "master").await;
            }
            host.set_trouble(Some(format!(
                "GET error: nothing answers at {}",
                pointer.url
            )));
            tokio::time::sleep(RETRY).await;
        }
    }
    let published = || {
        lock(&clusters.published)
            .get(&pointer.url)
            .cloned()
            .ok_or("Not Found")
    };
    let fetched = clusters.cloud().download(&pointer.url, &pointer.token);
    let fetched = fetched.unwrap_or_else(published);
    host.say(format_args!(
        "GET result: {}",
        fetched.as_ref().err().unwrap_or(&"OK")
    ));
    let files = pointer.verified(&fetched.map_err(Error::Ignition)?)?;
    let cluster = Cluster::found(nodes, host, &files).await?;
    lock(&clusters.all).push(cluster.clone());
    let (cloud, host) = (clusters.cloud(), host.clone());
    nodes.spawn(async move {
        if let Err(error) = cluster.install(&cloud, &files).await {
            host.set_trouble(Some(error.to_string()));
        }
    });
    Ok(())
}
