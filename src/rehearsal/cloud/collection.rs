//! Create, show, update and delete, for every kind.

use std::mem::discriminant;

use serde_json::{Value, json};

use super::fields::{Fields, entries, has_word};
use super::keystone::PROJECT_ID;
use super::kind::Rules;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::{Item, State};
use super::{Kind, Service, listing, tags};

const LONGEST_NAME: usize = 255;

pub(super) fn serve(state: &mut State, request: &Request, route: &[&str]) -> Answer<Reply> {
    let (kind, parent_id, rest) = locate(request, route).ok_or_else(|| request.no_route())?;
    let rules = kind.rules();
    let parent = match rules.parent {
        Some((parent, field)) => Some((field, state.get(parent, parent_id).map(|_| parent_id)?)),
        None => None,
    };
    let existing = |state: &State, id: &str| {
        let is_here = |item: &Item| parent.is_none_or(|(field, id)| item[field] == id);
        let item = state.find(kind, id).filter(is_here);
        item.ok_or_else(|| rules.not_found(id))
    };
    let has_summaries = matches!(rules.service, Service::Compute | Service::Volume);

    match (request.method.as_str(), rest) {
        ("GET", []) => listing::list(state, request, kind, parent, has_summaries),
        ("GET", ["detail"]) if has_summaries => listing::list(state, request, kind, parent, false),
        ("POST", []) if rules.create.is_some() => create(state, request, kind, parent),
        ("GET", [id]) => Ok(Reply::ok(wrap(
            state,
            request,
            kind,
            &*existing(state, id)?,
        ))),
        ("PUT", [id]) if !rules.updatable.is_empty() => {
            update(state, request, kind, &*existing(state, id)?)
        }
        ("DELETE", [id]) => delete(state, request, rules, &*existing(state, id)?),
        (_, [id, "tags", tag @ ..]) => {
            tags::serve(state, request, kind, &*existing(state, id)?, tag)
        }
        _ => Err(request.no_route()),
    }
}

/// The kind with the longest path that begins `route`, its parent's ID, and the rest.
fn locate<'a>(request: &Request, route: &'a [&'a str]) -> Option<(Kind, &'a str, &'a [&'a str])> {
    let fit = |&kind: &Kind| {
        let (mut parent, mut rest) = ("", route);
        for expected in kind.rules().path.split('/') {
            let (&segment, tail) = rest.split_first()?;
            match expected {
                "*" => parent = segment,
                _ if expected == segment => {}
                _ => return None,
            }
            rest = tail;
        }
        (kind.rules().service == request.service).then_some((kind, parent, rest))
    };
    let fitting = Kind::ALL.iter().filter_map(fit);
    fitting.min_by_key(|(.., rest)| rest.len())
}

/// The resource with what is derived, and still with the simulator's own fields.
pub(super) fn complete(state: &State, request: &Request, kind: Kind, item: &Value) -> Value {
    let rules = kind.rules();
    let mut shown = item.clone();
    if matches!(rules.service, Service::Network | Service::LoadBalancer) {
        shown.set("tenant_id", item.text("project_id"));
    }
    (rules.present)(state, &mut shown, request);
    shown
}

pub(super) fn without_private_fields(mut item: Value) -> Value {
    if let Some(fields) = item.as_object_mut() {
        fields.retain(|key, _| !key.starts_with('_'));
    }
    item
}

pub(super) fn show(state: &State, request: &Request, kind: Kind, item: &Value) -> Value {
    without_private_fields(complete(state, request, kind, item))
}

fn wrap(state: &State, request: &Request, kind: Kind, item: &Value) -> Value {
    let shown = show(state, request, kind, item);
    match kind.rules().singular {
        "" => shown,
        key => json!({key: shown}),
    }
}

fn create(
    state: &mut State,
    request: &Request,
    kind: Kind,
    parent: Option<(&str, &str)>,
) -> Answer<Reply> {
    let rules = kind.rules();
    let defaults = (rules.defaults)();
    let mut fields = read_fields(request, rules, |key| defaults.get(key).is_some())?;
    let mut required = rules.required.split_whitespace();
    if let Some(key) = required.find(|key| fields[key].is_null()) {
        return Err(Refusal::invalid(match rules.service {
            Service::Network => {
                format!("Failed to parse request. Required attribute '{key}' not specified")
            }
            _ => format!("Invalid input for field/attribute {key}. Mandatory field missing."),
        }));
    }
    if let Some((field, id)) = parent {
        fields.set(field, id);
    }
    let item = state.create_for(request, kind, fields)?;
    let status = match (kind, rules.service) {
        (Kind::ServerGroup, _) => 200,
        (_, Service::Compute | Service::Volume) => 202,
        _ => 201,
    };
    Ok(Reply::new(status, wrap(state, request, kind, &item)))
}

fn update(state: &mut State, request: &Request, kind: Kind, old: &Value) -> Answer<Reply> {
    let rules = kind.rules();
    check_owner(rules, old, "update")?;
    let mut new = old.clone();
    new.merge(read_fields(request, rules, |key| {
        has_word(rules.updatable, key)
    })?);
    new.set("updated_at", rules.service.now());
    if rules.service == Service::Network {
        new.set("revision_number", old.number("revision_number") + 1);
    }
    (rules.update)(state, old, &mut new)?;
    state.set(kind, old.id(), new.clone());
    Ok(Reply::ok(wrap(state, request, kind, &new)))
}

fn delete(state: &mut State, request: &Request, rules: &Rules, item: &Value) -> Answer<Reply> {
    let delete = rules.delete.ok_or_else(|| request.no_route())?;
    check_owner(rules, item, "delete")?;
    delete(state, item, request)?;
    Ok(Reply::empty(match rules.service {
        Service::Volume => 202,
        _ => 204,
    }))
}

pub(super) fn check_owner(rules: &Rules, item: &Value, verb: &str) -> Answer {
    if item.text("project_id") == PROJECT_ID {
        return Ok(());
    }
    let message = format!("rule:{verb}_{} is disallowed by policy", rules.singular);
    Err(Refusal::new(403, message).class("PolicyNotAuthorized"))
}

/// The fields in the request, once each is known and of the right type.
fn read_fields(request: &Request, rules: &Rules, accepts: impl Fn(&str) -> bool) -> Answer<Value> {
    let mut fields = request.object(rules.singular)?.clone();
    let is_neutron = rules.service == Service::Network;
    for key in ["project_id", "tenant_id"] {
        if fields[key] == PROJECT_ID {
            fields.unset(key);
        }
    }
    let defaults = (rules.defaults)();
    for (key, value) in entries(&fields) {
        let is_description = is_neutron && key == "description";
        if !accepts(key) && !is_description {
            return Err(Refusal::invalid(match rules.service {
                Service::Network => format!("Unrecognized attribute(s) '{key}'"),
                Service::LoadBalancer => format!("Unknown attribute for argument: {key}"),
                _ => format!("Additional properties are not allowed ('{key}' was unexpected)"),
            }));
        }
        let default = &defaults[key];
        if !default.is_null() && !value.is_null() && discriminant(default) != discriminant(value) {
            return Err(Refusal::invalid(format!(
                "Invalid input for field/attribute {key}. It is of the wrong type."
            )));
        }
    }
    for key in ["name", "description"] {
        if fields.text(key).chars().count() > LONGEST_NAME {
            return Err(Refusal::invalid(format!(
                "Invalid input for {key}. Reason: it exceeds maximum length of {LONGEST_NAME}."
            )));
        }
    }
    tags::check(rules.service, fields.list("tags"))?;
    Ok(fields)
}
