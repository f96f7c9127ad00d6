//! The steps of a write that need nothing but the old and the new object.

use machinery::field::Error;
use machinery::schema;
use serde_json::Value;

use super::{Subresource, Write};
use crate::builtins::finalizer;
use crate::object::{self, RESOURCE_VERSION, get, text};
use crate::status::{Result, Status};

const DELETION_FIELDS: [&str; 2] = [
    "metadata.deletionTimestamp",
    "metadata.deletionGracePeriodSeconds",
];

impl Write {
    /// Undoes what this subresource may not change.
    fn confine(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        match (self.part, old) {
            (Subresource::Status, Some(old)) => {
                let proposed = std::mem::replace(new, old.clone());
                // A null that an apply has left is for validation to judge.
                match proposed.get("status") {
                    Some(status) => object::set(new, "status", status.clone()),
                    None => drop(object::remove(new, "status")),
                }
                object::copy(new, "metadata.managedFields", &proposed);
            }
            _ if !self.resource.version.has_status => return Ok(()),
            (_, Some(old)) => {
                object::copy(new, "status", old);
                return Ok(());
            }
            (_, None) => drop(object::remove(new, "status")),
        }
        self.schema()?.apply_defaults(new);
        Ok(())
    }

    /// Refuses a write that was meant for another revision of the object.
    pub(super) fn check_revision(&self, old: &Value, new: &Value) -> Result<()> {
        if !names_revision(new) || get(new, RESOURCE_VERSION) == get(old, RESOURCE_VERSION) {
            return Ok(());
        }
        let why = "the object has been modified; please apply your changes to the latest version and try again";
        Err(Status::conflict(self.kind(), &self.name, why))
    }

    /// Sets the fields that belong to the server, and validates the result.
    pub(super) fn finish(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        let kind = self.kind();
        self.confine(old, new)?;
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
        } else if let Some(old) = old {
            object::copy(new, "metadata.generation", old);
        }

        errors.extend(schema::validate_metadata(new, kind.name_rule));
        let mut findings = self.schema()?.examine(new, old);
        if findings.errors.is_empty() {
            findings.errors = kind.rules.validate(self, old, new);
        }
        errors.append(&mut findings.errors);
        for excused in findings.excused {
            self.warnings.add(&excused.to_string());
        }
        Status::check(kind, &self.name, &errors)?;
        for warning in kind.rules.warnings(self, old, new) {
            self.warnings.add(&warning);
        }
        Ok(())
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

pub(super) fn names_revision(object: &Value) -> bool {
    !matches!(text(object, RESOURCE_VERSION), "" | "0")
}

/// A new object has no revision, and is not being deleted.
pub(super) fn forget_past(new: &mut Value) {
    for path in DELETION_FIELDS.into_iter().chain([RESOURCE_VERSION]) {
        object::remove(new, path);
    }
}

fn begin(new: &mut Value) -> Vec<Error> {
    forget_past(new);
    object::set(new, "metadata.uid", uuid::Uuid::new_v4().to_string());
    object::set(new, "metadata.creationTimestamp", object::now());
    Vec::new()
}

fn inherit(old: &Value, new: &mut Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let deleting = object::is_deleting(old);
    // Once it is set, a change to the first, the time, is ignored.
    let settable = DELETION_FIELDS.into_iter().skip(usize::from(deleting));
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

    let added = Value::from_iter(finalizer::added(old, new));
    if deleting && !object::is_empty(&added) {
        let detail = format!(
            "no new finalizers can be added if the object is being deleted, found new finalizers {added}"
        );
        errors.push(Error::forbidden("metadata.finalizers", detail));
    }
    errors
}
