//! What a CRD calls itself and its kind.

use std::sync::Arc;

use machinery::field::{Error, Path};
use machinery::schema::NameRule;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::check_choice;
use crate::builtins::Rules;
use crate::kind::{Kind, Names};
use crate::object::{get, items, text};

const APPROVAL: &str = "api-approved.kubernetes.io";
const MISSING_APPROVAL: &str = "MissingAnnotation";
const INVALID_APPROVAL: &str = "InvalidAnnotation";

pub(super) fn validate(kinds: &[Arc<Kind>], old: Option<&Value>, new: &Value) -> Vec<Error> {
    let group = text(new, "spec.group");
    let mut errors = check_name(NameRule::DnsSubdomain, "spec.group".into(), group);
    if errors.is_empty() && !group.contains('.') {
        let detail = "should be a domain with at least one dot";
        errors.push(Error::invalid("spec.group", &group.into(), detail));
    }
    let scopes = ["Cluster", "Namespaced"];
    errors.extend(check_choice(
        "spec.scope".into(),
        get(new, "spec.scope"),
        &scopes,
    ));
    errors.extend(validate_forms(get(new, "spec.names")));
    errors.extend(validate_free(kinds, new));
    errors.extend(validate_approval(new));
    match old {
        Some(old) => {
            let fixed = [
                "spec.group",
                "spec.scope",
                "spec.names.kind",
                "spec.names.plural",
            ];
            let changed = fixed
                .into_iter()
                .filter(|path| get(old, path) != get(new, path));
            errors.extend(
                changed.map(|path| Error::invalid(path, get(new, path), "field is immutable")),
            );
        }
        None => {
            let name = get(new, "metadata.name");
            if *name != format!("{}.{group}", text(new, "spec.names.plural")) {
                let detail = r#"must be spec.names.plural+"."+spec.group"#;
                errors.push(Error::invalid("metadata.name", name, detail));
            }
        }
    }
    errors
}

fn check_name(rule: NameRule, at: Path, name: &str) -> Vec<Error> {
    if name.is_empty() {
        return vec![Error::required(at, "")];
    }
    let invalid = |fault| Error::invalid(at.clone(), &name.into(), fault);
    rule.check(name).into_iter().map(invalid).collect()
}

fn validate_forms(names: &Value) -> Vec<Error> {
    let at = Path::from("spec.names");
    let mut errors = Vec::new();
    let mut check = |at, name: &str| errors.extend(check_name(NameRule::Dns1035Label, at, name));
    for field in ["plural", "singular"] {
        check(at.field(field), text(names, field));
    }
    for field in ["kind", "listKind"] {
        check(at.field(field), &text(names, field).to_lowercase());
    }
    for field in ["shortNames", "categories"] {
        for (index, name) in items(names, field).iter().enumerate() {
            check(
                at.field(field).index(index),
                name.as_str().unwrap_or_default(),
            );
        }
    }
    if names["kind"].is_string() && names["kind"] == names["listKind"] {
        let detail = "kind and listKind may not be the same";
        errors.push(Error::invalid(at.field("listKind"), &names["kind"], detail));
    }
    errors
}

fn validate_free(kinds: &[Arc<Kind>], definition: &Value) -> Option<Error> {
    // Resources and kinds cannot be mistaken for each other.
    fn claims(names: &Names) -> impl Iterator<Item = (bool, &String)> {
        let resources = [&names.plural, &names.singular]
            .into_iter()
            .chain(&names.short_names);
        let kinds = [&names.kind, &names.list_kind].map(|name| (true, name));
        resources.map(|name| (false, name)).chain(kinds)
    }
    let names = Names::deserialize(get(definition, "spec.names")).ok()?;
    let is_rival = |kind: &&Arc<Kind>| {
        let is_itself = kind.names.plural == names.plural && kind.rules == Rules::Custom;
        kind.group == text(definition, "spec.group") && !is_itself
    };
    kinds.iter().filter(is_rival).find_map(|rival| {
        let (_, taken) =
            claims(&rival.names).find(|theirs| claims(&names).any(|ours| ours == *theirs))?;
        let detail = format!("is already in use by {rival}");
        Some(Error::invalid("spec.names", &taken.as_str().into(), detail))
    })
}

/// For a CRD in one of Kubernetes' own groups: whether it is approved, a reason and a message.
pub(super) fn approval(definition: &Value) -> Option<(bool, &'static str, String)> {
    let group = format!(".{}", text(definition, "spec.group"));
    if !group.ends_with(".k8s.io") && !group.ends_with(".kubernetes.io") {
        return None;
    }
    let demand =
        |what| format!("protected groups must have approval annotation {APPROVAL:?}{what}");
    let given = definition["metadata"]["annotations"][APPROVAL].as_str();
    Some(match given.unwrap_or_default() {
        "" => (false, MISSING_APPROVAL, demand("")),
        why if why.starts_with("unapproved") => (
            false,
            "UnapprovedAnnotation",
            format!("not approved: {why:?}"),
        ),
        url if Url::parse(url).is_ok_and(|url| url.has_host()) => {
            (true, "ApprovedAnnotation", format!("approved in {url}"))
        }
        _ => (
            false,
            INVALID_APPROVAL,
            demand(r#" with a URL or a reason starting with "unapproved""#),
        ),
    })
}

fn validate_approval(definition: &Value) -> Option<Error> {
    let at = Path::from("metadata.annotations").key(APPROVAL);
    let given = &definition["metadata"]["annotations"][APPROVAL];
    match approval(definition)? {
        (_, MISSING_APPROVAL, message) => Some(Error::required(at, message)),
        (_, INVALID_APPROVAL, message) => Some(Error::invalid(at, given, message)),
        _ => None,
    }
}
