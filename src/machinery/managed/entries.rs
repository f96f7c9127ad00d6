//! The entries of `metadata.managedFields`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::compare::Changes;
use super::conflict::Conflict;
use super::set::FieldSet;
use super::shape::Shape;
use super::{Versions, Writer};

const FIELD: &str = "managedFields";
const MAX_UPDATERS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Apply,
    Update,
}

/// What tells one entry from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Owner {
    pub(super) manager: String,
    operation: Operation,
    /// Empty for an applier, which has one entry whatever the version.
    pub(super) api_version: String,
    pub(super) subresource: String,
}

pub(super) struct Entry {
    pub(super) api_version: String,
    pub(super) time: Option<String>,
    pub(super) fields: FieldSet,
}

#[derive(Default)]
pub(super) struct Entries(BTreeMap<Owner, Entry>);

impl Owner {
    pub(super) fn new(writer: &Writer<'_>, operation: Operation) -> Self {
        let manager = match writer.manager {
            "" => "unknown",
            named => named,
        };
        let subresource = writer.subresource.unwrap_or_default();
        Self::named(manager, operation, writer.api_version, subresource)
    }

    fn named(manager: &str, operation: Operation, api_version: &str, subresource: &str) -> Self {
        Self {
            manager: manager.to_owned(),
            operation,
            api_version: match operation {
                Operation::Apply => String::new(),
                Operation::Update => api_version.to_owned(),
            },
            subresource: subresource.to_owned(),
        }
    }
}

impl Entry {
    fn second(&self) -> i64 {
        let time = self.time.as_ref().and_then(|time| time.parse().ok());
        time.map_or(0, Timestamp::as_second)
    }
}

impl Entries {
    pub(super) fn of(object: Option<&Value>) -> Self {
        object
            .and_then(|object| Self::decode(&object["metadata"][FIELD]))
            .unwrap_or_default()
    }

    /// `None` if any entry is malformed.
    pub(super) fn decode(list: &Value) -> Option<Self> {
        let entries = list.as_array()?.iter().map(decode_entry);
        entries.collect::<Option<_>>().map(Self)
    }

    pub(super) fn store(&self, object: &mut Value) {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_cached_key(|&(owner, entry)| {
            let name = (&owner.manager, &entry.api_version, &owner.subresource);
            (owner.operation, entry.second(), name)
        });
        let Some(object) = object.as_object_mut().filter(|_| !entries.is_empty()) else {
            return;
        };
        if let Value::Object(metadata) = object.entry("metadata").or_insert(Map::new().into()) {
            let list = entries.into_iter().map(encode_entry).collect();
            metadata.insert(FIELD.to_owned(), list);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, owner: Owner, entry: Entry) {
        if !entry.fields.is_empty() {
            self.0.insert(owner, entry);
        }
    }

    pub(super) fn remove(&mut self, owner: &Owner) -> Option<Entry> {
        self.0.remove(owner)
    }

    pub(super) fn versions(&self) -> Vec<&str> {
        self.0.values().map(|entry| &*entry.api_version).collect()
    }

    /// All that anyone owns, by the version in which it is named.
    pub(super) fn fields_by_version(&self) -> BTreeMap<String, FieldSet> {
        let mut all = BTreeMap::<_, FieldSet>::new();
        for entry in self.0.values() {
            let fields = all.entry(entry.api_version.clone()).or_default();
            fields.add(&entry.fields);
        }
        all
    }

    /// Follows changes to the schemas since the entries were written. Those of a version that is
    /// gone are dropped.
    pub(super) fn fit_to(&mut self, versions: &impl Versions) {
        self.0.retain(|_, entry| {
            let Some(schema) = versions.schema(&entry.api_version) else {
                return false;
            };
            entry.fields = Shape::of(schema).fit(&entry.fields);
            true
        });
    }

    /// `excused` holds fields that may be taken without a conflict.
    pub(super) fn conflicts(
        &self,
        changes: &BTreeMap<String, Changes>,
        excused: &FieldSet,
    ) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for (owner, entry) in &self.0 {
            if let Some(changes) = changes.get(&entry.api_version) {
                let mut contested = entry.fields.intersection(&changes.written);
                contested.subtract(excused);
                let paths = contested.describe().into_iter();
                conflicts.extend(paths.map(|path| Conflict::new(owner, path)));
            }
        }
        conflicts
    }

