//! What makes an item of a set or map list the same item in another list.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{ListType, Schema};

impl Schema {
    /// A set's item itself, or a map list's key fields with their defaults.
    pub(crate) fn identity(&self, item: &Value) -> Option<Value> {
        match &self.list_type {
            ListType::Atomic => None,
            ListType::Set => Some(item.clone()).filter(|item| !item.is_null()),
            ListType::Map(keys) => {
                let item = item.as_object()?;
                let default = |key| self.items.as_ref()?.properties.get(key)?.default.as_ref();
                let key: Map<String, Value> = keys
                    .iter()
                    .filter_map(|key| Some((key.clone(), item.get(key).or(default(key))?.clone())))
                    .collect();
                (!key.is_empty()).then(|| key.into())
            }
        }
    }

    /// Each item of `new`, with the item of `old` that has its identity.
    pub(super) fn pair_items<'v>(
        &self,
        new: &'v [Value],
        old: Option<&'v Value>,
    ) -> Vec<(&'v Value, Option<&'v Value>)> {
        let old = old.and_then(Value::as_array).into_iter().flatten();
        let known: HashMap<Value, &Value> = old
            .filter_map(|item| Some((self.identity(item)?, item)))
            .collect();
        let partner = |item| known.get(&self.identity(item)?).copied();
        new.iter().map(|item| (item, partner(item))).collect()
    }
}

/// JSON as Go writes it, which is how keys and values appear in FieldsV1.
pub(crate) fn canonical_json(mut value: Value) -> String {
    value.sort_all_objects();
    let mut text = value.to_string();
    for special in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if text.contains(special) {
            text = text.replace(special, &format!("\\u{:04x}", u32::from(special)));
        }
    }
    text
}
