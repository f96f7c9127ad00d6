//! Waiting for a change to take effect. Just after it, every status still says that all is well,
//! so the machines themselves are compared with their pools.

use kube::ResourceExt;
use kube::api::DynamicObject;

use super::settled::{KINDS, is_group, machines_of, replicas, rolls_by_itself, settled};
use super::{Servers, explained, find_cluster, referenced, with_complaint};
use crate::api::{Scope, Snapshot};
use crate::object::{CLONED_FROM, Known, condition, is_observed, is_true, text};
use crate::{ApiClient, ClusterRef};

/// How a machine or its pool names a part, and the part's kind.
const PARTS: [(&str, Known); 2] = [
    ("/infrastructureRef/name", Known::OpenStackMachine),
    ("/bootstrap/configRef/name", Known::KubeadmConfig),
];

/// Waits until the cluster is settled, with every machine as its pool now describes it.
pub async fn until_rolled_out(api: &ApiClient, cluster: &ClusterRef) -> Servers {
    // The pools are listed only after the topology's controller has written to them.
    api.until(&[Scope::of(cluster, Known::Cluster)], |snapshot| {
        topology_reconciled(find_cluster(snapshot, cluster)?)
    })
    .await;
    let kinds = KINDS.into_iter().chain(PARTS.map(|(_, kind)| kind));
    let scopes: Vec<_> = kinds.map(|kind| Scope::of(cluster, kind)).collect();
    api.until(&scopes, |snapshot| {
        let servers = settled(snapshot, cluster)?;
        let groups = snapshot.all(Known::MachineDeployment);
        for pool in groups.chain([control_plane(snapshot, cluster)?]) {
            rolled_out(snapshot, pool)?;
        }
        Ok(servers)
    })
    .await
}

/// Waits until no control-plane machine has another version than its pool.
pub async fn until_control_plane_version(api: &ApiClient, cluster: &ClusterRef) {
    let kinds = [Known::Cluster, Known::KubeadmControlPlane, Known::Machine];
    api.until(&kinds.map(|kind| Scope::of(cluster, kind)), |snapshot| {
        let pool = control_plane(snapshot, cluster)?;
        // A topology's controller may not have passed its version on yet.
        let topology = text(
            &find_cluster(snapshot, cluster)?.data,
            "/spec/topology/version",
        );
        let version = topology.or(text(&pool.data, "/spec/version"));
        match machines_of(snapshot, pool).all(|it| text(&it.data, "/spec/version") == version) {
            true => Ok(()),
            false => Err(format!(
                "the control plane to reach {}",
                version.unwrap_or_default()
            )),
        }
    })
    .await;
}

/// Waits until these groups have all their machines available.
pub async fn until_groups(api: &ApiClient, cluster: &ClusterRef, names: &[&str]) {
    api.until(
        &[Scope::of(cluster, Known::MachineDeployment)],
        |snapshot| {
            names.iter().try_for_each(|name| {
                let group = snapshot.named(Known::MachineDeployment, name);
                let group = group.ok_or_else(|| format!("{name} to exist"))?;
                let available = group.data["status"]["availableReplicas"]
                    .as_u64()
                    .unwrap_or(0);
                match available >= replicas(group) as u64 {
                    true => Ok(()),
                    false => Err(explained(&format!("the machines of {name}"), group)),
                }
            })
        },
    )
    .await;
}

/// Waits until the controllers have seen each ClusterClass in the cluster's namespace as it is now.
pub async fn until_classes_observed(api: &ApiClient, cluster: &ClusterRef) {
    api.until(
        &[Scope::of(cluster, Known::ClusterClass)],
        |snapshot| match snapshot
            .all(Known::ClusterClass)
            .find(|it| !is_observed(it))
        {
            Some(class) => Err(explained(
                &format!("ClusterClass {}", class.name_any()),
                class,
            )),
            None => Ok(()),
        },
    )
    .await;
}

