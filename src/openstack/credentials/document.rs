//! YAML as a tree of text. No scalar is read as a number or a boolean, so a password
//! stays as typed, and no error repeats any of the input's values.

use std::collections::BTreeMap;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::error::{CredentialsError, Place};

const MAX_DEPTH: usize = 32;
/// Counted with aliases expanded.
const MAX_NODES: usize = 50_000;
const QUOTE_ADVICE: &str =
    "quote any value that starts with a sign such as ! % & * @ or holds `: `";

#[derive(Clone)]
pub(super) struct Node {
    pub(super) place: Place,
    pub(super) content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    Null,
    Text { text: String, quoted: bool },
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

    fn size(&self) -> usize {
        1 + match &self.content {
            Content::List(items) => items.iter().map(Node::size).sum(),
            Content::Map(entries) => entries.values().map(Node::size).sum(),
            Content::Null | Content::Text { .. } => 0,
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

pub(super) fn parse(text: &str, place: &Place) -> Result<Node, CredentialsError> {
    let mut builder = Builder {
        parser: Parser::new_from_str(text.trim_start_matches('\u{feff}')),
        anchors: BTreeMap::new(),
        nodes: 0,
    };
    let mut root = Node {
        place: place.clone(),
        content: Content::Null,
    };
    while let Some((event, line)) = builder.next(place)? {
        let node = builder.node(event, place.at_line(line), 0)?;
        if root.is_empty() {
            root = node;
        } else if !node.is_empty() {
            return Err(node
                .place
                .error("a second YAML document starts here; keep one"));
        }
    }
    Ok(root)
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: BTreeMap<usize, Node>,
    nodes: usize,
}

impl<'a> Builder<'a> {
    /// The next node's first event and line, or `None` at the end of a collection.
    fn next(&mut self, place: &Place) -> Result<Option<(Event<'a>, usize)>, CredentialsError> {
        for item in &mut self.parser {
            let (event, span) = item.map_err(|error| {
                let problem = format!("not valid YAML; indent with spaces, and {QUOTE_ADVICE}");
                place
                    .without_key()
                    .at_line(error.marker().line())
                    .error(problem)
            })?;
            match event {
                Event::Scalar { .. }
                | Event::Alias { .. }
                | Event::SequenceStart { .. }
                | Event::MappingStart { .. } => return Ok(Some((event, span.start.line()))),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => {}
            }
        }
        Ok(None)
    }

    fn node(
        &mut self,
        event: Event<'a>,
        place: Place,
        depth: usize,
    ) -> Result<Node, CredentialsError> {
        self.count(1, &place)?;
        if depth > MAX_DEPTH {
            return Err(place
                .without_key()
                .error(format!("nested more than {MAX_DEPTH} deep")));
        }
        let (content, anchor) = match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                if tag.as_ref().is_some_and(|tag| tag.suffix() != "str") {
                    return Err(place.error(format!("YAML reads this as a tag; {QUOTE_ADVICE}")));
                }
                let quoted = tag.is_some() || !matches!(style, ScalarStyle::Plain { .. });
                let content = match &*value {
                    "" | "~" | "null" | "Null" | "NULL" if !quoted => Content::Null,
                    text => Content::Text {
                        text: text.to_owned(),
                        quoted,
                    },
                };
                (content, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(&place, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(&place, depth)?, anchor_id),
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).cloned();
                let target = target.ok_or_else(|| place.error("an alias refers to itself"))?;
                self.count(target.size(), &place)?;
                (target.content, 0)
            }
            _ => (Content::Null, 0),
        };
        let node = Node { place, content };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, place: &Place, depth: usize) -> Result<Content, CredentialsError> {
        let mut items = Vec::new();
        while let Some((event, line)) = self.next(place)? {
            items.push(self.node(event, place.at_line(line), depth + 1)?);
        }
        Ok(Content::List(items))
    }

    fn map(&mut self, place: &Place, depth: usize) -> Result<Content, CredentialsError> {
        let mut entries = BTreeMap::new();
        while let Some((event, line)) = self.next(place)? {
            let Event::Scalar { value: key, .. } = event else {
                return Err(place
                    .at_line(line)
                    .error(format!("expected a key; {QUOTE_ADVICE}")));
            };
            let place = place.child(&key, line);
            let Some((event, _)) = self.next(&place)? else {
                break;
            };
            let node = self.node(event, place.clone(), depth + 1)?;
            let is_bare = node.is_empty();
            if entries.insert(key.into_owned(), node).is_some() {
                return Err(match is_bare {
                    true => place
                        .without_key()
                        .error("a key is written twice; keep one"),
                    false => place.error("is written twice; keep one"),
                });
            }
        }
        let merged = match entries.remove("<<") {
            Some(Node {
                content: Content::List(nodes),
                ..
            }) => nodes,
            other => Vec::from_iter(other),
        };
        for node in merged {
            for (key, value) in node.map()?.entries {
                entries.entry(key).or_insert(value);
            }
        }
        Ok(Content::Map(entries))
    }

    fn count(&mut self, nodes: usize, place: &Place) -> Result<(), CredentialsError> {
        self.nodes += nodes;
        if self.nodes > MAX_NODES {
            return Err(place
                .without_key()
                .error(format!("holds more than {MAX_NODES} values")));
        }
        Ok(())
    }
}
