//! Removes what a manager applied before and applies no more.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::entries::Entry;
use super::set::{Element, FieldSet};
use super::shape::Shape;
use super::versions::{convert, shape};
use super::{ApplyError, Versions};

/// `owned` is what anyone owns now, the applying manager included, by version. The result is in
/// the version of `last`.
pub(super) async fn release(
    versions: &impl Versions,
    merged: Value,
    last: &Entry,
    owned: &BTreeMap<String, FieldSet>,
) -> Result<Value, ApplyError> {
    let home = last.api_version.as_str();
    let home_shape = shape(versions, home);
    let applied = home_shape.with_parents(&last.fields);
    let merged = convert(versions, merged, home).await?;
    let mut pruned = without(home_shape, &merged, &applied);

    // What someone still owns comes back, in the version in which it is named.
    let (at_home, abroad): (Vec<_>, Vec<_>) = owned.iter().partition(|(name, _)| *name == home);
    for (api_version, fields) in at_home.into_iter().chain(abroad) {
        let shape = shape(versions, api_version);
        let whole = convert(versions, merged.clone(), api_version).await?;
        let mut unclaimed = lost(
            shape,
            &whole,
            &convert(versions, pruned, api_version).await?,
        );
        unclaimed.subtract(&shape.with_parents(fields));
        if unclaimed.is_empty() {
            return Ok(merged);
        }
        pruned = without(shape, &whole, &unclaimed);
    }
    // This also finds the parents that are left with nothing. What the manager never had, such as
    // a default, goes only together with its parent.
    let doomed = lost(home_shape, &merged, &convert(versions, pruned, home).await?);
    Ok(without(home_shape, &merged, &doomed.intersection(&applied)))
}

fn lost(shape: Shape<'_>, whole: &Value, remainder: &Value) -> FieldSet {
    let paths = |value: &Value| shape.with_parents(&shape.fields(value));
    let mut lost = paths(whole);
    lost.subtract(&paths(remainder));
    lost
}

/// A map or list that has nothing left becomes null.
fn without(shape: Shape<'_>, value: &Value, doomed: &FieldSet) -> Value {
    let remainder = |element: &Element, part: &Value| match doomed.child(element) {
        None => Some(part.clone()),
        Some(below) if below.member => None,
        Some(below) => Some(without(shape.child(element), part, below)),
    };
    if let Some(map) = shape.as_map(value) {
        let kept: Map<String, Value> = map
            .iter()
            .filter_map(|(name, part)| {
                Some((name.clone(), remainder(&Element::field(name), part)?))
            })
            .collect();
        (!kept.is_empty()).then_some(kept).into()
    } else if let Some(items) = shape.as_list(value) {
        let kept: Vec<Value> = items
            .iter()
            .filter_map(|(element, item)| remainder(element, item))
            .collect();
        (!kept.is_empty()).then_some(kept).into()
    } else {
        value.clone()
    }
}
