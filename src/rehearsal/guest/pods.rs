//! Pods. None runs a program: one counts as running once it has a node and all that it mounts.

use serde_json::{Value, json};

use super::api::{Api, Result};
use super::conditions::{condition, truth};
use super::{Member, placement};
use crate::json::{items, name, namespace, text, texts};
use crate::lock::lock;

/// What a pod is taken for. The rules are those of the lab's stand-ins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Cni,
    CloudController,
    /// Calico's, which creates the CNI.
    TigeraOperator,
    Other,
}

impl Role {
    /// Of the pods with this spec, made by a workload of this kind and name.
    fn new(kind: &str, name: &str, spec: &Value) -> Self {
        let mut volumes = items(spec, "/volumes").iter();
        let mounts_cni =
            volumes.any(|volume| text(volume, "/hostPath/path").starts_with("/etc/cni"));
        match kind {
            "DaemonSet" if mounts_cni => Self::Cni,
            "DaemonSet" | "Deployment" if name.contains("cloud-controller-manager") => {
                Self::CloudController
            }
            "Deployment" if name.contains("tigera-operator") => Self::TigeraOperator,
            _ => Self::Other,
        }
    }

    pub(super) fn of_workload(workload: &Value) -> Self {
        Self::new(
            text(workload, "/kind"),
            name(workload),
            &workload["spec"]["template"]["spec"],
        )
    }

    pub(super) fn of(pod: &Value) -> Self {
        let owner = &pod["metadata"]["ownerReferences"][0];
        Self::new(text(owner, "/kind"), text(owner, "/name"), &pod["spec"])
    }
}

pub(super) fn node_name(pod: &Value) -> &str {
    text(pod, "/spec/nodeName")
}

pub(super) fn is_running(pod: &Value) -> bool {
    pod["status"]["phase"] == "Running"
}

pub(super) fn has_succeeded(pod: &Value) -> bool {
    pod["status"]["phase"] == "Succeeded"
}

/// Of the `nodes` that the pod fits, the one with the fewest `pods`.
pub(super) fn choose_node<'a>(pod: &Value, nodes: &'a [Value], pods: &[Value]) -> Option<&'a str> {
    let spec = &pod["spec"];
    let fits = |node: &&Value| {
        placement::selects(spec, node) && placement::untolerated(spec, node).next().is_none()
    };
    let load = |node: &&str| pods.iter().filter(|pod| node_name(pod) == *node).count();
    nodes.iter().filter(fits).map(name).min_by_key(load)
}

/// Why a pod on this running node cannot start, if it cannot.
pub(super) async fn obstacle(api: &Api, pod: &Value, member: &Member) -> Option<String> {
    if is_running(pod) {
        return None;
    }
    if failure(pod).is_some() {
        return Some("has a container that does not run".to_owned());
    }
    let needs_cni = pod["spec"]["hostNetwork"] != true
        && !matches!(Role::of(pod), Role::Cni | Role::CloudController);
    if needs_cni && !*lock(&member.has_cni) {
        return Some("waits for a CNI".to_owned());
    }
    for (kind, name) in required_objects(&pod["spec"]) {
        let (namespace, plural) = (namespace(pod), kind.to_ascii_lowercase() + "s");
        if api
            .get(&format!("/api/v1/namespaces/{namespace}/{plural}/{name}"))
            .await
            .is_err()
        {
            return Some(format!("lacks the {kind} {namespace}/{name}"));
        }
    }
    None
}

/// The status of a container whose image asks to fail, as tests do.
fn failure(pod: &Value) -> Option<Value> {
    items(pod, "/spec/containers").iter().find_map(|container| {
        let image = text(container, "/image");
        let (reason, message, restarts) = match image.strip_prefix("fault.invalid/")? {
            "crashing" => (
                "CrashLoopBackOff",
                "back-off restarting failed container",
                3,
            ),
            _ => ("ErrImagePull", "lookup fault.invalid: no such host", 0),
        };
        Some(json!({
            "name": container["name"], "image": image, "ready": false, "restartCount": restarts,
            "state": {"waiting": {"reason": reason, "message": message}},
        }))
    })
}

/// No program runs, so a pod's log is its first container's arguments, one to a line.
pub(super) fn log(pod: &Value) -> String {
    let arguments = texts(pod, "/spec/containers/0/args");
    arguments.flat_map(|line| [line, "\n"]).collect()
}

/// The kind and name of each Secret and ConfigMap that a pod cannot start without.
pub(super) fn required_objects(spec: &Value) -> Vec<(&'static str, &str)> {
    const REFERENCES: [(&str, &str); 6] = [
        ("Secret", "/secret"),
        ("Secret", "/secretRef"),
        ("Secret", "/valueFrom/secretKeyRef"),
        ("ConfigMap", "/configMap"),
        ("ConfigMap", "/configMapRef"),
        ("ConfigMap", "/valueFrom/configMapKeyRef"),
    ];
    let volumes = items(spec, "/volumes");
    let mut users = Vec::from_iter(volumes);
    users.extend(
        volumes
            .iter()
            .flat_map(|volume| items(volume, "/projected/sources")),
    );
    for container in items(spec, "/initContainers")
        .iter()
        .chain(items(spec, "/containers"))
    {
        users.extend(
            items(container, "/env")
                .iter()
                .chain(items(container, "/envFrom")),
        );
    }
    let mut required = Vec::new();
    for (kind, pointer) in REFERENCES {
        let references = users.iter().filter_map(|user| user.pointer(pointer));
        for reference in references.filter(|reference| reference["optional"] != true) {
            let name = reference["secretName"]
                .as_str()
                .or(reference["name"].as_str());
            required.extend(name.map(|name| (kind, name)));
        }
    }
    // A controller that is not simulated puts this one in every namespace.
    required.retain(|&object| object != ("ConfigMap", "kube-root-ca.crt"));
    required
}

/// `complaint` says why the pod is not ready.
pub(super) async fn report(
    api: &Api,
    pod: &mut Value,
    phase: &str,
    complaint: Option<&str>,
) -> Result<()> {
    let is_ready = phase == "Running" && complaint.is_none();
    let ready = condition(
        pod,
        "Ready",
        truth(is_ready),
        "",
        complaint.unwrap_or_default(),
    );
    let mut status = json!({"phase": phase, "conditions": [ready]});
    if let Some(container) = failure(pod) {
        status["containerStatuses"] = json!([container]);
    }
    api.report(pod, status).await
}

/// The phase of a pod that nothing holds back. One that is meant to end does so at once.
pub(super) fn unhindered_phase(pod: &Value) -> &'static str {
    match text(pod, "/spec/restartPolicy") {
        "Never" | "OnFailure" => "Succeeded",
        _ => "Running",
    }
}
