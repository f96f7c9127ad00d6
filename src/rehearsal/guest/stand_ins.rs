//! What the scheduler, the kubelets and the controller managers would do. After each change, one
//! pass looks at the whole cluster and writes what differs.

mod diagnosis;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use store::Store;
use tokio::sync::watch;

use super::api::{Api, Result};
use super::conditions::is_true;
use super::pods::{self, Role};
use super::{Guest, Member, kubelet, placement, providers, seed, workloads};
use crate::json::{name, namespace, text};
use crate::lock::lock;

/// The plurals whose changes call for a pass.
const WATCHED: [&str; 10] = [
    "configmaps",
    "customresourcedefinitions",
    "daemonsets",
    "deployments",
    "installations",
    "jobs",
    "nodes",
    "pods",
    "secrets",
    "statefulsets",
];
const CALICO_INSTALLATION: &str = "/apis/operator.tigera.io/v1/installations/default";

pub(super) async fn run(guest: &Guest, store: &Store, changes: &watch::Sender<()>) {
    let mut changed = changes.subscribe();
    let passes = async {
        loop {
            let troubles = Pass::run(guest).await;
            *lock(&guest.troubles) = troubles.unwrap_or_else(|refusal| vec![refusal.to_string()]);
            if changed.changed().await.is_err() {
                return;
            }
        }
    };
    tokio::select! {
        () = passes => {}
        _ = announce_changes(store, changes) => {}
    }
}

/// Ends only when the store is closed.
async fn announce_changes(store: &Store, changes: &watch::Sender<()>) -> Option<()> {
    loop {
        let now = store.revision().await.ok()?;
        let mut watch = store.watch(apiserver::KEY_PREFIX, now).await.ok()?;
        changes.send_replace(());
        while let Ok(change) = watch.next().await {
            // The prefix and the group come first.
            if change
                .key
                .split('/')
                .nth(2)
                .is_some_and(|plural| WATCHED.contains(&plural))
            {
                changes.send_replace(());
            }
        }
    }
}

struct Pass<'a> {
    guest: &'a Guest,
    api: &'a Api,
    /// The running ones, by Node name.
    members: BTreeMap<String, Arc<Member>>,
    nodes: Vec<Value>,
    pods: Vec<Value>,
    workloads: Vec<Value>,
    /// One object that is refused must not hold up the others.
    refusals: Refusals,
}

#[derive(Default)]
struct Refusals(Vec<String>);

impl Refusals {
    fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        let refusal = outcome.as_ref().err().filter(|refusal| !refusal.is_race());
        self.0.extend(refusal.map(ToString::to_string));
        outcome.ok()
    }
}

impl<'a> Pass<'a> {
    /// Returns what is amiss.
    async fn run(guest: &'a Guest) -> Result<Vec<String>> {
        let api = &guest.api;
        let nodes = api.list("/api/v1/nodes").await?;
        let mut members = lock(&guest.members).clone();
        members.retain(|_, member| member.host.is_running());
        if !members.values().any(|member| member.serves_api()) {
            guest.providers.want(None);
            let is_founded = nodes.iter().any(|node| !node["status"].is_null());
            let trouble = format!(
                "no control plane of the cluster at {} is running",
                guest.endpoint
            );
            return Ok(Vec::from_iter(is_founded.then_some(trouble)));
        }
        let mut pass = Self {
            guest,
            api,
            members,
            nodes,
            pods: api.list("/api/v1/pods").await?,
            workloads: Vec::new(),
            refusals: Refusals::default(),
        };
        for collection in workloads::COLLECTIONS {
            pass.workloads.extend(api.list(collection).await?);
        }
        pass.update_nodes().await;
        pass.operate_calico().await;
        pass.remove_stranded_pods().await;
        pass.create_pods().await;
        pass.schedule_pods().await;
        pass.run_pods().await;
        for workload in &mut pass.workloads {
            pass.refusals
                .note(workloads::report(api, workload, &pass.pods).await);
        }
        Ok(pass.diagnose())
    }

    fn has_running(&self, role: Role) -> bool {
        let is_up =
            |pod: &Value| is_true(pod, "Ready") && self.members.contains_key(pods::node_name(pod));
        self.pods
            .iter()
            .any(|pod| Role::of(pod) == role && is_up(pod))
    }

