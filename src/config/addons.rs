//! What goes into the new cluster: the catalogue's charts, and the directory's own `addons/`.

mod catalogue;
mod chart;
mod cloud_config;
mod overrides;
mod selection;
mod storage;

use std::path::PathBuf;

use serde_json::Value;

pub(crate) use selection::{Needs, Selection};

/// What is only known once the cluster's network exists.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub id: String,
    pub network_name: Option<String>,
    pub external_network_id: Option<String>,
    pub has_load_balancers: bool,
    pub has_volumes: bool,
    pub volume_zones: Vec<String>,
}

#[derive(Clone)]
pub struct Addon {
    pub name: String,
    pub stage: Stage,
    /// Applied in order, before the release.
    pub objects: Vec<Value>,
    pub release: Option<Release>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// As soon as the API answers, since no Node gets ready without these.
    First,
    Later,
}

/// A Helm release.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Chart,
    pub values: Value,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chart {
    /// `https://`, `http://` or `oci://`. Without one, `name` is an absolute path.
    pub repository: Option<String>,
    pub name: String,
    pub version: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub plain_http: bool,
}
