//! The pods and status of DaemonSets, Deployments, StatefulSets and Jobs. A workload owns its pods
//! directly, and replaces them all at once.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::api::{Api, Result};
use super::conditions::{condition, is_true, truth};
use super::kubelet::UNSCHEDULABLE;
use super::{placement, pods};
use crate::json::{name, namespace, text};

pub(super) const COLLECTIONS: [&str; 4] = [
    "/apis/apps/v1/daemonsets",
    "/apis/apps/v1/deployments",
    "/apis/apps/v1/statefulsets",
    "/apis/batch/v1/jobs",
];
const TEMPLATE_HASH: &str = "rehearsal.capo-boot/template-hash";
/// More replicas than this stay unavailable.
const MAX_PODS: usize = 110;

pub(super) fn owns(workload: &Value, pod: &Value) -> bool {
    text(pod, "/metadata/ownerReferences/0/uid") == text(workload, "/metadata/uid")
}

/// Creates and deletes the workload's pods, and keeps `pods` in step.
pub(super) async fn populate(
    api: &Api,
    workload: &Value,
    nodes: &[Value],
    pods: &mut Vec<Value>,
) -> Result<()> {
    if !workload["metadata"]["deletionTimestamp"].is_null() || is_true(workload, "Complete") {
        return Ok(());
    }
    let template = &workload["spec"]["template"];
    let hash = hash(template);
    let is_current = |pod: &Value| pod["metadata"]["annotations"][TEMPLATE_HASH] == hash;
    let own = pods.iter().filter(|pod| owns(workload, pod));
    // A place is a node's name, or `None` for anywhere.
    let mut places: Vec<Option<&str>> = match text(workload, "/kind") {
        "DaemonSet" => {
            let spec = &template["spec"];
            let wanted = nodes.iter().filter(|node| {
                let is_there = own.clone().any(|pod| pods::node_name(pod) == name(node));
                let is_welcome = placement::untolerated(spec, node).all(|key| key == UNSCHEDULABLE);
                placement::selects(spec, node) && (is_there || is_welcome)
            });
            wanted.map(|node| Some(name(node))).collect()
        }
        _ => vec![None; replicas(workload).min(MAX_PODS)],
    };
    let mut surplus = Vec::new();
    for pod in own {
        let fills = |place: &Option<&str>| place.is_none_or(|node| node == pods::node_name(pod));
        match places.iter().position(fills).filter(|_| is_current(pod)) {
            Some(place) => drop(places.swap_remove(place)),
            None => surplus.push(pod.clone()),
        }
    }
    for pod in surplus {
        pods.retain(|other| *other != pod);
        api.delete(&pod).await?;
    }
    for place in places {
        pods.push(api.create(&pod_of(workload, &hash, place)).await?);
    }
    Ok(())
}

fn replicas(workload: &Value) -> usize {
    let wanted = workload["spec"]["replicas"].as_u64();
    wanted.map_or(1, |wanted| wanted.try_into().unwrap_or(usize::MAX))
}

fn hash(template: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    template.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn pod_of(workload: &Value, hash: &str, node: Option<&str>) -> Value {
    let template = &workload["spec"]["template"];
    let mut spec = template["spec"].as_object().cloned().unwrap_or_default();
    spec.extend(node.map(|node| ("nodeName".to_owned(), node.into())));
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "namespace": namespace(workload),
            "generateName": format!("{}-", name(workload)),
            "labels": template["metadata"]["labels"],
            "annotations": {TEMPLATE_HASH: hash},
            "ownerReferences": [{
                "apiVersion": workload["apiVersion"],
                "kind": workload["kind"],
                "name": name(workload),
                "uid": workload["metadata"]["uid"],
                "controller": true,
            }],
        },
        "spec": spec,
    })
}

pub(super) async fn report(api: &Api, workload: &mut Value, pods: &[Value]) -> Result<()> {
    let own = Vec::from_iter(pods.iter().filter(|pod| owns(workload, pod)));
    let ready = own.iter().filter(|pod| is_true(pod, "Ready")).count();
    let generation = &workload["metadata"]["generation"];
    let status = match text(workload, "/kind") {
        "DaemonSet" => json!({
            "observedGeneration": generation,
            "desiredNumberScheduled": own.len(),
            "currentNumberScheduled": own.len(),
            "updatedNumberScheduled": own.len(),
            "numberMisscheduled": 0,
            "numberReady": ready,
            "numberAvailable": ready,
        }),
        "Job"
            if is_true(workload, "Complete") || own.iter().any(|pod| pods::has_succeeded(pod)) =>
        {
            json!({
                "active": 0,
                "succeeded": 1,
                "conditions": [condition(workload, "Complete", "True", "CompletionsReached", "")],
            })
        }
        "Job" => json!({"active": own.len()}),
        _ => {
            let (is_available, availability, progress) = match ready >= replicas(workload) {
                true => (true, "MinimumReplicasAvailable", "NewReplicaSetAvailable"),
                false => (false, "MinimumReplicasUnavailable", "ReplicaSetUpdated"),
            };
            json!({
                "observedGeneration": generation,
                "replicas": own.len(),
                "updatedReplicas": own.len(),
                "readyReplicas": ready,
                "availableReplicas": ready,
                "conditions": [
                    condition(workload, "Available", truth(is_available), availability, ""),
                    condition(workload, "Progressing", "True", progress, ""),
                ],
            })
        }
    };
    api.report(workload, status).await
}
