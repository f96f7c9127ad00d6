//! The keys of a pool of machines: `controlPlane`, or a group over `nodeGroupDefaults`.

use serde_json::json;

use super::api_server::ApiServer;
use super::etcd::Etcd;
use super::{health, labels, machine};
use crate::fields::{self, Fields};
use crate::node_files::Os;
use crate::scalars::{self, count, count_or_percentage, flag, list_of, one_of, seconds, text};
use crate::tree::{Lists, Tree};
use crate::{Fault, Origin};

/// Every group gets a copy of the defaults, which the limits on a file do not count.
const MAX_REPEATED_WEIGHT: usize = 100_000;
/// Machines are replaced this long before their certificates expire, as nothing else renews those.
const CERTIFICATES_EXPIRY_DAYS: i32 = 60;
const AUTOSCALER_PREFIX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";

/// What the top level of the values gives to every pool.
pub(super) struct Inherited {
    version: Option<Tree>,
    /// Where `kubernetesVersion` is missing, as opposed to faulty.
    missing_version: Option<Origin>,
    machine: machine::Shared,
    os: Os,
}

impl Inherited {
    pub(super) fn read(fields: &mut Fields, os: Os) -> Self {
        let key = "kubernetesVersion";
        Self {
            version: fields.traced(key, version),
            missing_version: fields
                .raw(key)
                .is_none()
                .then(|| fields.origin().field(key)),
            machine: machine::Shared::read(fields),
            os,
        }
    }
}

pub(super) struct Pool {
    /// Part of the KubeadmControlPlane's or MachineDeployment's spec.
    pub(super) owner: Tree,
    /// Those of the MachineDeployment.
    pub(super) annotations: Option<Tree>,
    /// Part of an OpenStackMachine's spec.
    pub(super) machine: Tree,
    /// Part of the MachineHealthCheck's spec.
    pub(super) health_check: Option<Tree>,
    pub(super) node_labels: Tree,
    /// In v1beta1 shape.
    pub(super) kubeadm: Tree,
}

/// Each group's name and pool.
pub(super) fn groups(
    fields: &mut Fields,
    inherited: &Inherited,
    cluster: &str,
) -> Vec<(String, Pool)> {
    let unnamed = |fields: &mut Fields| Pool::group(fields, inherited);
    let named = |fields: &mut Fields| {
        let name = fields.required("name", |tree| group_name(tree, cluster));
        (name, unnamed(fields))
    };
    let defaults = fields.optional("nodeGroupDefaults", fields::map_for(unnamed));
    let over_defaults = |group: Tree| {
        let origin = group.origin.clone();
        let mut merged = defaults.clone().unwrap_or_else(|| Tree::empty_map(&origin));
        merged.merge(group, Lists::Replace);
        merged.origin = origin;
        merged
    };
    let listed = fields.optional("nodeGroups", list_of(fields::map_for(named)));
    let listed = listed.unwrap_or_default();
    if let Some(defaults) = &defaults
        && defaults.weight().saturating_mul(listed.len()) > MAX_REPEATED_WEIGHT
    {
        fields.refuse(defaults.fault("is too large to repeat in so many groups"));
        return Vec::new();
    }
    if listed.is_empty() {
        // No group uses the defaults, but a mistake in them is still one.
        let complete = json!({
            "kubernetesVersion": "0.0.0",
            "machineFlavor": "-",
            "machineImage": "-",
            "machineCount": 0,
            "machineCountMin": 0,
            "machineCountMax": 0,
        });
        let complete = Tree::new(complete, &Origin::file("cluster.yaml"));
        fields.nested(&over_defaults(complete), unnamed);
    }
    let listed = listed.into_iter();
    listed
        .map(|group| fields.nested(&over_defaults(group), named))
        .collect()
}

impl Pool {
    pub(super) fn control_plane(
        fields: &mut Fields,
        inherited: &Inherited,
        api_server: &ApiServer,
        etcd: &Etcd,
    ) -> Self {
        let paths = ("version", "machineTemplate.spec");
        let mut pool = Self::read(fields, inherited, paths, etcd.device.as_ref());
        let spec = &mut pool.owner;
        fields.require("machineCount");
        fields.copy("machineCount", count, spec, "replicas");

        // A floating IP with no load balancer is on one machine, and would go with it.
        let survives_rollout = api_server.has_load_balancer || !api_server.has_floating_ip;
        let default = Tree::new(CERTIFICATES_EXPIRY_DAYS, fields.origin());
        let days = fields.traced("certificatesExpiryDays", count);
        if let Some(days) = days.or(survives_rollout.then_some(default))
            && days.to_value() != 0
        {
            spec.set("rollout.before.certificatesExpiryDays", days);
        }
        fields.section("remediationStrategy", |fields| {
            fields.copy("maxRetry", count, spec, "remediation.maxRetry");
            for key in ["retryPeriod", "minHealthyPeriod"] {
                fields.copy(key, seconds, spec, &format!("remediation.{key}Seconds"));
            }
        });
        fields.section("rolloutStrategy", |fields| {
            fields.copy(
                "type",
                one_of(&["RollingUpdate"]),
                spec,
                "rollout.strategy.type",
            );
            fields.section("rollingUpdate", |fields| {
                rolling_limit(fields, "maxSurge", spec)
            });
        });
        pool
    }

