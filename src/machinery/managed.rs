//! Who owns which field: `metadata.managedFields` and server-side apply.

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
mod versions;

use serde_json::{Map, Value};

pub use conflict::Conflict;
use entries::{Entries, Entry, Operation, Owner};
use set::{Element, FieldSet};
use shape::Shape;
pub use versions::Versions;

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
    /// Of a custom resource's `/status`, which claims the metadata that it is sent but ignores.
    AllButSpec,
    OnlyStatus,
}

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    #[error("{}", conflict::summary(.0))]
    Conflicts(Vec<Conflict>),
    /// The configuration holds what it may not.
    #[error("{0}")]
    Invalid(String),
    /// The configuration does not fit the schema.
    #[error("failed to create typed patch object: {0}")]
    Mistyped(String),
    #[error("{0}")]
    Conversion(String),
}

/// Records a create, a replacement or a patch other than apply in `new`'s `managedFields`.
///
/// Entries that the client wrote take the place of the live ones, unless they are malformed or
/// came through a subresource. `[{}]` clears them, and none are kept again until the next apply.
pub async fn track_update(
    versions: &impl Versions,
    live: Option<&Value>,
    new: &mut Value,
    writer: &Writer<'_>,
) {
    let written = entries::take(new).filter(|_| writer.subresource.is_none());
    let mut entries = match written {
        Some(written) if entries::is_reset(&written) => Entries::default(),
        written => written
            .and_then(|written| Entries::decode(&written))
            .filter(|entries| !entries.is_empty())
            .unwrap_or_else(|| Entries::of(live)),
    };
    // A built-in kind is created from its zero value, which has no metadata.
    let is_new = live.is_none_or(|live| live.get("metadata").is_none());
    if is_new || !entries.is_empty() {
        entries.fit_to(versions);
        record_update(versions, live, new, writer, &mut entries).await;
        entries.store(new);
    }
}

/// Merges `config` into `live`, removes what the writer no longer applies, and records ownership.
///
/// A map or list that lost its last member is left as null.
pub async fn apply(
    versions: &impl Versions,
    live: Option<&Value>,
    config: &Value,
    writer: &Writer<'_>,
    force: bool,
) -> Result<Value, ApplyError> {
    let schema = versions.schema(writer.api_version);
    let schema = schema.ok_or_else(|| ApplyError::Conversion("no such version".to_owned()))?;
    config::check(schema, config)?;
    let shape = Shape::of(schema);
    let mut entries = Entries::of(live);
    let mut live = live.cloned().unwrap_or_else(|| Map::new().into());
    entries::take(&mut live);
    if entries.is_empty() {
        let earlier = Writer {
            manager: "before-first-apply",
            ..*writer
        };
        record_update(versions, None, &live, &earlier, &mut entries).await;
    }
    entries.fit_to(versions);

    let owner = Owner::new(writer, Operation::Apply);
    let previous = entries.remove(&owner);
    let mut fields = writer.owns.restrict(shape.fields(config));
    let mut merged = merge::merge(shape, Some(&live), config);
    if let Some(previous) = &previous {
        let mut owned = entries.fields_by_version();
        let own = owned.entry(writer.api_version.to_owned()).or_default();
        own.add(&fields);
        merged = release::release(versions, merged, previous, &owned).await?;
        merged = versions::convert(versions, merged, writer.api_version).await?;
    }

    let mut changes = versions::changes_at_home(versions, Some(&live), &merged, writer);
    versions::add_changes_abroad(versions, &entries, Some(&live), &merged, &mut changes).await?;
    if !force {
        let inherited = last_applied::inherited(shape, &live, writer);
        let conflicts = entries.conflicts(&changes, &inherited);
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

async fn record_update(
    versions: &impl Versions,
    live: Option<&Value>,
    new: &Value,
    writer: &Writer<'_>,
    entries: &mut Entries,
) {
    let mut changes = versions::changes_at_home(versions, live, new, writer);
    // An update needs no converter. Without one, entries of other versions are left as they are.
    let _ = versions::add_changes_abroad(versions, entries, live, new, &mut changes).await;
    entries.disown(&changes);
    let mut fields = changes
        .remove(writer.api_version)
        .unwrap_or_default()
        .written;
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
        let [spec, status] = ["spec", "status"].map(Element::field);
        fields.member = false;
        fields.retain(|element| match self {
            Self::Everything => true,
            Self::AllButStatus => *element != status,
            Self::AllButSpec => *element != spec,
            Self::OnlyStatus => *element == status,
        });
        fields
    }
}
