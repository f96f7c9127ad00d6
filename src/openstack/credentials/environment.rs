//! The `OS_*` variables of an openrc file, as an entry of `clouds.yaml`.

use std::collections::BTreeMap;

use super::document::{Map, Node};
use super::error::Place;

pub(super) const SOURCE: &str = "the OS_* environment variables";

pub(super) type Variables = BTreeMap<String, String>;

/// An empty variable counts as unset.
pub(super) fn get<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables
        .get(name)
        .map(String::as_str)
        .filter(|value| !value.is_empty())
}

pub(super) fn node(variables: &Variables, name: &str) -> Option<Node> {
    Some(Node::of_text(get(variables, name)?, Place::named(name)))
}

/// `None` unless the variables name a Keystone.
pub(super) fn entry(variables: &Variables) -> Option<Map> {
    get(variables, "OS_AUTH_URL")?;
    let entries = variables
        .keys()
        .filter_map(|name| {
            Some((
                name.strip_prefix("OS_")?.to_lowercase(),
                node(variables, name)?,
            ))
        })
        .collect();
    Some(Map {
        place: Place::named(SOURCE),
        entries,
    })
}

/// Horizon's `clouds.yaml` comes without the password. One from an openrc is for another cloud.
pub(super) fn lone_password(variables: &Variables) -> Option<Node> {
    node(variables, "OS_PASSWORD").filter(|_| get(variables, "OS_AUTH_URL").is_none())
}
