//! Which keywords a CRD may use, and which go together.

use serde_json::Value;

use super::{RULES, UNSUPPORTED, children, list, wrong};
use crate::field::{Error, Path};
use crate::schema::{Schema, Type};

const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const REASONS: [&str; 4] = [
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];
/// These could tie `status` to the other fields, which are written apart from it.
const NOT_AT_ROOT_WITH_STATUS: [&str; 14] = [
    "additionalProperties",
    "allOf",
    "anyOf",
    "default",
    "enum",
    "maxProperties",
    "minProperties",
    "not",
    "nullable",
    "oneOf",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    LIST_TYPE,
    MAP_TYPE,
];

pub(super) fn check(root: &Value, has_status: bool) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut banned = NOT_AT_ROOT_WITH_STATUS.into_iter();
    if let Some(keyword) = banned.find(|keyword| has_status && root.get(keyword).is_some()) {
        let detail = "is not allowed at the root if the status subresource is enabled";
        errors.push(Error::invalid(Path::root(), &keyword.into(), detail));
    }
    if root["nullable"] == true {
        let detail = "nullable cannot be true at the root";
        errors.push(Error::forbidden("nullable", detail));
    }
    for name in ["apiVersion", "kind", "metadata"] {
        let at = Path::from("properties").key(name);
        forbid_defaults(&root["properties"][name], &at, &mut errors);
    }
    check_node(root, &Path::root(), &mut errors);
    errors
}

fn forbid_defaults(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    if node.get("default").is_some() {
        let detail = "must not be set in top-level apiVersion, kind or metadata";
        errors.push(Error::forbidden(at.field("default"), detail));
    }
    for (at, child) in children(node, at) {
        forbid_defaults(child, &at, errors);
    }
}

fn check_node(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    let mut forbid = |keyword: &str, is_at_fault: bool, detail: &str| {
        errors.extend(is_at_fault.then(|| Error::forbidden(at.field(keyword), detail)));
    };
    for keyword in UNSUPPORTED {
        forbid(keyword, node.get(keyword).is_some(), "is not supported");
    }
    let detail = "type cannot be set to null, use nullable as an alternative";
    forbid("type", node["type"] == "null", detail);
    let detail = "items must be a schema object and not an array";
    forbid("items", node["items"].is_array(), detail);
    let detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
    forbid("uniqueItems", node["uniqueItems"] == true, detail);
    let entries = node.get("additionalProperties");
    let has_both = node.get("properties").is_some() && entries.is_some_and(|each| each != true);
    let detail = "additionalProperties and properties are mutual exclusive";
    forbid("additionalProperties", has_both, detail);

    const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
    if node[PRESERVE] == false {
        errors.push(wrong(node, at, PRESERVE, "must be true or undefined"));
    }
    errors.extend(choice(node, at, "type", &Type::ALL.map(Type::name)));
    errors.extend(choice(node, at, MAP_TYPE, &["atomic", "granular"]));
    errors.extend(choice(node, at, LIST_TYPE, &["atomic", "set", "map"]));
    for (keyword, wanted) in [(MAP_TYPE, "object"), (LIST_TYPE, "array")] {
        if node.get(keyword).is_some() && node["type"] != wanted {
            let detail = format!("must be {wanted} if {keyword} is specified");
            errors.push(wrong(node, at, "type", &detail));
        }
    }
    check_items(node, at, errors);
    for (index, rule) in list(&node[RULES]).iter().enumerate() {
        check_rule(node, rule, &at.field(RULES).index(index), errors);
    }
    for (at, child) in children(node, at) {
        check_node(child, &at, errors);
    }
}

fn choice(node: &Value, at: &Path, keyword: &str, choices: &[&str]) -> Option<Error> {
    let value = node.get(keyword)?;
    let is_known = choices.iter().any(|choice| value == choice);
    (!is_known).then(|| Error::not_supported(at.field(keyword), value, choices))
}

