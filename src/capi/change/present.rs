//! What must be known of a running cluster to judge changes to it.

use semver::Version;
use serde_json::Value;

use super::encryption;
use crate::api::{Scope, Snapshot};
use crate::object::{Known, is_control_plane, items, text};
use crate::readiness::{self, Infrastructure};
use crate::{ApiClient, ClusterRef};

#[derive(Default)]
pub struct Present {
    pub is_paused: bool,
    pub infrastructure: Infrastructure,
    pub api_floating_ip: Option<String>,
    pub bastion_floating_ip: Option<String>,
    pub(super) name: String,
    pub(super) has_topology: bool,
    /// The oldest and the newest among its nodes, which differ in an upgrade.
    pub(super) control_plane_versions: Option<(Version, Version)>,
    /// Whether the API's address belongs to one machine, and would go with it.
    pub(super) is_endpoint_a_machines: bool,
    /// The Secret and the key that hold etcd's encryption settings.
    pub(super) encryption_source: Option<(String, String)>,
}

impl Present {
    pub async fn read(api: &ApiClient, cluster: &ClusterRef) -> Self {
        let kinds = [
            Known::Cluster,
            Known::OpenStackCluster,
            Known::KubeadmControlPlane,
            Known::Machine,
        ];
        let scopes = kinds.map(|kind| Scope::of(cluster, kind));
        api.until(&scopes, |snapshot| Self::of(snapshot, &cluster.name))
            .await
    }

    pub(super) fn of(snapshot: &Snapshot, name: &str) -> Result<Self, String> {
        let cluster = snapshot.named(Known::Cluster, name);
        let cluster = cluster.ok_or_else(|| format!("Cluster {name} to exist"))?;
        let openstack = readiness::referenced(
            snapshot,
            cluster,
            "infrastructureRef",
            Known::OpenStackCluster,
        )?;
        let spec = &openstack.data["spec"];
        let machines = Vec::from_iter(
            snapshot
                .all(Known::Machine)
                .filter(|it| is_control_plane(it)),
        );
        let versions = || {
            machines
                .iter()
                .filter(|it| text(&it.data, "/status/nodeRef/name").is_some())
                .filter_map(|it| version(&it.data["spec"]["version"]))
        };

        let host = &cluster.data["spec"]["controlPlaneEndpoint"]["host"];
        let mut addresses = machines
            .iter()
            .flat_map(|it| items(&it.data, "/status/addresses"));
        let is_on_a_machine = spec["disableAPIServerFloatingIP"] != true
            || addresses.any(|address| address["address"] == *host);
        let balancer = &spec["apiServerLoadBalancer"];
        let is_balanced = balancer.is_object() && balancer["enabled"] != false;
        let control_plane = readiness::referenced(
            snapshot,
            cluster,
            "controlPlaneRef",
            Known::KubeadmControlPlane,
        );
        Ok(Self {
            encryption_source: control_plane
                .ok()
                .and_then(|it| encryption::source(&it.data)),
            is_paused: cluster.data["spec"]["paused"] == true,
            infrastructure: Infrastructure::of(cluster, openstack),
            api_floating_ip: text(spec, "/apiServerFloatingIP").map(Into::into),
            bastion_floating_ip: text(spec, "/bastion/floatingIP").map(Into::into),
            name: name.to_owned(),
            has_topology: cluster.data["spec"]["topology"].is_object(),
            control_plane_versions: versions().min().zip(versions().max()),
            is_endpoint_a_machines: !is_balanced && is_on_a_machine,
        })
    }
}

pub(super) fn version(value: &Value) -> Option<Version> {
    value.as_str()?.trim_start_matches('v').parse().ok()
}
