//! The kind that a stored CRD defines.

use std::sync::Arc;

use machinery::schema::NameRule;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio_util::sync::CancellationToken;

use super::{Column, Conversion, Kind, LazySchema, Names, ScalePaths, Version};
use crate::builtins::Rules;
use crate::discovery::maturity;
use crate::record::Record;
use crate::status::Result;
use crate::webhook::{ClientConfig, DEFAULT_TIMEOUT, Endpoint};

#[derive(Deserialize)]
struct Definition<'a> {
    #[serde(borrow)]
    spec: Spec<'a>,
}

#[derive(Deserialize)]
struct Spec<'a> {
    group: String,
    names: Names,
    scope: String,
    #[serde(borrow)]
    versions: Vec<VersionSpec<'a>>,
    conversion: ConversionSpec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionSpec<'a> {
    name: String,
    served: bool,
    storage: bool,
    #[serde(default)]
    deprecated: bool,
    deprecation_warning: Option<String>,
    #[serde(borrow)]
    schema: SchemaSpec<'a>,
    #[serde(default)]
    subresources: Subresources,
    #[serde(default)]
    additional_printer_columns: Vec<Column>,
    #[serde(default)]
    selectable_fields: Vec<SelectableField>,
}

#[derive(Deserialize)]
struct SchemaSpec<'a> {
    #[serde(borrow, rename = "openAPIV3Schema")]
    source: &'a RawValue,
}

#[derive(Default, Deserialize)]
struct Subresources {
    status: Option<IgnoredAny>,
    scale: Option<ScalePaths>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SelectableField {
    json_path: String,
}

#[derive(Deserialize)]
#[serde(tag = "strategy")]
enum ConversionSpec {
    None,
    Webhook { webhook: ConversionWebhook },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConversionWebhook {
    client_config: ClientConfig,
    conversion_review_versions: Vec<String>,
}

/// The kind's schemas share the record's bytes.
pub(crate) fn read(record: &Record) -> Result<Kind> {
    let Definition { spec } = record.parse()?;
    let metadata = record.metadata()?;
    let storage = spec.versions.iter().find(|version| version.storage);
    let storage = storage.map_or("", |version| &version.name);
    let storage = super::api_version(&spec.group, storage);
    let current = spec
        .versions
        .iter()
        .filter(|version| version.served && !version.deprecated);
    let best = current
        .map(|version| version.name.clone())
        .max_by_key(|name| maturity(name));
    let versions = spec.versions.into_iter();
    let versions =
        versions.map(|version| version.read(&spec.group, &spec.names, best.as_deref(), record));
    Ok(Kind {
        versions: versions.map(Arc::new).collect(),
        storage,
        prefix: super::key_prefix(&spec.group, &spec.names.plural),
        namespaced: spec.scope == "Namespaced",
        conversion: match spec.conversion {
            ConversionSpec::Webhook { webhook } => Conversion::Webhook(Endpoint::new(
                webhook.client_config,
                &webhook.conversion_review_versions,
                DEFAULT_TIMEOUT,
            )?),
            ConversionSpec::None => Conversion::None,
        },
        group: spec.group,
        names: spec.names,
        rules: Rules::Custom,
        name_rule: NameRule::DnsSubdomain,
        counts_generations: true,
        definition_uid: metadata.uid,
        definition_generation: metadata.generation,
        retired: CancellationToken::new(),
    })
}

impl VersionSpec<'_> {
    /// `best` is the most mature version that is not deprecated.
    fn read(self, group: &str, names: &Names, best: Option<&str>, record: &Record) -> Version {
        let api_version = super::api_version(group, &self.name);
        let selectable = |field: &SelectableField| {
            let path = field.json_path.trim_start_matches('.');
            (path.to_owned(), path.to_owned())
        };
        let kind = &names.kind;
        let better = best.filter(|best| maturity(best) > maturity(&self.name));
        let advice = better.map_or(String::new(), |best| format!("; use {group}/{best} {kind}"));
        let default_warning = || format!("{api_version} {kind} is deprecated{advice}");
        Version {
            name: self.name,
            served: self.served,
            schema: LazySchema::custom(record.json.slice_ref(self.schema.source.get().as_bytes())),
            has_status: self.subresources.status.is_some(),
            scale: self.subresources.scale,
            columns: self.additional_printer_columns,
            selectable_fields: self.selectable_fields.iter().map(selectable).collect(),
            deprecation: self
                .deprecated
                .then(|| self.deprecation_warning.unwrap_or_else(default_warning)),
            api_version,
        }
    }
}