    async fn update_nodes(&mut self) {
        let has_cloud_controller = self.has_running(Role::CloudController);
        for node in &mut self.nodes {
            let member = self.members.get(name(node)).map(Arc::as_ref);
            // A kubelet that is still registering its Node is not silent.
            if member.is_some() || !node["status"].is_null() {
                let updated = kubelet::update(self.api, node, member, has_cloud_controller);
                self.refusals.note(updated.await);
            }
        }
    }

    async fn operate_calico(&mut self) {
        let is_due = self.has_running(Role::TigeraOperator)
            && !self
                .workloads
                .iter()
                .any(|workload| name(workload) == "calico-node")
            && self.api.get(CALICO_INSTALLATION).await.is_ok();
        if is_due {
            let cni = seed::everywhere(
                "calico-system",
                "calico-node",
                "quay.io/calico/node",
                "/etc/cni/net.d",
            );
            self.refusals
                .note(self.api.create(&seed::namespace("calico-system")).await);
            self.refusals.note(self.api.create(&cni).await);
        }
    }

    /// The pods of Nodes that are gone, and those of halted ones that can be replaced elsewhere.
    async fn remove_stranded_pods(&mut self) {
        let is_stranded = |pod: &mut Value| {
            let node = pods::node_name(pod);
            let can_move = matches!(
                text(pod, "/metadata/ownerReferences/0/kind"),
                "Deployment" | "StatefulSet"
            );
            let is_gone = !self.nodes.iter().any(|known| name(known) == node);
            !node.is_empty() && (is_gone || (can_move && !self.members.contains_key(node)))
        };
        for pod in Vec::from_iter(self.pods.extract_if(.., is_stranded)) {
            self.refusals.note(self.api.delete(&pod).await);
        }
    }

    async fn create_pods(&mut self) {
        let registered = self
            .nodes
            .iter()
            .filter_map(|node| self.members.get(name(node)));
        let mirrors = Vec::from_iter(registered.flat_map(|member| kubelet::static_pods(member)));
        for mirror in mirrors {
            let is_it =
                |pod: &Value| name(pod) == name(&mirror) && namespace(pod) == namespace(&mirror);
            if !self.pods.iter().any(is_it) {
                self.pods
                    .extend(self.refusals.note(self.api.create(&mirror).await));
            }
        }
        for workload in &self.workloads {
            let populated = workloads::populate(self.api, workload, &self.nodes, &mut self.pods);
            self.refusals.note(populated.await);
        }
    }

    async fn schedule_pods(&mut self) {
        let mut running = self.nodes.clone();
        running.retain(|node| self.members.contains_key(name(node)));
        let waiting = self
            .pods
            .extract_if(.., |pod| pods::node_name(pod).is_empty());
        for mut pod in Vec::from_iter(waiting) {
            if let Some(node) = pods::choose_node(&pod, &running, &self.pods) {
                let bound = self
                    .api
                    .patch(&pod, &json!({"spec": {"nodeName": node}}))
                    .await;
                pod = self.refusals.note(bound).unwrap_or(pod);
            }
            self.pods.push(pod);
        }
    }

    async fn run_pods(&mut self) {
        let mut provider_pods = Vec::new();
        for pod in self.pods.iter_mut().filter(|pod| !pods::has_succeeded(pod)) {
            let member = self.members.get(pods::node_name(pod));
            let mut complaint = match member {
                Some(member) => pods::obstacle(self.api, pod, member).await,
                None if pods::node_name(pod).is_empty() => {
                    Some(placement::obstacle(&pod["spec"], &self.nodes))
                }
                None => Some("is on a node that is not running".to_owned()),
            };
            let phase = match complaint {
                Some(_) if !pods::is_running(pod) => "Pending",
                _ => pods::unhindered_phase(pod),
            };
            if let (Some(member), None) = (member, &complaint) {
                if Role::of(pod) == Role::Cni
                    && !std::mem::replace(&mut *lock(&member.has_cni), true)
                {
                    member.host.say("a CNI is installed");
                }
                if providers::runs_in(pod) {
                    provider_pods.push(pod.clone());
                    let is_ready = self.guest.providers.are_ready();
                    complaint = (!is_ready).then(|| "waits for the providers to start".to_owned());
                }
            }
            self.refusals
                .note(pods::report(self.api, pod, phase, complaint.as_deref()).await);
        }
        let certificates = providers::prerequisites(self.api, &provider_pods).await;
        self.guest.providers.want(certificates);
    }
}
