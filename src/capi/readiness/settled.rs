//! A cluster is settled when it has every machine that it asks for and nothing is in motion.
//! Its Available condition alone is not enough: it is true before the last machine exists.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::{explained, find_cluster, referenced, with_complaint};
use crate::api::{Scope, Snapshot};
use crate::object::{
    GROUP_LABEL, Known, condition, has_other_kubelet, is_control_plane, is_observed, is_outdated,
    is_true, text,
};
use crate::{ApiClient, ClusterRef};

pub(super) const KINDS: [Known; 5] = [
    Known::Cluster,
    Known::KubeadmControlPlane,
    Known::MachineDeployment,
    Known::Machine,
    Known::OpenStackServer,
];

/// Nova's ID for each OpenStackServer, as the controllers report it in status.
pub type Servers = BTreeMap<String, String>;

/// A server that the controllers report under a name that belonged to another.
#[derive(Debug, thiserror::Error)]
#[error("the controllers report the server {found} for {name}, which was {known}")]
pub struct OtherServer {
    name: String,
    known: String,
    found: String,
}

/// Fails if a name in `known` turns up with another server, which means that CAPO has lost track.
pub async fn until_settled(
    api: &ApiClient,
    cluster: &ClusterRef,
    known: &Servers,
) -> Result<Servers, OtherServer> {
    let scopes = KINDS.map(|kind| Scope::of(cluster, kind));
    api.until(&scopes, |snapshot| match other_server(snapshot, known) {
        Some(other) => Ok(Err(other)),
        None => settled(snapshot, cluster).map(Ok),
    })
    .await
}

fn other_server(snapshot: &Snapshot, known: &Servers) -> Option<OtherServer> {
    known.iter().find_map(|(name, known)| {
        let server = snapshot.named(Known::OpenStackServer, name)?;
        let found = text(&server.data, "/status/instanceID")?;
        (found != known).then(|| OtherServer {
            name: name.clone(),
            known: known.clone(),
            found: found.to_owned(),
        })
    })
}

pub(super) fn settled(snapshot: &Snapshot, cluster: &ClusterRef) -> Result<Servers, String> {
    let cluster = find_cluster(snapshot, cluster)?;
    let control_plane = referenced(
        snapshot,
        cluster,
        "controlPlaneRef",
        Known::KubeadmControlPlane,
    )?;
    let pools: Vec<&DynamicObject> = std::iter::once(control_plane)
        .chain(snapshot.all(Known::MachineDeployment))
        .collect();
    let machines: Vec<&DynamicObject> = snapshot.all(Known::Machine).collect();

    let pending: Vec<String> = machines
        .iter()
        .filter_map(|machine| {
            Some(format!(
                "{} {}",
                machine.name_any(),
                lack(snapshot, machine)?
            ))
        })
        .collect();
    if let Some(first) = pending.first() {
        let wanted = machines
            .len()
            .max(pools.iter().copied().map(replicas).sum());
        let ready = machines.len() - pending.len();
        return Err(format!("machines: {ready} of {wanted} are ready; {first}"));
    }
    for pool in pools {
        let (name, wanted) = (pool.name_any(), replicas(pool));
        let count = |field: &str| pool.data["status"][field].as_u64().unwrap_or(0);
        let excused = machines_of(snapshot, pool).filter(|it| has_other_kubelet(it));
        let up_to_date = count("upToDateReplicas") + excused.count() as u64;
        let at_rest = [count("replicas"), count("availableReplicas")] == [wanted as u64; 2]
            && (up_to_date >= wanted as u64 || !rolls_by_itself(pool));
        if pool.metadata.deletion_timestamp.is_some() {
            return Err(format!("{name} to be removed"));
        }
        if !(is_observed(pool) && at_rest) {
            return Err(explained(
                &format!("{name} to reach {wanted} machines"),
                pool,
            ));
        }
    }
    let mut servers = Servers::new();
    for server in snapshot.all(Known::OpenStackServer) {
        let id = text(&server.data, "/status/instanceID");
        let id = id.ok_or_else(|| explained(&format!("server {}", server.name_any()), server))?;
        servers.insert(server.name_any(), id.to_owned());
    }
    for machine in machines {
        let provider_id = text(&machine.data, "/spec/providerID").unwrap_or_default();
        if !servers.values().any(|id| provider_id.ends_with(id)) {
            return Err(format!("the server of {}", machine.name_any()));
        }
    }
    if !(is_observed(cluster) && is_true(cluster, "Available")) {
        let awaited = format!("Cluster {} to be Available", cluster.name_any());
        return Err(explained(&awaited, cluster));
    }
    Ok(servers)
}

pub(super) fn replicas(pool: &DynamicObject) -> usize {
    let replicas = pool.data["spec"]["replicas"].as_u64();
    replicas.and_then(|n| n.try_into().ok()).unwrap_or(0)
}

pub(super) fn is_group(pool: &DynamicObject) -> bool {
    pool.data["spec"]["template"].is_object()
}

pub(super) fn machines_of<'a>(
    snapshot: &'a Snapshot,
    pool: &'a DynamicObject,
) -> impl Iterator<Item = &'a DynamicObject> {
    snapshot
        .all(Known::Machine)
        .filter(move |machine| match is_group(pool) {
            true => machine.labels().get(GROUP_LABEL) == pool.metadata.name.as_ref(),
            false => is_control_plane(machine),
        })
}

/// The strategy OnDelete leaves outdated machines until the user deletes them.
pub(super) fn rolls_by_itself(pool: &DynamicObject) -> bool {
    text(&pool.data, "/spec/rollout/strategy/type") != Some("OnDelete")
}

/// What keeps a machine from being ready. Its phase does not tell: `Running` comes long before.
fn lack(snapshot: &Snapshot, machine: &DynamicObject) -> Option<String> {
    let server = text(&machine.data, "/spec/infrastructureRef/name")
        .and_then(|name| snapshot.named(Known::OpenStackServer, name));
    let group = machine.labels().get(GROUP_LABEL);
    let group = group.and_then(|name| snapshot.named(Known::MachineDeployment, name));
    let has = |pointer| text(&machine.data, pointer).is_some();
    let lack = if machine.metadata.deletion_timestamp.is_some() {
        "is being deleted"
    } else if let Some(server) = server.filter(|server| !is_true(server, "InstanceReady")) {
        return Some(explained("has no running server", server));
    } else if server.is_none() {
        let bootstrap = condition(machine, "BootstrapConfigReady");
        return Some(with_complaint("has no server yet", bootstrap.into_iter()));
    } else if !has("/status/nodeRef/name") {
        "has not joined"
    } else if !is_true(machine, "NodeReady") {
        "has joined, but its node is not Ready"
    } else if !is_true(machine, "Available") {
        "has a Ready node, but is not healthy yet"
    } else if is_outdated(machine) && group.is_none_or(rolls_by_itself) {
        "is due to be replaced"
    } else {
        return None;
    };
    Some(lack.to_owned())
}

#[cfg(test)]
mod tests;
