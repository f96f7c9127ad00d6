//! The user's `addons` key, in the shape that the `openstack-cluster` chart gives it.

use std::path::Path;

use serde_json::json;

use super::catalogue::Entry;
use super::chosen::Chosen;
use super::cloud_config::CloudConfig;
use super::switches::Switches;
use super::{Chart, chart, custom, egress_policy, storage, values};
use crate::fields::Fields;
use crate::scalars::{flag, label, one_of};
use crate::tree::Tree;

/// Keys that the chart has or had, and that install nothing here: where each is, and the advice.
const ABSENT: [(&str, &str, &str); 3] = [
    (
        "",
        "clusterName",
        "the add-ons go into the directory's one cluster",
    ),
    (
        "",
        "kubernetesDashboard",
        "its successor is addons.headlamp",
    ),
    (
        "intelDevicePlugin",
        "xpuManagerMonitoring",
        "the chart installs it through Flux; put XPU Manager's manifests in addons/",
    ),
];

pub(super) struct Reader<'a> {
    pub(super) entries: &'static [Entry],
    pub(super) written: &'a Tree,
    pub(super) switches: &'a Switches,
    pub(super) dir: &'a Path,
    pub(super) minor: Option<u64>,
}

#[derive(Default)]
pub(super) struct Wishes {
    /// The rows that are on, with the user's values alone.
    pub(super) rows: Vec<(&'static Entry, Chosen)>,
    pub(super) custom: Vec<Chosen>,
    pub(super) cloud_config: CloudConfig,
}

impl Reader<'_> {
    pub(super) fn read(&self, fields: &mut Fields) -> Wishes {
        let mut wishes = Wishes::default();
        self.read_map(fields, "", &mut wishes);
        let position = |entry: &Entry| self.entries.iter().position(|it| it.name == entry.name);
        wishes.rows.sort_by_key(|(entry, _)| position(entry));
        wishes.custom = custom::read(fields, self.dir, self.switches);
        if self.written.flag_at("enabled") == Some(false) {
            fields.moot(&["custom"], "while addons.enabled is false");
            wishes.custom.clear();
        }
        wishes
    }

    /// Reads the map at the dotted `path` under `addons`, and so every add-on within it.
    fn read_map(&self, fields: &mut Fields, path: &str, wishes: &mut Wishes) {
        fields.optional("enabled", flag);
        self.shared_keys(fields, path, wishes);
        if let Some(entry) = self.entries.iter().find(|entry| entry.key == path) {
            let chosen = self.addon(fields, entry);
            if self.switches.is_on(&entry.name) {
                wishes.rows.push((entry, chosen));
            }
        }
        let prefix = match path {
            "" => String::new(),
            _ => format!("{path}."),
        };
        let mut keys: Vec<&'static str> = Vec::new();
        let below = self.entries.iter();
        for rest in below.filter_map(|entry| entry.key.strip_prefix(&prefix)) {
            let key = rest.split_once('.').map_or(rest, |(key, _)| key);
            if !keys.contains(&key) {
                keys.push(key);
                let path = format!("{prefix}{key}");
                fields.section(key, |fields| self.read_map(fields, &path, wishes));
            }
        }
    }

    /// The keys of the map at `path` that need not belong to one add-on.
    fn shared_keys(&self, fields: &mut Fields, path: &str, wishes: &mut Wishes) {
        for (_, key, advice) in ABSENT.iter().filter(|(parent, ..)| *parent == path) {
            let written = fields.raw(key);
            if let Some(tree) = written.filter(|it| it.to_value() != json!({"enabled": false})) {
                fields.warn(tree.fault(format!("has no effect: {advice}")));
            }
        }
        let namespace_keys = self.entries.iter().flat_map(|it| &it.namespace_key);
        let mut namespace_keys = namespace_keys.filter_map(|key| key.rsplit_once('.'));
        if let Some((_, key)) = namespace_keys.find(|(parent, _)| *parent == path) {
            fields.optional(key, label);
        }
        let is_any_on = |wanted: fn(&Entry) -> bool| self.switches.on().any(wanted);
        if path == "cni" {
            let charts = self.entries.iter().filter(|entry| entry.chart.is_some());
            let types: Vec<_> = charts.filter_map(|it| it.cni_type.as_deref()).collect();
            fields.optional("type", one_of(&types));
            if !is_any_on(|entry| entry.cni_type.is_some()) {
                fields.moot(&["type"], "while the CNI is off");
            }
        }
        if path == "openstack" {
            wishes.cloud_config = CloudConfig::read(fields);
            if !is_any_on(|entry| !entry.cloud_config.is_empty()) {
                fields.moot(&["cloudConfig"], "while ccm and csiCinder are off");
            }
            if !is_any_on(|it| it.namespace_key.as_deref() == Some("openstack.targetNamespace")) {
                fields.moot(&["targetNamespace"], "while its add-ons are off");
            }
        }
    }

    fn addon(&self, fields: &mut Fields, entry: &'static Entry) -> Chosen {
        let mut chosen = Chosen::new(&entry.name, &entry.namespace);
        if let Some(defaults) = &entry.egress_policy {
            chosen.objects = egress_policy::read(fields, defaults);
        }
        let Some(source) = &entry.chart else {
            return chosen;
        };
        let default = Chart {
            repository: Some(source.repo.clone()),
            name: source.name.clone(),
            version: entry.version(self.minor),
            ..Chart::default()
        };
        chosen.chart = Some(fields.section("chart", |it| chart::read(it, default, self.dir)));
        let (namespace, values) = match &entry.namespace_key {
            Some(key) => {
                let namespace = self.written.get(key).and_then(|tree| label(tree).ok());
                (namespace, values::read(fields))
            }
            None => fields.section("release", |fields| {
                (fields.optional("namespace", label), values::read(fields))
            }),
        };
        if let Some(id) = entry.id_value.as_ref().and_then(|path| values.get(path)) {
            fields.refuse(id.fault("is the installation's ID, which marks what the cluster owns"));
        }
        chosen.values = values;
        chosen.namespace = namespace.unwrap_or(chosen.namespace);
        for option in entry.options.keys() {
            fields.section(option, |fields| fields.optional("enabled", flag));
        }
        if let Some(storage) = &entry.storage {
            let is_on = self.switches.is_on(&entry.name);
            chosen.objects = storage::read(fields, storage, self.switches, is_on);
        }
        chosen
    }
}
