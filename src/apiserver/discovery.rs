//! The pages that tell a client what is served, in the legacy and the aggregated form.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use axum::response::Response;
use http::StatusCode;
use serde_json::{Value, json};

use crate::builtins::Rules;
use crate::kind::{self, Resource};
use crate::object;
use crate::registry::Registry;
use crate::request::reply;
use crate::status::{Result, Status};
use crate::view::accepted_json;
use crate::write::Subresource;

/// The minor release of Kubernetes whose behaviour the server follows.
const MINOR: &str = "34";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

pub(crate) enum Page {
    Root,
    Version,
    CoreVersions,
    Groups,
    Group(String),
    /// Of an apiVersion.
    Resources(String),
}

struct Group {
    name: String,
    /// The preferred one first.
    versions: Vec<(String, Vec<Resource>)>,
}

pub(crate) fn page(registry: &Registry, page: &Page, accept: &str) -> Result<Response> {
    let (core, named): (Vec<Group>, Vec<Group>) =
        groups(registry).partition(|group| group.name.is_empty());
    let wants_aggregated = accepted_json(accept).find_map(|parameters| match parameters {
        ["APIGroupDiscoveryList", "apidiscovery.k8s.io", "v2"] => Some(true),
        ["", ..] => Some(false),
        _ => None,
    });
    let document = match page {
        Page::CoreVersions if wants_aggregated == Some(true) => return Ok(aggregated(&core)),
        Page::Groups if wants_aggregated == Some(true) => return Ok(aggregated(&named)),
        Page::Root => json!({
            "paths": ["/api", "/apis", "/healthz", "/livez", "/openapi/v3", "/readyz", "/version"],
        }),
        Page::Version => version(),
        Page::CoreVersions => {
            let versions = core.iter().flat_map(|group| &group.versions);
            let names = Vec::from_iter(versions.map(|(name, _)| name));
            json!({"kind": "APIVersions", "versions": names, "serverAddressByClientCIDRs": []})
        }
        Page::Groups => {
            let groups = Vec::from_iter(named.iter().map(legacy_group));
            json!({"apiVersion": "v1", "kind": "APIGroupList", "groups": groups})
        }
        Page::Group(name) => {
            let group = named.iter().find(|group| group.name == *name);
            let mut group = legacy_group(group.ok_or_else(Status::unknown_path)?);
            object::set(&mut group, "apiVersion", "v1");
            object::set(&mut group, "kind", "APIGroup");
            group
        }
        Page::Resources(api_version) => {
            let resources = registry.served_in(api_version)?;
            json!({
                "apiVersion": "v1",
                "kind": "APIResourceList",
                "groupVersion": api_version,
                "resources": Vec::from_iter(resources.iter().flat_map(legacy_resources)),
            })
        }
    };
    Ok(reply::json(&document))
}

fn version() -> Value {
    json!({
        "major": "1",
        "minor": MINOR,
        "emulationMajor": "1",
        "emulationMinor": MINOR,
        "gitVersion": format!("v1.{MINOR}.0+capo-boot"),
        "gitCommit": "",
        "gitTreeState": "",
        "buildDate": "",
        "goVersion": "",
        "compiler": "rustc",
        "platform": format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH),
    })
}

fn groups(registry: &Registry) -> impl Iterator<Item = Group> {
    let mut groups: BTreeMap<String, BTreeMap<String, Vec<Resource>>> = BTreeMap::new();
    for resource in registry.served() {
        let versions = groups.entry(resource.kind.group.clone()).or_default();
        let resources = versions.entry(resource.version.name.clone()).or_default();
        resources.push(resource);
    }
    groups.into_iter().map(|(name, versions)| {
        let mut versions = Vec::from_iter(versions);
        versions.sort_by_key(|(version, _)| Reverse(maturity(version)));
        Group { name, versions }
    })
}

