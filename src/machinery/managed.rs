//! Who owns which field: `metadata.managedFields` and server-side apply.
//!
//! Entries recorded under another `apiVersion` are read as if they were in the object's version.
//! Their paths that exist in both versions change hands as usual, and the rest stay as they are.

mod compare;
mod config;
mod conflict;
mod entries;
mod last_applied;
mod merge;
mod release;
mod set;
mod shape;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use crate::schema::Schema;
use compare::Changes;
pub use conflict::Conflict;
use entries::{Entries, Entry, Operation, Owner};
use set::{Element, FieldSet};
use shape::Shape;

/// Who writes, through what, and when.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    pub manager: &'a str,
    pub api_version: &'a str,
    pub subresource: Option<&'a str>,
    /// RFC 3339, in whole seconds.
    pub time: &'a str,
    pub owns: Scope,
}

/// The part of an object that an endpoint writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    AllButStatus,
    OnlyStatus,
}

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{}", conflict::summary(.0))]
    Conflicts(Vec<Conflict>),
    /// The configuration does not fit the schema, or holds what it may not.
    #[error("{0}")]
    Invalid(String),
}

/// Records a create, a replacement or a patch other than apply in `new`'s `managedFields`.
///
/// Entries that the client wrote take the place of the live ones, unless they are malformed or
/// came through a subresource. `[{}]` clears them, and none are kept again until the next apply.
pub fn track_update(schema: &Schema, live: Option<&Value>, new: &mut Value, writer: &Writer<'_>) {
    let written = entries::take(new).filter(|_| writer.subresource.is_none());
    let mut entries = match written {
        Some(written) if entries::is_reset(&written) => Entries::default(),
        written => written
            .and_then(|written| Entries::decode(&written))
            .filter(|entries| !entries.is_empty())
            .unwrap_or_else(|| Entries::of(live)),
    };
    // A live object without metadata is the blank from which a create starts.
    if live.is_none_or(|live| live.get("metadata").is_none()) || !entries.is_empty() {
        entries.fit_to(schema, writer.api_version);
        record_update(schema, live, new, writer, &mut entries);
        entries.store(new);
    }
}

/// Merges `config` into `live`, removes what the writer no longer applies, and records ownership.
///
/// Prune the result: a map or list that lost its last member is left as null.
pub fn apply(
    schema: &Schema,
    live: Option<&Value>,
    config: &Value,
    writer: &Writer<'_>,
    force: bool,
) -> Result<Value, ApplyError> {
    config::check(schema, config).map_err(ApplyError::Invalid)?;
    let shape = Shape::of(schema);
    let mut entries = Entries::of(live);
    let mut live = live.cloned().unwrap_or_else(|| Map::new().into());
    entries::take(&mut live);
    entries.fit_to(schema, writer.api_version);
    if entries.is_empty() {
        let earlier = Writer {
            manager: "before-first-apply",
            ..*writer
        };
        record_update(schema, None, &live, &earlier, &mut entries);
    }

    let owner = Owner::new(writer, Operation::Apply);
    let previous = entries.remove(&owner);
    let mut fields = writer.owns.restrict(shape.fields(config));
    let mut merged = merge::merge(shape, Some(&live), config);
    if let Some(previous) = &previous {
        let mut owned = entries.all_fields();
        owned.add(&fields);
        merged = release::release(shape, merged, &previous.fields, &owned);
    }

    let changes = Changes::between(shape, Some(&live), &merged).within(writer.owns);
    if !force {
        let mut contested = changes.written.clone();
        contested.subtract(&last_applied::inherited(shape, &live, writer));
        let conflicts = entries.conflicts(&contested);
        if !conflicts.is_empty() {
            return Err(ApplyError::Conflicts(conflicts));
        }
    }
    entries.disown(&changes);

    let time = if merged == live {
        previous.and_then(|entry| entry.time)
    } else {
        Some(writer.time.to_owned())
    };
    strip_identity(&mut fields);
    let entry = Entry {
        api_version: writer.api_version.to_owned(),
        time,
        fields,
    };
    entries.insert(owner, entry);
    last_applied::refresh(&mut merged, config, writer);
    entries.store(&mut merged);
    Ok(merged)
}

/// Whether two objects differ in nothing but the times of their entries, and the order that
/// follows from those.
pub fn equal_ignoring_times(a: &Value, b: &Value) -> bool {
    let equal_but_for = |skipped: &str, a: &Value, b: &Value| match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let within = |a: &Map<String, Value>, b: &Map<String, Value>| {
                a.keys().all(|key| key == skipped || b.contains_key(key))
            };
            let same = |(key, value)| key == skipped || b.get(key) == Some(value);
            within(b, a) && a.iter().all(same)
        }
        _ => a == b,
    };
    let (ours, theirs) = (entries::listed(a), entries::listed(b));
    let covers = |these: &[Value], those: &[Value]| {
        let found = |entry| these.iter().any(|own| equal_but_for("time", own, entry));
        those.iter().all(found)
    };
    equal_but_for("metadata", a, b)
        && equal_but_for("managedFields", &a["metadata"], &b["metadata"])
        && covers(ours, theirs)
        && covers(theirs, ours)
}

fn record_update(
    schema: &Schema,
    live: Option<&Value>,
    new: &Value,
    writer: &Writer<'_>,
    entries: &mut Entries,
) {
    let changes = Changes::between(Shape::of(schema), live, new).within(writer.owns);
    entries.disown(&changes);
    let mut fields = changes.written;
    strip_identity(&mut fields);
    if !fields.is_empty() {
        let owner = Owner::new(writer, Operation::Update);
        if let Some(previous) = entries.remove(&owner) {
            fields.add(&previous.fields);
        }
        let entry = Entry {
            api_version: writer.api_version.to_owned(),
            time: Some(writer.time.to_owned()),
            fields,
        };
        entries.insert(owner, entry);
    }
    entries.cap_updaters();
}

/// Nobody owns the fields that identify an object, or that the server writes.
fn strip_identity(fields: &mut FieldSet) {
    const METADATA: [&str; 8] = [
        "name",
        "namespace",
        "creationTimestamp",
        "selfLink",
        "uid",
        "generation",
        "managedFields",
        "resourceVersion",
    ];
    let leaves = |names: &[&str]| -> FieldSet {
        let leaf = |name: &&str| (Element::field(name), FieldSet::leaf());
        names.iter().map(leaf).collect()
    };
    let mut identity = leaves(&["apiVersion", "kind"]);
    identity.put(Element::field("metadata"), leaves(&METADATA).with_self());
    fields.subtract(&identity);
}

impl Scope {
    fn restrict(self, mut fields: FieldSet) -> FieldSet {
        let status = Element::field("status");
        fields.member = false;
        fields.retain(|element| match self {
            Self::Everything => true,
            Self::AllButStatus => *element != status,
            Self::OnlyStatus => *element == status,
        });
        fields
    }
}
