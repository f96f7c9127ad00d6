//! A Node, as its kubelet, the node controller and a cloud controller keep it.

use serde_json::{Value, json};

use super::Member;
use super::api::{Api, Result};
use super::conditions::condition;
use crate::json::{items, name, text};
use crate::lock::lock;

const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";
pub(super) const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const PRESSURES: [&str; 3] = ["MemoryPressure", "DiskPressure", "PIDPressure"];
const CONTROL_PLANE: [&str; 3] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
];

pub(super) async fn register(api: &Api, member: &Member) -> Result<()> {
    let registration = &member.registration;
    let mut labels = registration.labels.clone();
    for (key, value) in [
        ("hostname", &*registration.name),
        ("os", "linux"),
        ("arch", "amd64"),
    ] {
        labels.insert(format!("kubernetes.io/{key}"), value.to_owned());
    }
    let mut taints = registration.taints.clone();
    taints.push(taint(NOT_READY));
    if registration.needs_cloud_controller {
        taints.push(json!({"key": UNINITIALIZED, "value": "true", "effect": "NoSchedule"}));
    }
    let spec = match &registration.provider_id {
        Some(id) => json!({"taints": taints, "providerID": id}),
        None => json!({"taints": taints}),
    };
    let node = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": registration.name, "labels": labels},
        "spec": spec,
    });
    api.create(&node).await.map(drop)
}

/// Brings the Node in line with its server. `member` is `None` if that is not running.
pub(super) async fn update(
    api: &Api,
    node: &mut Value,
    member: Option<&Member>,
    has_cloud_controller: bool,
) -> Result<()> {
    let initializing = member.filter(|_| has_cloud_controller && is_uninitialized(node));
    let status = match member {
        Some(member) => running_status(node, member, initializing.is_some()),
        None => silent_status(node),
    };
    api.report(node, status).await?;

    let mut taints = items(node, "/spec/taints").to_vec();
    for (key, applies) in [
        (
            NOT_READY,
            member.is_some_and(|member| !*lock(&member.has_cni)),
        ),
        (UNREACHABLE, member.is_none()),
        (UNSCHEDULABLE, node["spec"]["unschedulable"] == true),
        (
            UNINITIALIZED,
            is_uninitialized(node) && initializing.is_none(),
        ),
    ] {
        if !applies {
            taints.retain(|taint| taint["key"] != key);
        } else if !taints.iter().any(|taint| taint["key"] == key) {
            taints.push(taint(key));
        }
    }
    if taints != items(node, "/spec/taints") {
        let revision = &node["metadata"]["resourceVersion"];
        let patch = match initializing {
            None => json!({"metadata": {"resourceVersion": revision}, "spec": {"taints": taints}}),
            Some(member) => json!({
                "metadata": {"resourceVersion": revision, "labels": cloud_labels(member)},
                "spec": {"taints": taints, "providerID": provider_id(node, member)},
            }),
        };
        *node = api.patch(node, &patch).await?;
        if let Some(member) = initializing {
            member
                .host
                .say("the cloud controller has initialised the Node");
        }
    }
    Ok(())
}

pub(super) fn is_uninitialized(node: &Value) -> bool {
    let mut taints = items(node, "/spec/taints").iter();
    taints.any(|taint| taint["key"] == UNINITIALIZED)
}

/// The one by which Cluster API finds a Machine's Node.
pub(super) fn rightful_provider_id(member: &Member) -> String {
    format!("openstack:///{}", member.host.instance.id)
}

/// One that the kubelet has set cannot be changed.
fn provider_id(node: &Value, member: &Member) -> String {
    match text(node, "/spec/providerID") {
        "" => rightful_provider_id(member),
        present => present.to_owned(),
    }
}

fn cloud_labels(member: &Member) -> Value {
    let instance = &member.host.instance;
    // A flavor's name need not be a label's value.
    let words = instance
        .flavor
        .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    let flavor = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    json!({
        "topology.kubernetes.io/zone": instance.zone,
        "node.kubernetes.io/instance-type": flavor,
    })
}

fn taint(key: &str) -> Value {
    json!({"key": key, "effect": "NoSchedule"})
}

fn running_status(node: &Value, member: &Member, is_initializing: bool) -> Value {
    let ready = match *lock(&member.has_cni) {
        true => condition(
            node,
            "Ready",
            "True",
            "KubeletReady",
            "the kubelet is ready",
        ),
        false => condition(
            node,
            "Ready",
            "False",
            "KubeletNotReady",
            "no CNI runs on the node",
        ),
    };
    let pressures = PRESSURES.map(|kind| condition(node, kind, "False", "KubeletHasEnough", ""));
    let mut addresses = Vec::new();
    if is_initializing || !is_uninitialized(node) {
        let own = member.host.instance.addresses.iter();
        addresses.extend(own.map(|address| json!({"type": "InternalIP", "address": address})));
        addresses.push(json!({"type": "Hostname", "address": name(node)}));
    }
    json!({
        "conditions": Vec::from_iter(pressures.into_iter().chain([ready])),
        "addresses": addresses,
        "nodeInfo": {
            "architecture": "amd64",
            "kubeletVersion": member.version,
            "operatingSystem": "linux",
            "osImage": "simulated",
            "systemUUID": member.host.instance.id,
        },
    })
}

fn silent_status(node: &Value) -> Value {
    let unknown = |kind| {
        condition(
            node,
            kind,
            "Unknown",
            "NodeStatusUnknown",
            "the kubelet is silent",
        )
    };
    json!({"conditions": Vec::from_iter(PRESSURES.into_iter().chain(["Ready"]).map(unknown))})
}

/// The mirror pods of a control plane.
pub(super) fn static_pods(member: &Member) -> impl Iterator<Item = Value> {
    let node = &member.registration.name;
    let components = CONTROL_PLANE
        .into_iter()
        .filter(|_| member.api_tls.is_some());
    let components = components.chain(member.etcd_tls.as_ref().map(|_| "etcd"));
    components.map(move |component| {
        let image = format!("registry.k8s.io/{component}");
        json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "namespace": "kube-system",
                "name": format!("{component}-{node}"),
                "labels": {"component": component, "tier": "control-plane"},
                "annotations": {"kubernetes.io/config.mirror": member.host.instance.id},
            },
            "spec": {
                "nodeName": node,
                "hostNetwork": true,
                "containers": [{"name": component, "image": image}],
            },
        })
    })
}
