//! Machines whose server was deleted behind the cluster's back. A health check would wait minutes.

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::json;

use crate::api::Scope;
use crate::object::{Known, text};
use crate::{ApiClient, ApiError, ClusterRef};

/// A machine that has had a server.
pub struct Placed {
    pub name: String,
    /// Nova's ID.
    pub server: String,
    machine: DynamicObject,
}

pub async fn placed_machines(api: &ApiClient, cluster: &ClusterRef) -> Vec<Placed> {
    let placed = |machine: &DynamicObject| {
        let (_, server) = text(&machine.data, "/spec/providerID")?.rsplit_once('/')?;
        Some(Placed {
            name: machine.name_any(),
            server: server.to_owned(),
            machine: machine.clone(),
        })
    };
    api.until(&[Scope::of(cluster, Known::Machine)], |snapshot| {
        Ok(snapshot.all(Known::Machine).filter_map(placed).collect())
    })
    .await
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
