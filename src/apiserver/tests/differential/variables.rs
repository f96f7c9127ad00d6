//! What `$name` and `${name/pointer}` stand for in a case.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::support::DEFINITIONS;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\$\{([a-zA-Z][-/~.a-zA-Z0-9_]*)\}|\$(ns|group|core|crds|widgets)").unwrap()
});

pub(super) struct Variables(Value);

impl Variables {
    pub(super) fn new(namespace: &str) -> Self {
        let group = format!("{namespace}.example.test");
        Self(serde_json::json!({
            "ns": namespace,
            "core": format!("/api/v1/namespaces/{namespace}"),
            "crds": DEFINITIONS,
            "widgets": format!("/apis/{group}/v1/namespaces/{namespace}/widgets"),
            "group": group,
        }))
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        self.0[name] = value;
    }

    /// A string that is one reference becomes the value itself. What is not there is null.
    pub(super) fn expand(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => match REFERENCE.captures(text) {
                Some(reference) if reference[0] == **text => self.look_up(&reference).clone(),
                _ => self.expand_text(text).into(),
            },
            Value::Array(items) => items.iter().map(|item| self.expand(item)).collect(),
            Value::Object(fields) => {
                let fields = fields.iter();
                let fields = fields.map(|(key, value)| (self.expand_text(key), self.expand(value)));
                Map::from_iter(fields).into()
            }
            other => other.clone(),
        }
    }

    pub(super) fn expand_text(&self, text: &str) -> String {
        let replace = |reference: &Captures| match self.look_up(reference) {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        REFERENCE.replace_all(text, replace).into_owned()
    }

    /// `conditions` gives the wanted value at each pointer.
    pub(super) fn are_met(&self, conditions: &BTreeMap<String, Value>, answer: &Value) -> bool {
        conditions.iter().all(|(pointer, wanted)| {
            *answer.pointer(pointer).unwrap_or(&Value::Null) == self.expand(wanted)
        })
    }

    fn look_up(&self, reference: &Captures) -> &Value {
        let path = reference.get(1).or(reference.get(2)).unwrap().as_str();
        self.0.pointer(&format!("/{path}")).unwrap_or(&Value::Null)
    }
}
