//! CRDs as objects: their defaults, their status, and what makes one valid.

use std::sync::Arc;

use machinery::field::{Error, Path};
use machinery::jsonpath::JsonPath;
use machinery::schema::{NameRule, Schema};
use serde_json::{Value, json};

use crate::kind::Kind;
use crate::object::{self, get, items, text};
use crate::webhook;
use crate::write::delete::set_finalizer;
use crate::write::{Origin, Subresource, Write};

/// Holds a deleted CRD until its objects are gone.
pub(crate) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";
const STORED_VERSIONS: &str = "status.storedVersions";

pub(super) fn normalize(new: &mut Value) {
    let kind = text(new, "spec.names.kind").to_owned();
    if !kind.is_empty() {
        object::set_if_absent(new, "spec.names.singular", kind.to_lowercase());
        object::set_if_absent(new, "spec.names.listKind", format!("{kind}List"));
    }
}

/// A CRD is served by the time that its write returns, so it is established from the start.
pub(super) fn establish(write: &Write, new: &mut Value) {
    let names = get(new, "spec.names").clone();
    object::set(new, "status.acceptedNames", names);
    add_condition(new, "NamesAccepted", "NoConflicts", "no conflicts found");
    let message = "the initial names have been accepted";
    add_condition(new, "Established", "InitialNamesAccepted", message);
    if write.part == Subresource::None {
        let mut stored = items(new, STORED_VERSIONS).to_vec();
        let storage = storage_versions(new).find(|name| !stored.contains(name));
        stored.extend(storage.cloned());
        object::set(new, STORED_VERSIONS, stored);
    }
}

pub(super) fn begin_deletion(definition: &mut Value) {
    set_finalizer(definition, CLEANUP_FINALIZER, true);
    let message = "the objects of this kind are being deleted";
    add_condition(
        definition,
        "Terminating",
        "InstanceDeletionInProgress",
        message,
    );
}

fn add_condition(definition: &mut Value, name: &str, reason: &str, message: &str) {
    let mut conditions = items(definition, "status.conditions").to_vec();
    if !conditions.iter().any(|present| present["type"] == name) {
        conditions.push(json!({
            "type": name,
            "status": "True",
            "reason": reason,
            "message": message,
            "lastTransitionTime": object::now(),
        }));
        object::set(definition, "status.conditions", conditions);
    }
}

fn storage_versions(definition: &Value) -> impl Iterator<Item = &Value> {
    let versions = items(definition, "spec.versions").iter();
    let storing = versions.filter(|version| version["storage"] == true);
    storing.map(|version| &version["name"])
}

pub(super) fn validate(write: &Write, old: Option<&Value>, new: &Value) -> Vec<Error> {
    let mut errors = validate_names(new);
    errors.extend(validate_free_names(&write.api.registry.kinds(), new));
    errors.extend(validate_versions(new));
    errors.extend(validate_conversion(get(new, "spec.conversion")));
    for path in ["spec.scope", "spec.names.kind"] {
        if old.is_some_and(|old| get(old, path) != get(new, path)) {
            errors.push(Error::invalid(path, get(new, path), "field is immutable"));
        }
    }
    let same_versions = |old| get(old, "spec.versions") == get(new, "spec.versions");
    if write.origin == Origin::Client && !old.is_some_and(same_versions) {
        errors.extend(validate_schemas(new));
        errors.extend(validate_columns(new));
    }
    errors
}

fn validate_names(definition: &Value) -> Vec<Error> {
    let group = text(definition, "spec.group");
    let mut errors = check_name(NameRule::DnsSubdomain, "spec.group".into(), group);
    if !group.contains('.') {
        let detail = "should be a domain with at least one dot";
        errors.push(Error::invalid("spec.group", &group.into(), detail));
    }
    let (names, at) = (get(definition, "spec.names"), Path::from("spec.names"));
    for field in ["plural", "singular"] {
        errors.extend(check_name(
            NameRule::Dns1035Label,
            at.field(field),
            text(names, field),
        ));
    }
    for field in ["kind", "listKind"] {
        let name = text(names, field).to_lowercase();
        errors.extend(check_name(NameRule::Dns1035Label, at.field(field), &name));
    }
    let name = get(definition, "metadata.name");
    if *name != format!("{}.{group}", text(names, "plural")) {
        let detail = r#"must be spec.names.plural+"."+spec.group"#;
        errors.push(Error::invalid("metadata.name", name, detail));
    }
    errors
}

