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

/// The minor release of Kubernetes whose behaviour the server follows.
const MINOR: &str = "34";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const SUBRESOURCE_VERBS: [&str; 3] = ["get", "patch", "update"];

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
            legacy_group(group.ok_or_else(Status::unknown_path)?)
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
fn maturity(version: &str) -> Option<(u8, u32, u32)> {
    let version = version.strip_prefix('v')?;
    for (rank, stage) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = version.split_once(stage) {
            return Some((rank, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, version.parse().ok()?, 0))
}

fn verbs(resource: &Resource) -> Vec<&'static str> {
    let mut verbs = vec![
        "create", "delete", "get", "list", "patch", "update", "watch",
    ];
    if resource.kind.rules != Rules::Namespace {
        verbs.push("deletecollection");
    }
    verbs
}

/// Each with the group, version and kind that it answers with.
fn subresources(resource: &Resource) -> impl Iterator<Item = (&'static str, Value)> {
    let scale = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});
    let scale = resource.version.scale.as_ref().map(|_| ("scale", scale));
    let status = ("status", resource.group_version_kind());
    let status = resource.version.has_status.then_some(status);
    scale.into_iter().chain(status)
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
        "apiVersion": "v1",
        "kind": "APIGroup",
        "name": group.name,
        "versions": versions,
        "preferredVersion": versions.first(),
    })
}

fn legacy_resources(resource: &Resource) -> Vec<Value> {
    let (names, namespaced) = (&resource.kind.names, resource.kind.namespaced);
    let mut entries = vec![json!({
        "name": names.plural,
        "singularName": names.singular,
        "kind": names.kind,
        "namespaced": namespaced,
        "shortNames": names.short_names,
        "categories": names.categories,
        "verbs": verbs(resource),
    })];
    for (name, mut entry) in subresources(resource) {
        object::set(&mut entry, "name", format!("{}/{name}", names.plural));
        object::set(&mut entry, "singularName", "");
        object::set(&mut entry, "namespaced", namespaced);
        object::set(&mut entry, "verbs", SUBRESOURCE_VERBS);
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
        json!({"metadata": {"name": group.name}, "versions": versions})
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
    let subresource = |(name, kind): (&str, Value)| {
        json!({
            "subresource": name,
            "responseKind": kind,
            "verbs": SUBRESOURCE_VERBS,
        })
    };
    json!({
        "resource": names.plural,
        "singularResource": names.singular,
        "responseKind": resource.group_version_kind(),
        "scope": resource.kind.scope(),
        "shortNames": names.short_names,
        "categories": names.categories,
        "verbs": verbs(resource),
        "subresources": Vec::from_iter(subresources(resource).map(subresource)),
    })
}
