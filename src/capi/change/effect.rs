//! What an edit does to the machines, in v1beta1 and v1beta2 alike.

use serde::Serialize;
use serde_json::Value;

use super::difference::Difference;
use super::{Edit, Present};
use crate::object::items;

/// Cluster API replaces a pool's machines when one of these changes.
const ROLLING_FIELDS: [&str; 10] = [
    "spec.kubeadmConfigSpec",
    "spec.machineTemplate.infrastructureRef",
    "spec.machineTemplate.spec.infrastructureRef",
    "spec.rollout.after",
    "spec.rolloutAfter",
    "spec.template.spec.bootstrap",
    "spec.template.spec.failureDomain",
    "spec.template.spec.infrastructureRef",
    "spec.template.spec.version",
    "spec.version",
];
/// The fields of a topology's pool that are changed in place.
const GENTLE_FIELDS: [&str; 6] = [
    "deletion",
    "healthCheck",
    "machineHealthCheck",
    "metadata",
    "minReadySeconds",
    "replicas",
];
const GROUPS: &str = "/spec/topology/workers/machineDeployments";

/// What a change could cost, for which the user is asked first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Risk {
    RemovesMachines,
    ReplacesMachines,
    RemovesAddon,
    ChangesCredentials,
}

impl Edit {
    pub fn risk(&self, present: &Present) -> Option<Risk> {
        if self.is_new() {
            None
        } else if self.changes_credentials() {
            Some(Risk::ChangesCredentials)
        } else if self.differences.iter().any(is_fewer_replicas) || self.drops_a_group() {
            Some(Risk::RemovesMachines)
        } else {
            self.replaces_machines(present)
                .then_some(Risk::ReplacesMachines)
        }
    }

    pub fn changes_credentials(&self) -> bool {
        match self.object.kind.as_str() {
            "Secret" => {
                let holds_them = !self.outcome["data"]["clouds.yaml"].is_null();
                holds_them && (self.changes_key("clouds.yaml") || self.changes_key("cacert"))
            }
            "OpenStackCluster" => self.touches("spec.identityRef"),
            _ => false,
        }
    }

    /// Of a class, and of a topology's variables, only the controllers know. Those count.
    pub fn replaces_machines(&self, present: &Present) -> bool {
        match self.object.kind.as_str() {
            "KubeadmControlPlane" | "MachineDeployment" => {
                ROLLING_FIELDS.iter().any(|field| self.touches(field))
            }
            "OpenStackCluster" => {
                let had_one = |live: &Value| live["spec"]["bastion"]["enabled"] == true;
                self.touches("spec.bastion") && self.live.as_ref().is_some_and(had_one)
            }
            "Cluster" => self.differences.iter().any(|it| self.rolls_topology(it)),
            _ => self.is_of_the_class(present),
        }
    }

    /// Whether a control-plane machine may go, now or later.
    pub(super) fn ends_control_plane_machines(&self, present: &Present) -> bool {
        match self.object.kind.as_str() {
            "KubeadmControlPlane" => {
                self.risk(present).is_some() || self.differences.iter().any(schedules_a_rollout)
            }
            "Cluster" => self.differences.iter().any(|it| {
                !it.touches("spec.topology.workers")
                    && (is_fewer_replicas(it) || self.rolls_topology(it))
            }),
            _ => self.is_of_the_class(present),
        }
    }

    /// Whether it gives a group's machines a Kubernetes version that they did not have.
    pub fn sets_workers_version(&self) -> bool {
        self.object.kind == "MachineDeployment"
            && (self.is_new() || self.touches("spec.template.spec.version"))
    }

    fn is_of_the_class(&self, present: &Present) -> bool {
        let kind = &self.object.kind;
        present.has_topology
            && (kind == "ClusterClass" || kind.ends_with("Template"))
            && self.touches("spec")
    }

    fn rolls_topology(&self, difference: &Difference) -> bool {
        let segments = Vec::from_iter(difference.segments.iter().map(String::as_str));
        match segments[..] {
            ["spec", "topology", "controlPlane", field, ..] => !GENTLE_FIELDS.contains(&field),
            ["spec", "topology", "workers", _, group, field, ..] => {
                let existed = self
                    .live
                    .as_ref()
                    .is_some_and(|live| has_group(live, group));
                existed && !GENTLE_FIELDS.contains(&field)
            }
            ["spec", "topology", ..] => true,
            _ => false,
        }
    }

    fn drops_a_group(&self) -> bool {
        let groups = self.live.iter().flat_map(|live| items(live, GROUPS));
        let mut names = groups.filter_map(|group| group["name"].as_str());
        names.any(|name| !has_group(&self.outcome, name))
    }

    pub(super) fn touches(&self, path: &str) -> bool {
        self.differences.iter().any(|it| it.touches(path))
    }

    pub(super) fn changes_key(&self, key: &str) -> bool {
        self.differences
            .iter()
            .any(|it| it.segments == ["data", key])
    }
}

fn has_group(cluster: &Value, name: &str) -> bool {
    items(cluster, GROUPS)
        .iter()
        .any(|group| group["name"] == name)
}

fn schedules_a_rollout(difference: &Difference) -> bool {
    difference.path().ends_with(".certificatesExpiryDays") && !difference.after.is_null()
}

fn is_fewer_replicas(difference: &Difference) -> bool {
    let counts = difference.before.as_u64().zip(difference.after.as_u64());
    difference.path().ends_with(".replicas") && counts.is_some_and(|(before, after)| after < before)
}
