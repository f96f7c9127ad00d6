//! Removes what a manager applied before and applies no more.

use serde_json::{Map, Value};

use super::set::{Element, FieldSet};
use super::shape::Shape;

/// `owned` is what anyone owns now, the applying manager included.
pub(super) fn release(shape: Shape<'_>, merged: Value, last: &FieldSet, owned: &FieldSet) -> Value {
    let last = shape.with_parents(last);
    let paths = |value: &Value| shape.with_parents(&shape.fields(value));
    let everything = paths(&merged);
    let lost_by_removing = |doomed: &FieldSet| {
        let mut lost = everything.clone();
        lost.subtract(&paths(&without(shape, &merged, doomed)));
        lost
    };

    let mut unclaimed = lost_by_removing(&last);
    unclaimed.subtract(&shape.with_parents(owned));
    if unclaimed.is_empty() {
        return merged;
    }
    // A second round finds the parents that are left with nothing. What the manager never had,
    // such as a default, goes only together with its parent.
    let doomed = lost_by_removing(&unclaimed).intersection(&last);
    without(shape, &merged, &doomed)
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
