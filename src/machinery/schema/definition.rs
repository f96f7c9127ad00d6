//! A schema as a CRD writes it: what it must satisfy.

mod keywords;
mod structural;

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Schema, format};
use crate::field::{Error, Path};

const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Part of the API, but refused in a CRD.
const UNSUPPORTED: [&str; 6] = [
    "$ref",
    "additionalItems",
    "definitions",
    "dependencies",
    "id",
    "patternProperties",
];
const RULES: &str = "x-kubernetes-validations";

/// Why a CRD may not have this schema, with paths from the schema's root. Or else the schema.
///
/// This compiles every pattern and rule.
pub fn check_definition(source: &Value, has_status: bool) -> Result<Schema, Vec<Error>> {
    let mut errors = keywords::check(source, has_status);
    let is_unsupported = |node: &Value| {
        UNSUPPORTED.iter().any(|name| node.get(name).is_some()) || node["items"].is_array()
    };
    if !any_node(source, &is_unsupported) {
        errors.extend(structural::check(source));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let schema = Schema::for_resource(source).map_err(|error| vec![error.0])?;
    let errors = schema.check();
    errors.is_empty().then_some(schema).ok_or(errors)
}

/// The formats of strings in this schema that nothing checks.
pub fn unchecked_formats(source: &Value) -> BTreeSet<&str> {
    let own = source["format"].as_str();
    let own = own.filter(|name| source["type"] == "string" && !format::is_known(name));
    let parts = children(source, &Path::root()).into_iter();
    let below = parts.flat_map(|(_, child)| unchecked_formats(child));
    below.chain(own).collect()
}

fn any_node(node: &Value, test: &impl Fn(&Value) -> bool) -> bool {
    let mut below = children(node, &Path::root()).into_iter();
    test(node) || below.any(|(_, child)| any_node(child, test))
}

fn children<'a>(node: &'a Value, at: &Path) -> Vec<(Path, &'a Value)> {
    [parts(node, at), branches(node, at)].concat()
}

/// The schemas of a value's fields, entries and items.
fn parts<'a>(node: &'a Value, at: &Path) -> Vec<(Path, &'a Value)> {
    let properties = node["properties"].as_object().into_iter().flatten();
    let properties = properties.map(|(name, part)| (at.field("properties").key(name), part));
    let others = ["additionalProperties", "items"].into_iter();
    let others = others.filter(|keyword| node[keyword].is_object());
    let others = others.map(|keyword| (at.field(keyword), &node[keyword]));
    properties.chain(others).collect()
}

/// The schemas that logical keywords apply to the value itself.
fn branches<'a>(node: &'a Value, at: &Path) -> Vec<(Path, &'a Value)> {
    let mut found = Vec::from_iter(node.get("not").map(|branch| (at.field("not"), branch)));
    for keyword in BRANCHES {
        let listed = list(&node[keyword]).iter().enumerate();
        found.extend(listed.map(|(index, branch)| (at.field(keyword).index(index), branch)));
    }
    found
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// For a keyword that must have another value than it has, or than none.
fn wrong(node: &Value, at: &Path, keyword: &str, detail: &str) -> Error {
    match node.get(keyword) {
        Some(value) => Error::invalid(at.field(keyword), value, detail),
        None => Error::required(at.field(keyword), detail),
    }
}
