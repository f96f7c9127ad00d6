//! Neutron.

pub(super) mod addresses;
pub(super) mod floating;
pub(super) mod networks;
pub(super) mod ports;
pub(super) mod routers;
pub(super) mod security;
pub(super) mod trunks;

use serde_json::json;

use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;

const EXTENSIONS: &str = "allowed-address-pairs binding external-net filter-validation net-mtu \
    pagination port-security quota_details quotas router security-group standard-attr-description \
    standard-attr-tag trunk";

/// The calls that are not those of a collection.
pub(super) fn serve(state: &mut State, request: &Request, route: &[&str]) -> Option<Answer<Reply>> {
    let body = &request.body;
    let answer = match (request.method.as_str(), route) {
        ("GET", ["extensions"]) => {
            let describe = |alias| json!({"alias": alias, "name": alias, "links": []});
            let extensions = Vec::from_iter(EXTENSIONS.split_whitespace().map(describe));
            Ok(json!({"extensions": extensions}))
        }
        ("PUT", ["routers", id, "add_router_interface"]) => routers::add_interface(state, id, body),
        ("PUT", ["routers", id, "remove_router_interface"]) => {
            routers::remove_interface(state, id, body)
        }
        ("GET", ["trunks", id, "get_subports"]) => trunks::subports(state, id),
        ("PUT", ["trunks", id, "add_subports"]) => trunks::add_subports(state, id, request),
        ("PUT", ["trunks", id, "remove_subports"]) => trunks::remove_subports(state, id, request),
        _ => return None,
    };
    Some(answer.map(Reply::ok))
}

fn invalid_input(reason: &str) -> Refusal {
    Refusal::invalid(format!("Invalid input for operation: {reason}.")).class("InvalidInput")
}

fn bad_request(resource: &str, reason: &str) -> Refusal {
    Refusal::invalid(format!("Bad {resource} request: {reason}.")).class("BadRequest")
}
