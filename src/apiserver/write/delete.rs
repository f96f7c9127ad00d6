//! Deleting an object: at once, or by marking it for its finalizers.

use futures::{StreamExt, stream};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Live, Write};
use crate::builtins::{Rules, STANDARD_NAMESPACES};
use crate::object::{self, RESOURCE_VERSION, get, items, text};
use crate::record::Record;
use crate::status::{Result, Status};
use crate::webhook::admission::Admission;

pub(crate) const ORPHAN_FINALIZER: &str = "orphan";
pub(crate) const FOREGROUND_FINALIZER: &str = "foregroundDeletion";
/// Deletions in flight together share a commit.
pub(crate) const CONCURRENT_DELETIONS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DeleteOptions {
    pub preconditions: Option<Preconditions>,
    pub propagation_policy: Option<Propagation>,
    /// The older way to choose between `Orphan` and `Background`.
    pub orphan_dependents: Option<bool>,
    pub dry_run: Option<Vec<String>>,
    /// Only webhooks may heed it: no kind here has a period of grace.
    pub grace_period_seconds: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preconditions {
    pub uid: Option<String>,
    pub resource_version: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Propagation {
    Background,
    Foreground,
    Orphan,
}

pub(crate) enum Deleted {
    /// As it last was.
    Gone(Record),
    /// Finalizers hold it back.
    Marked(Record),
}

impl Write {
    pub(crate) async fn delete(&self, options: &DeleteOptions) -> Result<Deleted> {
        if self.kind().rules == Rules::Namespace && STANDARD_NAMESPACES.contains(&&*self.name) {
            let why = "this namespace may not be deleted";
            return Err(Status::forbidden(self.kind(), &self.name, why));
        }
        loop {
            let live = self.live().await?;
            let live = live.ok_or_else(|| Status::not_found(self.kind(), &self.name))?;
            if let Some(deleted) = self.attempt_delete(live, options).await? {
                return Ok(deleted);
            }
        }
    }

    /// Tries every one of `records`, and then reports the first failure.
    pub(crate) async fn delete_each(
        &self,
        records: Vec<Record>,
        options: &DeleteOptions,
    ) -> Result<()> {
        let deletions = stream::iter(records).map(|record| async move {
            let metadata = record.metadata()?;
            let write = self.on(metadata.namespace, metadata.name);
            match write.delete(options).await {
                Err(status) if status.code != StatusCode::NOT_FOUND => Err(status),
                _ => Ok(()),
            }
        });
        let outcomes: Vec<Result<()>> = deletions.buffered(CONCURRENT_DELETIONS).collect().await;
        outcomes.into_iter().collect()
    }

    async fn attempt_delete(&self, live: Live, options: &DeleteOptions) -> Result<Option<Deleted>> {
        let Live { record, object } = live;
        if let Some(wanted) = &options.preconditions {
            self.check_preconditions(wanted, &object)
                .map_err(|mut status| {
                    // Here alone, kube-apiserver names the kind and not the resource.
                    object::set(&mut status.details, "kind", self.kind().names.kind.as_str());
                    status
                })?;
        }
        let admission = Admission {
            write: self,
            old: Some(&object),
            options: json!(options),
        };
        admission.mutate(None).await?;
        admission.validate(None).await?;

        let kind = self.kind();
        let stored = kind.revive(&record)?;
        let marked = self.mark(stored.clone(), options);
        if !kind.rules.is_held(&marked) {
            let removed = self.remove(record.revision).await?;
            return Ok(removed.map(|_| Deleted::Gone(record)));
        }
        if marked == stored {
            return Ok(Some(Deleted::Marked(record)));
        }
        let value = Record::encode(&marked, kind.definition_generation)?;
        let _exclusive = match kind.rules {
            Rules::Namespace | Rules::Definition => Some(self.api.containers.write().await),
            _ => None,
        };
        let saved = self.put(value, Some(record.revision)).await?;
        Ok(saved.map(Deleted::Marked))
    }

    fn check_preconditions(&self, wanted: &Preconditions, object: &Value) -> Result<()> {
        self.check_precondition("UID", wanted.uid.as_deref(), text(object, "metadata.uid"))?;
        let revision = wanted.resource_version.as_deref();
        self.check_precondition("ResourceVersion", revision, text(object, RESOURCE_VERSION))
    }

    fn mark(&self, mut object: Value, options: &DeleteOptions) -> Value {
        let finalizer = match (options.propagation_policy, options.orphan_dependents) {
            (None, None) => None,
            (Some(Propagation::Foreground), _) => Some(Some(FOREGROUND_FINALIZER)),
            (Some(Propagation::Orphan), _) | (None, Some(true)) => Some(Some(ORPHAN_FINALIZER)),
            (Some(Propagation::Background), _) | (None, Some(false)) => Some(None),
        };
        // An Event may own nothing.
        if let Some(wanted) = finalizer.filter(|_| self.kind().rules != Rules::Event) {
            for name in [ORPHAN_FINALIZER, FOREGROUND_FINALIZER] {
                set_finalizer(&mut object, name, wanted == Some(name));
            }
        }
        if !object::is_deleting(&object) {
            object::set(&mut object, "metadata.deletionTimestamp", object::now());
            object::set(&mut object, "metadata.deletionGracePeriodSeconds", 0);
            if let Some(generation) = get(&object, "metadata.generation").as_i64()
                && self.kind().rules != Rules::Definition
            {
                object::set(
                    &mut object,
                    "metadata.generation",
                    generation.saturating_add(1),
                );
            }
            self.kind().rules.begin_deletion(&mut object);
        }
        object
    }
}

pub(crate) fn set_finalizer(object: &mut Value, name: &str, present: bool) {
    let mut finalizers = items(object, "metadata.finalizers").to_vec();
    if !present {
        finalizers.retain(|held| held != name);
    } else if !finalizers.iter().any(|held| held == name) {
        finalizers.push(name.into());
    }
    object::set(object, "metadata.finalizers", finalizers);
    object::drop_empty_members(object, "metadata");
}
