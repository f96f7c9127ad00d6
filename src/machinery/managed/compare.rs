//! The paths at which two values differ.

use serde_json::Value;

use super::Scope;
use super::set::FieldSet;
use super::shape::Shape;

#[derive(Default)]
pub(super) struct Changes {
    /// Added or modified.
    pub(super) written: FieldSet,
    pub(super) removed: FieldSet,
}

impl Changes {
    pub(super) fn between(shape: Shape<'_>, old: Option<&Value>, new: &Value) -> Self {
        compare(shape, old, Some(new))
    }

    pub(super) fn within(self, scope: Scope) -> Self {
        Self {
            written: scope.restrict(self.written),
            removed: scope.restrict(self.removed),
        }
    }
}

fn compare(shape: Shape<'_>, old: Option<&Value>, new: Option<&Value>) -> Changes {
    let mut changes = Changes::default();
    if old == new {
        return changes;
    }
    let [old_parts, new_parts] = [old, new].map(|side| side.and_then(|value| shape.parts(value)));
    let is_whole = |side: Option<&Value>| side.is_some_and(|value| !value.is_null());
    let replaced = (old_parts.is_none() && is_whole(old)) || (new_parts.is_none() && is_whole(new));
    let (mut old_parts, new_parts) = (old_parts.unwrap_or_default(), new_parts.unwrap_or_default());
    let is_leaf = old_parts.is_empty() && new_parts.is_empty();
    changes.removed.member = new.is_none();
    changes.written.member = new.is_some() && (old.is_none() || replaced || is_leaf);

    let mut pairs = Vec::new();
    for (element, after) in new_parts {
        let before = old_parts.remove(&element).unwrap_or_default();
        pairs.push((element, before, after));
    }
    let gone = old_parts.into_iter();
    pairs.extend(gone.map(|(element, before)| (element, before, Vec::new())));
    for (element, before, after) in pairs {
        if before != after {
            let below = compare_part(shape.child(&element), &before, &after);
            changes.written.put(element.clone(), below.written);
            changes.removed.put(element, below.removed);
        }
    }
    changes
}

/// Items that share a key count as one atomic value.
fn compare_part(shape: Shape<'_>, before: &[&Value], after: &[&Value]) -> Changes {
    let [old, new] = [before, after].map(|side| match side {
        [only] => Some(*only),
        _ => None,
    });
    let mut changes = compare(shape, old, new);
    changes.written.member |= after.len() > 1;
    changes.removed.member |= before.len() > 1 && after.len() <= 1;
    changes
}
