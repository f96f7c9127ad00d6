//! Node labels. A kubelet that is given a bad one exits, so its machine would never join.

use machinery::schema::{NameRule, validate_metadata};
use serde_json::json;

use super::texts;
use crate::Fault;
use crate::fields::Fields;
use crate::node_files::Os;
use crate::scalars::text;
use crate::tree::Tree;

const RESERVED_DOMAINS: [&str; 2] = ["kubernetes.io", "k8s.io"];
/// What a kubelet may set within those.
const OPEN_DOMAINS: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const OPEN_KEYS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

/// A pool's `nodeLabels`, as a map of text.
pub(super) fn read(fields: &mut Fields, os: Os) -> Tree {
    let written = fields.optional("nodeLabels", texts);
    let mut labels = written.unwrap_or_else(|| Tree::empty_map(&fields.origin().at_line(None)));
    labels.prune(&|_, value| value.is_null());
    for (key, value) in labels.entries() {
        let expanded = with_expressions_filled(&text(value).unwrap_or_default(), os);
        if let Some(message) = key_problem(key) {
            fields.refuse(value.fault(message));
        } else if !is_label("key", &expanded) {
            fields.refuse(value.fault(
                "a label's value must be at most 63 letters, digits, `.`, `_` and `-`, \
                 and start and end with a letter or digit",
            ));
        }
    }
    labels
}

/// `projectPrefix`, with which a label of every worker starts.
pub(super) fn prefix(tree: &Tree) -> Result<String, Fault> {
    let prefix = text(tree)?;
    match key_problem(&format!("{prefix}/node-group")) {
        Some(_) => Err(tree.fault("must be a domain name outside of kubernetes.io and k8s.io")),
        None => Ok(prefix),
    }
}

/// A layer of a kubeadm spec, with the labels in these of its `sections`.
pub(super) fn layer(labels: &Tree, sections: &[&str]) -> Tree {
    let pairs = labels.entries();
    let pairs = pairs.map(|(key, value)| format!("{key}={}", text(value).unwrap_or_default()));
    let argument = Vec::from_iter(pairs).join(",");
    let mut layer = Tree::empty_map(&labels.origin);
    for section in sections.iter().filter(|_| !labels.is_empty()) {
        let path = format!("{section}.nodeRegistration.kubeletExtraArgs.node-labels");
        layer.put(&path, argument.as_str());
    }
    layer
}

fn key_problem(key: &str) -> Option<&'static str> {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_within = |parent: &&str| format!(".{domain}").ends_with(&format!(".{parent}"));
    let is_open = OPEN_DOMAINS.iter().any(is_within) || OPEN_KEYS.contains(&key);
    if !is_label(key, "") {
        Some("a label's key must be a name such as `tier` or `example.org/tier`")
    } else if RESERVED_DOMAINS.iter().any(is_within) && !is_open {
        Some(
            "the kubelet refuses to start with this label; use node.kubernetes.io/ or your own domain",
        )
    } else {
        None
    }
}

fn is_label(key: &str, value: &str) -> bool {
    let object = json!({"metadata": {"name": "node", "labels": {key: value}}});
    validate_metadata(&object, NameRule::DnsSubdomain).is_empty()
}

/// With a letter in place of each expression that the node will expand.
fn with_expressions_filled(value: &str, os: Os) -> String {
    let (open, close) = match os {
        Os::Ubuntu => ("{{", "}}"),
        Os::Flatcar => ("${", "}"),
    };
    let mut parts = value.split(open);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(close) {
            Some((_, rest)) => filled.extend(["x", rest]),
            None => filled.push_str(open),
        }
    }
    filled
}
