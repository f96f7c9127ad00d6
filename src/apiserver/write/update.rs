//! Replacing, patching and applying.

use machinery::field::Error;
use machinery::patch;
use machinery::schema::Schema;
use serde_json::Value;

use super::decode::Source;
use super::prepare::names_revision;
use super::{Live, Origin, Subresource, Write};
use crate::object::{RESOURCE_VERSION, text};
use crate::record::Record;
use crate::status::{Result, Status};

pub(crate) enum Update {
    Replace(Value),
    MergePatch(Value),
    JsonPatch(Value),
    StrategicPatch(Value),
    Apply { config: Value, force: bool },
}

pub(crate) struct Updated {
    pub record: Record,
    pub created: bool,
}

impl Update {
    pub(super) fn source(&self) -> Source {
        match self {
            Self::Replace(_) | Self::Apply { .. } => Source::Body,
            _ => Source::Patch,
        }
    }

    /// What becomes of `old`, leaving field ownership aside.
    pub(super) fn applied_to(&self, schema: &Schema, old: &Value) -> Result<Value> {
        let mut new = old.clone();
        match self {
            Self::Replace(object) => new.clone_from(object),
            Self::MergePatch(changes) if !changes.is_object() => {
                return Err(Status::bad_request("a merge patch must be a map"));
            }
            Self::MergePatch(changes)
            | Self::Apply {
                config: changes, ..
            } => patch::merge(&mut new, changes),
            Self::JsonPatch(operations) => patch::json(&mut new, operations)?,
            Self::StrategicPatch(changes) => patch::strategic(schema, &mut new, changes)?,
        }
        Ok(new)
    }
}

impl Write {
    pub(crate) async fn update(&self, update: &Update) -> Result<Updated> {
        loop {
            let live = self.live().await?;
            let saved = match (&live, update, self.part) {
                (Some(live), _, Subresource::Scale) => self.attempt_scale(live, update).await?,
                (Some(_), Update::Apply { config, force }, _)
                | (None, Update::Apply { config, force }, Subresource::None) => {
                    self.attempt_apply(live.as_ref(), config, *force).await?
                }
                (Some(live), ..) => self.attempt_update(live, update).await?,
                (None, Update::Replace(new), Subresource::None) => {
                    self.attempt_creation(new).await?
                }
                (None, ..) => return Err(Status::not_found(self.kind(), &self.name)),
            };
            if let Some(record) = saved {
                let created = live.is_none();
                return Ok(Updated { record, created });
            }
        }
    }

    async fn attempt_update(&self, live: &Live, update: &Update) -> Result<Option<Record>> {
        let (schema, old) = (self.schema()?, &live.object);
        let mut new = update.applied_to(schema, old)?;
        self.decode(schema, &mut new, update.source())?;
        self.require_name(&new)?;
        self.identify(&mut new)?;
        if matches!(update, Update::Replace(_)) {
            self.check_uid(old, &new)?;
        }
        self.require_revision(&new)?;
        self.check_revision(old, &new)?;
        self.settle(&mut new)?;
        self.track_fields(Some(old), &mut new).await?;
        self.admit(Some(live), new).await
    }

    /// A replace of an object that does not exist.
    async fn attempt_creation(&self, new: &Value) -> Result<Option<Record>> {
        let mut new = new.clone();
        self.decode(self.schema()?, &mut new, Source::Body)?;
        self.require_name(&new)?;
        self.identify(&mut new)?;
        if !self.kind().rules.is_created_by_replace() {
            return Err(Status::not_found(self.kind(), &self.name));
        }
        self.check_uid(&Value::Null, &new)?;
        self.introduce(&mut new).await?;
        self.conclude(None, new).await
    }

    fn require_revision(&self, new: &Value) -> Result<()> {
        let kind = self.kind();
        if names_revision(new) || self.origin != Origin::Client || !kind.rules.needs_revision() {
            return Ok(());
        }
        let missing = Error::invalid(
            RESOURCE_VERSION,
            &0.into(),
            "must be specified for an update",
        );
        Err(Status::invalid(
            &kind.group,
            &kind.names.plural,
            &self.name,
            &[missing],
        ))
    }

    pub(super) fn check_uid(&self, old: &Value, new: &Value) -> Result<()> {
        let wanted = Some(text(new, "metadata.uid")).filter(|uid| !uid.is_empty());
        self.check_precondition("UID", wanted, text(old, "metadata.uid"))
    }

    pub(super) fn check_precondition(
        &self,
        what: &str,
        wanted: Option<&str>,
        found: &str,
    ) -> Result<()> {
        let Some(wanted) = wanted.filter(|wanted| *wanted != found) else {
            return Ok(());
        };
        let why = format!(
            "Precondition failed: {what} in precondition: {wanted}, {what} in object meta: {found}"
        );
        Err(Status::conflict(self.kind(), &self.name, why))
    }

    async fn attempt_apply(
        &self,
        live: Option<&Live>,
        config: &Value,
        force: bool,
    ) -> Result<Option<Record>> {
        if text(config, "apiVersion").is_empty() || text(config, "kind").is_empty() {
            let message = "an applied configuration needs apiVersion and kind";
            return Err(Status::bad_request(message));
        }
        if live.is_none() {
            self.require_name(config)?;
        }
        let mut config = config.clone();
        self.identify(&mut config)?;
        let old = live.map(|live| &live.object);
        match (old, text(&config, "metadata.uid")) {
            (Some(old), _) => self.check_revision(old, &config)?,
            (None, "") => self.check_containers().await?,
            (None, uid) => {
                let why = format!(
                    "uid mismatch: the provided object specified UID {uid}, and no existing object was found"
                );
                return Err(Status::conflict(self.kind(), &self.name, why));
            }
        }
        let mut new = self.apply_fields(old, &config, force).await?;
        self.decode(self.schema()?, &mut new, Source::Server)?;
        self.settle(&mut new)?;
        self.admit(live, new).await
    }
}