    /// Takes the changed fields from all their owners.
    pub(super) fn disown(&mut self, changes: &BTreeMap<String, Changes>) {
        self.0.retain(|_, entry| {
            if let Some(changes) = changes.get(&entry.api_version) {
                entry.fields.subtract(&changes.written);
                entry.fields.subtract(&changes.removed);
            }
            !entry.fields.is_empty()
        });
    }

    /// Folds the oldest updaters into one entry for each version, until few enough are left.
    pub(super) fn cap_updaters(&mut self) {
        let is_updater = |owner: &&Owner| owner.operation == Operation::Update;
        let mut updaters: Vec<Owner> = self.0.keys().filter(is_updater).cloned().collect();
        let mut excess = updaters.len().saturating_sub(MAX_UPDATERS);
        updaters.sort_by_cached_key(|owner| self.0.get(owner).map(Entry::second));
        let mut oldest_of_version = BTreeMap::new();
        for owner in &updaters {
            if excess == 0 {
                break;
            }
            let oldest = *oldest_of_version.entry(&owner.api_version).or_insert(owner);
            let bucket = Owner::named("ancient-changes", Operation::Update, &owner.api_version, "");
            if oldest == owner || *owner == bucket {
                continue;
            }
            let earlier = self.remove(&bucket).or_else(|| self.remove(oldest));
            if let (Some(earlier), Some(mut entry)) = (earlier, self.remove(owner)) {
                entry.fields.add(&earlier.fields);
                self.insert(bucket, entry);
                excess -= 1;
            }
        }
    }
}

/// Removes the list from an object.
pub(super) fn take(object: &mut Value) -> Option<Value> {
    object.get_mut("metadata")?.as_object_mut()?.remove(FIELD)
}

pub(super) fn listed(object: &Value) -> &[Value] {
    object["metadata"][FIELD]
        .as_array()
        .map_or(&[], Vec::as_slice)
}

pub(super) fn is_reset(list: &Value) -> bool {
    matches!(list.as_array().map(Vec::as_slice), Some([Value::Object(only)]) if only.is_empty())
}

fn decode_entry(source: &Value) -> Option<(Owner, Entry)> {
    let text = |name: &str| source[name].as_str().unwrap_or_default();
    let operation = match text("operation") {
        "Apply" => Operation::Apply,
        "Update" => Operation::Update,
        _ => return None,
    };
    let api_version = text("apiVersion");
    if api_version.is_empty() || text("fieldsType") != "FieldsV1" {
        return None;
    }
    let owner = Owner::named(text("manager"), operation, api_version, text("subresource"));
    let entry = Entry {
        api_version: api_version.to_owned(),
        time: source["time"].as_str().map(str::to_owned),
        fields: FieldSet::decode(&source["fieldsV1"])?,
    };
    Some((owner, entry))
}

fn encode_entry((owner, entry): (&Owner, &Entry)) -> Value {
    let operation = match owner.operation {
        Operation::Apply => "Apply",
        Operation::Update => "Update",
    };
    let texts = [
        ("apiVersion", entry.api_version.as_str()),
        ("fieldsType", "FieldsV1"),
        ("manager", &owner.manager),
        ("operation", operation),
        ("subresource", &owner.subresource),
        ("time", entry.time.as_deref().unwrap_or_default()),
    ];
    let given = texts.into_iter().filter(|(_, text)| !text.is_empty());
    given
        .map(|(name, text)| (name, text.into()))
        .chain([("fieldsV1", entry.fields.encode())])
        .collect()
}
