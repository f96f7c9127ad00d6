//! A cluster's nodes, and the pods that make them work.

use futures::future::try_join_all;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

use crate::object::{Known, condition, is_true, items, one_line, text};
use crate::{ApiClient, ApiError};

const UNINITIALIZED: &str = "node.cloudprovider.kubernetes.io/uninitialized";
/// Where CNIs live that do not follow the custom of `-system`.
const CNI_NAMESPACES: [&str; 3] = ["cilium", "kube-flannel", "tigera-operator"];

#[derive(Debug, Default)]
pub struct Inside {
    pub nodes: Vec<Node>,
    /// Those of the [`system_namespaces`] that are meant to keep running.
    pub pods: Vec<Pod>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub name: String,
    pub is_ready: bool,
    /// It waits for a cloud controller.
    pub is_uninitialized: bool,
    /// The kubelet's words on its readiness.
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub node: Option<String>,
    pub has_host_network: bool,
    pub is_provider: bool,
    pub is_ready: bool,
    /// The first thing that its conditions complain of.
    pub complaint: Option<String>,
    pub containers: Vec<Container>,
}

#[derive(Debug, Default)]
pub struct Container {
    pub name: String,
    pub image: String,
    pub is_ready: bool,
    pub restarts: u64,
    /// The kubelet's reason and message, while it does not run.
    pub waiting: Option<(String, String)>,
}

/// Users' own namespaces are no business of ours, and may be huge.
pub async fn system_namespaces(api: &ApiClient) -> Result<Vec<String>, ApiError> {
    let namespaces = api.list_in(Known::Namespace, None).await?;
    let names = namespaces.iter().map(ResourceExt::name_any);
    let is_system = |name: &String| name.ends_with("-system") || CNI_NAMESPACES.contains(&&**name);
    Ok(names.filter(is_system).collect())
}

impl Inside {
    pub async fn read(api: &ApiClient) -> Result<Self, ApiError> {
        let nodes = api.list_in(Known::Node, None).await?;
        let namespaces = system_namespaces(api).await?;
        let lists = namespaces
            .iter()
            .map(|it| api.list_in(Known::Pod, Some(it)));
        let pods = try_join_all(lists).await?.concat();
        let staying = pods.iter().filter(|pod| {
            let has_ended = matches!(
                text(&pod.data, "/status/phase"),
                Some("Succeeded" | "Failed")
            );
            pod.metadata.deletion_timestamp.is_none() && !has_ended
        });
        Ok(Self {
            nodes: nodes.iter().map(Node::of).collect(),
            pods: staying.map(Pod::of).collect(),
        })
    }
}

impl Node {
    fn of(node: &DynamicObject) -> Self {
        let mut taints = items(&node.data, "/spec/taints").iter();
        let message = condition(node, "Ready").and_then(|ready| ready["message"].as_str());
        Self {
            name: node.name_any(),
            is_ready: is_true(node, "Ready"),
            is_uninitialized: taints.any(|taint| taint["key"] == UNINITIALIZED),
            message: one_line(message.unwrap_or_default()),
        }
    }
}

impl Pod {
    fn of(pod: &DynamicObject) -> Self {
        let conditions = items(&pod.data, "/status/conditions").iter();
        let failed = conditions.filter(|condition| condition["status"] == "False");
        let mut messages = failed.filter_map(|condition| condition["message"].as_str());
        let statuses = ["/status/initContainerStatuses", "/status/containerStatuses"];
        let statuses = statuses.iter().flat_map(|list| items(&pod.data, list));
        Self {
            namespace: pod.namespace().unwrap_or_default(),
            name: pod.name_any(),
            node: text(&pod.data, "/spec/nodeName").map(str::to_owned),
            has_host_network: pod.data["spec"]["hostNetwork"] == true,
            is_provider: pod.labels().contains_key("cluster.x-k8s.io/provider"),
            is_ready: is_true(pod, "Ready"),
            complaint: messages.find(|it| !it.is_empty()).map(one_line),
            containers: statuses.map(Container::of).collect(),
        }
    }
}

impl Container {
    fn of(status: &Value) -> Self {
        let field = |pointer| text(status, pointer).unwrap_or_default();
        let reason = text(status, "/state/waiting/reason");
        Self {
            name: field("/name").to_owned(),
            image: field("/image").to_owned(),
            is_ready: status["ready"] == true,
            restarts: status["restartCount"].as_u64().unwrap_or(0),
            waiting: reason.map(|it| (it.to_owned(), one_line(field("/state/waiting/message")))),
        }
    }
}
