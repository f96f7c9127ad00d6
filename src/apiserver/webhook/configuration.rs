//! The admission webhooks that a configuration lists, and which requests each one wants.

mod validate;

use std::sync::Arc;
use std::time::Duration;

use machinery::selector::LabelSelector;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use validate::validate;

use super::{ClientConfig, Endpoint};
use crate::kind::Resource;
use crate::object;
use crate::record::Record;
use crate::status::{Result, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Mutating,
    Validating,
}

pub(crate) struct Hook {
    pub name: String,
    pub phase: Phase,
    pub endpoint: Endpoint,
    pub ignores_failures: bool,
    pub wants_reinvocation: bool,
    pub namespace_selector: LabelSelector,
    pub object_selector: LabelSelector,
    matches_equivalents: bool,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Configuration {
    #[serde(default)]
    webhooks: Vec<HookSpec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HookSpec {
    name: String,
    client_config: ClientConfig,
    admission_review_versions: Vec<String>,
    timeout_seconds: u64,
    failure_policy: String,
    match_policy: String,
    reinvocation_policy: Option<String>,
    namespace_selector: Value,
    object_selector: Value,
    #[serde(default)]
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    operations: Vec<String>,
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    scope: String,
}

pub(crate) fn read(record: &Record, phase: Phase) -> Result<Vec<Arc<Hook>>> {
    let Configuration { webhooks } = record.parse()?;
    let selector = |source| LabelSelector::from_object(&source).map_err(Status::internal);
    let read_hook = |spec: HookSpec| {
        let timeout = Duration::from_secs(spec.timeout_seconds);
        Ok(Arc::new(Hook {
            name: spec.name,
            phase,
            endpoint: Endpoint::new(spec.client_config, &spec.admission_review_versions, timeout)?,
            ignores_failures: spec.failure_policy == "Ignore",
            wants_reinvocation: spec.reinvocation_policy.as_deref() == Some("IfNeeded"),
            namespace_selector: selector(spec.namespace_selector)?,
            object_selector: selector(spec.object_selector)?,
            matches_equivalents: spec.match_policy == "Equivalent",
            rules: spec.rules,
        }))
    };
    webhooks.into_iter().map(read_hook).collect()
}

/// The two kinds of configuration share a schema, but only one has this field.
pub(crate) fn normalize(configuration: &mut Value, phase: Phase) {
    const POLICY: &str = "reinvocationPolicy";
    let webhooks = configuration
        .get_mut("webhooks")
        .and_then(Value::as_array_mut);
    for webhook in webhooks.into_iter().flatten() {
        match phase {
            Phase::Mutating => object::set_if_absent(webhook, POLICY, "Never"),
            Phase::Validating => drop(object::remove(webhook, POLICY)),
        }
    }
}

impl Hook {
    /// The version in which the hook wants to see this request, if its rules cover it.
    pub(crate) fn wanted_version(
        &self,
        operation: &str,
        resource: &Resource,
        subresource: &str,
    ) -> Option<Resource> {
        let equivalents = resource.kind.served().filter(|_| self.matches_equivalents);
        let mut candidates = std::iter::once(resource.clone()).chain(equivalents);
        candidates.find(|candidate| {
            let mut rules = self.rules.iter();
            rules.any(|rule| rule.covers(operation, candidate, subresource))
        })
    }
}

impl Rule {
    fn covers(&self, operation: &str, resource: &Resource, subresource: &str) -> bool {
        let Resource { kind, version } = resource;
        let fits = |pattern: &str, value: &str| pattern == "*" || pattern == value;
        let lists = |patterns: &[String], value| patterns.iter().any(|each| fits(each, value));
        let names_resource = |pattern: &String| {
            let (plural, sub) = pattern.split_once('/').unwrap_or((pattern, ""));
            fits(plural, &kind.names.plural) && fits(sub, subresource)
        };
        self.resources.iter().any(names_resource)
            && lists(&self.operations, operation)
            && lists(&self.api_groups, &kind.group)
            && lists(&self.api_versions, &version.name)
            && fits(&self.scope, kind.scope())
    }
}
