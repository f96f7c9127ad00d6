//! Reads a map key by key. A key that nothing read is a fault, so none can be ignored.
//!
//! Reading goes on after a fault, with a default in the value's place, so that one run reports all.

use serde_json::Value;

use crate::tree::Tree;
use crate::{Error, Fault, Origin, error, scalars};

pub(crate) const NOT_SUPPORTED: &str = "not supported by this version of capo-boot";

pub(crate) struct Fields<'a> {
    tree: &'a Tree,
    known: Vec<&'static str>,
    faults: &'a mut Vec<Fault>,
}

/// Reads the map `tree` with `reader`.
pub(crate) fn read<T>(tree: &Tree, reader: impl FnOnce(&mut Fields) -> T) -> Result<T, Error> {
    let mut faults = Vec::new();
    let result = read_into(tree, &mut faults, reader);
    error::report(faults).map(|()| result)
}

fn read_into<T>(tree: &Tree, faults: &mut Vec<Fault>, reader: impl FnOnce(&mut Fields) -> T) -> T {
    if tree.map().is_none() {
        faults.push(tree.fault("must be a map of keys"));
        return read_into(&Tree::empty_map(&tree.origin), &mut Vec::new(), reader);
    }
    let known = Vec::new();
    let mut fields = Fields {
        tree,
        known,
        faults,
    };
    let result = reader(&mut fields);
    for (key, entry) in tree.entries() {
        if !fields.known.contains(&key) {
            let message = unknown("key", key, fields.known.iter().copied());
            fields.refuse(entry.fault(message));
        }
    }
    result
}

/// "unknown key", with the nearest known one if any is near.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&name, &other.to_lowercase());
    let nearest = known
        .map(|other| (likeness(other), other))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((_, other)) => format!("unknown {what}; did you mean {other}?"),
        None => format!("unknown {what}"),
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn origin(&self) -> &'a Origin {
        &self.tree.origin
    }

    pub(crate) fn refuse(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    /// The key's value, unless it is null or empty text.
    pub(crate) fn raw(&mut self, key: &'static str) -> Option<&'a Tree> {
        self.known.push(key);
        let entry = self.tree.entry(key);
        entry.filter(|tree| tree.scalar().is_none() || !tree.is_empty())
    }

    pub(crate) fn optional<T>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Tree) -> Result<T, Fault>,
    ) -> Option<T> {
        let parsed = parse(self.raw(key)?);
        parsed.map_err(|fault| self.refuse(fault)).ok()
    }

    pub(crate) fn required<T: Default>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Tree) -> Result<T, Fault>,
    ) -> T {
        self.require(key);
        self.optional(key, parse).unwrap_or_default()
    }

    pub(crate) fn require(&mut self, key: &'static str) {
        if self.raw(key).is_none() {
            self.refuse(self.origin().field(key).fault("is required"));
        }
    }

    /// The parsed value, still with its origin.
    pub(crate) fn traced<T: Into<Value>>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Tree) -> Result<T, Fault>,
    ) -> Option<Tree> {
        self.optional(key, |tree| Ok(Tree::new(parse(tree)?, &tree.origin)))
    }

    /// Puts the parsed value at `path` of `target`. An empty value emits nothing.
    pub(crate) fn copy<T: Into<Value>>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Tree) -> Result<T, Fault>,
        target: &mut Tree,
        path: &str,
    ) {
        if let Some(tree) = self.traced(key, parse).filter(|tree| !tree.is_empty()) {
            target.set(path, tree);
        }
    }

    /// Reads the map under `key`. A missing one reads as empty.
    pub(crate) fn section<T>(
        &mut self,
        key: &'static str,
        reader: impl FnOnce(&mut Fields) -> T,
    ) -> T {
        let empty = Tree::empty_map(&self.origin().field(key));
        let section = self.raw(key).unwrap_or(&empty);
        self.nested(section, reader)
    }

    /// Reads another map, with its faults added to these.
    pub(crate) fn nested<T>(&mut self, tree: &Tree, reader: impl FnOnce(&mut Fields) -> T) -> T {
        read_into(tree, self.faults, reader)
    }

    pub(crate) fn list(&mut self, key: &'static str) -> Vec<Tree> {
        let items = self.optional(key, scalars::list_of(|item| Ok(item.clone())));
        items.unwrap_or_default()
    }

    /// Names keys that exist but are not implemented.
    pub(crate) fn not_supported(&mut self, keys: &[&'static str]) {
        for key in keys {
            self.known.push(key);
            if let Some(entry) = self.tree.map().and_then(|entries| entries.get(*key)) {
                self.refuse(entry.fault(NOT_SUPPORTED));
            }
        }
    }

    /// Names a key that the chart once had, and what to write in its place.
    pub(crate) fn replaced(&mut self, key: &'static str, successor: &str) {
        if let Some(entry) = self.tree.map().and_then(|entries| entries.get(key)) {
            self.known.push(key);
            self.refuse(entry.fault(format!("the chart has replaced this key by {successor}")));
        }
    }
}