/// Stable ranks above beta, and beta above alpha; names of any other form come last.
pub(crate) fn maturity(version: &str) -> Option<(u8, u32, u32)> {
    let version = version.strip_prefix('v')?;
    for (rank, stage) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = version.split_once(stage) {
            return Some((rank, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, version.parse().ok()?, 0))
}

fn verbs(resource: &Resource) -> Vec<&'static str> {
    let verbs = match resource.kind.rules {
        Rules::Custom => "delete deletecollection get list patch create update watch",
        Rules::Namespace => "create delete get list patch update watch",
        _ => "create delete deletecollection get list patch update watch",
    };
    verbs.split(' ').collect()
}

fn subresources(resource: &Resource) -> impl Iterator<Item = Subresource> {
    let Resource { kind, version } = resource;
    let served = [
        (Subresource::Finalize, kind.rules == Rules::Namespace),
        (Subresource::Status, version.has_status),
        (Subresource::Scale, version.scale.is_some()),
    ];
    served
        .into_iter()
        .filter_map(|(part, is_served)| is_served.then_some(part))
}

fn subresource_verbs(part: Subresource) -> &'static [&'static str] {
    match part {
        Subresource::Finalize => &["update"],
        _ => &["get", "patch", "update"],
    }
}

fn scale_kind() -> Value {
    json!({"group": "autoscaling", "version": "v1", "kind": "Scale"})
}

fn without_empty(mut entry: Value) -> Value {
    if let Value::Object(members) = &mut entry {
        members.retain(|_, value| !object::is_empty(value));
    }
    entry
}

fn legacy_group(group: &Group) -> Value {
    let describe = |(version, _): &(String, _)| {
        json!({
            "groupVersion": kind::api_version(&group.name, version),
            "version": version,
        })
    };
    let versions = Vec::from_iter(group.versions.iter().map(describe));
    json!({
        "name": group.name,
        "versions": versions,
        "preferredVersion": versions.first(),
    })
}

fn legacy_resources(resource: &Resource) -> Vec<Value> {
    let (names, namespaced) = (&resource.kind.names, resource.kind.namespaced);
    let mut entries = vec![without_empty(json!({
        "name": names.plural,
        "singularName": names.singular,
        "kind": names.kind,
        "namespaced": namespaced,
        "shortNames": names.short_names,
        "categories": names.categories,
        "verbs": verbs(resource),
    }))];
    for part in subresources(resource) {
        let mut entry = match part {
            Subresource::Scale => scale_kind(),
            _ => json!({"kind": names.kind}),
        };
        object::set(&mut entry, "name", [&names.plural, part.name()].join("/"));
        object::set(&mut entry, "singularName", "");
        object::set(&mut entry, "namespaced", namespaced);
        object::set(&mut entry, "verbs", subresource_verbs(part));
        entries.push(entry);
    }
    entries
}

fn aggregated(groups: &[Group]) -> Response {
    let version = |(name, resources): &(String, Vec<Resource>)| {
        let resources = Vec::from_iter(resources.iter().map(aggregated_resource));
        json!({"version": name, "freshness": "Current", "resources": resources})
    };
    let group = |group: &Group| {
        let versions = Vec::from_iter(group.versions.iter().map(version));
        json!({"metadata": without_empty(json!({"name": group.name})), "versions": versions})
    };
    let document = json!({
        "apiVersion": "apidiscovery.k8s.io/v2",
        "kind": "APIGroupDiscoveryList",
        "metadata": {},
        "items": Vec::from_iter(groups.iter().map(group)),
    });
    reply::bytes(StatusCode::OK, AGGREGATED, document.to_string())
}

fn aggregated_resource(resource: &Resource) -> Value {
    let names = &resource.kind.names;
    let subresource = |part: Subresource| {
        let kind = match part {
            Subresource::Scale => scale_kind(),
            _ => resource.group_version_kind(),
        };
        json!({"subresource": part.name(), "responseKind": kind, "verbs": subresource_verbs(part)})
    };
    without_empty(json!({
        "resource": names.plural,
        "singularResource": names.singular,
        "responseKind": resource.group_version_kind(),
        "scope": resource.kind.scope(),
        "shortNames": names.short_names,
        "categories": names.categories,
        "verbs": verbs(resource),
        "subresources": Vec::from_iter(subresources(resource).map(subresource)),
    }))
}
