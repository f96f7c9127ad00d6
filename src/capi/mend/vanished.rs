//! Machines whose server was deleted behind the cluster's back. A health check would wait minutes.

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use crate::api::{Scope, Snapshot};
use crate::object::{Known, text};
use crate::{ApiClient, ApiError, ClusterRef};

/// A machine that has had a server.
pub struct Placed {
    pub name: String,
    /// Nova's ID.
    pub server: String,
    machine: DynamicObject,
}

/// Only those made with the cluster's own credentials, since Nova denies any other project's or
/// region's server too.
pub async fn placed_machines(api: &ApiClient, cluster: &ClusterRef) -> Vec<Placed> {
    let kinds = [
        Known::Machine,
        Known::OpenStackCluster,
        Known::OpenStackServer,
    ];
    let scopes = kinds.map(|kind| Scope::of(cluster, kind));
    api.until(&scopes, |snapshot| Ok(placed(snapshot))).await
}

pub(super) fn placed(snapshot: &Snapshot) -> Vec<Placed> {
    let identity = |object: &DynamicObject| object.data["spec"]["identityRef"].clone();
    let own = snapshot.all(Known::OpenStackCluster).next().map(identity);
    let placed = |machine: &DynamicObject| {
        let (_, server) = text(&machine.data, "/spec/providerID")?.rsplit_once('/')?;
        let name = text(&machine.data, "/spec/infrastructureRef/name")?;
        let used = identity(snapshot.named(Known::OpenStackServer, name)?);
        (own.as_ref() == Some(&used)).then(|| Placed {
            name: machine.name_any(),
            server: server.to_owned(),
            machine: machine.clone(),
        })
    };
    snapshot.all(Known::Machine).filter_map(placed).collect()
}

impl Placed {
    /// Deletes the machine without waiting for its node, which will never answer again.
    pub async fn give_up(&self, api: &ApiClient, cluster: &ClusterRef) -> Result<(), ApiError> {
        let patch = json!({"metadata": {"annotations": {
            "machine.cluster.x-k8s.io/exclude-node-draining": "",
            "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach": "",
        }}});
        match api
            .merge(&Known::Machine.resource(), &self.machine, &patch)
            .await
        {
            Err(error) if !error.is_not_found() => Err(error),
            _ => super::replace_machine(api, cluster, &self.name).await,
        }
    }
}

/// Whether this is a node group or a template of one, in a version that needs no converter.
pub fn shapes_a_group(object: &Value) -> bool {
    let kinds = [
        Known::MachineDeployment,
        Known::KubeadmConfigTemplate,
        Known::OpenStackMachineTemplate,
    ];
    let mut resources = kinds.into_iter().map(Known::resource);
    resources.any(|it| object["kind"] == it.kind && object["apiVersion"] == it.api_version)
}
