//! The steps of a write that need nothing but the old and the new object.

use machinery::field::{Error, Path};
use machinery::schema::{self, Schema};
use serde::Deserialize;
use serde_json::Value;

use super::{Subresource, UnknownFields, Write};
use crate::object::{self, Metadata, RESOURCE_VERSION, get, items, text};
use crate::status::{Result, Status};

const DELETION_FIELDS: [&str; 2] = [
    "metadata.deletionTimestamp",
    "metadata.deletionGracePeriodSeconds",
];

impl Write {
    /// Refuses an object that is not the one in the URL, and fills in what it leaves out.
    pub(super) fn identify(&self, new: &mut Value) -> Result<()> {
        let api_version = &self.resource.version.api_version;
        self.identify_as(api_version, &self.kind().names.kind, new)
    }

    pub(super) fn identify_as(&self, api_version: &str, kind: &str, new: &mut Value) -> Result<()> {
        if !new.is_object() || !(new["metadata"].is_object() || new["metadata"].is_null()) {
            return Err(Status::bad_request(
                "the object and its metadata must be maps",
            ));
        }
        let mut identity = vec![
            ("apiVersion", api_version),
            ("kind", kind),
            ("metadata.name", &self.name),
        ];
        match &self.namespace {
            Some(namespace) => identity.push(("metadata.namespace", namespace)),
            None => drop(object::remove(new, "metadata.namespace")),
        }
        for (path, expected) in identity {
            object::set_if_absent(new, path, expected);
            let found = get(new, path);
            if found != expected {
                return Err(Status::bad_request(format!(
                    "{path} of the object ({found}) does not match the request ({expected:?})"
                )));
            }
        }
        Ok(())
    }

    /// Drops unknown fields, and objects to them as the client asked.
    pub(super) fn prune(&self, schema: &Schema, new: &mut Value) -> Result<()> {
        let describe = |path: &Path| format!("unknown field {:?}", path.to_string());
        let unknown: Vec<String> = schema.prune(new).iter().map(describe).collect();
        match self.unknown_fields {
            UnknownFields::Strict if !unknown.is_empty() => {
                let (kind, version) = (text(new, "kind"), &self.resource.version.name);
                return Err(Status::bad_request(format!(
                    "{kind} in version {version:?} cannot be handled as a {kind}: strict decoding error: {}",
                    unknown.join(", ")
                )));
            }
            UnknownFields::Warn => unknown.iter().for_each(|field| self.warnings.add(field)),
            _ => {}
        }
        Ok(())
    }

    /// Undoes what this subresource may not change, and applies defaults.
    pub(super) fn settle(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        Metadata::deserialize(&new["metadata"])
            .map_err(|error| Status::bad_request(format!("metadata is malformed: {error}")))?;
        match (self.part, old) {
            (Subresource::Status, Some(old)) => {
                let proposed = std::mem::replace(new, old.clone());
                object::copy(new, "status", &proposed);
                object::copy(new, "metadata.managedFields", &proposed);
            }
            _ if self.resource.version.has_status => {
                object::copy(new, "status", old.unwrap_or(&Value::Null));
            }
            _ => {}
        }
        self.schema()?.apply_defaults(new);
        let problems = self.kind().rules.normalize(new);
        Status::check(self.kind(), &self.name, &problems)
    }

    /// Refuses a write that was meant for another revision of the object.
    pub(super) fn check_revision(&self, old: &Value, new: &Value) -> Result<()> {
        let wanted = get(new, RESOURCE_VERSION);
        if object::is_empty(wanted) || wanted == get(old, RESOURCE_VERSION) {
            return Ok(());
        }
        let why = "the object has been modified; please apply your changes to the latest version and try again";
        Err(Status::conflict(self.kind(), &self.name, why))
    }

    /// Sets the fields that belong to the server, and validates the result.
    pub(super) fn finish(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        let kind = self.kind();
        object::drop_empty_members(new, "metadata");
        object::remove(new, "metadata.selfLink");
        let mut errors = match old {
            Some(old) => inherit(old, new),
            None => begin(new),
        };
        kind.rules.prepare(self, old, new);
        if kind.counts_generations {
            let generation = old.and_then(|old| get(old, "metadata.generation").as_i64());
            let changed = old.is_none_or(|old| self.changes_intent(old, new));
            let generation = generation.unwrap_or_default() + i64::from(changed);
            object::set(new, "metadata.generation", generation);
        } else {
            object::remove(new, "metadata.generation");
        }

        errors.extend(schema::validate_metadata(new, kind.name_rule));
        errors.extend(self.schema()?.validate(new, old));
        if errors.is_empty() {
            errors = kind.rules.validate(self, old, new);
        }
        Status::check(kind, &self.name, &errors)
    }

    fn changes_intent(&self, old: &Value, new: &Value) -> bool {
        let has_status = self.resource.version.has_status;
        let names = [old, new].into_iter().filter_map(Value::as_object);
        names
            .flat_map(serde_json::Map::keys)
            .filter(|name| *name != "metadata" && !(has_status && *name == "status"))
            .any(|name| old.get(name) != new.get(name))
    }
}

fn begin(new: &mut Value) -> Vec<Error> {
    for path in DELETION_FIELDS.into_iter().chain([RESOURCE_VERSION]) {
        object::remove(new, path);
    }
    object::set(new, "metadata.uid", uuid::Uuid::new_v4().to_string());
    object::set(new, "metadata.creationTimestamp", object::now());
    Vec::new()
}

fn inherit(old: &Value, new: &mut Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let deleting = object::is_deleting(old);
    let settable = DELETION_FIELDS.into_iter().filter(|_| !deleting);
    for path in settable.chain(["metadata.uid"]) {
        let value = get(new, path);
        if !value.is_null() && value != get(old, path) {
            errors.push(Error::invalid(path, value, "field is immutable"));
        }
    }
    let inherited = [
        "metadata.uid",
        "metadata.creationTimestamp",
        RESOURCE_VERSION,
    ];
    for path in inherited.into_iter().chain(DELETION_FIELDS) {
        object::copy(new, path, old);
    }

    let held = items(old, "metadata.finalizers");
    let added = items(new, "metadata.finalizers").iter();
    let added: Value = added.filter(|name| !held.contains(name)).cloned().collect();
    if deleting && !object::is_empty(&added) {
        let detail = format!(
            "no new finalizers can be added if the object is being deleted, found new finalizers {added}"
        );
        errors.push(Error::forbidden("metadata.finalizers", detail));
    }
    errors
}
