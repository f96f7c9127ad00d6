//! What the server knows about a kind of object, whether it is built in or comes from a CRD.

mod column;
pub(crate) mod definition;
mod schema;

use std::fmt;
use std::sync::Arc;

use machinery::schema::NameRule;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use self::column::Column;
pub(crate) use self::schema::LazySchema;
use crate::builtins::Rules;
use crate::webhook::Endpoint;

pub(crate) struct Kind {
    pub group: String,
    pub names: Names,
    pub namespaced: bool,
    pub versions: Vec<Arc<Version>>,
    /// The start of its objects' keys.
    pub prefix: String,
    /// The apiVersion in which its objects are written.
    pub storage: String,
    pub conversion: Conversion,
    pub rules: Rules,
    pub name_rule: NameRule,
    pub counts_generations: bool,
    /// The uid and generation of its CRD.
    pub definition_uid: String,
    pub definition_generation: i64,
    /// Cancelled when the CRD changes or goes, which ends the kind's watches.
    pub retired: CancellationToken,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Names {
    pub kind: String,
    pub list_kind: String,
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

pub(crate) enum Conversion {
    /// The versions differ only in `apiVersion`.
    None,
    /// Top-level fields have other names in the store: served, then stored.
    Rename(&'static [(&'static str, &'static str)]),
    Webhook(Endpoint),
}

pub(crate) struct Version {
    pub name: String,
    pub api_version: String,
    pub served: bool,
    pub schema: LazySchema,
    pub has_status: bool,
    pub scale: Option<ScalePaths>,
    pub columns: Vec<Column>,
    /// What a field selector may name, with its dotted path.
    pub selectable_fields: Vec<(String, String)>,
    pub deprecation: Option<String>,
}

/// Paths such as `.spec.replicas`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ScalePaths {
    pub spec_replicas_path: String,
    pub status_replicas_path: String,
    pub label_selector_path: Option<String>,
}

/// A kind in one of its versions: what a URL names.
#[derive(Clone)]
pub(crate) struct Resource {
    pub kind: Arc<Kind>,
    pub version: Arc<Version>,
}

impl Resource {
    pub(crate) fn group_version_kind(&self) -> Value {
        let Self { kind, version } = self;
        json!({"group": kind.group, "version": version.name, "kind": kind.names.kind})
    }
}

impl Kind {
    pub(crate) fn scope(&self) -> &'static str {
        if self.namespaced {
            "Namespaced"
        } else {
            "Cluster"
        }
    }

    /// The key of an object or, with an empty name, the start of a namespace's keys.
    pub(crate) fn key(&self, namespace: Option<&str>, name: &str) -> String {
        match namespace {
            Some(namespace) => format!("{}{namespace}/{name}", self.prefix),
            None => format!("{}{name}", self.prefix),
        }
    }

    pub(crate) fn version(&self, api_version: &str) -> Option<&Arc<Version>> {
        let mut versions = self.versions.iter();
        versions.find(|version| version.api_version == api_version)
    }

    pub(crate) fn served(self: &Arc<Self>) -> impl Iterator<Item = Resource> {
        let served = self.versions.iter().filter(|version| version.served);
        served.map(|version| self.resource(version))
    }

    pub(crate) fn resource(self: &Arc<Self>, version: &Arc<Version>) -> Resource {
        Resource {
            kind: self.clone(),
            version: version.clone(),
        }
    }

    pub(crate) fn qualify(&self, name: &str) -> String {
        match self.group.as_str() {
            "" => name.to_owned(),
            group => format!("{name}.{group}"),
        }
    }
}

/// Such as `clusters.cluster.x-k8s.io`, which is also the name of its CRD.
impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.qualify(&self.names.plural))
    }
}

pub(crate) fn api_version(group: &str, version: &str) -> String {
    match group {
        "" => version.to_owned(),
        _ => format!("{group}/{version}"),
    }
}

pub(crate) fn key_prefix(group: &str, plural: &str) -> String {
    // A CRD's group has a dot, so it is never `core`.
    let group = if group.is_empty() { "core" } else { group };
    format!("{}{group}/{plural}/", crate::KEY_PREFIX)
}
