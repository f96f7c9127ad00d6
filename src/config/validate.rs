//! Checks objects against their CRDs, and traces each error to what the user wrote.

pub(crate) mod topology;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use machinery::field::{self, ErrorKind, Path, Segment};
use machinery::schema::{self, NameRule, Schema};
use serde_json::{Value, json};

use crate::document::Document;
use crate::tree::Tree;
use crate::{Error, Fault, error, fields, secret};

const BUILT_IN_KINDS: [&str; 2] = ["Secret", "ConfigMap"];

/// Required by the schema, but supplied by a webhook before the server looks.
const WEBHOOK_DEFAULTS: [(&str, &str); 6] = [
    ("KubeadmControlPlane", "spec.rollout.strategy.type"),
    ("MachineDeployment", "spec.rollout.strategy.type"),
    ("MachineDeployment", "spec.selector"),
    ("MachineDeployment", "spec.template.spec.clusterName"),
    ("MachineSet", "spec.selector"),
    ("MachineSet", "spec.template.spec.clusterName"),
];

pub(crate) fn check(
    documents: impl Iterator<Item = Document>,
    crds: &[Value],
) -> Result<(), Error> {
    let mut schemas = HashMap::new();
    let mut faults = Vec::new();
    for document in documents {
        let schema = match schemas.entry((document.api_version.clone(), document.kind.clone())) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => match schema_of(&document, crds) {
                Ok(schema) => entry.insert(schema),
                Err(fault) => {
                    faults.push(fault);
                    continue;
                }
            },
        };
        faults.extend(faults_of(&document, schema));
        if is_built_in(&document)
            && let Err(Error::Invalid(found)) = secret::check(&document)
        {
            faults.extend(found);
        }
    }
    error::report(faults)
}

pub(crate) fn is_built_in(document: &Document) -> bool {
    document.api_version == "v1" && BUILT_IN_KINDS.contains(&document.kind.as_str())
}

fn schema_of(document: &Document, crds: &[Value]) -> Result<Schema, Fault> {
    // For a Secret or ConfigMap, this checks the metadata alone.
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let written = match is_built_in(document) {
        true => &open,
        false => &served_version(document, crds)?["schema"]["openAPIV3Schema"],
    };
    Schema::for_resource(written).map_err(|error| {
        document
            .tree
            .fault(format!("the kind's schema is unusable: {error}"))
    })
}

fn served_version<'a>(document: &Document, crds: &'a [Value]) -> Result<&'a Value, Fault> {
    let kind = document.kind.as_str();
    let kind_of = |crd: &'a Value| crd["spec"]["names"]["kind"].as_str();
    let wrong_version = |choices: &str| {
        let origin = document.origin_of("apiVersion");
        origin.fault(format!("{kind} is served as {choices}"))
    };
    let Some(crd) = crds.iter().find(|crd| kind_of(crd) == Some(kind)) else {
        if BUILT_IN_KINDS.contains(&kind) {
            return Err(wrong_version("v1"));
        }
        let known = crds.iter().filter_map(kind_of).chain(BUILT_IN_KINDS);
        let unknown = fields::unknown("kind", kind, known);
        let message = format!("{unknown} (objects for the new cluster itself go in addons/)");
        return Err(document.origin_of("kind").fault(message));
    };
    if crd["spec"]["scope"] != "Namespaced" {
        let message = format!("a kind without a namespace is {}", fields::NOT_SUPPORTED);
        return Err(document.origin_of("kind").fault(message));
    }
    let text = |value: &'a Value| value.as_str().unwrap_or_default();
    let name =
        |version: &'a Value| format!("{}/{}", text(&crd["spec"]["group"]), text(&version["name"]));
    let versions = crd["spec"]["versions"].as_array().into_iter().flatten();
    let served = versions.filter(|version| version["served"] == true);
    let found = served
        .clone()
        .find(|version| name(version) == document.api_version);
    found.ok_or_else(|| wrong_version(&served.map(name).collect::<Vec<_>>().join(" or ")))
}

fn faults_of(document: &Document, schema: &Schema) -> Vec<Fault> {
    let mut value = document.tree.to_value();
    // The server ignores a status that comes with the object.
    value
        .as_object_mut()
        .map(|members| members.remove("status"));
    faults_in(&document.tree, value, schema, |value, errors| {
        errors.extend(schema::validate_metadata(value, NameRule::DnsSubdomain));
        errors.retain(|error| {
            let place = (document.kind.as_str(), &*error.path.to_string());
            error.kind != ErrorKind::Required || !WEBHOOK_DEFAULTS.contains(&place)
        });
    })
}

/// What `schema` finds in `value`, which was written as `tree`. `amend` may add or excuse errors.
fn faults_in(
    tree: &Tree,
    mut value: Value,
    schema: &Schema,
    amend: impl Fn(&Value, &mut Vec<field::Error>),
) -> Vec<Fault> {
    let unknown = schema.prune(&mut value);
    if !unknown.is_empty() {
        // What else is wrong is mostly the same mistake again, as a missing field.
        let fault = |path: &Path| trace(tree, path, unknown_field(schema, path));
        return unknown.iter().map(fault).collect();
    }
    schema.apply_defaults(&mut value);
    let mut errors = schema.validate(&value, None);
    amend(&value, &mut errors);
    errors.retain(|error| error.detail != schema::RULES_NOT_CHECKED);
    let fault = |error: field::Error| trace(tree, &error.path, describe(&error));
    errors.into_iter().map(fault).collect()
}

/// Without the value, which may be a secret, and without the object's path, which the user's key
/// replaces.
fn describe(error: &field::Error) -> String {
    let path = format!("{} in body ", error.path);
    let detail = error.detail.strip_prefix(&path).unwrap_or(&error.detail);
    let message = field::Error::new(error.kind, Path::root(), detail).message();
    let is_retyped = |found: &&str| detail == format!("must be of type string: \"{found}\"");
    match ["boolean", "integer", "number"]
        .into_iter()
        .find(is_retyped)
    {
        Some(found) => format!("must be text, but YAML reads it as {found}; put quotes around it"),
        None => message,
    }
}

fn unknown_field(root: &Schema, path: &Path) -> String {
    let Some((Segment::Field(name) | Segment::Key(name), parents)) = path.segments().split_last()
    else {
        return "unknown key".to_owned();
    };
    let parent = parents
        .iter()
        .try_fold(root, |schema, segment| match segment {
            Segment::Index(_) => schema.items.as_deref(),
            Segment::Field(name) | Segment::Key(name) => schema.member(name),
        });
    let known = parent
        .into_iter()
        .flat_map(|schema| schema.properties.keys());
    fields::unknown("key", name, known.map(String::as_str))
}

/// A fault at the deepest part of `path` that the tree has.
fn trace(mut tree: &Tree, path: &Path, message: String) -> Fault {
    let mut rest = path.segments();
    while let Some((segment, later)) = rest.split_first() {
        let child = match segment {
            Segment::Index(index) => tree.items().get(*index),
            Segment::Field(key) | Segment::Key(key) => {
                tree.map().and_then(|entries| entries.get(key))
            }
        };
        let Some(child) = child else { break };
        (tree, rest) = (child, later);
    }
    let origin = rest.iter().fold(tree.origin.clone(), |origin, segment| {
        origin.child(segment.clone())
    });
    origin.fault(message)
}
