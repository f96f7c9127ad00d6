//! From what a client sent to an object of the kind and name in the URL.

use std::collections::HashSet;

use machinery::field::{Error, ErrorKind};
use machinery::schema::Schema;
use serde::Deserialize;
use serde_json::Value;

use super::{Origin, Subresource, UnknownFields, Write};
use crate::builtins::{Rules, typed};
use crate::object::{self, Metadata, get, items, text};
use crate::status::{Result, Status};

/// Where an object came from, which decides how a fault in it is reported.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Body,
    Patch,
    /// Merged by an apply, or mutated by a webhook. A custom object keeps its nulls.
    Server,
}

impl Source {
    fn refuse(self, why: &str) -> Status {
        match self {
            Self::Body | Self::Server => Status::bad_request(why),
            Self::Patch => {
                let error = Error::new(ErrorKind::Invalid, "patch", why);
                Status {
                    message: error.to_string(),
                    ..Status::invalid("", "", "", &[error])
                }
            }
        }
    }
}

impl Write {
    /// Checks types, drops unknown fields, and objects to those as the client asked.
    pub(super) fn decode(&self, schema: &Schema, new: &mut Value, source: Source) -> Result<()> {
        let unknown = self.conform(schema, new, source);
        let unknown = unknown.map_err(|why| source.refuse(&why))?;
        let repeated = self.repeated_keys.iter();
        let mut faults = Vec::from_iter(repeated.map(|path| format!("duplicate field {path:?}")));
        faults.extend(unknown.iter().map(|path| format!("unknown field {path:?}")));
        match self.unknown_fields {
            UnknownFields::Strict if !faults.is_empty() => {
                let (kind, version) = (&self.kind().names.kind, &self.resource.version.name);
                return Err(source.refuse(&format!(
                    "{kind} in version {version:?} cannot be handled as a {kind}: strict decoding error: {}",
                    faults.join(", ")
                )));
            }
            UnknownFields::Warn => faults.iter().for_each(|fault| self.warnings.add(fault)),
            _ => {}
        }
        Ok(())
    }

    /// Gives the paths of the fields that it dropped.
    pub(super) fn conform(
        &self,
        schema: &Schema,
        new: &mut Value,
        source: Source,
    ) -> Result<Vec<String>, String> {
        if !new.is_object() {
            return Err("the object must be a map".to_owned());
        }
        let typing = if !self.is_custom() {
            typed::read(schema, new)
        } else if text(new, "apiVersion").is_empty() || text(new, "kind").is_empty() {
            return Err("the object needs apiVersion and kind".to_owned());
        } else if let Some(metadata) = new.get_mut("metadata")
            && let Some(schema) = schema.member("metadata")
        {
            typed::read(schema, metadata).map_err(|error| error.under(&"metadata".into()))
        } else {
            Ok(())
        };
        typing.map_err(|error| error.to_string())?;
        let unknown = match source {
            Source::Server if self.is_custom() => schema.prune_unknown(new),
            _ => schema.prune(new),
        };
        Option::<Metadata>::deserialize(&new["metadata"])
            .map_err(|error| format!("metadata is malformed: {error}"))?;
        Ok(unknown.iter().map(ToString::to_string).collect())
    }

    fn is_custom(&self) -> bool {
        self.kind().rules == Rules::Custom && self.part != Subresource::Scale
    }

    /// Only a create may leave the name out.
    pub(super) fn require_name(&self, new: &Value) -> Result<()> {
        if self.origin == Origin::Client && text(new, "metadata.name").is_empty() {
            return Err(Status::bad_request("the object needs metadata.name"));
        }
        Ok(())
    }

    /// Refuses an object that is not the one in the URL, and fills in what it leaves out.
    pub(super) fn identify(&self, new: &mut Value) -> Result<()> {
        let (kind, given) = (self.kind(), text(new, "kind"));
        if self.is_custom() && !["", &kind.names.kind].contains(&given) {
            let detail = format!("must be {}", kind.names.kind);
            let error = Error::invalid("kind", &given.into(), detail);
            return Err(Status::invalid(&kind.group, given, &self.name, &[error]));
        }
        self.identify_as(&self.resource.version.api_version, &kind.names.kind, new)
    }

    pub(super) fn identify_as(&self, api_version: &str, kind: &str, new: &mut Value) -> Result<()> {
        if !new.is_object() || !(new["metadata"].is_object() || new["metadata"].is_null()) {
            return Err(Status::bad_request(
                "the object and its metadata must be maps",
            ));
        }
        let mut identity = vec![("apiVersion", api_version), ("kind", kind)];
        if !self.name.is_empty() {
            identity.push(("metadata.name", &self.name));
        }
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

    /// Applies defaults. They count as the writer's own fields.
    pub(super) fn settle(&self, new: &mut Value) -> Result<()> {
        const OWNERS: &str = "metadata.ownerReferences";
        let (schema, rules) = (self.schema()?, self.kind().rules);
        schema.apply_defaults(new);
        rules.normalize(new);
        if rules != Rules::Custom {
            typed::tidy(schema, new);
        }
        let (owners, mut seen) = (items(new, OWNERS), HashSet::new());
        let distinct = Vec::from_iter(owners.iter().filter(|owner| seen.insert(*owner)));
        if distinct.len() < owners.len() {
            let distinct = Value::from_iter(distinct.into_iter().cloned());
            object::set(new, OWNERS, distinct);
            self.warnings
                .add("metadata.ownerReferences: repeated entries were dropped");
        }
        Ok(())
    }
}
