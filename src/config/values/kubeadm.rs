//! The kubeadm spec: layers in v1beta1 shape, merged and then converted to v1beta2.

use machinery::yaml;
use serde_json::json;

use super::{fixed, raw_map, user_text};
use crate::node_files::Os;
use crate::tree::{Content, Lists, Tree};
use crate::{Fault, Origin, scalars};

/// Maps in v1beta1, and lists of names and values in v1beta2.
const ARGUMENTS: [&str; 6] = [
    "clusterConfiguration.apiServer.extraArgs",
    "clusterConfiguration.controllerManager.extraArgs",
    "clusterConfiguration.etcd.local.extraArgs",
    "clusterConfiguration.scheduler.extraArgs",
    "initConfiguration.nodeRegistration.kubeletExtraArgs",
    "joinConfiguration.nodeRegistration.kubeletExtraArgs",
];

/// Gone from v1beta2, with what decides in their place.
const DROPPED: [(&str, &str); 4] = [
    ("clusterConfiguration.clusterName", "the cluster's name"),
    (
        "clusterConfiguration.kubernetesVersion",
        "kubernetesVersion",
    ),
    ("clusterConfiguration.networking", "kubeNetwork"),
    ("useExperimentalRetryJoin", "kubeadm's own retrying"),
];

/// Maps merge, lists append, and the later scalar wins.
pub(super) fn combine(
    layers: impl IntoIterator<Item = Tree>,
    origin: &Origin,
    notes: &mut Vec<String>,
) -> Result<Tree, Fault> {
    let mut spec = Tree::empty_map(origin);
    for mut layer in layers {
        layer.prune(&|_, tree| tree.is_null());
        for arguments in ARGUMENTS.iter().filter_map(|path| layer.get(path)) {
            if arguments.map().is_none() {
                return Err(arguments.fault("must be a map of names to values, as in v1beta1"));
            }
        }
        note_overridden(&spec, &layer, notes);
        spec.merge(layer, Lists::Append);
    }
    spec.origin = origin.clone();
    convert(&mut spec, notes)?;
    user_text::protect(&mut spec, notes)?;
    Ok(spec)
}

fn note_overridden(earlier: &Tree, later: &Tree, notes: &mut Vec<String>) {
    if let (Ok(old), Ok(new)) = (scalars::text(earlier), scalars::text(later))
        && old != new
        && earlier.origin.is_written_by_user()
    {
        let message = format!("has no effect; {} decides", later.origin.key());
        notes.push(earlier.origin.warning(message));
    }
    for (key, later) in later.entries() {
        if let Some(earlier) = earlier.entry(key) {
            note_overridden(earlier, later, notes);
        }
    }
}

/// The layer that hands the chart's own `kubeProxyConfiguration` key to kubeadm. As in the rest of
/// the spec, the node expands its templates.
pub(super) fn kube_proxy(written: &Tree, os: Os) -> Result<Tree, Fault> {
    let head = json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
    });
    let mut configuration = Tree::new(head, &written.origin);
    configuration.merge(raw_map(written)?, Lists::Replace);
    let text = yaml::to_string(&configuration.to_value());
    let text = text.map_err(|error| written.fault(error.to_string()))?;
    let (part, folder) = match os {
        Os::Ubuntu => ("kubeProxy", "/run/kubeadm"),
        Os::Flatcar => ("kubeProxyOnFlatcar", "/etc"),
    };
    let file = json!({
        "path": format!("{folder}/kube-proxy-configuration.yaml"),
        "content": format!("---\n{text}"),
        "owner": "root:root",
        "permissions": "0644",
    });
    let mut layer = fixed(part, &written.origin);
    layer.append("files", file);
    Ok(layer)
}

fn convert(spec: &mut Tree, notes: &mut Vec<String>) -> Result<(), Fault> {
    for path in ARGUMENTS {
        if let Some(arguments) = spec.get_mut(path) {
            let items = arguments.entries().map(|(name, tree)| {
                let argument = json!({"name": name, "value": scalars::text(tree)?});
                Ok(Tree::new(argument, &tree.origin))
            });
            arguments.content = Content::List(items.collect::<Result<_, Fault>>()?);
        }
    }
    move_duration(
        spec,
        "clusterConfiguration.apiServer.timeoutForControlPlane",
        &[
            "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
            "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
        ],
    )?;
    move_duration(
        spec,
        "joinConfiguration.discovery.timeout",
        &["joinConfiguration.timeouts.tlsBootstrapSeconds"],
    )?;
    if let Some(tokens) = spec.get_mut("initConfiguration.bootstrapTokens") {
        for token in tokens.children_mut() {
            move_duration(token, "ttl", &["ttlSeconds"])?;
        }
    }
    for section in [
        "clusterConfiguration",
        "initConfiguration",
        "joinConfiguration",
    ] {
        spec.take(&format!("{section}.apiVersion"));
        spec.take(&format!("{section}.kind"));
    }
    for (path, successor) in DROPPED {
        if let Some(dropped) = spec.take(path) {
            notes.push(
                dropped
                    .origin
                    .warning(format!("has no effect; {successor} decides")),
            );
        }
    }
    // v1beta2 refuses empty values, except these, which mean something: `taints: []` lets
    // ordinary pods onto the control plane.
    spec.prune(&|key, tree| tree.is_empty() && !matches!(key, "taints" | "value"));
    Ok(())
}

fn move_duration(spec: &mut Tree, from: &str, to: &[&str]) -> Result<(), Fault> {
    if let Some(duration) = spec.take(from) {
        let seconds = Tree::new(scalars::seconds(&duration)?, &duration.origin);
        for path in to {
            spec.set(path, seconds.clone());
        }
    }
    Ok(())
}
