//! The chart's `autoscaler` key, as values of the cluster-autoscaler's own chart.

use serde_json::Value;

use crate::cluster::{AUTOSCALER_MINIMUM, Cluster};
use crate::document::Document;
use crate::fields::{self, Fields};
use crate::scalars::{self, list_of, one_of, text};
use crate::tree::{Lists, Tree};
use crate::{Error, Fault};

/// Each key that is a map, and the value that takes it.
const MAPS: [(&str, &str); 5] = [
    ("affinity", "affinity"),
    ("nodeSelector", "nodeSelector"),
    ("podSecurityContext", "securityContext"),
    ("resources", "resources"),
    ("securityContext", "containerSecurityContext"),
];

/// The annotation of the first group that leaves its size to an autoscaler.
pub(super) fn first_group<'a>(documents: &'a [Document], cluster: &'a Cluster) -> Option<&'a Tree> {
    let topology = &cluster.document.tree;
    let groups = topology.items_at("spec.topology.workers.machineDeployments");
    let objects = documents.iter().map(|document| &document.tree);
    let mut all = objects.chain(groups);
    all.find_map(|group| group.get("metadata.annotations")?.entry(AUTOSCALER_MINIMUM))
}

/// `own`, the values under `addons`, over those that `written` stands for.
pub(super) fn values(written: &Tree, own: &Tree) -> Result<Tree, Error> {
    let mut values = fields::read(written, read)?;
    for (key, null) in written.entries().filter(|(_, value)| value.is_null()) {
        if let Some((_, path)) = MAPS.into_iter().find(|(own, _)| *own == key) {
            values.set(path, null.clone());
        }
    }
    values.merge(own.clone(), Lists::Replace);
    Ok(values)
}

pub(super) fn read(fields: &mut Fields) -> Tree {
    let mut values = Tree::empty_map(fields.origin());
    fields.section("image", |fields| {
        let policies = one_of(&["Always", "IfNotPresent", "Never"]);
        fields.copy("repository", text, &mut values, "image.repository");
        fields.copy("tag", text, &mut values, "image.tag");
        fields.copy("pullPolicy", policies, &mut values, "image.pullPolicy");
    });
    let name = fields::record(|fields| fields.required("name", text));
    fields.copy(
        "imagePullSecrets",
        list_of(name),
        &mut values,
        "image.pullSecrets",
    );
    fields.copy("extraArgs", arguments, &mut values, "extraArgs");
    let map = |tree: &Tree| Ok(scalars::map(tree)?.to_value());
    for (key, path) in MAPS {
        fields.copy(key, map, &mut values, path);
    }
    for key in ["tolerations", "topologySpreadConstraints"] {
        fields.copy(key, list_of(map), &mut values, key);
    }
    values
}

/// As text, since Helm prints a large number with an exponent.
fn arguments(tree: &Tree) -> Result<Value, Fault> {
    let mut arguments = Value::from_iter(scalars::entries_of(text)(tree)?);
    // A null removes a default.
    for (key, _) in tree.entries().filter(|(_, value)| value.is_null()) {
        arguments[key] = Value::Null;
    }
    Ok(arguments)
}