fn topology_reconciled(cluster: &DynamicObject) -> Result<(), String> {
    const RECONCILED: &str = "TopologyReconciled";
    let reconciled = condition(cluster, RECONCILED);
    let generation = reconciled.and_then(|it| it["observedGeneration"].as_i64());
    let is_done = is_true(cluster, RECONCILED) && generation >= cluster.metadata.generation;
    match is_done || cluster.data["spec"]["topology"].is_null() {
        true => Ok(()),
        false => Err(with_complaint("the topology", reconciled.into_iter())),
    }
}

fn control_plane<'a>(
    snapshot: &'a Snapshot,
    cluster: &ClusterRef,
) -> Result<&'a DynamicObject, String> {
    let cluster = find_cluster(snapshot, cluster)?;
    referenced(
        snapshot,
        cluster,
        "controlPlaneRef",
        Known::KubeadmControlPlane,
    )
}

fn rolled_out(snapshot: &Snapshot, pool: &DynamicObject) -> Result<(), String> {
    let spec = &pool.data["spec"];
    let (template, version) = match is_group(pool) {
        true => (
            &spec["template"]["spec"],
            &spec["template"]["spec"]["version"],
        ),
        false => (&spec["machineTemplate"]["spec"], &spec["version"]),
    };
    let is_current = |machine: &&DynamicObject| {
        let own = &machine.data["spec"];
        let is_from_template = |&(pointer, kind): &(&str, Known)| {
            let part = text(own, pointer).and_then(|name| snapshot.named(kind, name));
            let cloned_from = part.and_then(|part| part.annotations().get(CLONED_FROM));
            text(template, pointer)
                .zip(cloned_from)
                .is_none_or(|(wanted, found)| wanted == found)
        };
        let zone = &template["failureDomain"];
        own["version"] == *version
            && (zone.is_null() || own["failureDomain"] == *zone)
            && PARTS.iter().all(is_from_template)
    };
    let counts = |machine: &&DynamicObject| !rolls_by_itself(pool) || is_current(machine);
    let (current, wanted) = (
        machines_of(snapshot, pool).filter(counts).count(),
        replicas(pool),
    );
    match current == wanted && machines_of(snapshot, pool).count() == wanted {
        true => Ok(()),
        false => Err(format!(
            "{}: {current} of {wanted} machines are up to date",
            pool.name_any()
        )),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::object::GROUP_LABEL;

    fn judge(change: Value) -> Result<(), String> {
        let object = |value: Value| serde_json::from_value::<DynamicObject>(value).unwrap();
        let spec = |name| json!({"version": "v1.34.3", "infrastructureRef": {"name": name}});
        let mut snapshot = Snapshot::default();
        let metadata = json!({"name": "m", "labels": {GROUP_LABEL: "group"}});
        snapshot.insert(
            Known::Machine,
            object(json!({"metadata": metadata, "spec": spec("m")})),
        );
        let metadata = json!({"name": "m", "annotations": {CLONED_FROM: "old"}});
        snapshot.insert(
            Known::OpenStackMachine,
            object(json!({"metadata": metadata})),
        );
        let mut group = json!({
            "metadata": {"name": "group"},
            "spec": {"replicas": 1, "template": {"spec": spec("old")}},
        });
        machinery::patch::merge(&mut group["spec"], &change);
        rolled_out(&snapshot, &object(group))
    }

    #[test]
    fn machines_must_match_their_pool_whatever_its_status_says() {
        let mut new_template =
            json!({"template": {"spec": {"infrastructureRef": {"name": "new"}}}});
        assert_eq!(judge(json!({})), Ok(()));
        assert!(judge(json!({"replicas": 2})).is_err());
        assert!(judge(json!({"replicas": 0})).is_err());
        assert!(judge(json!({"template": {"spec": {"version": "v1.35.0"}}})).is_err());
        assert!(judge(new_template.clone()).is_err());
        new_template["rollout"] = json!({"strategy": {"type": "OnDelete"}});
        assert_eq!(judge(new_template), Ok(()));
    }
}
