//! The one write path, for every kind.
//!
//! An attempt reads the object, works out the new one, prunes and defaults it, tracks its fields,
//! lets webhooks mutate it, validates it, and swaps it in unless nothing changed. No lock is held
//! meanwhile: an attempt that loses the swap starts again from the read.

mod commit;
mod create;
mod decode;
pub(crate) mod delete;
mod fields;
mod prepare;
pub(crate) mod scale;
mod update;

use std::sync::{Arc, Mutex, PoisonError};

use machinery::schema::Schema;
use serde_json::Value;

pub(crate) use update::Update;

use crate::api::Api;
use crate::kind::{Kind, Resource};
use crate::record::Record;
use crate::status::{Result, Status};
use crate::webhook::admission::Admission;

/// Who writes what, and how.
#[derive(Clone)]
pub(crate) struct Write {
    pub api: Arc<Api>,
    pub resource: Resource,
    pub namespace: Option<String>,
    pub name: String,
    pub part: Subresource,
    pub origin: Origin,
    pub manager: String,
    pub dry_run: bool,
    pub unknown_fields: UnknownFields,
    /// `fieldManager` and `fieldValidation` as they were sent, for webhooks.
    pub options: Value,
    /// The paths of the keys that the request's body repeats.
    pub repeated_keys: Vec<String>,
    pub warnings: Warnings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subresource {
    None,
    Status,
    Scale,
    /// A Namespace's `spec.finalizers`.
    Finalize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Client,
    /// What ships with the program: no webhooks, field tracking or checks of schemas.
    Installer,
    Collector,
}

/// The `fieldValidation` parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnknownFields {
    Ignore,
    Warn,
    Strict,
}

#[derive(Clone, Default)]
pub(crate) struct Warnings(Arc<Mutex<Vec<String>>>);

/// The object that a write replaces.
struct Live {
    record: Record,
    /// In the version of the request.
    object: Value,
}

impl Write {
    /// A write of the server's own.
    pub(crate) fn internal(api: &Arc<Api>, resource: Resource, origin: Origin) -> Self {
        Self {
            api: api.clone(),
            resource,
            namespace: None,
            name: String::new(),
            part: Subresource::None,
            origin,
            manager: "apiserver".to_owned(),
            dry_run: false,
            unknown_fields: UnknownFields::Ignore,
            options: Value::Null,
            repeated_keys: Vec::new(),
            warnings: Warnings::default(),
        }
    }

    pub(crate) fn on(&self, namespace: Option<String>, name: String) -> Self {
        Self {
            namespace,
            name,
            ..self.clone()
        }
    }

    pub(crate) fn key(&self) -> String {
        self.kind().key(self.namespace.as_deref(), &self.name)
    }

    fn kind(&self) -> &Kind {
        &self.resource.kind
    }

    fn schema(&self) -> Result<&Schema> {
        self.resource.version.schema.get()
    }

    async fn live(&self) -> Result<Option<Live>> {
        let Some(record) = self.api.record(&self.key()).await? else {
            return Ok(None);
        };
        let object = self.api.load(&self.resource, &record).await?;
        Ok(Some(Live { record, object }))
    }

    /// The rest of an attempt, once fields are tracked. `None` if it lost the swap.
    async fn admit(&self, live: Option<&Live>, mut new: Value) -> Result<Option<Record>> {
        self.mutate(live.map(|live| &live.object), &mut new).await?;
        self.conclude(live, new).await
    }

    async fn mutate(&self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        if self.admission(old).mutate(Some(new)).await? {
            self.identify(new)?;
            let conformed = self.conform(self.schema()?, new, decode::Source::Server);
            conformed.map_err(Status::internal)?;
            self.settle(new)?;
        }
        Ok(())
    }

    async fn conclude(&self, live: Option<&Live>, mut new: Value) -> Result<Option<Record>> {
        let old = live.map(|live| &live.object);
        self.finish(old, &mut new)?;
        self.admission(old).validate(Some(&new)).await?;
        self.save(live, new).await
    }

    fn admission<'a>(&'a self, old: Option<&'a Value>) -> Admission<'a> {
        Admission {
            write: self,
            old,
            options: self.options.clone(),
        }
    }
}

impl Subresource {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Status => "status",
            Self::Scale => "scale",
            Self::Finalize => "finalize",
        }
    }
}

impl Warnings {
    /// Clients limit the size of a response's headers.
    const MAX_COUNT: usize = 32;
    const MAX_CHARACTERS: usize = 512;

    pub(crate) fn add(&self, text: &str) {
        let text: String = text.chars().take(Self::MAX_CHARACTERS).collect();
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() < Self::MAX_COUNT && !all.contains(&text) {
            all.push(text);
        }
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
