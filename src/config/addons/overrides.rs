//! The user's `addons` key, in the shape that the `openstack-cluster` chart gives it.

use std::path::Path;

use serde_json::json;

use super::catalogue::{self, Entry};
use super::storage::StorageClass;
use super::{Chart, chart};
use crate::fields::{Fields, NOT_SUPPORTED};
use crate::scalars::{self, flag};
use crate::tree::{Lists, Tree};

/// The chart's other add-ons, under the key that holds them. They may only be turned off.
const OTHERS: [(&str, &[&str]); 2] = [
    (
        "",
        &[
            "amdGPUOperator",
            "certManager",
            "etcdDefrag",
            "headlamp",
            "ingress",
            "intelDevicePlugin",
            "mellanoxNetworkOperator",
            "monitoring",
            "nodeFeatureDiscovery",
            "nodeProblemDetector",
            "nvidiaGPUOperator",
            "reloader",
        ],
    ),
    ("openstack", &["csiManila", "k8sKeystoneAuth"]),
];

/// The chart's other keys, under the key that holds them.
const LATER: [(&str, &[&str]); 5] = [
    ("", &["csi", "custom"]),
    ("cni", &["cilium"]),
    ("cni.calico", &["globalNetworkPolicy"]),
    ("openstack", &["cloudConfig", "targetNamespace"]),
    ("openstack.csiCinder", &["additionalStorageClasses"]),
];

/// An entry of the catalogue, with what the user said about it.
pub(super) struct Wanted {
    pub(super) entry: &'static Entry,
    /// False if any `enabled` above it is, and otherwise true if any is.
    pub(super) enabled: Option<bool>,
    pub(super) chart: Chart,
    pub(super) values: Option<Tree>,
    pub(super) storage_class: Option<StorageClass>,
}

pub(super) struct Reader<'a> {
    pub(super) entries: &'static [Entry],
    pub(super) dir: &'a Path,
    pub(super) minor: Option<u64>,
}

impl Reader<'_> {
    /// Reads the map at the dotted `path` under `addons`, and so every add-on within it.
    pub(super) fn read(&self, fields: &mut Fields, path: &str, above: Option<bool>) -> Vec<Wanted> {
        let enabled = match (above, fields.optional("enabled", flag)) {
            (Some(false), _) => Some(false),
            (above, here) => here.or(above),
        };
        other_keys(fields, path);
        if let Some(entry) = self.entries.iter().find(|entry| entry.key == path) {
            return vec![self.addon(fields, entry, enabled)];
        }
        let prefix = if path.is_empty() {
            String::new()
        } else {
            format!("{path}.")
        };
        let mut keys: Vec<&'static str> = Vec::new();
        let mut wanted = Vec::new();
        for rest in self
            .entries
            .iter()
            .filter_map(|entry| entry.key.strip_prefix(&prefix))
        {
            let key = rest.split_once('.').map_or(rest, |(key, _)| key);
            if !keys.contains(&key) {
                keys.push(key);
                let path = format!("{prefix}{key}");
                wanted.extend(fields.section(key, |fields| self.read(fields, &path, enabled)));
            }
        }
        wanted
    }

    fn addon(&self, fields: &mut Fields, entry: &'static Entry, enabled: Option<bool>) -> Wanted {
        let default = Chart {
            repository: Some(entry.chart.repo.clone()),
            name: entry.chart.name.clone(),
            version: entry.version(self.minor),
            ..Chart::default()
        };
        let values = match entry.values_key.split_once('.') {
            Some((section, key)) => fields.section(section, |fields| {
                fields.not_supported(&["namespace"]);
                fields.optional(key, scalars::map)
            }),
            None => fields.optional(&entry.values_key, scalars::map),
        };
        if let Some(id) = entry
            .id_value
            .as_ref()
            .and_then(|path| values.as_ref()?.get(path))
        {
            fields.refuse(id.fault("is the installation's ID, which marks what the cluster owns"));
        }
        let storage_class = entry.default_storage_class.as_ref().and_then(|defaults| {
            let mut merged = Tree::new(defaults.clone(), &catalogue::origin());
            if let Some(written) = fields.optional("defaultStorageClass", scalars::map) {
                merged.merge(written, Lists::Replace);
            }
            fields.nested(&merged, StorageClass::read)
        });
        Wanted {
            entry,
            enabled,
            chart: fields.section("chart", |fields| chart::read(fields, default, self.dir)),
            values,
            storage_class,
        }
    }
}

fn other_keys(fields: &mut Fields, path: &str) {
    let under = |table: &[(&str, &'static [&'static str])]| {
        let found = table.iter().find(|(parent, _)| *parent == path);
        found.map_or(&[][..], |(_, keys)| keys)
    };
    fields.not_supported(under(&LATER));
    for key in under(&OTHERS) {
        fields.optional(key, |tree| {
            match tree.to_value() == json!({"enabled": false}) {
                true => Ok(()),
                false => Err(tree.fault(format!("{NOT_SUPPORTED}, except for `enabled: false`"))),
            }
        });
    }
    if path == "cni" {
        fields.optional("type", |tree| match scalars::text(tree)?.as_str() {
            "calico" => Ok(()),
            _ => Err(tree.fault(format!("a CNI other than calico is {NOT_SUPPORTED}"))),
        });
    }
}
