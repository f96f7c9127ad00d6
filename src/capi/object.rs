//! The kinds that we know by name, and reading their fields.

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use serde_json::Value;

pub(crate) const CORE_GROUP: &str = "cluster.x-k8s.io";
pub(crate) const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";
pub(crate) const GROUP_LABEL: &str = "cluster.x-k8s.io/deployment-name";
pub(crate) const CLONED_FROM: &str = "cluster.x-k8s.io/cloned-from-name";
pub(crate) const CONTROL_PLANE_LABEL: &str = "cluster.x-k8s.io/control-plane";
/// clusterctl marks all that it installs with this label, and moves only kinds that have it.
pub(crate) const CLUSTERCTL_LABEL: &str = "clusterctl.cluster.x-k8s.io";

/// Names one Cluster object.
#[derive(Clone, Debug)]
pub struct ClusterRef {
    pub namespace: String,
    pub name: String,
}

/// A kind at the version that the embedded providers store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Known {
    Cluster,
    ClusterClass,
    ClusterOperator,
    ClusterResourceSet,
    ClusterVersion,
    ConfigMap,
    Console,
    CustomResourceDefinition,
    DaemonSet,
    Deployment,
    Etcd,
    Event,
    KubeadmConfig,
    KubeadmConfigTemplate,
    KubeadmControlPlane,
    Lease,
    Machine,
    MachineDeployment,
    MachineHealthCheck,
    MachineSet,
    MutatingWebhookConfiguration,
    Namespace,
    Node,
    OpenStackCluster,
    OpenStackMachine,
    OpenStackMachineTemplate,
    OpenStackServer,
    Pod,
    Provider,
    Secret,
    ValidatingWebhookConfiguration,
}

impl Known {
    pub(crate) fn resource(self) -> ApiResource {
        const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
        let (group, version) = match self {
            Self::Cluster
            | Self::ClusterClass
            | Self::Machine
            | Self::MachineDeployment
            | Self::MachineHealthCheck
            | Self::MachineSet => (CORE_GROUP, "v1beta2"),
            Self::ClusterResourceSet => ("addons.cluster.x-k8s.io", "v1beta2"),
            Self::MutatingWebhookConfiguration | Self::ValidatingWebhookConfiguration => {
                ("admissionregistration.k8s.io", "v1")
            }
            Self::ClusterOperator | Self::ClusterVersion | Self::Console => {
                ("config.openshift.io", "v1")
            }
            Self::Etcd => ("operator.openshift.io", "v1"),
            Self::Lease => ("coordination.k8s.io", "v1"),
            Self::Provider => ("clusterctl.cluster.x-k8s.io", "v1alpha3"),
            Self::ConfigMap
            | Self::Event
            | Self::Namespace
            | Self::Node
            | Self::Pod
            | Self::Secret => ("", "v1"),
            Self::CustomResourceDefinition => ("apiextensions.k8s.io", "v1"),
            Self::DaemonSet | Self::Deployment => ("apps", "v1"),
            Self::KubeadmConfig | Self::KubeadmConfigTemplate => {
                ("bootstrap.cluster.x-k8s.io", "v1beta2")
            }
            Self::KubeadmControlPlane => ("controlplane.cluster.x-k8s.io", "v1beta2"),
            Self::OpenStackCluster | Self::OpenStackMachine | Self::OpenStackMachineTemplate => {
                (INFRASTRUCTURE, "v1beta1")
            }
            Self::OpenStackServer => (INFRASTRUCTURE, "v1alpha1"),
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &format!("{self:?}")))
    }
}

/// The string at a JSON pointer.
pub(crate) fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str()
}

/// The list at a JSON pointer; an absent one is empty.
pub(crate) fn items<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value
        .pointer(pointer)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

pub(crate) fn condition<'a>(object: &'a DynamicObject, name: &str) -> Option<&'a Value> {
    items(&object.data, "/status/conditions")
        .iter()
        .find(|condition| condition["type"] == name)
}

pub(crate) fn is_true(object: &DynamicObject, name: &str) -> bool {
    condition(object, name).is_some_and(|condition| condition["status"] == "True")
}

pub(crate) fn is_control_plane(machine: &DynamicObject) -> bool {
    machine.labels().contains_key(CONTROL_PLANE_LABEL)
}

/// Whether a Machine differs from what its owner now asks for.
pub(crate) fn is_outdated(machine: &DynamicObject) -> bool {
    let differs = condition(machine, "UpToDate").is_some_and(|it| it["status"] == "False");
    differs && !has_other_kubelet(machine)
}

/// Whether all that differs is the version of its image's kubelet. Cluster API counts such a
/// machine as not up to date, but never replaces it.
pub(crate) fn has_other_kubelet(machine: &DynamicObject) -> bool {
    let message = condition(machine, "UpToDate").and_then(|it| it["message"].as_str());
    message.is_some_and(|it| it.starts_with("* Node.status.nodeInfo.kubeletVersion"))
}

/// A controller's message, fit to be shown. A very long word may be user data, with its keys.
pub(crate) fn one_line(message: &str) -> String {
    const LONGEST_WORD: usize = 200;
    let words = message.split_whitespace().filter(|word| *word != "*");
    let words = words.map(|word| {
        if word.len() > LONGEST_WORD {
            "…"
        } else {
            word
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Whether the object's status describes its present spec.
pub(crate) fn is_observed(object: &DynamicObject) -> bool {
    let observed = object.data["status"]["observedGeneration"].as_i64();
    observed.is_some() && observed >= object.metadata.generation
}
