//! The options of a write, from its URL.

use http::Method;
use machinery::field::Error;
use serde_json::Value;

use super::query::Query;
use crate::object;
use crate::status::{Result, Status};
use crate::write::UnknownFields;
use crate::write::delete::DeleteOptions;

const MAX_MANAGER_LENGTH: usize = 128;
const VALIDATIONS: [&str; 4] = ["", "Ignore", "Strict", "Warn"];

pub(super) fn check(method: &Method, query: &Query, is_apply: bool) -> Result<()> {
    let mut errors = Vec::from_iter(check_dry_run(query.all("dryRun")));
    let kind = match *method {
        Method::POST => "CreateOptions",
        Method::PUT => "UpdateOptions",
        Method::PATCH => "PatchOptions",
        _ => return Status::check_options("DeleteOptions", &errors),
    };
    let manager = query.text("fieldManager");
    if manager.len() > MAX_MANAGER_LENGTH {
        errors.push(Error::too_long("fieldManager", MAX_MANAGER_LENGTH));
    } else if manager.contains(char::is_control) {
        let detail = "must be printable";
        errors.push(Error::invalid("fieldManager", &manager.into(), detail));
    } else if manager.is_empty() && is_apply {
        let detail = "is required for apply patch";
        errors.push(Error::required("fieldManager", detail));
    }
    if method == Method::PATCH && !is_apply && query.boolean("force").is_some() {
        let detail = "may not be specified for non-apply patch";
        errors.push(Error::forbidden("force", detail));
    }
    let validation = query.text("fieldValidation");
    if !VALIDATIONS.contains(&validation) {
        let error = Error::not_supported("fieldValidation", &validation.into(), &VALIDATIONS);
        errors.push(error);
    }
    Status::check_options(kind, &errors)
}

pub(super) fn for_deletion(options: Value) -> Result<DeleteOptions> {
    let (path, policies) = ("propagationPolicy", ["Background", "Foreground", "Orphan"]);
    let mut errors = Vec::new();
    if let Some(policy) = options[path].as_str() {
        if !policies.contains(&policy) {
            errors.push(Error::not_supported(path, &options[path], &policies));
        }
        if !options["orphanDependents"].is_null() {
            let detail = "may not be used with orphanDependents";
            errors.push(Error::invalid(path, &options[path], detail));
        }
    }
    let dry_run = object::items(&options, "dryRun").iter();
    errors.extend(check_dry_run(dry_run.filter_map(Value::as_str)));
    Status::check_options("DeleteOptions", &errors)?;
    serde_json::from_value(options)
        .map_err(|error| Status::bad_request(format!("DeleteOptions is malformed: {error}")))
}

fn check_dry_run<'a>(mut values: impl Iterator<Item = &'a str>) -> Option<Error> {
    let other = values.find(|value| *value != "All")?;
    Some(Error::not_supported("dryRun", &other.into(), &["All"]))
}

pub(super) fn manager(query: &Query, user_agent: &str) -> String {
    match query.text("fieldManager") {
        "" => {
            let product = user_agent.split('/').next().filter(|name| !name.is_empty());
            let product = product.unwrap_or("unknown").chars();
            product.take(MAX_MANAGER_LENGTH).collect()
        }
        name => name.to_owned(),
    }
}

pub(super) fn as_sent(query: &Query) -> Value {
    let options = ["fieldManager", "fieldValidation"].map(|name| (name, query.text(name)));
    let given = options.into_iter().filter(|(_, value)| !value.is_empty());
    given.collect()
}

pub(super) fn unknown_fields(query: &Query) -> UnknownFields {
    match query.text("fieldValidation") {
        "Ignore" => UnknownFields::Ignore,
        "Strict" => UnknownFields::Strict,
        _ => UnknownFields::Warn,
    }
}
