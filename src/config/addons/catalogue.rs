//! The rows of `manifests/addons/`.
//!
//! Keys are dotted paths under `addons`, and values are dotted paths into a chart's values. A text
//! such as `$apiHost` stands for one of the facts that `Chosen::for_site` lists.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Stage;
use crate::tree::Tree;
use crate::{Fault, Origin, directory};

/// A row comes later than those that it needs or comes after.
const FILES: [&str; 6] = [
    include_str!("../../../manifests/addons/network.yaml"),
    include_str!("../../../manifests/addons/openstack.yaml"),
    include_str!("../../../manifests/addons/monitoring.yaml"),
    include_str!("../../../manifests/addons/ingress.yaml"),
    include_str!("../../../manifests/addons/operations.yaml"),
    include_str!("../../../manifests/addons/hardware.yaml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Entry {
    /// Also the release's.
    pub(super) name: String,
    /// Where the user's settings for it are.
    pub(super) key: String,

    /// It is off unless each of these keys has `enabled: true`.
    #[serde(default)]
    pub(super) opt_in: Vec<String>,
    /// The `openstack-cluster` chart has it on, so here any setting turns it on.
    #[serde(default)]
    pub(super) on_in_chart: bool,
    /// It is off unless this, or its own `enabled`, asks for it.
    pub(super) asked_by: Option<Asker>,
    /// It is off unless this is `cni.type`.
    pub(super) cni_type: Option<String>,
    /// Add-ons that it turns on, and comes after.
    #[serde(default)]
    pub(super) needs: Vec<String>,
    /// An add-on that cannot be on as well.
    pub(super) excludes: Option<String>,

    #[serde(default)]
    pub(super) stage: Stage,
    /// Add-ons that go first, if they are on.
    #[serde(default)]
    pub(super) after: Vec<String>,
    pub(super) namespace: String,
    /// Where the user names another. With this key, their values are under `values`; without it,
    /// both are under `release`.
    pub(super) namespace_key: Option<String>,
    /// Its pods need the host's network or devices.
    #[serde(default)]
    pub(super) privileged: bool,

    pub(super) chart: Option<Source>,
    /// The chart's version for each Kubernetes minor, in place of `chart.version`.
    #[serde(default)]
    pub(super) versions: BTreeMap<u64, String>,
    /// The value `image.tag` for each minor. Any other gets its first release.
    #[serde(default)]
    pub(super) image_tags: BTreeMap<u64, String>,
    pub(super) values: Option<Value>,
    /// More values, by the add-on that must be on for them.
    #[serde(default)]
    pub(super) values_with: BTreeMap<String, Value>,
    /// More values, by the key whose `enabled: false` leaves them out.
    #[serde(default)]
    pub(super) options: BTreeMap<String, Value>,
    /// The values that let its pods run on the control plane, in a cluster without workers.
    #[serde(default)]
    pub(super) tolerations: Vec<String>,
    /// The value that takes the installation's ID, which marks cloud resources as ours.
    pub(super) id_value: Option<String>,
    /// It needs the cloud-config Secret, whose checksum goes into these pod annotations.
    #[serde(default)]
    pub(super) cloud_config: Vec<String>,
    /// It calls the cloud without that Secret, and so needs the site's proxy and CAs too.
    #[serde(default)]
    pub(super) calls_cloud: bool,
    /// The images that its operator picks, tagged with the chart's version. They are listed by the
    /// value that must not be false for them.
    #[serde(default)]
    pub(super) later_images: BTreeMap<String, Vec<String>>,
    pub(super) size_limit: Option<SizeLimit>,

    pub(super) pod_network: Option<PodNetwork>,
    /// Added to managed security groups that do not allow all traffic between nodes.
    #[serde(default)]
    pub(super) security_rules: Vec<Value>,
    /// The value which, if true, has kubeadm leave out kube-proxy.
    pub(super) replaces_kube_proxy: Option<String>,
    pub(super) storage: Option<Storage>,
    /// It is Calico's two GlobalNetworkPolicies, and these are the defaults of its settings.
    pub(super) egress_policy: Option<Value>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(super) enum Asker {
    Autoscale,
    AuthWebhook,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub(super) repo: String,
    pub(super) name: String,
    version: Option<String>,
}

/// A value that is a share of the size of a volume, which another value gives.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SizeLimit {
    pub(super) value: String,
    pub(super) percent: u8,
    pub(super) of: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PodNetwork {
    /// For a Cluster that names none.
    pub(super) default: String,
    pub(super) pools: Option<Pools>,
}

/// A value that lists the pod networks.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pools {
    pub(super) value: String,
    pub(super) each: Value,
}

/// A CSI driver's StorageClasses.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Storage {
    pub(super) service: Service,
    /// Part of each StorageClass.
    pub(super) object: Value,
    /// More of it, by the add-on that must be on for that.
    #[serde(default)]
    pub(super) object_with: BTreeMap<String, Value>,
    /// Defaults of the user's settings.
    pub(super) default_class: Value,
    pub(super) every_class: Value,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(super) enum Service {
    Cinder,
    Manila,
}

pub(super) fn origin() -> Origin {
    Origin::file("the add-on catalogue")
}

pub(super) fn tree(value: &Value) -> Tree {
    Tree::new(value.clone(), &origin())
}

pub(super) fn entries() -> Result<&'static [Entry], Fault> {
    static ENTRIES: LazyLock<Result<Vec<Entry>, Fault>> = LazyLock::new(|| {
        let files: Result<Vec<Vec<Entry>>, _> = FILES.into_iter().map(parse).collect();
        Ok(files?.into_iter().flatten().collect())
    });
    ENTRIES.as_deref().map_err(Fault::clone)
}

pub(crate) fn is_picked_by_an_operator(image: &str) -> bool {
    let lists = entries()
        .into_iter()
        .flatten()
        .flat_map(|it| it.later_images.values());
    lists.flatten().any(|name| name == image)
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let tree = directory::built_in(text, &origin())?;
    serde_json::from_value(tree.to_value()).map_err(|error| tree.fault(error.to_string()))
}

impl Entry {
    /// The chart's version for a Kubernetes minor, or else for the nearest one listed.
    pub(super) fn version(&self, minor: Option<u64>) -> Option<String> {
        let distance = |listed: u64| listed.abs_diff(minor.unwrap_or(u64::MAX));
        let nearest = self
            .versions
            .iter()
            .min_by_key(|(listed, _)| distance(**listed));
        let version = nearest.map(|(_, version)| version);
        version.or(self.chart.as_ref()?.version.as_ref()).cloned()
    }

    pub(super) fn service(&self) -> Option<Service> {
        self.storage.as_ref().map(|storage| storage.service)
    }
}
