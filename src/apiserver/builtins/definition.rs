//! CRDs as objects: their defaults, their status, and what makes one valid.

mod names;
mod versions;

use std::collections::BTreeSet;

use machinery::field::{Error, Path};
use machinery::schema::unchecked_formats;
use serde_json::{Value, json};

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
    object::drop_empty_members(new, "spec.names");
    if get(new, "spec.preserveUnknownFields") == false {
        object::remove(new, "spec.preserveUnknownFields");
    }
    if let Some(Value::Array(versions)) = object::get_mut(new, "spec.versions") {
        versions.iter_mut().for_each(versions::normalize);
    }
}

/// A CRD is served by the time that its write returns, so it is established from the start.
pub(super) fn establish(write: &Write, new: &mut Value) {
    if let Some(names) = new["spec"].get("names").cloned() {
        object::set(new, "status.acceptedNames", names);
    }
    if let Some((is_approved, reason, message)) = names::approval(new) {
        set_condition(
            new,
            "KubernetesAPIApprovalPolicyConformant",
            is_approved,
            reason,
            &message,
        );
    }
    set_condition(
        new,
        "NamesAccepted",
        true,
        "NoConflicts",
        "no conflicts found",
    );
    let message = "the initial names have been accepted";
    set_condition(new, "Established", true, "InitialNamesAccepted", message);
    if write.part == Subresource::None {
        let mut stored = items(new, STORED_VERSIONS).to_vec();
        let storage = storage_versions(new).find(|name| !stored.contains(name));
        stored.extend(storage.cloned());
        object::set(new, STORED_VERSIONS, stored);
    }
}

pub(super) fn begin_deletion(definition: &mut Value) {
    set_finalizer(definition, CLEANUP_FINALIZER, true);
    let message =
        "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
    set_condition(
        definition,
        "Terminating",
        true,
        "InstanceDeletionPending",
        message,
    );
}

fn set_condition(definition: &mut Value, name: &str, holds: bool, reason: &str, message: &str) {
    let status = if holds { "True" } else { "False" };
    let mut condition = json!({
        "type": name,
        "status": status,
        "reason": reason,
        "message": message,
        "lastTransitionTime": object::now(),
    });
    let mut conditions = items(definition, "status.conditions").to_vec();
    match conditions.iter_mut().find(|known| known["type"] == name) {
        Some(known) => {
            if known["status"] == status {
                object::copy(&mut condition, "lastTransitionTime", known);
            }
            *known = condition;
        }
        None => conditions.push(condition),
    }
    object::set(definition, "status.conditions", conditions);
}

fn storage_versions(definition: &Value) -> impl Iterator<Item = &Value> {
    let versions = items(definition, "spec.versions").iter();
    let storing = versions.filter(|version| version["storage"] == true);
    storing.map(|version| &version["name"])
}

pub(super) fn validate(write: &Write, old: Option<&Value>, new: &Value) -> Vec<Error> {
    let mut errors = names::validate(&write.api.registry.kinds(), old, new);
    errors.extend(versions::validate_list(new));
    errors.extend(validate_conversion(get(new, "spec.conversion")));
    if get(new, "spec.preserveUnknownFields") == true {
        let detail = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
        errors.push(Error::invalid(
            "spec.preserveUnknownFields",
            &true.into(),
            detail,
        ));
    }
    let same_versions = |old| get(old, "spec.versions") == get(new, "spec.versions");
    if write.origin == Origin::Client && !old.is_some_and(same_versions) {
        errors.extend(versions::validate_each(items(new, "spec.versions")));
        if errors.is_empty() {
            warn_of_formats(write, old, new);
        }
    }
    errors
}

/// The paths are kube-apiserver's, which come from an older form of the API.
fn validate_conversion(conversion: &Value) -> Vec<Error> {
    let at = Path::from("spec.conversion");
    let config = get(conversion, "webhook.clientConfig");
    let versions = items(conversion, "webhook.conversionReviewVersions");
    let config_at = at.field("webhookClientConfig");
    let versions_at = at.field("conversionReviewVersions");
    let strategies = ["None", "Webhook"];
    let mut errors = Vec::from_iter(check_choice(
        at.field("strategy"),
        &conversion["strategy"],
        &strategies,
    ));
    if conversion["strategy"] == "Webhook" {
        errors.extend(webhook::validate_client(config, &config_at));
        errors.extend(webhook::validate_review_versions(versions, &versions_at));
    } else {
        let detail = "should not be set when strategy is not set to Webhook";
        errors.extend((!config.is_null()).then(|| Error::forbidden(config_at, detail)));
        errors.extend((!versions.is_empty()).then(|| Error::forbidden(versions_at, detail)));
    }
    errors
}

fn warn_of_formats(write: &Write, old: Option<&Value>, new: &Value) {
    fn formats(definition: &Value) -> BTreeSet<&str> {
        let versions = items(definition, "spec.versions").iter();
        versions
            .flat_map(|version| unchecked_formats(get(version, versions::SCHEMA)))
            .collect()
    }
    for format in formats(new).difference(&old.map(formats).unwrap_or_default()) {
        write
            .warnings
            .add(&format!("unrecognized format {format:?}"));
    }
}

fn check_choice(at: Path, value: &Value, choices: &[&str]) -> Option<Error> {
    match value.as_str().unwrap_or_default() {
        "" => Some(Error::required(at, "")),
        chosen if choices.contains(&chosen) => None,
        _ => Some(Error::not_supported(at, value, choices)),
    }
}
