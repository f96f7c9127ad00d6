//! Decides which objects move, and in what order.

use std::collections::HashSet;

use kube::ResourceExt;

use super::references::{self, Reference};
use super::{Listed, PivotError};
use crate::object::CLUSTER_NAME_LABEL;

const MOVING_LABELS: [&str; 3] = [
    CLUSTER_NAME_LABEL,
    "clusterctl.cluster.x-k8s.io/move",
    "clusterctl.cluster.x-k8s.io/move-hierarchy",
];

pub(super) fn layers(all: Vec<Listed>) -> Result<Vec<Vec<Listed>>, PivotError> {
    let mut waiting = select(all);
    let mut layers = Vec::new();
    while !waiting.is_empty() {
        let unplaced = uids(&waiting);
        // The webhook that defaults a Cluster reads its class.
        let class_waits = waiting.iter().any(|l| l.kind() == "ClusterClass");
        let (later, layer): (Vec<_>, Vec<_>) = waiting.into_iter().partition(|listed| {
            owners(listed).any(|owner| unplaced.contains(owner))
                || (class_waits && listed.kind() == "Cluster")
        });
        if layer.is_empty() {
            let names = later.iter().map(Listed::describe).collect();
            return Err(PivotError::OwnerCycle(names));
        }
        layers.push(layer);
        waiting = later;
    }
    Ok(layers)
}

/// The source serves one installation, so all of the providers' objects move. A Secret or
/// ConfigMap moves only if it is tied to them.
pub(super) fn select(mut all: Vec<Listed>) -> Vec<Listed> {
    drop_unclaimed_parts(&mut all);
    // What the garbage collector had not got to would live for ever with its dead owners dropped.
    let existing = uids(&all);
    all.retain(|listed| {
        owners(listed).next().is_none() || owners(listed).any(|owner| existing.contains(owner))
    });

    let (mut moving, mut undecided): (Vec<_>, Vec<_>) = all.into_iter().partition(|listed| {
        let labels = listed.object.labels();
        !listed.resource.group.is_empty() || MOVING_LABELS.iter().any(|&l| labels.contains_key(l))
    });
    let named: HashSet<Reference> = moving.iter().flat_map(references::of).collect();
    loop {
        let moving_uids = uids(&moving);
        let their_owners: HashSet<&str> = moving.iter().flat_map(owners).collect();
        let (tied, rest): (Vec<_>, Vec<_>) = undecided.into_iter().partition(|listed| {
            let uid = listed.object.metadata.uid.as_deref();
            named.contains(&Reference::to(listed))
                || owners(listed).any(|owner| moving_uids.contains(owner))
                || uid.is_some_and(|uid| their_owners.contains(uid))
        });
        if tied.is_empty() {
            return moving;
        }
        moving.extend(tied);
        undecided = rest;
    }
}

/// A machine's parts are created before it, and a kill in between leaves them for good.
fn drop_unclaimed_parts(all: &mut Vec<Listed>) {
    let is_part = |listed: &Listed| matches!(listed.kind(), "KubeadmConfig" | "OpenStackMachine");
    all.retain(|listed| {
        let mut owners = listed.object.owner_references().iter().peekable();
        let is_unclaimed = owners.peek().is_some()
            && owners.all(|owner| matches!(&*owner.kind, "KubeadmControlPlane" | "MachineSet"));
        !(is_part(listed) && is_unclaimed)
    });
}

fn owners(listed: &Listed) -> impl Iterator<Item = &str> {
    let references = listed.object.owner_references().iter();
    references.map(|owner| owner.uid.as_str())
}

fn uids(objects: &[Listed]) -> HashSet<String> {
    objects.iter().filter_map(|l| l.object.uid()).collect()
}

#[cfg(test)]
mod tests;