fn check_items(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    let (items, items_at) = (&node["items"], at.field("items"));
    let list_type = node[LIST_TYPE].as_str().unwrap_or_default();
    if node.get(MAP_KEYS).is_some() && list_type != "map" {
        let detail = format!("must be map if {MAP_KEYS} is non-empty");
        errors.push(wrong(node, at, LIST_TYPE, &detail));
    }
    if matches!(list_type, "set" | "map") && items["nullable"] == true {
        let detail = format!("cannot be nullable when {LIST_TYPE} is {list_type}");
        errors.push(Error::forbidden(items_at.field("nullable"), detail));
    }
    let divisible = match (list_type, items["type"].as_str()) {
        ("map", _) => return check_keys(node, at, errors),
        ("set", Some("array")) if items.get(LIST_TYPE).is_some() => LIST_TYPE,
        ("set", Some("object")) => MAP_TYPE,
        _ => return,
    };
    if items[divisible] != "atomic" {
        let detail = format!("must be atomic as item of a list with {LIST_TYPE}=set");
        let at = items_at.field(divisible);
        errors.push(Error::invalid(at, &items[divisible], detail));
    }
}

fn check_keys(node: &Value, at: &Path, errors: &mut Vec<Error>) {
    let (items, items_at, keys) = (&node["items"], at.field("items"), list(&node[MAP_KEYS]));
    if keys.is_empty() {
        let detail = format!("must not be empty if {LIST_TYPE} is map");
        errors.push(Error::required(at.field(MAP_KEYS), detail));
    }
    if items["type"] != "object" {
        let detail = format!("must be object if parent array's {LIST_TYPE} is map");
        let at = items_at.field("type");
        return errors.push(Error::invalid(at, &items["type"], detail));
    }
    for (index, key) in keys.iter().enumerate() {
        let name = key.as_str().unwrap_or_default();
        let property = items["properties"].get(name);
        let Some(property) = property.filter(|_| !keys[..index].contains(key)) else {
            let detail = "entries must all be names of item properties, each once";
            return errors.push(wrong(node, at, MAP_KEYS, detail));
        };
        let at = items_at.field("properties").key(name);
        if property["type"] == "array" || property["type"] == "object" {
            let detail = format!("must be a scalar type if parent array's {LIST_TYPE} is map");
            errors.push(wrong(property, &at, "type", &detail));
        }
        let because = |demand| format!("this property is in {MAP_KEYS}, so it {demand}");
        if property.get("default").is_none() && !list(&items["required"]).contains(key) {
            let detail = because("must have a default or be a required property");
            errors.push(Error::required(at.field("default"), detail));
        }
        if property["nullable"] == true {
            let detail = because("cannot be nullable");
            errors.push(Error::forbidden(at.field("nullable"), detail));
        }
    }
}

fn check_rule(node: &Value, rule: &Value, at: &Path, errors: &mut Vec<Error>) {
    let text = |name: &str| rule[name].as_str().map(str::trim);
    let has_lines = |name: &str| text(name).is_some_and(|text| text.contains(['\n', '\r']));
    if text("rule").is_none_or(str::is_empty) {
        errors.push(Error::required(at.field("rule"), "rule is not specified"));
    } else if text("message") == Some("") || has_lines("message") {
        errors.push(wrong(rule, at, "message", "must be one line of text"));
    } else if has_lines("rule") && text("message").is_none() {
        let detail = "message must be specified if rule contains line breaks";
        errors.push(wrong(rule, at, "message", detail));
    }
    if text("messageExpression") == Some("") {
        let detail = "messageExpression must be non-empty if specified";
        errors.push(Error::required(at.field("messageExpression"), detail));
    }
    errors.extend(choice(rule, at, "reason", &REASONS));
    if let Some(path) = rule["fieldPath"].as_str()
        && Schema::parse(node).is_ok_and(|schema| schema.locate(path).is_none())
    {
        errors.push(wrong(rule, at, "fieldPath", "must be a valid path"));
    }
}
