//! A chart's values: the user's, over the catalogue's.

use ipnet::IpNet;
use serde_json::{Value, json};

use super::catalogue::{self, Entry, Pools, SizeLimit};
use super::switches::Switches;
use crate::Fault;
use crate::cluster::{self, Cluster};
use crate::fields::Fields;
use crate::scalars::{self, text};
use crate::tree::{Content, Lists, Tree};

/// How Jinja begins where the chart's add-on provider would run it. Helm's `{{` is left alone.
const JINJA: [&str; 4] = ["{% ", "{%-", "{{ cluster.", "{{ infra_cluster."];
/// A quantity's suffixes, and the bytes that each stands for.
const UNITS: [(&str, f64); 6] = [
    ("Mi", MIB),
    ("Gi", MIB * 1024.0),
    ("Ti", MIB * MIB),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
];
const MIB: f64 = 1024.0 * 1024.0;

/// The map under `values`, which only the chart can check.
pub(super) fn read(fields: &mut Fields) -> Tree {
    let written = fields.optional("values", scalars::map);
    let mut values = written.unwrap_or_else(|| Tree::empty_map(fields.origin()));
    keep_text(&mut values, "", fields);
    values
}

/// Digits with a leading zero are text, except in a file mode, where they are octal as in Helm.
fn keep_text(tree: &mut Tree, key: &str, fields: &mut Fields) {
    match &mut tree.content {
        Content::Map(entries) => {
            for (key, entry) in entries {
                keep_text(entry, key, fields);
            }
        }
        Content::List(items) => items.iter_mut().for_each(|it| keep_text(it, key, fields)),
        Content::Scalar { spelling, value } => {
            let is_respelt = value
                .as_number()
                .is_some_and(|it| it.to_string() != *spelling);
            if is_respelt && !key.to_lowercase().ends_with("mode") {
                if spelling.bytes().all(|byte| byte.is_ascii_digit()) {
                    *value = spelling.as_str().into();
                } else {
                    let message =
                        "is read as a number, as in Helm; if it is text, put it in quotes";
                    fields.warn(tree.origin.fault(message));
                }
            } else if JINJA.iter().any(|start| spelling.contains(start)) {
                let message = "looks like Jinja, which is not run: the chart gets this very text";
                fields.warn(tree.origin.fault(message));
            }
        }
    }
}

pub(super) struct Layers<'a> {
    /// All of `addons`.
    pub(super) written: &'a Tree,
    pub(super) switches: &'a Switches,
    pub(super) cluster: &'a Cluster,
    pub(super) minor: Option<u64>,
}

impl Layers<'_> {
    /// A null in `own` stays, for Helm to remove the chart's default.
    pub(super) fn under(&self, entry: &Entry, own: &Tree) -> Result<Tree, Fault> {
        let is_wanted = |option: &str| {
            let switch = format!("{}.{option}.enabled", entry.key);
            self.written.flag_at(&switch) != Some(false)
        };
        let with = entry.values_with.iter();
        let with = with.filter(|(other, _)| self.switches.is_on(other));
        let options = entry.options.iter().filter(|(key, _)| is_wanted(key));
        let more = with.chain(options).map(|(_, layer)| layer);
        let mut values = Tree::empty_map(&catalogue::origin());
        for layer in entry.values.iter().chain(more) {
            values.merge(catalogue::tree(layer), Lists::Replace);
        }
        if !self.cluster.has_workers {
            let taint =
                json!({"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"});
            for path in &entry.tolerations {
                values.append(path, taint.clone());
            }
        }
        if let Some(minor) = self.minor.filter(|_| !entry.image_tags.is_empty()) {
            let tag = entry.image_tags.get(&minor).cloned();
            values.put("image.tag", tag.unwrap_or_else(|| format!("v1.{minor}.0")));
        }
        if let Some(pods) = &entry.pod_network
            && let Some(pools) = pods
                .pools
                .as_ref()
                .filter(|it| own.get(&it.value).is_none())
        {
            values.put(&pools.value, self.pools(pools, &pods.default)?);
        }
        values.merge(own.clone(), Lists::Replace);
        if let Some(limit) = &entry.size_limit
            && values.get(&limit.value).is_none()
            && let Some(size) = share(&values, limit)
        {
            values.put(&limit.value, size);
        }
        Ok(values)
    }

    fn pools(&self, pools: &Pools, default: &str) -> Result<Value, Fault> {
        let cidr = match self.cluster.pod_networks() {
            [] => default.into(),
            [only] if matches!(cluster::network(only), Some(IpNet::V4(_))) => only.to_value(),
            [.., last] => {
                return Err(last.fault(format!(
                    "the default CNI takes one IPv4 network; for others, set {} in its values",
                    pools.value
                )));
            }
        };
        let mut pool = catalogue::tree(&pools.each);
        pool.put("cidr", cidr);
        Ok(json!([pool.to_value()]))
    }
}

fn share(values: &Tree, limit: &SizeLimit) -> Option<String> {
    let quantity = text(values.get(&limit.of)?).ok()?;
    let bytes = UNITS.iter().find_map(|(suffix, unit)| {
        Some(quantity.strip_suffix(suffix)?.parse::<f64>().ok()? * unit)
    })?;
    let mebibytes = bytes / MIB * f64::from(limit.percent) / 100.0;
    Some(format!("{}MiB", mebibytes.floor()))
}