    fn group(fields: &mut Fields, inherited: &Inherited) -> Self {
        let paths = ("template.spec.version", "template.spec");
        let mut pool = Self::read(fields, inherited, paths, None);
        let spec = &mut pool.owner;
        pool.annotations = size(fields, spec);
        fields.copy("failureDomain", text, spec, "template.spec.failureDomain");
        fields.section("rolloutStrategy", |fields| {
            let types = one_of(&["RollingUpdate", "OnDelete"]);
            fields.copy("type", types, spec, "rollout.strategy.type");
            fields.section("rollingUpdate", |fields| {
                let limits = ["maxSurge", "maxUnavailable"];
                for key in limits {
                    rolling_limit(fields, key, spec);
                }
                if spec.text_at("rollout.strategy.type") == Some("OnDelete") {
                    fields.moot(&limits, "where type is OnDelete");
                }
                let policies = one_of(&["Random", "Newest", "Oldest"]);
                fields.copy("deletePolicy", policies, spec, "deletion.order");
            });
            fields.section("remediation", |fields| {
                fields.copy(
                    "maxInFlight",
                    count_or_percentage,
                    spec,
                    "remediation.maxInFlight",
                );
            });
        });
        pool
    }

    /// The keys that all pools have. The paths are within the owner's spec.
    fn read(
        fields: &mut Fields,
        inherited: &Inherited,
        (version_path, machine_path): (&str, &str),
        etcd_device: Option<&Tree>,
    ) -> Self {
        let mut owner = Tree::empty_map(fields.origin());
        let own_version = fields.traced("kubernetesVersion", version);
        if let Some(version) = own_version.or_else(|| inherited.version.clone()) {
            owner.set(version_path, version);
        } else if let Some(origin) = &inherited.missing_version {
            fields.refuse(origin.fault("is required"));
        }
        for key in [
            "nodeDrainTimeout",
            "nodeVolumeDetachTimeout",
            "nodeDeletionTimeout",
        ] {
            let path = format!("{machine_path}.deletion.{key}Seconds");
            fields.copy(key, seconds, &mut owner, &path);
        }
        let kubeadm = fields.optional("kubeadmConfigSpec", scalars::map);
        Self {
            owner,
            annotations: None,
            machine: machine::read(fields, &inherited.machine, etcd_device),
            health_check: fields.section("healthCheck", health::read),
            node_labels: labels::read(fields, inherited.os),
            kubeadm: kubeadm.unwrap_or_else(|| Tree::empty_map(fields.origin())),
        }
    }
}

/// Sets a group's replicas, or returns the annotations that leave them to the autoscaler.
fn size(fields: &mut Fields, spec: &mut Tree) -> Option<Tree> {
    const LIMITS: [&str; 2] = ["machineCountMin", "machineCountMax"];
    let [min, max] = LIMITS.map(|key| fields.optional(key, count));
    let replicas = fields.traced("machineCount", count);
    if fields.optional("autoscale", quoted_flag) != Some(true) {
        fields.moot(&LIMITS, "in a group without autoscale");
        fields.require("machineCount");
        spec.set("replicas", replicas?);
        return None;
    }
    fields.moot(&["machineCount"], "in a group with autoscale");
    for key in LIMITS {
        fields.require(key);
    }
    let (min, max) = (min?, max?);
    if max < min {
        let written = fields.raw("machineCountMax")?;
        fields.refuse(written.fault("must not be less than machineCountMin"));
    }
    let annotations = json!({
        format!("{AUTOSCALER_PREFIX}-min-size"): min.to_string(),
        format!("{AUTOSCALER_PREFIX}-max-size"): max.to_string(),
    });
    Some(Tree::new(annotations, fields.origin()))
}

/// Magnum writes `autoscale: "true"`.
fn quoted_flag(tree: &Tree) -> Result<bool, Fault> {
    flag(tree).or_else(|fault| {
        let quoted = text(tree).ok().and_then(|text| text.parse().ok());
        quoted.ok_or_else(|| fault.wanting(json!({"enum": [true, false, "true", "false"]})))
    })
}

fn rolling_limit(fields: &mut Fields, key: &'static str, spec: &mut Tree) {
    let path = format!("rollout.strategy.rollingUpdate.{key}");
    fields.copy(key, count_or_percentage, spec, &path);
}

fn group_name(tree: &Tree, cluster: &str) -> Result<String, Fault> {
    let name = scalars::label(tree)?;
    if name.len() < 3 || !name.starts_with(|first: char| first.is_ascii_lowercase()) {
        Err(tree.fault("must have 3 or more characters, and start with a letter"))
    } else if name == "control-plane" {
        Err(tree.fault("is taken by the control plane"))
    } else if !scalars::is_label(&format!("{cluster}-{name}")) {
        Err(tree.fault(format!("{cluster}-{name} is longer than 63 characters")))
    } else {
        Ok(name)
    }
}

/// With exactly one leading `v`.
fn version(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    let bare = written.strip_prefix('v').unwrap_or(&written);
    match semver::Version::parse(bare) {
        Ok(_) => Ok(format!("v{bare}")),
        Err(_) => Err(tree.fault("must be a version of three numbers, such as 1.34.3")),
    }
}
