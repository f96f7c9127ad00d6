//! A cluster's objects under one another, each with its conditions.

use jiff::Timestamp;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde::Serialize;
use serde_json::Value;

use super::picture::KINDS;
use crate::api::{Scope, Snapshot};
use crate::object::{GROUP_LABEL, Known, is_control_plane, items, one_line, text};
use crate::{ApiClient, ClusterRef};

#[derive(Debug, Serialize)]
pub struct Branch {
    pub kind: String,
    pub name: String,
    /// How many machines are ready, and how many are asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<Replicas>,
    pub conditions: Vec<Condition>,
    pub children: Vec<Branch>,
}

#[derive(Debug, Serialize)]
pub struct Replicas {
    pub ready: u64,
    pub desired: u64,
}

#[derive(Debug, Serialize)]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub since: Option<Timestamp>,
}

/// `None` if there is no such Cluster.
pub async fn tree(api: &ApiClient, cluster: &ClusterRef) -> Option<Branch> {
    let scopes = KINDS.map(|kind| Scope::of(cluster, kind));
    api.until_found(&scopes, |seen| Some(grow(seen))).await
}

fn grow(snapshot: &Snapshot) -> Option<Branch> {
    let cluster = snapshot.all(Known::Cluster).next()?;
    let referenced = |object: &DynamicObject, field: &str, kind| {
        snapshot.named(kind, object.data["spec"][field]["name"].as_str()?)
    };
    let server = |server| Branch::of(Known::OpenStackServer, server, Vec::new());
    let machines = |belongs: &dyn Fn(&DynamicObject) -> bool| {
        let machines = snapshot.all(Known::Machine).filter(|it| belongs(it));
        Vec::from_iter(machines.map(|machine| {
            let own = referenced(machine, "infrastructureRef", Known::OpenStackServer);
            Branch::of(Known::Machine, machine, Vec::from_iter(own.map(server)))
        }))
    };

    let mut children = Vec::new();
    if let Some(found) = referenced(cluster, "infrastructureRef", Known::OpenStackCluster) {
        let bastion = snapshot.all(Known::OpenStackServer).filter(|server| {
            let mut owners = server.owner_references().iter();
            owners.any(|owner| owner.kind == "OpenStackCluster")
        });
        let bastion = bastion.map(server).collect();
        children.push(Branch::of(Known::OpenStackCluster, found, bastion));
    }
    if let Some(found) = referenced(cluster, "controlPlaneRef", Known::KubeadmControlPlane) {
        let own = machines(&is_control_plane);
        children.push(Branch::of(Known::KubeadmControlPlane, found, own));
    }
    if cluster.data["spec"]["controlPlaneRef"].is_null() {
        children.extend(machines(&|it| !it.labels().contains_key(GROUP_LABEL)));
    }
    for group in snapshot.all(Known::MachineDeployment) {
        let own = machines(&|it| it.labels().get(GROUP_LABEL) == group.metadata.name.as_ref());
        children.push(Branch::of(Known::MachineDeployment, group, own));
    }
    Some(Branch::of(Known::Cluster, cluster, children))
}

impl Branch {
    pub(crate) fn of(kind: Known, object: &DynamicObject, children: Vec<Self>) -> Self {
        let conditions = items(&object.data, "/status/conditions").iter();
        let desired = object.data["spec"]["replicas"].as_u64();
        Self {
            kind: format!("{kind:?}"),
            name: object.name_any(),
            replicas: desired.map(|desired| Replicas {
                ready: object.data["status"]["readyReplicas"].as_u64().unwrap_or(0),
                desired,
            }),
            conditions: conditions.map(Condition::of).collect(),
            children,
        }
    }

    /// The condition that sums up the others.
    pub fn summary(&self) -> Option<&Condition> {
        let name = match self.kind.as_str() {
            "Machine" | "OpenStackCluster" => "Ready",
            "OpenStackServer" => "InstanceReady",
            _ => "Available",
        };
        self.conditions.iter().find(|it| it.name == name)
    }
}

impl Condition {
    fn of(condition: &Value) -> Self {
        let field = |pointer| text(condition, pointer).unwrap_or_default();
        Self {
            name: field("/type").to_owned(),
            status: field("/status").to_owned(),
            reason: field("/reason").to_owned(),
            message: one_line(field("/message")),
            since: field("/lastTransitionTime").parse().ok(),
        }
    }
}
