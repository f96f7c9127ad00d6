//! The `OS_*` variables of an openrc file, as an entry of `clouds.yaml`.

use std::collections::BTreeMap;

use super::document::{Content, Map, Node};
use super::error::Place;

type Variables = BTreeMap<String, String>;

/// An empty variable counts as unset.
pub(super) fn get<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables
        .get(name)
        .map(String::as_str)
        .filter(|value| !value.is_empty())
}

pub(super) fn node(variables: &Variables, name: &str) -> Option<Node> {
    let text = get(variables, name)?.to_owned();
    Some(Node {
        place: Place::named(name),
        content: Content::Text { text, quoted: true },
    })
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
        place: Place::named("the OS_* environment variables"),
        entries,
    })
}
