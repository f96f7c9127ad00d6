//! The tags of Neutron's resources and of servers.

use serde_json::{Value, json};

use super::collection::check_owner;
use super::fields::Fields;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Kind, Service};

const MOST_TAGS: usize = 50;
const NOVA_MICROVERSION: u32 = 26;

pub(super) fn check(service: Service, tags: &[Value]) -> Answer {
    let (longest, forbidden): (usize, &[char]) = match service {
        Service::Compute => (60, &[',', '/']),
        _ => (255, &[]),
    };
    let is_valid =
        |tag: &str| (1..=longest).contains(&tag.chars().count()) && !tag.contains(forbidden);
    let problem = match tags.iter().find(|tag| !tag.as_str().is_some_and(is_valid)) {
        Some(tag) => format!("{tag} is not a valid tag of at most {longest} characters"),
        None if tags.len() > MOST_TAGS => format!("There are more than {MOST_TAGS}"),
        None => return Ok(()),
    };
    Err(Refusal::invalid(format!(
        "Invalid input for field/attribute tags. {problem}."
    )))
}

/// `route` is what follows `/tags`.
pub(super) fn serve(
    state: &mut State,
    request: &Request,
    kind: Kind,
    item: &Value,
    route: &[&str],
) -> Answer<Reply> {
    let is_server = kind == Kind::Server && request.microversion >= NOVA_MICROVERSION;
    if !is_server && request.service != Service::Network {
        return Err(request.no_route());
    }
    let mut tags = item.list("tags").to_vec();
    let has = |tag: &str| item.texts("tags").any(|own| own == tag);
    let reply = match (request.method.as_str(), route) {
        ("GET", []) => return Ok(Reply::ok(json!({"tags": tags}))),
        ("GET" | "DELETE", [tag]) if !has(tag) => {
            let message = format!("Tag {tag} could not be found.");
            return Err(Refusal::new(404, message).class("TagNotFound"));
        }
        ("GET", [_]) => return Ok(Reply::empty(204)),
        ("PUT", []) => {
            let given = request.body["tags"].as_array().cloned();
            tags = given.ok_or_else(|| Refusal::invalid("Invalid tags body"))?;
            Reply::ok(json!({"tags": tags}))
        }
        ("PUT", [tag]) if has(tag) => Reply::empty(if is_server { 204 } else { 201 }),
        ("PUT", [tag]) => {
            tags.push((*tag).into());
            Reply::empty(201)
        }
        ("DELETE", [] | [_]) => {
            tags.retain(|own| route.first().is_some_and(|tag| own != tag));
            Reply::empty(204)
        }
        _ => return Err(request.no_route()),
    };
    check_owner(kind.rules(), item, "update")?;
    check(request.service, &tags)?;
    state.set(kind, item.id(), json!({"tags": tags}));
    Ok(reply)
}
