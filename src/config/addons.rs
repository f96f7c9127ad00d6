//! What goes into the new cluster: the catalogue's charts, and the directory's own `addons/`.

mod autoscaler;
mod catalogue;
mod chart;
mod chosen;
mod cloud_config;
mod custom;
mod egress_policy;
mod fingerprint;
mod manila;
mod notes;
mod overrides;
#[cfg(test)]
pub(crate) mod schema;
mod selection;
mod storage;
mod switches;
mod values;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::premises::PodEdits;
pub(crate) use catalogue::is_picked_by_an_operator;
pub(crate) use selection::{Needs, Selection};

/// What is only known once the cluster's network exists.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub id: String,
    /// Ends in `/v3`.
    pub keystone_url: String,
    pub project_id: String,
    pub region: String,
    pub network_name: Option<String>,
    pub external_network_id: Option<String>,
    /// The host and port of the Cluster's `controlPlaneEndpoint`.
    pub api_endpoint: Option<(String, u16)>,
    pub has_load_balancers: bool,
    /// The Octavia provider that capo-boot chose because the cloud offers no other.
    pub load_balancer_provider: Option<String>,
    pub has_volumes: bool,
    pub volume_zones: Vec<String>,
    /// The CIDRs of the machines' subnets.
    pub subnets: Vec<String>,
    /// Whether the nodes get images only from bundles.
    pub is_sealed: bool,
}

impl Site {
    /// One that leaves out no add-on, for when there is no cloud to ask.
    pub fn placeholder() -> Self {
        Self {
            id: crate::Installation::placeholder().id,
            keystone_url: "https://keystone.invalid/v3".to_owned(),
            api_endpoint: Some(("api.invalid".to_owned(), 6443)),
            has_load_balancers: true,
            has_volumes: true,
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub struct Addon {
    pub name: String,
    pub stage: Stage,
    /// The add-ons that must be installed first. They come earlier in the plan's list.
    pub after: Vec<String>,
    /// Applied in order, before the release. Another add-on may have the same Namespace or Secret.
    pub objects: Vec<Value>,
    pub release: Option<Release>,
    /// The images that its operator picks, and no object names.
    pub later_images: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// As soon as the API answers, since no Node gets ready without these.
    First,
    /// Once a Node is Ready.
    #[default]
    Later,
    /// Once the cluster manages itself, since these change its Cluster API objects.
    AfterPivot,
}

/// A Helm release.
#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Chart,
    pub values: Value,
    /// For the objects that it renders.
    pub edits: PodEdits,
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
