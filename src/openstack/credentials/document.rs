//! YAML as a tree of text, so that a password of digits stays as typed. No error repeats a value.

use std::collections::BTreeMap;

use machinery::yaml;
use serde_json::Value;

use super::error::{CredentialsError, Place};

#[derive(Clone)]
pub(super) struct Node {
    pub(super) place: Place,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    Null,
    /// `is_respelt` if Go reads it as a number or a boolean, and then writes that otherwise.
    Text {
        text: String,
        is_respelt: bool,
    },
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

/// A node that is known to be a map.
#[derive(Clone)]
pub(super) struct Map {
    pub(super) place: Place,
    pub(super) entries: BTreeMap<String, Node>,
}

impl Node {
    pub(super) fn of_text(text: &str, place: Place) -> Self {
        let content = Content::Text {
            text: text.to_owned(),
            is_respelt: false,
        };
        Self { place, content }
    }

    fn of_yaml(node: &yaml::Node, place: Place) -> Self {
        let content = match &node.content {
            yaml::Content::Scalar { value, .. } if value.is_null() => Content::Null,
            yaml::Content::Scalar { text, value } => Content::Text {
                text: text.clone(),
                is_respelt: !value.is_string() && !is_spelt(value, text),
            },
            yaml::Content::List(items) => {
                let item = |item: &yaml::Node| Self::of_yaml(item, place.at_line(item.line));
                Content::List(items.iter().map(item).collect())
            }
            yaml::Content::Map(entries) => {
                let entry = |entry: &yaml::Entry| {
                    let place = place.child(&entry.key, entry.line);
                    (entry.key.clone(), Self::of_yaml(&entry.node, place))
                };
                Content::Map(entries.iter().map(entry).collect())
            }
        };
        Self { place, content }
    }

    pub(super) fn is_empty(&self) -> bool {
        match &self.content {
            Content::Null => true,
            Content::Text { text, .. } => text.is_empty(),
            Content::List(_) | Content::Map(_) => false,
        }
    }

    pub(super) fn text(&self) -> Result<&str, CredentialsError> {
        match &self.content {
            Content::Text { text, .. } => Ok(text),
            _ => Err(self.place.error("must be text; put the value in quotes")),
        }
    }

    pub(super) fn map(&self) -> Result<Map, CredentialsError> {
        let entries = match &self.content {
            Content::Map(entries) => entries.clone(),
            Content::Null => BTreeMap::new(),
            _ => return Err(self.place.error("must be a map of `key: value` lines")),
        };
        Ok(Map {
            place: self.place.clone(),
            entries,
        })
    }

    /// Maps merge; any other value replaces.
    fn overlay(&mut self, top: Node) {
        match (&mut self.content, top.content) {
            (Content::Map(below), Content::Map(above)) => overlay(below, above),
            (_, Content::Null) => {}
            (_, content) => {
                *self = Node {
                    place: top.place,
                    content,
                }
            }
        }
    }
}

impl Map {
    /// An empty value counts as none.
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.entries.get(key).filter(|node| !node.is_empty())
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<&str>, CredentialsError> {
        self.get(key).map(Node::text).transpose()
    }

    pub(super) fn overlay(&mut self, top: Map) {
        overlay(&mut self.entries, top.entries);
    }
}

fn overlay(below: &mut BTreeMap<String, Node>, above: BTreeMap<String, Node>) {
    for (key, node) in above {
        match below.get_mut(&key) {
            Some(existing) => existing.overlay(node),
            None => {
                below.insert(key, node);
            }
        }
    }
}

/// Go passes a fraction through 32 bits, so none is sure to keep its spelling.
fn is_spelt(value: &Value, text: &str) -> bool {
    let spelling = value.to_string();
    !value.is_f64() && spelling == text
}

pub(super) fn parse(text: &str, place: &Place) -> Result<Node, CredentialsError> {
    let root = yaml::node(text).map_err(|error| {
        let place = error.line.map_or(place.clone(), |line| place.at_line(line));
        place.error(error.problem.to_string())
    })?;
    Ok(match root {
        Some(root) => Node::of_yaml(&root, place.at_line(root.line)),
        None => Node {
            place: place.clone(),
            content: Content::Null,
        },
    })
}
