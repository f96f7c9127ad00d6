//! The servers that run, and the clusters that they have formed.

mod boot;
pub(crate) mod host;
pub(crate) mod kubeadm;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod user_data;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use capi::Egress;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::cloud::{Hosts, Instance};
use crate::guest::{ApiServer, Guest};
use crate::lock::lock;
use crate::openshift;
use host::Host;

/// What all simulated clusters share.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub scratch: PathBuf,
    pub egress: Egress,
    /// Sent whenever a server, or an object that nodes act on, has changed.
    pub changes: watch::Sender<()>,
    pub stopping: CancellationToken,
    pub tasks: TaskTracker,
}

#[derive(Clone)]
pub(crate) struct Nodes {
    surroundings: Surroundings,
    runtime: Handle,
    /// By server ID.
    hosts: Arc<Mutex<BTreeMap<String, Arc<Host>>>>,
    guests: Arc<Mutex<Vec<Arc<Guest>>>>,
    pub openshift: Arc<openshift::Clusters>,
}

impl Nodes {
    pub(crate) fn new(scratch: PathBuf, egress: Egress) -> Self {
        Self {
            surroundings: Surroundings {
                scratch,
                egress,
                changes: watch::Sender::new(()),
                stopping: CancellationToken::new(),
                tasks: TaskTracker::new(),
            },
            runtime: Handle::current(),
            hosts: Arc::default(),
            guests: Arc::default(),
            openshift: Arc::default(),
        }
    }

    /// Runs a task until it ends or the nodes stop.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let Surroundings {
            stopping, tasks, ..
        } = &self.surroundings;
        tasks.spawn_on(
            stopping.clone().run_until_cancelled_owned(task),
            &self.runtime,
        );
    }

    pub(crate) fn run_until_the_end(&self, server: apiserver::Server) {
        let stopping = self.surroundings.stopping.clone();
        self.surroundings.tasks.spawn(async move {
            stopping.cancelled().await;
            server.shutdown().await;
        });
    }

    /// The clusters with this `controlPlaneEndpoint`. Private networks may share an address.
    pub(crate) fn guests_at(&self, endpoint: &str) -> Vec<Arc<Guest>> {
        let mut guests = lock(&self.guests).clone();
        guests.retain(|guest| guest.endpoint.eq_ignore_ascii_case(endpoint));
        guests
    }

    /// Passes over servers and ports with no API server, as a load balancer's monitor would.
    pub(crate) fn api_server_among(&self, servers: &[(String, u16)]) -> Option<ApiServer> {
        let guests = lock(&self.guests).clone();
        let mut running = guests.iter().flat_map(Guest::api_servers);
        running.find(|api_server| {
            let mut servers = servers.iter();
            servers.any(|(id, port)| api_server.listens_on(id, *port))
        })
    }

    pub(crate) fn diagnosis(&self) -> Option<String> {
        let stuck = lock(&self.hosts).values().find_map(|host| host.trouble());
        let guests = lock(&self.guests).clone();
        let troubles = guests.iter().flat_map(|guest| guest.troubles());
        let causes = Vec::from_iter(stuck.into_iter().chain(troubles));
        (!causes.is_empty()).then(|| causes.join("; "))
    }

    /// The first server whose name starts so.
    pub(crate) fn host(&self, prefix: &str) -> Option<Arc<Host>> {
        let hosts = lock(&self.hosts);
        let mut all = hosts.values();
        all.find(|it| it.instance.name.starts_with(prefix)).cloned()
    }

    pub(crate) fn has_controllers(&self) -> bool {
        let guests = lock(&self.guests);
        guests.iter().any(|guest| guest.has_controllers())
    }

    pub(crate) fn stop(&self) {
        self.surroundings.stopping.cancel();
    }

    pub(crate) async fn shutdown(&self) {
        self.stop();
        self.surroundings.tasks.close();
        self.surroundings.tasks.wait().await;
    }
}

impl Hosts for Nodes {
    fn boot(&self, instance: Instance) {
        let power = self.surroundings.stopping.child_token();
        let mut hosts = lock(&self.hosts);
        if let Some(host) = hosts.get(&instance.id) {
            host.restart(power);
        } else {
            let host = Arc::new(Host::new(instance, power));
            hosts.insert(host.instance.id.clone(), host.clone());
            self.spawn(boot::first_boot(self.clone(), host));
        }
        self.surroundings.changes.send_replace(());
    }

    fn halt(&self, server_id: &str, deleted: bool) {
        let mut hosts = lock(&self.hosts);
        if let Some(host) = hosts.get(server_id) {
            host.halt();
        }
        if deleted {
            hosts.remove(server_id);
            lock(&self.guests).retain(|guest| guest.survives_loss_of(server_id));
        }
        self.surroundings.changes.send_replace(());
    }
}
