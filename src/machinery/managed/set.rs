//! Sets of paths, and their FieldsV1 encoding.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::schema::canonical_json;

/// One step of a path. Keys and values are canonical JSON, so equal ones are equal as text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Element {
    Field(String),
    Key(String),
    Value(String),
    Index(usize),
}

impl Element {
    pub(super) fn field(name: &str) -> Self {
        Self::Field(name.to_owned())
    }

    fn decode(text: &str) -> Option<Self> {
        let json = |text| serde_json::from_str::<Value>(text).ok();
        match text.split_once(':')? {
            ("f", name) => Some(Self::field(name)),
            ("k", key) => json(key)
                .filter(Value::is_object)
                .map(|key| Self::Key(canonical_json(key))),
            ("v", value) => json(value).map(|value| Self::Value(canonical_json(value))),
            ("i", index) => index.parse().ok().map(Self::Index),
            _ => None,
        }
    }

    fn encode(&self) -> String {
        match self {
            Self::Field(name) => format!("f:{name}"),
            Self::Key(key) => format!("k:{key}"),
            Self::Value(value) => format!("v:{value}"),
            Self::Index(index) => format!("i:{index}"),
        }
    }

    /// The step as messages show it: `.name`, `[port=80]`, `[="value"]`.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Key(key) => {
                let fields: BTreeMap<String, Value> = serde_json::from_str(key).unwrap_or_default();
                let pairs: Vec<String> = fields
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect();
                format!("[{}]", pairs.join(","))
            }
            Self::Value(value) => format!("[={value}]"),
            Self::Index(index) => format!("[{index}]"),
        }
    }
}

/// A tree of paths. A path can be a member without those below it, and the other way round.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct FieldSet {
    /// Whether the path that leads here is in the set.
    pub(super) member: bool,
    /// None of these is empty.
    children: BTreeMap<Element, FieldSet>,
}

impl FieldSet {
    pub(super) fn leaf() -> Self {
        Self::default().with_self()
    }

    pub(super) fn with_self(mut self) -> Self {
        self.member = true;
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    pub(super) fn child(&self, element: &Element) -> Option<&Self> {
        self.children.get(element)
    }

    pub(super) fn children(&self) -> impl Iterator<Item = (&Element, &Self)> {
        self.children.iter()
    }

    pub(super) fn put(&mut self, element: Element, child: Self) {
        if !child.is_empty() {
            self.children.insert(element, child);
        }
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&Element) -> bool) {
        self.children.retain(|element, _| keep(element));
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.member |= other.member;
        for (element, theirs) in &other.children {
            self.children
                .entry(element.clone())
                .or_default()
                .add(theirs);
        }
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.member &= !other.member;
        self.children.retain(|element, ours| {
            if let Some(theirs) = other.child(element) {
                ours.subtract(theirs);
            }
            !ours.is_empty()
        });
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        let shared = |(element, ours): (&Element, &Self)| {
            Some((element.clone(), ours.intersection(other.child(element)?)))
        };
        let mut common: Self = self.children().filter_map(shared).collect();
        common.member = self.member && other.member;
        common
    }

    /// Every member, as messages show it, those of one level before those below.
    pub(super) fn describe(&self) -> Vec<String> {
        let members = self.children().filter(|(_, child)| child.member);
        let mut paths: Vec<String> = members.map(|(element, _)| element.describe()).collect();
        for (element, child) in self.children() {
            let step = element.describe();
            paths.extend(child.describe().iter().map(|rest| format!("{step}{rest}")));
        }
        paths
    }

    pub(super) fn decode(fields: &Value) -> Option<Self> {
        let mut set = Self::decode_node(fields)?;
        set.member = false;
        Some(set)
    }

    fn decode_node(fields: &Value) -> Option<Self> {
        let mut set = Self::default();
        if !fields.is_null() {
            for (key, child) in fields.as_object()? {
                if key == "." {
                    set.member = true;
                } else {
                    let child = Self::decode_node(child)?;
                    let known = set.children.entry(Element::decode(key)?).or_default();
                    known.add(&child);
                }
            }
        }
        set.member |= set.children.is_empty();
        Some(set)
    }

    pub(super) fn encode(&self) -> Value {
        let mut fields = Map::new();
        if self.member && !self.children.is_empty() {
            fields.insert(".".to_owned(), Map::new().into());
        }
        for (element, child) in &self.children {
            fields.insert(element.encode(), child.encode());
        }
        fields.into()
    }
}

impl FromIterator<(Element, FieldSet)> for FieldSet {
    fn from_iter<I: IntoIterator<Item = (Element, FieldSet)>>(children: I) -> Self {
        let mut set = Self::default();
        for (element, child) in children {
            set.put(element, child);
        }
        set
    }
}
