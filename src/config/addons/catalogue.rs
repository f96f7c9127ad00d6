//! The entries of `manifests/addons.yaml`, which explains the fields.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use crate::{Fault, Origin, directory};

const CATALOGUE: &str = include_str!("../../../manifests/addons.yaml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) key: String,
    pub(super) values_key: String,
    #[serde(default)]
    pub(super) first: bool,
    pub(super) namespace: String,
    pub(super) chart: Source,
    #[serde(default)]
    pub(super) versions: BTreeMap<u64, String>,
    pub(super) id_value: Option<String>,
    #[serde(default)]
    pub(super) cloud_config: Vec<String>,
    pub(super) values: Value,
    pub(super) values_without_workers: Option<Value>,
    pub(super) pod_network: Option<PodNetwork>,
    #[serde(default)]
    pub(super) security_rules: Vec<Value>,
    pub(super) default_storage_class: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub(super) repo: String,
    pub(super) name: String,
    version: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct PodNetwork {
    pub(super) default: String,
    pub(super) pools_value: String,
    pub(super) pool: Value,
}

pub(super) fn origin() -> Origin {
    Origin::file("the add-on catalogue")
}

pub(super) fn entries() -> Result<&'static [Entry], Fault> {
    static ENTRIES: LazyLock<Result<Vec<Entry>, Fault>> = LazyLock::new(parse);
    ENTRIES.as_deref().map_err(Fault::clone)
}

fn parse() -> Result<Vec<Entry>, Fault> {
    let tree = directory::built_in(CATALOGUE, &origin())?;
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
        nearest
            .map(|(_, version)| version)
            .or(self.chart.version.as_ref())
            .cloned()
    }
}
