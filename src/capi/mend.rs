//! Finds the states that the controllers never leave by themselves, and ends them.
//!
//! Only machines that have not joined, or whose server is gone, are touched. They hold nothing,
//! and their owners replace them.

mod edits;
mod servers;
mod tokens;
mod vanished;

use kube::api::DynamicObject;
use serde_json::json;

pub use edits::{
    Leftover, leftovers, made_before_an_edit, replace_template, until_outdated, until_stale,
};
pub use servers::{FailedServer, Failure, failed_servers, until_failed_server};
pub use tokens::stranded_machines;
pub use vanished::{Placed, placed_machines, shapes_a_group};

use crate::api::Snapshot;
use crate::object::{Known, is_control_plane, text};
use crate::{ApiClient, ApiError, ClusterRef};

/// Deletes a Machine, so that its owner makes another.
pub async fn replace_machine(
    api: &ApiClient,
    cluster: &ClusterRef,
    name: &str,
) -> Result<(), ApiError> {
    api.delete(Known::Machine, &cluster.namespace, name).await
}

impl FailedServer {
    /// Has CAPO try again. It first looks for a server of that name, so none is made twice.
    pub async fn retry(&self, api: &ApiClient, cluster: &ClusterRef) -> Result<(), ApiError> {
        let status = json!({"instanceState": null});
        let (kind, namespace) = (Known::OpenStackServer, &cluster.namespace);
        api.merge_status(kind, Some(namespace), &self.name, &status)
            .await
    }

    /// Deletes the server, and its machine if it is not the bastion.
    pub async fn replace(&self, api: &ApiClient, cluster: &ClusterRef) -> Result<(), ApiError> {
        match &self.machine {
            Some(machine) => replace_machine(api, cluster, machine).await,
            None => {
                let (kind, namespace) = (Known::OpenStackServer, &cluster.namespace);
                api.delete(kind, namespace, &self.name).await
            }
        }
    }
}

fn has_joined(machine: &DynamicObject) -> bool {
    text(&machine.data, "/status/nodeRef/name").is_some()
}

/// The machines that can be replaced at no loss. A control plane that has begun to answer lives on
/// its first machine, even before that one is known to have joined.
pub(crate) fn replaceable(snapshot: &Snapshot) -> impl Iterator<Item = &DynamicObject> {
    let is_initialized = snapshot
        .all(Known::Cluster)
        .any(|cluster| cluster.data["status"]["initialization"]["controlPlaneInitialized"] == true);
    let mut machines = snapshot.all(Known::Machine);
    let has_other_home = machines.any(|m| is_control_plane(m) && has_joined(m));
    snapshot.all(Known::Machine).filter(move |machine| {
        machine.metadata.deletion_timestamp.is_none()
            && !has_joined(machine)
            && (!is_control_plane(machine) || !is_initialized || has_other_home)
    })
}

#[cfg(test)]
mod tests;
