//! Lays an applied configuration over the live value.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::set::Element;
use super::shape::Shape;

type Items<'v> = [(Element, &'v Value)];

pub(super) fn merge(shape: Shape<'_>, live: Option<&Value>, config: &Value) -> Value {
    let Some(live) = live else {
        return config.clone();
    };
    if let (Some(present), Some(applied)) = (shape.as_map(live), shape.as_map(config)) {
        let mut merged = present.clone();
        for (name, value) in applied {
            let value = merge(shape.member(name), present.get(name), value);
            merged.insert(name.clone(), value);
        }
        return merged.into();
    }
    if let (Some(present), Some(applied)) = (shape.as_list(live), shape.as_list(config)) {
        return merge_items(shape, &present, &applied).into();
    }
    // Null says nothing about the parts of a map or list, which may belong to others.
    if config.is_null() && shape.parts(live).is_some_and(|parts| !parts.is_empty()) {
        return live.clone();
    }
    config.clone()
}

/// Applied items come in the applied order. The others keep their order, and their place
/// relative to the applied items as far as that is possible.
fn merge_items(shape: Shape<'_>, present: &Items<'_>, applied: &Items<'_>) -> Vec<Value> {
    // Duplicates are replaced, not merged.
    let mut live_items = BTreeMap::new();
    for (element, item) in present {
        live_items
            .entry(element)
            .and_modify(|known| *known = None)
            .or_insert(Some(*item));
    }
    let is_applied: BTreeSet<&Element> = applied.iter().map(|(element, _)| element).collect();
    let mut unvisited = present.iter();
    let mut merged = Vec::new();
    for run in applied.split_inclusive(|(element, _)| live_items.contains_key(element)) {
        // A run is some new items and then, unless it is the last, one that the live list has.
        let anchor = run.last().map(|(element, _)| element);
        let passed = unvisited
            .by_ref()
            .take_while(|(element, _)| Some(element) != anchor)
            .filter(|(element, _)| !is_applied.contains(element));
        merged.extend(passed.map(|(_, item)| Value::clone(item)));
        for (element, item) in run {
            let live = live_items.get(element).copied().flatten();
            merged.push(merge(shape.child(element), live, item));
        }
    }
    let rest = unvisited.filter(|(element, _)| !is_applied.contains(element));
    merged.extend(rest.map(|(_, item)| Value::clone(item)));
    merged
}
