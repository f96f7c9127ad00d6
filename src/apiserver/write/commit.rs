//! The end of a write: compare and swap.

use bytes::Bytes;
use machinery::managed;
use serde_json::Value;
use store::{Entry, Revision};

use super::{Live, Write};
use crate::object;
use crate::record::{NEVER_STORED, Record};
use crate::registry::Registry;
use crate::status::{Result, Status};

/// JSON parsers stop at 128 levels, and lists and reviews put a few around an object.
const MAX_DEPTH: usize = 120;
/// serde_json takes such a map for one of its own, so the object could not be read back.
const RESERVED_OPENING: &str = r#"{"$serde_json::private::RawValue":"#;

impl Write {
    /// Stores a finished object, unless nothing changed. `None` if it lost the swap.
    pub(super) async fn save(&self, live: Option<&Live>, mut new: Value) -> Result<Option<Record>> {
        let kind = self.kind();
        if object::is_deeper_than(&new, MAX_DEPTH) {
            let message = format!("the object is nested more than {MAX_DEPTH} levels deep");
            return Err(Status::bad_request(message));
        }
        self.api.convert_for_storage(kind, &mut new).await?;
        if let Some(live) = live
            && self.is_unchanged(live, &new)?
        {
            return Ok(Some(live.record.clone()));
        }
        let released = object::is_deleting(&new) && !kind.rules.is_held(&new);
        let value = Record::encode(&new, kind.definition_generation)?;
        drop(new);
        if value.len() > crate::MAX_BODY_BYTES {
            return Err(Status::over_size_limit());
        }
        if str::from_utf8(&value).is_ok_and(|json| json.contains(RESERVED_OPENING)) {
            let message = format!("a map may not start as {RESERVED_OPENING}");
            return Err(Status::bad_request(message));
        }
        if kind.rules.configures_server() {
            Registry::vet(kind.rules, &self.record(value.clone(), NEVER_STORED)?)?;
        }

        match live.map(|live| live.record.revision) {
            Some(previous) if released => {
                let removed = self.remove(previous).await?;
                removed.map(|_| self.record(value, previous)).transpose()
            }
            Some(previous) => self.put(value, Some(previous)).await,
            None => {
                let _shared = self.api.containers.read().await;
                self.check_containers().await?;
                self.put(value, None).await
            }
        }
    }

    fn is_unchanged(&self, live: &Live, new: &Value) -> Result<bool> {
        Ok(
            if live.record.api_version == self.resource.version.api_version {
                managed::equal_ignoring_times(&live.object, new)
            } else {
                managed::equal_ignoring_times(&self.kind().revive(&live.record)?, new)
            },
        )
    }

    pub(super) async fn put(
        &self,
        value: Bytes,
        previous: Option<Revision>,
    ) -> Result<Option<Record>> {
        let (store, key) = (&self.api.store, self.key());
        let revision = if !self.dry_run {
            self.publish(store.put(&key, value.clone(), previous).await)
                .await?
        } else if previous.is_none() {
            store.get(&key).await?.is_none().then_some(NEVER_STORED)
        } else {
            previous
        };
        revision.map(|at| self.record(value, at)).transpose()
    }

    pub(super) async fn remove(&self, previous: Revision) -> Result<Option<Revision>> {
        if self.dry_run {
            return Ok(Some(previous));
        }
        self.publish(self.api.store.delete(&self.key(), previous).await)
            .await
    }

    /// A new CRD or webhook is in force before its writer hears of success.
    async fn publish(&self, swapped: Result<Revision, store::Error>) -> Result<Option<Revision>> {
        let revision = match swapped {
            Err(store::Error::Conflict { .. }) => None,
            other => Some(other?),
        };
        let api = &self.api;
        let key = self.key();
        api.registry.refresh(&api.store, self.kind(), &key).await?;
        Ok(revision)
    }

    fn record(&self, value: Bytes, revision: Revision) -> Result<Record> {
        let key = self.key().into();
        Record::decode(Entry {
            key,
            value,
            revision,
        })
    }
}
