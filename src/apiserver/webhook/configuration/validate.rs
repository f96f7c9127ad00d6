//! What a configuration must satisfy beyond its schema.

use std::collections::HashSet;

use machinery::field::{Error, Path};
use machinery::schema::NameRule;
use machinery::selector::LabelSelector;
use serde_json::Value;

use crate::object::{items, text};
use crate::webhook::{validate_client, validate_review_versions};

pub(crate) fn validate(configuration: &Value) -> Vec<Error> {
    const VERSIONS: &str = "admissionReviewVersions";
    let mut errors = Vec::new();
    let mut names = HashSet::new();
    for (index, webhook) in items(configuration, "webhooks").iter().enumerate() {
        let at = Path::from("webhooks").index(index);
        errors.extend(validate_name(text(webhook, "name"), at.field("name")));
        if !names.insert(&webhook["name"]) {
            errors.push(Error::duplicate(at.field("name"), &webhook["name"]));
        }
        errors.extend(validate_client(
            &webhook["clientConfig"],
            &at.field("clientConfig"),
        ));
        errors.extend(validate_review_versions(
            items(webhook, VERSIONS),
            &at.field(VERSIONS),
        ));
        for (index, rule) in items(webhook, "rules").iter().enumerate() {
            errors.extend(validate_rule(rule, &at.field("rules").index(index)));
        }
        for name in ["namespaceSelector", "objectSelector"] {
            if let Err(why) = LabelSelector::from_object(&webhook[name]) {
                errors.push(Error::invalid(
                    at.field(name),
                    &webhook[name],
                    why.to_string(),
                ));
            }
        }
        if !items(webhook, "matchConditions").is_empty() {
            let detail = "is not supported by this server";
            errors.push(Error::forbidden(at.field("matchConditions"), detail));
        }
    }
    errors
}

fn validate_name(name: &str, at: Path) -> Option<Error> {
    if name.is_empty() {
        return Some(Error::required(at, ""));
    }
    let is_valid = NameRule::DnsSubdomain.check(name).is_empty() && name.split('.').count() >= 3;
    let detail = "should be a domain with at least three segments separated by dots";
    (!is_valid).then(|| Error::invalid(at, &name.into(), detail))
}

fn validate_rule(rule: &Value, at: &Path) -> Vec<Error> {
    let mut errors = Vec::new();
    for name in ["operations", "apiGroups", "apiVersions", "resources"] {
        let at = at.field(name);
        let listed: Vec<&str> = items(rule, name).iter().filter_map(Value::as_str).collect();
        let has_others = |everything| listed.len() > 1 && listed.contains(&everything);
        let is_redundant = match name {
            "resources" => {
                let is_plain = |each: &&str| *each != "*" && !each.contains('/');
                has_others("*/*") || (has_others("*") && listed.iter().any(is_plain))
            }
            _ => has_others("*"),
        };
        if listed.is_empty() {
            errors.push(Error::required(at.clone(), ""));
        } else if is_redundant {
            let detail = "must not list what a wildcard already covers";
            errors.push(Error::invalid(at.clone(), &rule[name], detail));
        }
        // The core group has no name.
        if name != "apiGroups" {
            let blanks = listed
                .iter()
                .enumerate()
                .filter(|(_, each)| each.is_empty());
            errors.extend(blanks.map(|(index, _)| Error::required(at.index(index), "")));
        }
    }
    errors
}
