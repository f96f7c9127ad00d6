//! Kinds that need no CRD. The caller supplies them as data; a few also have rules of their own.

mod columns;
mod data;
mod definition;
mod event;
pub(crate) mod finalizer;
mod namespace;
mod rules;
mod standard;
pub(crate) mod typed;

use std::sync::Arc;

use bytes::Bytes;
use machinery::schema::NameRule;
use tokio_util::sync::CancellationToken;

pub(crate) use definition::CLEANUP_FINALIZER;
pub(crate) use rules::Rules;
pub(crate) use standard::configuring_kinds;
pub use standard::standard_kinds;

use crate::kind::{self, Column, Conversion, Kind, LazySchema, Names, ScalePaths, Version};

pub(crate) const NAMESPACES: &str = "namespaces";
pub(crate) const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";
/// These always exist.
pub(crate) const STANDARD_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];
const SCHEMALESS: &str = r#"{"type": "object", "x-kubernetes-preserve-unknown-fields": true}"#;

/// A kind that is served without a CRD, in one version.
#[derive(Clone, Debug, Default)]
pub struct BuiltinKind {
    /// Empty for the core group.
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    pub short_names: &'static [&'static str],
    pub categories: &'static [&'static str],
    /// An `openAPIV3Schema` as JSON, with `x-protobuf` field numbers if clients send protobuf.
    /// Without one, every field is kept and none is checked.
    pub schema: Option<&'static str>,
    pub has_status_subresource: bool,
    /// Over `spec.replicas` and `status.replicas`.
    pub has_scale_subresource: bool,
    pub counts_generations: bool,
    /// Without one, a name is a DNS subdomain.
    pub name_rule: Option<NameRule>,
    /// After the name. Without any, the age is shown.
    pub columns: Vec<Column>,
    /// What a field selector may name besides name and namespace, each with its dotted path.
    /// Of several paths for one name, the first that holds a value counts.
    pub selectable_fields: &'static [(&'static str, &'static str)],
    pub view_of: Option<ViewOf>,
}

/// Makes a kind another view of the objects of the kind with the same plural in `group`.
#[derive(Clone, Debug)]
pub struct ViewOf {
    pub group: &'static str,
    pub version: &'static str,
    /// Top-level fields: the name in this view, then the name in the other.
    pub renamed_fields: &'static [(&'static str, &'static str)],
}

impl From<BuiltinKind> for Kind {
    fn from(builtin: BuiltinKind) -> Self {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect();
        let (stored_group, stored_version, conversion) = match builtin.view_of {
            Some(view) => (
                view.group,
                view.version,
                Conversion::Rename(view.renamed_fields),
            ),
            None => (builtin.group, builtin.version, Conversion::None),
        };
        let schema = builtin.schema.unwrap_or(SCHEMALESS);
        let selectable = builtin.selectable_fields.iter();
        let version = Version {
            name: builtin.version.to_owned(),
            api_version: kind::api_version(builtin.group, builtin.version),
            served: true,
            schema: LazySchema::new(Bytes::from_static(schema.as_bytes())),
            has_status: builtin.has_status_subresource,
            scale: builtin.has_scale_subresource.then(|| ScalePaths {
                spec_replicas_path: ".spec.replicas".to_owned(),
                status_replicas_path: ".status.replicas".to_owned(),
                label_selector_path: None,
            }),
            columns: builtin.columns,
            selectable_fields: selectable
                .map(|&(name, path)| (name.to_owned(), path.to_owned()))
                .collect(),
            deprecation: None,
        };
        Self {
            group: builtin.group.to_owned(),
            names: Names {
                kind: builtin.kind.to_owned(),
                list_kind: format!("{}List", builtin.kind),
                plural: builtin.plural.to_owned(),
                singular: builtin.kind.to_lowercase(),
                short_names: owned(builtin.short_names),
                categories: owned(builtin.categories),
            },
            namespaced: builtin.namespaced,
            versions: vec![Arc::new(version)],
            prefix: kind::key_prefix(stored_group, builtin.plural),
            storage: kind::api_version(stored_group, stored_version),
            conversion,
            rules: Rules::of(builtin.group, builtin.kind),
            name_rule: builtin.name_rule.unwrap_or(NameRule::DnsSubdomain),
            counts_generations: builtin.counts_generations,
            definition_uid: String::new(),
            definition_generation: 0,
            retired: CancellationToken::new(),
        }
    }
}
