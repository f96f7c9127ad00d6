//! Reads a map key by key. A key that nothing read is a fault, so none can be ignored.
//!
//! Reading goes on after a fault, with a default in the value's place, so that one run reports all.

pub(crate) mod schema;

use machinery::field::MAX_FAULTS;
use serde_json::Value;

use self::schema::Properties;
use crate::tree::Tree;
use crate::{Error, Fault, Origin, error, scalars};

pub(crate) const NOT_SUPPORTED: &str = "not supported by this version of capo-boot";

pub(crate) struct Fields<'a> {
    tree: &'a Tree,
    known: Vec<&'static str>,
    findings: &'a mut Findings,
    /// Present while the reader is run only to learn which keys it takes.
    properties: Option<Properties>,
}

#[derive(Default)]
struct Findings {
    faults: Vec<Fault>,
    warnings: Vec<String>,
}

/// Reads the map `tree` with a `reader` that gives no warnings.
pub(crate) fn read<T>(tree: &Tree, reader: impl FnOnce(&mut Fields) -> T) -> Result<T, Error> {
    read_noting(tree, &mut Vec::new(), reader)
}

/// Reads the map `tree` with `reader`, and adds its warnings to `notes`.
pub(crate) fn read_noting<T>(
    tree: &Tree,
    notes: &mut Vec<String>,
    reader: impl FnOnce(&mut Fields) -> T,
) -> Result<T, Error> {
    let mut findings = Findings::default();
    let result = read_into(tree, &mut findings, reader);
    notes.extend(findings.warnings);
    error::report(findings.faults).map(|()| result)
}

/// A reader that gives no warnings, as a parser. Of its faults it gives the last, which is any
/// unknown key, since that mostly explains the others.
pub(crate) fn record<T>(reader: impl Fn(&mut Fields) -> T) -> impl Fn(&Tree) -> Result<T, Fault> {
    move |tree| {
        let mut findings = Findings::default();
        let result = read_into(&map_for(&reader)(tree)?, &mut findings, &reader);
        findings.faults.pop().map_or(Ok(result), Err)
    }
}

/// A parser of a map that `reader` will read later.
pub(crate) fn map_for<T>(
    reader: impl Fn(&mut Fields) -> T,
) -> impl Fn(&Tree) -> Result<Tree, Fault> {
    move |tree| scalars::map(tree).map_err(|fault| fault.wanting(schema::describe(&reader).1))
}

fn read_into<T>(tree: &Tree, findings: &mut Findings, reader: impl FnOnce(&mut Fields) -> T) -> T {
    if tree.map().is_none() {
        findings.faults.push(tree.fault("must be a map of keys"));
        let empty = Tree::empty_map(&tree.origin);
        return read_into(&empty, &mut Findings::default(), reader);
    }
    let mut fields = Fields {
        tree,
        known: Vec::new(),
        findings,
        properties: None,
    };
    let result = reader(&mut fields);
    for (key, entry) in tree.entries() {
        if fields.findings.faults.len() < MAX_FAULTS && !fields.known.contains(&key) {
            let message = unknown("key", key, fields.known.iter().copied());
            fields.refuse(entry.fault(message));
        }
    }
    result
}

/// "unknown key", with the nearest known one if any is near.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    // The comparison is slow on a long text, which is near nothing anyway.
    let name = String::from_iter(name.chars().take(64)).to_lowercase();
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
        self.findings.faults.push(fault);
    }

    pub(crate) fn warn(&mut self, fault: Fault) {
        let warning = fault.origin.warning(fault.message);
        self.findings.warnings.push(warning);
    }

    /// Warns of those of the keys that the user has set: each "has no effect `reason`".
    pub(crate) fn moot(&mut self, keys: &[&str], reason: &str) {
        let tree = self.tree;
        for entry in keys.iter().filter_map(|key| tree.entry(key)) {
            if entry.origin.is_written_by_user() && !entry.is_empty() {
                self.warn(entry.fault(format!("has no effect {reason}")));
            }
        }
    }

    /// Whether the key is `""`, which `raw` does not tell from a missing one.
    pub(crate) fn is_blank(&self, key: &str) -> bool {
        self.tree.entry(key).is_some_and(Tree::is_empty)
    }

    /// The key's value, unless it is null or empty text.
    pub(crate) fn raw(&mut self, key: &'static str) -> Option<&'a Tree> {
        self.known.push(key);
        if let Some(properties) = &mut self.properties {
            properties.name(key);
        }
        let entry = self.tree.entry(key);
        entry.filter(|tree| tree.scalar().is_none() || !tree.is_empty())
    }

    pub(crate) fn optional<T>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&Tree) -> Result<T, Fault>,
    ) -> Option<T> {
        if let Some(properties) = &mut self.properties {
            properties.define(key, schema::of(parse));
            return None;
        }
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
        if let Some(properties) = &mut self.properties {
            let (result, schema) = schema::describe(reader);
            properties.define(key, schema);
            return result;
        }
        let empty = Tree::empty_map(&self.origin().field(key));
        let section = self.raw(key).unwrap_or(&empty);
        self.nested(section, reader)
    }

    /// Reads each map of the list under `key`.
    pub(crate) fn each<T>(
        &mut self,
        key: &'static str,
        reader: impl Fn(&mut Fields) -> T,
    ) -> Vec<T> {
        let items = self.optional(key, scalars::list_of(map_for(&reader)));
        let items = items.iter().flatten();
        items.map(|item| self.nested(item, &reader)).collect()
    }

    /// Reads another map, with its faults added to these.
    pub(crate) fn nested<T>(&mut self, tree: &Tree, reader: impl FnOnce(&mut Fields) -> T) -> T {
        read_into(tree, self.findings, reader)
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
