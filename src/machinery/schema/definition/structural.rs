//! A structural schema gives every field a type, and gives it outside the logical keywords.

use serde_json::{Value, json};

use super::{branches, list, parts, wrong};
use crate::field::{Error, Path};
use crate::schema::pattern::Pattern;

const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
/// A branch may restrict values, but not shape them.
const SHAPING: [&str; 13] = [
    "additionalProperties",
    "default",
    "description",
    "nullable",
    "title",
    "type",
    EMBEDDED,
    INT_OR_STRING,
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    PRESERVE,
    "x-kubernetes-validations",
];

pub(super) fn check(root: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let at = Path::root();
    if root.get("type").is_some_and(|name| name != "object") {
        errors.push(wrong(root, &at, "type", "must be object at the root"));
    }
    check_metadata(&root["properties"]["metadata"], &mut errors);
    check_node(root, &at, &mut errors);
    for (branch_at, branch) in branches(root, &at) {
        check_covered(branch, &branch_at, root, &at, &mut errors);
    }
    errors
}

fn check_node(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    let [is_embedded, is_int_or_string, preserves] =
        [EMBEDDED, INT_OR_STRING, PRESERVE].map(|keyword| node[keyword] == true);
    if node["type"] == "array" && node.get("items").is_none() {
        errors.push(Error::required(at.field("items"), "must be specified"));
    }
    if is_embedded && node["type"] != "object" {
        let detail = format!("must be object if {EMBEDDED} is true");
        errors.push(wrong(node, at, "type", &detail));
    } else if node.get("type").is_none() && !is_int_or_string && !preserves {
        errors.push(Error::required(at.field("type"), "must not be empty"));
    }
    for keyword in [EMBEDDED, PRESERVE] {
        if is_int_or_string && node[keyword] == true {
            let detail = format!("must be false if {INT_OR_STRING} is true");
            errors.push(wrong(node, at, keyword, &detail));
        }
    }
    if is_embedded && !preserves && node.get("properties").is_none() {
        let detail = format!("must not be empty if {EMBEDDED} is true without {PRESERVE}");
        errors.push(Error::required(at.field("properties"), detail));
    }
    if is_embedded || at.segments().is_empty() {
        check_resource(node, at, errors);
    }
    check_restrictions(node, at, true, errors);
    for (at, part) in parts(node, at) {
        check_node(part, &at, errors);
    }
}

fn check_resource(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    if node.get("additionalProperties").is_some() {
        let detail = "must not be used at the root, or in an embedded resource";
        errors.push(Error::forbidden(at.field("additionalProperties"), detail));
    }
    for (name, wanted) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        if let Some(property) = node["properties"].get(name)
            && property["type"] != wanted
        {
            let at = at.field("properties").key(name).field("type");
            let detail = format!("must be {wanted}");
            errors.push(Error::invalid(at, &property["type"], detail));
        }
    }
}

fn check_metadata(metadata: &Value, errors: &mut Vec<Error>) {
    let has_only = |node: &Value, allowed: &[&str]| {
        let mut members = node.as_object().into_iter().flatten();
        members.all(|(name, _)| allowed.contains(&name.as_str()))
    };
    let keywords = ["default", "example", "externalDocs", "properties", "type"];
    if !has_only(metadata, &keywords)
        || !has_only(&metadata["properties"], &["name", "generateName"])
    {
        let detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
        let at = Path::from("properties").key("metadata");
        errors.push(Error::forbidden(at, detail));
    }
}

/// `may_unite` allows the one use of `type` in branches, which says "integer or string".
fn check_restrictions(node: &Value, at: &Path, may_unite: bool, errors: &mut Vec<Error>) {
    if let Some(source) = node["pattern"].as_str()
        && let Err(error) = Pattern::new(source.to_owned()).regex()
    {
        let detail = format!("must be a valid regular expression, but isn't: {error}");
        errors.push(wrong(node, at, "pattern", &detail));
    }
    let united = list(&node["anyOf"]);
    let unites = may_unite && united == [json!({"type": "integer"}), json!({"type": "string"})];
    for (at, branch) in branches(node, at) {
        if !(unites && united.iter().any(|each| std::ptr::eq(each, branch))) {
            let is_first_of_all = std::ptr::eq(branch, &node["allOf"][0]);
            check_branch(branch, &at, may_unite && is_first_of_all, errors);
        }
    }
}

fn check_branch(branch: &Value, at: &Path, may_unite: bool, errors: &mut Vec<Error>) {
    for keyword in SHAPING {
        if branch.get(keyword).is_some_and(|value| *value != false) {
            let detail = "must be empty to be structural";
            errors.push(Error::forbidden(at.field(keyword), detail));
        }
    }
    if branch["properties"].get("metadata").is_some() {
        let at = at.field("properties").key("metadata");
        let detail = "must not be specified in a nested context";
        errors.push(Error::forbidden(at, detail));
    }
    check_restrictions(branch, at, may_unite, errors);
    for (at, part) in parts(branch, at) {
        check_branch(part, &at, false, errors);
    }
}

/// What a branch of the root restricts must be declared outside it.
fn check_covered(branch: &Value, at: &Path, node: &Value, node_at: &Path, errors: &mut Vec<Error>) {
    for (at, inner) in branches(branch, at) {
        check_covered(inner, &at, node, node_at, errors);
    }
    let declared = parts(node, &Path::root());
    for (step, part) in parts(branch, &Path::root()) {
        let (at, node_at) = (at.join(&step), node_at.join(&step));
        match declared.iter().find(|(own, _)| *own == step) {
            Some((_, node)) => check_covered(part, &at, node, &node_at, errors),
            None => {
                let detail = format!("because it is defined in {at}");
                errors.push(Error::required(node_at, detail));
            }
        }
    }
}
