//! What the server knows about a kind of object, whether it is built in or comes from a CRD.

pub(crate) mod definition;

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use machinery::schema::{NameRule, Schema};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::builtins::Rules;
use crate::status::{Result, Status};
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

/// A column of `kubectl get`, as a CRD's `additionalPrinterColumns` has it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Column {
    pub name: String,
    /// `string`, `integer`, `number`, `boolean` or `date`.
    #[serde(rename = "type")]
    pub value_type: String,
    pub json_path: String,
    pub format: String,
    pub description: String,
    /// Above zero, the column is shown only with `-o wide`.
    pub priority: i64,
    /// Gives the cell, in place of `json_path`.
    #[serde(skip)]
    pub computed: Option<fn(&Value) -> Value>,
}

impl Column {
    pub fn new(name: &str, value_type: &str, json_path: &str) -> Self {
        Self {
            name: name.to_owned(),
            value_type: value_type.to_owned(),
            json_path: json_path.to_owned(),
            ..Self::default()
        }
    }

    pub(crate) fn name() -> Self {
        Self {
            format: "name".to_owned(),
            ..Self::new("Name", "string", ".metadata.name")
        }
    }

    pub fn age() -> Self {
        Self::new("Age", "date", ".metadata.creationTimestamp")
    }
}

/// Most versions of most kinds are never written, so a schema stays text until it is needed.
pub(crate) struct LazySchema {
    json: Bytes,
    is_built_in: bool,
    compiled: OnceLock<Result<Schema>>,
}

impl LazySchema {
    pub(crate) const fn new(json: Bytes) -> Self {
        Self {
            json,
            is_built_in: true,
            compiled: OnceLock::new(),
        }
    }

    fn custom(json: Bytes) -> Self {
        Self {
            is_built_in: false,
            ..Self::new(json)
        }
    }

    pub(crate) fn source(&self) -> Result<Value> {
        serde_json::from_slice(&self.json).map_err(unusable)
    }

    pub(crate) fn get(&self) -> Result<&Schema> {
        let compile = || {
            let schema = Schema::for_resource(&self.source()?).map_err(unusable)?;
            Ok(if self.is_built_in {
                schema.built_in()
            } else {
                schema
            })
        };
        let compiled = self.compiled.get_or_init(compile);
        compiled.as_ref().map_err(Status::clone)
    }
}

fn unusable(error: impl fmt::Display) -> Status {
    Status::internal(format!("the kind's schema is unusable: {error}"))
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
