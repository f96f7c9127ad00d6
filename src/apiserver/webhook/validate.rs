//! What makes the way to a webhook valid, in a CRD and in a webhook configuration alike.

use std::collections::HashSet;

use machinery::field::{Error, ErrorKind, Path};
use machinery::schema::NameRule;
use serde_json::Value;

use super::{ONE_WAY, PLAIN_URL, choose_review_version, split_url};
use crate::object::text;

pub(crate) fn validate_client(config: &Value, at: &Path) -> Vec<Error> {
    match (config["url"].as_str(), &config["service"]) {
        (Some(url), Value::Null) => {
            // The value may hold a password.
            let invalid = || Error::new(ErrorKind::Invalid, at.field("url"), PLAIN_URL);
            Vec::from_iter(split_url(url).is_none().then(invalid))
        }
        (None, service @ Value::Object(_)) => validate_service(service, &at.field("service")),
        _ => vec![Error::required(at.clone(), ONE_WAY)],
    }
}

fn validate_service(service: &Value, at: &Path) -> Vec<Error> {
    let names = ["name", "namespace"].into_iter();
    let missing = names.filter(|name| text(service, name).is_empty());
    let mut errors = Vec::from_iter(missing.map(|name| Error::required(at.field(name), "")));
    if !matches!(service["port"].as_u64(), Some(1..=65535)) {
        let detail = "must be between 1 and 65535, inclusive";
        errors.push(Error::invalid(at.field("port"), &service["port"], detail));
    }
    let mut segments = text(service, "path").split_terminator('/');
    let is_name = |segment| NameRule::DnsSubdomain.check(segment).is_empty();
    if !(segments.next().is_none_or(str::is_empty) && segments.all(is_name)) {
        let detail = "must be DNS names, each after a '/'";
        errors.push(Error::invalid(at.field("path"), &service["path"], detail));
    }
    errors
}

pub(crate) fn validate_review_versions(versions: &[Value], at: &Path) -> Vec<Error> {
    let detail = "must include at least one of v1, v1beta1";
    if versions.is_empty() {
        return vec![Error::required(at.clone(), detail)];
    }
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    for (index, version) in versions.iter().enumerate() {
        let mut faults = NameRule::Dns1035Label.check(version.as_str().unwrap_or_default());
        faults.extend((!seen.insert(version)).then(|| "duplicate version".to_owned()));
        errors.extend(
            faults
                .into_iter()
                .map(|fault| Error::invalid(at.index(index), version, fault)),
        );
    }
    if choose_review_version(versions.iter().filter_map(Value::as_str)).is_none() {
        errors.push(Error::invalid(at.clone(), &versions.into(), detail));
    }
    errors
}
