//! A JSON value whose every part knows its origin, through merging and conversion.

use std::collections::BTreeMap;

use machinery::field::Segment;
use machinery::yaml;
use serde_json::Value;

use crate::{Fault, Origin};

#[derive(Clone)]
pub(crate) struct Tree {
    pub(crate) origin: Origin,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// `spelling` is `0089` where `value` is 89.
    Scalar {
        spelling: String,
        value: Value,
    },
    List(Vec<Tree>),
    Map(BTreeMap<String, Tree>),
}

/// What a merge does where both sides have a list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lists {
    Replace,
    Append,
}

impl Tree {
    /// `line` turns a line of the parsed text into one of the user's file.
    pub(crate) fn from_node(
        node: &yaml::Node,
        origin: Origin,
        line: &impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let content = match &node.content {
            yaml::Content::Scalar { text, value } => Content::Scalar {
                spelling: text.clone(),
                value: value.clone(),
            },
            yaml::Content::List(items) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    let origin = origin.child(Segment::Index(index)).at_line(line(item.line));
                    Self::from_node(item, origin, line)
                });
                Content::List(items.collect())
            }
            yaml::Content::Map(entries) => {
                let entries = entries.iter().map(|entry| {
                    let origin = origin.field(&entry.key).at_line(line(entry.line));
                    (
                        entry.key.clone(),
                        Self::from_node(&entry.node, origin, line),
                    )
                });
                Content::Map(entries.collect())
            }
        };
        Self { origin, content }
    }

    /// A value that capo-boot made, all of it on account of `origin`.
    pub(crate) fn new(value: impl Into<Value>, origin: &Origin) -> Self {
        let content = match value.into() {
            Value::Array(items) => {
                let items = items.into_iter().map(|item| Self::new(item, origin));
                Content::List(items.collect())
            }
            Value::Object(map) => {
                let entries = map.into_iter();
                let entries = entries.map(|(key, value)| (key, Self::new(value, origin)));
                Content::Map(entries.collect())
            }
            value => Content::Scalar {
                spelling: value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
                value,
            },
        };
        Self::of(content, origin)
    }

    pub(crate) fn of(content: Content, origin: &Origin) -> Self {
        let origin = origin.clone();
        Self { origin, content }
    }

    pub(crate) fn empty_map(origin: &Origin) -> Self {
        Self::of(Content::Map(BTreeMap::new()), origin)
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar { value, .. } => value.clone(),
            Content::List(items) => items.iter().map(Self::to_value).collect(),
            Content::Map(entries) => entries
                .iter()
                .map(|(key, tree)| (key.clone(), tree.to_value()))
                .collect(),
        }
    }

    /// Its number of values, with long text counted as several.
    pub(crate) fn weight(&self) -> usize {
        1 + match &self.content {
            Content::Scalar { spelling, .. } => spelling.len() / 128,
            Content::List(items) => items.iter().map(Self::weight).sum(),
            Content::Map(entries) => entries.values().map(Self::weight).sum(),
        }
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        self.origin.fault(message)
    }

    pub(crate) fn scalar(&self) -> Option<&Value> {
        match &self.content {
            Content::Scalar { value, .. } => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.scalar().is_some_and(Value::is_null)
    }

    /// Null, or text, a list or a map with nothing in it.
    pub(crate) fn is_empty(&self) -> bool {
        match &self.content {
            Content::Scalar { spelling, value } => value.is_null() || spelling.is_empty(),
            Content::List(items) => items.is_empty(),
            Content::Map(entries) => entries.is_empty(),
        }
    }

    pub(crate) fn map(&self) -> Option<&BTreeMap<String, Tree>> {
        match &self.content {
            Content::Map(entries) => Some(entries),
            _ => None,
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&str, &Tree)> {
        let entries = self.map().into_iter().flatten();
        entries.map(|(key, tree)| (key.as_str(), tree))
    }

    pub(crate) fn items(&self) -> &[Tree] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn children_mut(&mut self) -> Vec<&mut Tree> {
        match &mut self.content {
            Content::Scalar { .. } => Vec::new(),
            Content::List(items) => items.iter_mut().collect(),
            Content::Map(entries) => entries.values_mut().collect(),
        }
    }

    /// The entry under one key, which may hold dots, unless it is null.
    pub(crate) fn entry(&self, key: &str) -> Option<&Tree> {
        self.map()?.get(key).filter(|tree| !tree.is_null())
    }

    /// What is at a dotted path, unless it is null.
    pub(crate) fn get(&self, path: &str) -> Option<&Tree> {
        path.split('.').try_fold(self, Self::entry)
    }

    pub(crate) fn get_mut(&mut self, path: &str) -> Option<&mut Tree> {
        self.descend_mut(path.split('.'))
    }

    pub(crate) fn descend_mut<'key>(
        &mut self,
        keys: impl IntoIterator<Item = &'key str>,
    ) -> Option<&mut Tree> {
        keys.into_iter()
            .try_fold(self, |tree, key| match &mut tree.content {
                Content::Map(entries) => entries.get_mut(key),
                _ => None,
            })
    }

    /// The string at a dotted path, unless it is empty.
    pub(crate) fn text_at(&self, path: &str) -> Option<&str> {
        let text = self.get(path)?.scalar()?.as_str();
        text.filter(|text| !text.is_empty())
    }

    pub(crate) fn flag_at(&self, path: &str) -> Option<bool> {
        self.get(path)?.scalar()?.as_bool()
    }

    pub(crate) fn integer_at(&self, path: &str) -> Option<i64> {
        self.get(path)?.scalar()?.as_i64()
    }

    pub(crate) fn items_at(&self, path: &str) -> &[Tree] {
        self.get(path).map_or(&[], Self::items)
    }

    /// Does nothing unless this is a map.
    pub(crate) fn insert(&mut self, key: &str, tree: Tree) {
        if let Content::Map(entries) = &mut self.content {
            entries.insert(key.to_owned(), tree);
        }
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Tree> {
        match &mut self.content {
            Content::Map(entries) => entries.remove(key),
            _ => None,
        }
    }

    /// Removes what is at a dotted path.
    pub(crate) fn take(&mut self, path: &str) -> Option<Tree> {
        match path.rsplit_once('.') {
            Some((parent, key)) => self.get_mut(parent)?.remove(key),
            None => self.remove(path),
        }
    }

    /// Puts `tree` at a dotted path, making the maps that are missing on the way. Anything else in
    /// the way stays, for validation to report.
    pub(crate) fn set(&mut self, path: &str, tree: Tree) {
        let Some((key, rest)) = path.split_once('.') else {
            return self.insert(path, tree);
        };
        if self.entry(key).is_none() {
            self.insert(key, Self::empty_map(&self.origin));
        }
        if let Some(child) = self.get_mut(key) {
            child.set(rest, tree);
        }
    }

    /// Like [`Self::set`], for a value that capo-boot made.
    pub(crate) fn put(&mut self, path: &str, value: impl Into<Value>) {
        self.set(path, Self::new(value, &self.origin));
    }

    /// Adds to the list at a dotted path, making it if it is missing.
    pub(crate) fn append(&mut self, path: &str, value: impl Into<Value>) {
        let item = Self::new(value, &self.origin);
        if self.get(path).is_none() {
            self.put(path, Value::Array(Vec::new()));
        }
        if let Some(Content::List(items)) = self.get_mut(path).map(|list| &mut list.content) {
            items.push(item);
        }
    }

    /// Maps merge, and otherwise `later` wins, a null included.
    pub(crate) fn merge(&mut self, later: Tree, lists: Lists) {
        match (&mut self.content, later.content) {
            (Content::Map(entries), Content::Map(later_entries)) => {
                for (key, tree) in later_entries {
                    match entries.get_mut(&key) {
                        Some(earlier) => earlier.merge(tree, lists),
                        None => drop(entries.insert(key, tree)),
                    }
                }
            }
            (Content::List(items), Content::List(later_items)) if lists == Lists::Append => {
                items.extend(later_items);
            }
            (_, content) => {
                *self = Self::of(content, &later.origin);
                return;
            }
        }
        if later.origin.is_written_by_user() {
            self.origin = later.origin;
        }
    }

    /// Removes the unwanted entries of every map, innermost first.
    pub(crate) fn prune(&mut self, unwanted: &impl Fn(&str, &Tree) -> bool) {
        for child in self.children_mut() {
            child.prune(unwanted);
        }
        if let Content::Map(entries) = &mut self.content {
            entries.retain(|key, tree| !unwanted(key, tree));
        }
    }
}
