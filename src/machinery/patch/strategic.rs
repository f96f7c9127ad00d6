//! Strategic merge patch, which built-in kinds accept.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::PatchError;
use crate::schema::Schema;

const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const ORDER: &str = "$setElementOrder/";
const DELETE: &str = "$deleteFromPrimitiveList/";

type Object = Map<String, Value>;

/// Applies a strategic merge patch. The schema says which lists merge, and by what key.
pub fn strategic(schema: &Schema, target: &mut Value, patch: &Value) -> Result<(), PatchError> {
    let patch = patch
        .as_object()
        .ok_or_else(|| malformed("a strategic merge patch must be an object"))?;
    *target = merge_object(Some(schema), Some(target.clone()), patch)?;
    Ok(())
}

fn merge_object(
    schema: Option<&Schema>,
    target: Option<Value>,
    patch: &Object,
) -> Result<Value, PatchError> {
    let mut target = match (directive(patch)?, target) {
        (Some(Directive::Delete), _) => return Ok(Object::new().into()),
        (None, Some(Value::Object(target))) => target,
        _ => Object::new(),
    };
    if let Some(retained) = patch.get(RETAIN_KEYS) {
        retain_keys(&mut target, patch, list(retained, RETAIN_KEYS)?)?;
    }
    let member = |name: &str| schema.and_then(|schema| schema.member(name));
    for (name, value) in patch.iter().filter(|(name, _)| !is_directive(name)) {
        let present = target.remove(name);
        let merged = match (value, member(name)) {
            (Value::Null, _) => continue,
            (Value::Object(inner), _) if present.is_none() && inner.contains_key(DIRECTIVE) => {
                continue;
            }
            (Value::Object(inner), schema) => merge_object(schema, present, inner)?,
            (Value::Array(items), Some(schema)) if schema.patch_merges => {
                let order = patch.get(&format!("{ORDER}{name}"));
                let order = order.map(|order| list(order, ORDER)).transpose()?;
                merge_list(schema, present, items, order)?
            }
            _ => value.clone(),
        };
        target.insert(name.clone(), merged);
    }
    for (key, value) in patch {
        if let Some(name) = key.strip_prefix(DELETE) {
            let doomed: HashSet<&Value> = list(value, DELETE)?.iter().collect();
            if let Some(Value::Array(items)) = target.get_mut(name) {
                items.retain(|item| !doomed.contains(item));
            }
        } else if let Some(name) = key.strip_prefix(ORDER)
            && !patch.contains_key(name)
            && let (Some(schema), Some(present)) = (member(name), target.get_mut(name))
            && present.is_array()
        {
            *present = merge_list(schema, Some(present.take()), &[], Some(list(value, ORDER)?))?;
        }
    }
    Ok(target.into())
}

fn retain_keys(target: &mut Object, patch: &Object, retained: &[Value]) -> Result<(), PatchError> {
    let retained: HashSet<&str> = retained.iter().filter_map(Value::as_str).collect();
    for (name, value) in patch {
        if !value.is_null() && !is_directive(name) && !retained.contains(name.as_str()) {
            return Err(malformed(format!("{RETAIN_KEYS} does not list {name}")));
        }
    }
    target.retain(|name, _| retained.contains(name.as_str()));
    Ok(())
}

fn merge_list(
    schema: &Schema,
    target: Option<Value>,
    patch: &[Value],
    order: Option<&[Value]>,
) -> Result<Value, PatchError> {
    let key = |item: &Value| match &schema.patch_merge_key {
        None => Ok(item.clone()),
        Some(name) => item
            .get(name)
            .cloned()
            .ok_or_else(|| malformed(format!("a list item does not contain its merge key {name}"))),
    };
    let mut present = match target {
        Some(Value::Array(items)) => items,
        _ => Vec::new(),
    };
    let (mut written, mut deleted) = (Vec::new(), HashSet::new());
    for item in patch {
        match item.as_object().map(directive).transpose()?.flatten() {
            Some(Directive::Replace) => present.clear(),
            Some(Directive::Delete) => drop(deleted.insert(key(item)?)),
            None => written.push((key(item)?, item)),
        }
    }

    let mut live_keys = Vec::new();
    let mut items = HashMap::new();
    for item in present {
        let key = key(&item)?;
        if !deleted.contains(&key) {
            live_keys.push(key.clone());
            items.entry(key).or_insert(item);
        }
    }
    for (key, item) in &written {
        let merged = match item {
            Value::Object(item) => merge_object(schema.items.as_deref(), items.remove(key), item)?,
            scalar => Value::clone(scalar),
        };
        items.insert(key.clone(), merged);
    }

    let mut wanted: Vec<Value> = written.into_iter().map(|(key, _)| key).collect();
    if let Some(order) = order {
        let order: Vec<Value> = order.iter().map(key).collect::<Result<_, _>>()?;
        let mut remaining = order.iter();
        if !wanted.iter().all(|key| remaining.any(|next| next == key)) {
            return Err(malformed(
                "a list's order does not match its $setElementOrder",
            ));
        }
        wanted = order;
    }
    wanted.retain(|key| items.contains_key(key));
    let keys = interleave(&live_keys, &wanted);
    Ok(keys
        .into_iter()
        .filter_map(|key| items.remove(key))
        .collect())
}

/// Keeps the wanted order. Each other live key comes before a wanted key that it preceded.
fn interleave<'a>(live: &'a [Value], wanted: &'a [Value]) -> Vec<&'a Value> {
    let positions: HashMap<&Value, usize> = live.iter().zip(0..).collect();
    let is_wanted: HashSet<&Value> = wanted.iter().collect();
    let others = live.iter().filter(|key| !is_wanted.contains(key));
    let mut others = others.peekable();
    let mut keys = Vec::new();
    for key in wanted {
        while let Some(other) = others.next_if(|other| positions.get(other) < positions.get(key)) {
            keys.push(other);
        }
        keys.push(key);
    }
    keys.extend(others);
    keys
}

enum Directive {
    Replace,
    Delete,
}

fn directive(patch: &Object) -> Result<Option<Directive>, PatchError> {
    match patch.get(DIRECTIVE).map(Value::as_str) {
        None => Ok(None),
        Some(Some("replace")) => Ok(Some(Directive::Replace)),
        Some(Some("delete")) => Ok(Some(Directive::Delete)),
        Some(_) => Err(malformed("$patch must be replace or delete")),
    }
}

fn is_directive(key: &str) -> bool {
    key == DIRECTIVE || key == RETAIN_KEYS || key.starts_with(ORDER) || key.starts_with(DELETE)
}

fn list<'a>(value: &'a Value, directive: &str) -> Result<&'a [Value], PatchError> {
    let name = directive.trim_end_matches('/');
    let items = value.as_array().map(Vec::as_slice);
    items.ok_or_else(|| malformed(format!("{name} must be a list")))
}

fn malformed(problem: impl Into<String>) -> PatchError {
    PatchError::Malformed(problem.into())
}
