//! Waiting for a cluster to reach each stage of its life.

mod rollout;
mod settled;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::DynamicObject;
use serde_json::Value;

pub use rollout::{
    until_classes_observed, until_control_plane_version, until_groups, until_rolled_out,
};
pub use settled::{OtherServer, Servers, until_settled};

use crate::api::{Scope, Snapshot};
use crate::object::{Known, is_true, items, one_line, text};
use crate::{ApiClient, ClusterRef};

/// What CAPO built or found for the cluster.
#[derive(Default)]
pub struct Infrastructure {
    pub network_name: Option<String>,
    pub network_id: Option<String>,
    /// The first one's.
    pub subnet_id: Option<String>,
    pub external_network_id: Option<String>,
    /// Its host and port.
    pub api_endpoint: Option<(String, u16)>,
    /// Their CIDRs.
    pub subnets: Vec<String>,
}

impl Infrastructure {
    pub(crate) fn of(cluster: &DynamicObject, openstack_cluster: &DynamicObject) -> Self {
        let field = |pointer| text(&openstack_cluster.data, pointer).map(str::to_owned);
        let endpoint = |object: &DynamicObject| {
            let endpoint = &object.data["spec"]["controlPlaneEndpoint"];
            let host = endpoint["host"].as_str().filter(|host| !host.is_empty())?;
            Some((host.to_owned(), endpoint["port"].as_u64()?.try_into().ok()?))
        };
        Self {
            // The Cluster's is a later copy, unless the user wrote it.
            api_endpoint: endpoint(cluster).or_else(|| endpoint(openstack_cluster)),
            subnets: items(&openstack_cluster.data, "/status/network/subnets")
                .iter()
                .filter_map(|it| Some(text(it, "/cidr")?.to_owned()))
                .collect(),
            network_id: field("/status/network/id"),
            subnet_id: field("/status/network/subnets/0/id"),
            network_name: field("/status/network/name"),
            external_network_id: field("/status/externalNetwork/id"),
        }
    }
}

/// Waits for the network and the API endpoint.
pub async fn until_infrastructure(api: &ApiClient, cluster: &ClusterRef) -> Infrastructure {
    let scopes = [Known::Cluster, Known::OpenStackCluster].map(|kind| Scope::of(cluster, kind));
    api.until(&scopes, |snapshot| {
        let cluster = find_cluster(snapshot, cluster)?;
        let openstack = referenced(
            snapshot,
            cluster,
            "infrastructureRef",
            Known::OpenStackCluster,
        )?;
        if openstack.data["status"]["ready"] != true {
            return Err(explained("the network and the API endpoint", openstack));
        }
        Ok(Infrastructure::of(cluster, openstack))
    })
    .await
}

/// Waits for the admin kubeconfig that the control plane's controller issues.
pub async fn until_kubeconfig(api: &ApiClient, cluster: &ClusterRef) -> String {
    let name = format!("{}-kubeconfig", cluster.name);
    let scope = Scope::named(Known::Secret, Some(&cluster.namespace), &name);
    api.until(&[scope], |snapshot| {
        let secret = snapshot.named(Known::Secret, &name);
        secret
            .and_then(|secret| {
                BASE64_STANDARD
                    .decode(text(&secret.data, "/data/value")?)
                    .ok()
            })
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .ok_or_else(|| "the cluster's certificates".to_owned())
    })
    .await
}

/// Waits, on the new cluster's own API, for a Node that can run ordinary pods.
pub async fn until_first_node(api: &ApiClient) {
    api.until(&[Scope::all(Known::Node, None)], |snapshot| {
        let ready = snapshot.all(Known::Node).find(|n| is_true(n, "Ready"));
        ready
            .map(drop)
            .ok_or_else(|| "a Ready node, which needs a CNI".to_owned())
    })
    .await;
}

fn find_cluster<'a>(
    snapshot: &'a Snapshot,
    cluster: &ClusterRef,
) -> Result<&'a DynamicObject, String> {
    let found = snapshot.named(Known::Cluster, &cluster.name);
    match found {
        None => Err(format!("Cluster {} to exist", cluster.name)),
        Some(found) if found.data["spec"]["paused"] == true => {
            Err(format!("Cluster {} to be unpaused", cluster.name))
        }
        Some(found) => Ok(found),
    }
}

pub(crate) fn referenced<'a>(
    snapshot: &'a Snapshot,
    cluster: &DynamicObject,
    field: &str,
    kind: Known,
) -> Result<&'a DynamicObject, String> {
    let name = cluster.data["spec"][field]["name"].as_str();
    name.and_then(|name| snapshot.named(kind, name))
        .ok_or_else(|| explained(&format!("the cluster's {kind:?}"), cluster))
}

/// `awaited`, with the first thing that the object's conditions complain of.
fn explained(awaited: &str, object: &DynamicObject) -> String {
    with_complaint(awaited, items(&object.data, "/status/conditions").iter())
}

fn with_complaint<'a>(awaited: &str, conditions: impl Iterator<Item = &'a Value>) -> String {
    let complaint = conditions
        .filter(|condition| condition["status"] != "True")
        .filter_map(|condition| condition["message"].as_str())
        .find(|message| !message.is_empty());
    match complaint {
        Some(message) => format!("{awaited} ({})", one_line(message)),
        None => awaited.to_owned(),
    }
}
