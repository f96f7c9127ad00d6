//! Reading and writing a resource's JSON without panics. What is absent reads as empty.

use serde_json::Value;

pub(super) trait Fields {
    fn text(&self, key: &str) -> &str;
    fn list(&self, key: &str) -> &[Value];
    fn set(&mut self, key: &str, value: impl Into<Value>);
    fn unset(&mut self, key: &str) -> Value;
    /// Sets each field of the object `fields`.
    fn merge(&mut self, fields: Value);
    fn number(&self, key: &str) -> u64;
    fn flag(&self, key: &str) -> bool;

    fn id(&self) -> &str {
        self.text("id")
    }

    fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.list(key).iter().filter_map(Value::as_str)
    }

    fn push(&mut self, key: &str, value: impl Into<Value>) {
        let mut items = self.list(key).to_vec();
        items.push(value.into());
        self.set(key, items);
    }

    fn retain(&mut self, key: &str, keep: impl Fn(&Value) -> bool) {
        let mut items = self.list(key).to_vec();
        items.retain(keep);
        self.set(key, items);
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(fields) = self.as_object_mut() {
            fields.insert(key.to_owned(), value.into());
        }
    }

    fn unset(&mut self, key: &str) -> Value {
        let removed = self.as_object_mut().and_then(|fields| fields.remove(key));
        removed.unwrap_or_default()
    }

    fn merge(&mut self, fields: Value) {
        if let (Some(own), Value::Object(fields)) = (self.as_object_mut(), fields) {
            own.extend(fields);
        }
    }

    fn number(&self, key: &str) -> u64 {
        self[key].as_u64().unwrap_or_default()
    }

    fn flag(&self, key: &str) -> bool {
        self[key] == true
    }
}

pub(super) fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Whether a list of words, such as `"name description"`, has this one.
pub(super) fn has_word(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}
