//! The chart's short form of a Neutron filter, as CAPO's `{id}` or `{filter}`.

use super::raw_map;
use crate::fields::Fields;
use crate::scalars::text;
use crate::tree::Tree;

/// Lists, which may be written as `a,b`.
const TAG_KEYS: [&str; 4] = ["tags", "tagsAny", "notTags", "notTagsAny"];

/// The filter under `key`, unless it is empty.
pub(super) fn read(fields: &mut Fields, key: &'static str) -> Option<Tree> {
    let written = fields.optional(key, raw_map)?;
    convert(fields, written)
}

pub(super) fn convert(fields: &mut Fields, mut written: Tree) -> Option<Tree> {
    written.prune(&|_, entry| entry.is_empty());
    if written.is_empty() {
        return None;
    } else if written.entry("filter").is_some() {
        return Some(written);
    }
    let mut converted = Tree::empty_map(&written.origin);
    if let Some(id) = written.remove("id") {
        for (_, other) in written.entries() {
            fields.warn(other.fault("has no effect beside an id"));
        }
        converted.insert("id", id);
        return Some(converted);
    }
    let mut filter = written.clone();
    for (key, entry) in written.entries() {
        let value = match text(entry) {
            Ok(tags) if TAG_KEYS.contains(&key) => tags.split(',').collect(),
            Ok(spelling) if key != "ipVersion" => serde_json::Value::from(spelling),
            _ => continue,
        };
        filter.insert(key, Tree::new(value, &entry.origin));
    }
    converted.insert("filter", filter);
    Some(converted)
}