fn check_name(rule: NameRule, at: Path, name: &str) -> Vec<Error> {
    let invalid = |fault| Error::invalid(at.clone(), &name.into(), fault);
    rule.check(name).into_iter().map(invalid).collect()
}

fn validate_free_names(kinds: &[Arc<Kind>], definition: &Value) -> Option<Error> {
    let names = get(definition, "spec.names");
    let clashes = |kind: &Kind| {
        let same_plural = names["plural"] == kind.names.plural;
        let is_itself = same_plural && kind.rules == super::Rules::Custom;
        kind.group == text(definition, "spec.group")
            && !is_itself
            && (same_plural || names["kind"] == kind.names.kind)
    };
    let rival = kinds.iter().find(|kind| clashes(kind))?;
    let detail = format!("is already in use by {rival}");
    Some(Error::invalid("spec.names.kind", &names["kind"], detail))
}

fn validate_versions(definition: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let versions = items(definition, "spec.versions").iter();
    let names: Vec<&Value> = versions.map(|version| &version["name"]).collect();
    for (index, name) in names.iter().enumerate() {
        let at = Path::from("spec.versions").index(index).field("name");
        errors.extend(check_name(
            NameRule::Dns1035Label,
            at.clone(),
            name.as_str().unwrap_or_default(),
        ));
        if names[..index].contains(name) {
            errors.push(Error::duplicate(at, name));
        }
    }
    let storing: Vec<&Value> = storage_versions(definition).collect();
    if storing.len() != 1 {
        let detail = "must have exactly one version marked as storage version";
        errors.push(Error::invalid("spec.versions", &json!(names), detail));
    }
    let stored = items(definition, STORED_VERSIONS);
    if let [storage] = storing[..]
        && !stored.contains(storage)
    {
        let detail = format!("must have the storage version {storage}");
        errors.push(Error::invalid(STORED_VERSIONS, &json!(stored), detail));
    }
    for (index, name) in stored.iter().enumerate() {
        if !names.contains(&name) {
            let at = Path::from(STORED_VERSIONS).index(index);
            errors.push(Error::invalid(at, name, "must appear in spec.versions"));
        }
    }
    errors
}

fn validate_conversion(conversion: &Value) -> Vec<Error> {
    let at = Path::from("spec.conversion.webhook");
    match (conversion["strategy"] == "Webhook", &conversion["webhook"]) {
        (false, Value::Null) => Vec::new(),
        (false, _) => vec![Error::forbidden(at, "needs the strategy Webhook")],
        (true, Value::Null) => vec![Error::required(at, "the strategy is Webhook")],
        (true, config) => webhook::validate(config, "conversionReviewVersions", &at),
    }
}

fn validate_schemas(definition: &Value) -> Vec<Error> {
    let mut errors = Vec::new();
    for (index, version) in items(definition, "spec.versions").iter().enumerate() {
        let problems = match Schema::for_resource(get(version, "schema.openAPIV3Schema")) {
            Ok(schema) => schema.check(),
            Err(unreadable) => vec![unreadable.0],
        };
        let at = Path::from("spec.versions").index(index);
        let at = at.join(&"schema.openAPIV3Schema".into());
        errors.extend(problems.into_iter().map(|problem| problem.under(&at)));
    }
    errors
}

fn validate_columns(definition: &Value) -> Vec<Error> {
    const COLUMNS: &str = "additionalPrinterColumns";
    let mut errors = Vec::new();
    for (index, version) in items(definition, "spec.versions").iter().enumerate() {
        let at = Path::from("spec.versions").index(index).field(COLUMNS);
        for (index, column) in items(version, COLUMNS).iter().enumerate() {
            if let Err(why) = text(column, "jsonPath").parse::<JsonPath>() {
                let at = at.index(index).field("jsonPath");
                errors.push(Error::invalid(at, &column["jsonPath"], why.to_string()));
            }
        }
    }
    errors
}
