//! What is left of a mistake that the user has fixed between two runs.

use std::fmt;

use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use super::{has_joined, replaceable};
use crate::api::{Scope, Snapshot, applied_at};
use crate::object::{CLONED_FROM, GROUP_LABEL, Known, is_control_plane, is_outdated, text};
use crate::{ApiClient, ApiError, ClusterRef};

const CLONING_SECONDS: i64 = 5;

/// How a machine names each of its parts, the part's kind, and the kind that it is cloned from.
const PARTS: [(&str, Known, Known); 2] = [
    (
        "/spec/infrastructureRef/name",
        Known::OpenStackMachine,
        Known::OpenStackMachineTemplate,
    ),
    (
        "/spec/bootstrap/configRef/name",
        Known::KubeadmConfig,
        Known::KubeadmConfigTemplate,
    ),
];

/// The kinds that go on acting when nothing refers to them.
const ACTIVE_KINDS: [Known; 3] = [
    Known::ClusterResourceSet,
    Known::MachineDeployment,
    Known::MachineHealthCheck,
];

/// An object that an earlier run applied, and that the files no longer have.
pub struct Leftover {
    kind: Known,
    name: String,
    pub has_nodes: bool,
}

impl Leftover {
    pub async fn delete(&self, api: &ApiClient, cluster: &ClusterRef) -> Result<(), ApiError> {
        api.delete(self.kind, &cluster.namespace, &self.name).await
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {}", self.kind, self.name)
    }
}

/// Waits for a control-plane machine that never joined and no longer matches its spec. A rollout
/// would wait for ever for that machine to be healthy.
pub async fn until_outdated(api: &ApiClient, cluster: &ClusterRef) -> String {
    let scopes = [Known::Cluster, Known::Machine].map(|kind| Scope::of(cluster, kind));
    api.until_found(&scopes, |snapshot| {
        let mut machines = replaceable(snapshot);
        let outdated = machines.find(|machine| is_control_plane(machine) && is_outdated(machine));
        outdated.map(ResourceExt::name_any)
    })
    .await
}

/// The machines that never joined and whose template has since been edited under the same name,
/// which Cluster API takes no notice of.
pub async fn made_before_an_edit(api: &ApiClient, cluster: &ClusterRef) -> Vec<String> {
    api.until(&part_scopes(cluster), |snapshot| Ok(stale(snapshot)))
        .await
}

/// Waits for such a machine. The controllers may be cloning one while its template is replaced.
pub async fn until_stale(api: &ApiClient, cluster: &ClusterRef) -> String {
    api.until_found(&part_scopes(cluster), |snapshot| stale(snapshot).pop())
        .await
}

fn part_scopes(cluster: &ClusterRef) -> Vec<Scope<'_>> {
    let parts = PARTS
        .iter()
        .flat_map(|&(_, part, template)| [part, template]);
    let kinds = parts.chain([Known::Cluster, Known::Machine]);
    kinds.map(|kind| Scope::of(cluster, kind)).collect()
}

/// CAPO changes nothing in a clone's spec but its provider ID.
fn differs(machine: &DynamicObject, template: &DynamicObject) -> bool {
    let mut spec = machine.data["spec"].clone();
    machinery::patch::merge(&mut spec, &json!({"providerID": null}));
    spec != template.data["spec"]["template"]["spec"]
}

pub(super) fn stale(snapshot: &Snapshot) -> Vec<String> {
    let is_stale = |machine: &DynamicObject, (pointer, kind, template)| {
        let part = snapshot.named(kind, text(&machine.data, pointer)?)?;
        let template = snapshot.named(template, part.annotations().get(CLONED_FROM)?)?;
        // Applying an unchanged template may move its managers' times, but never its generation.
        let changed_at = match template.metadata.generation? {
            1 => template.metadata.creation_timestamp.as_ref()?,
            _ => applied_at(template)?,
        };
        let made_at = part.metadata.creation_timestamp.as_ref()?;
        let later_by = made_at.0.as_second() - changed_at.0.as_second();
        // Times are whole seconds and cloning takes a moment, so near the edit the content decides.
        let is_near = kind == Known::OpenStackMachine && later_by <= CLONING_SECONDS;
        Some(later_by < 0 || (is_near && differs(part, template)))
    };
    replaceable(snapshot)
        .filter(|machine| {
            PARTS
                .iter()
                .any(|&part| is_stale(machine, part) == Some(true))
        })
        .map(ResourceExt::name_any)
        .collect()
}

pub async fn leftovers(api: &ApiClient, cluster: &ClusterRef, wanted: &[&Value]) -> Vec<Leftover> {
    let kinds = ACTIVE_KINDS.into_iter().chain([Known::Machine]);
    let scopes: Vec<_> = kinds.map(|kind| Scope::of(cluster, kind)).collect();
    let is_wanted = |kind: Known, name: &str| {
        let mut wanted = wanted.iter();
        wanted.any(|o| o["kind"] == kind.resource().kind && o["metadata"]["name"] == name)
    };
    api.until(&scopes, |snapshot| {
        let mut leftovers = Vec::new();
        for kind in ACTIVE_KINDS {
            let applied = snapshot.all(kind).filter(|it| applied_at(it).is_some());
            for name in applied.map(ResourceExt::name_any) {
                let is_node =
                    |m: &DynamicObject| has_joined(m) && m.labels().get(GROUP_LABEL) == Some(&name);
                let has_nodes =
                    kind == Known::MachineDeployment && snapshot.all(Known::Machine).any(is_node);
                if !is_wanted(kind, &name) {
                    leftovers.push(Leftover {
                        kind,
                        name,
                        has_nodes,
                    });
                }
            }
        }
        Ok(leftovers)
    })
    .await
}

/// Applies an OpenStackMachineTemplate in place of the one of its name, which cannot be edited.
pub async fn replace_template(
    api: &ApiClient,
    cluster: &ClusterRef,
    template: &Value,
) -> Result<(), ApiError> {
    let name = text(template, "/metadata/name").ok_or(ApiError::Anonymous)?;
    api.delete(Known::OpenStackMachineTemplate, &cluster.namespace, name)
        .await?;
    api.apply(template).await
}
