//! The kinds and admission webhooks in force, kept in step with the objects that define them.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use store::Store;

use crate::builtins::{DEFINITIONS, Rules};
use crate::kind::{self, Kind, Resource};
use crate::record::Record;
use crate::status::{Result, Status};
use crate::webhook::configuration::{self, Hook, Phase};

pub(crate) struct Registry {
    contents: RwLock<Contents>,
    /// Orders refreshes, so that an older definition never replaces a newer one.
    refreshing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Contents {
    /// By `plural.group`.
    kinds: BTreeMap<String, Arc<Kind>>,
    /// By the key of their configuration, which is the order in which they are called.
    hooks: BTreeMap<String, Vec<Arc<Hook>>>,
}

impl Registry {
    pub(crate) async fn load(builtins: Vec<Kind>, store: &Store) -> Result<Self> {
        let kinds = builtins.into_iter();
        let kinds = kinds.map(|kind| (kind.to_string(), Arc::new(kind)));
        let registry = Self {
            contents: RwLock::new(Contents {
                kinds: kinds.collect(),
                hooks: BTreeMap::new(),
            }),
            refreshing: tokio::sync::Mutex::default(),
        };
        for kind in registry.kinds() {
            if kind.rules.configures_server() {
                registry.refresh_all(store, &kind).await?;
            }
        }
        Ok(registry)
    }

    async fn refresh_all(&self, store: &Store, kind: &Kind) -> Result<()> {
        for entry in store.list(&kind.prefix).await?.entries {
            self.refresh(store, kind, &entry.key).await?;
        }
        Ok(())
    }

    /// Fails if `record` could not be taken in. Stored, it would keep the server from starting.
    pub(crate) fn vet(rules: Rules, record: &Record) -> Result<()> {
        match rules {
            Rules::Webhooks(phase) => configuration::read(record, phase).map(drop),
            _ => kind::definition::read(record).map(drop),
        }
    }

    /// Takes in whatever the store now has at `key`, an object of `kind`.
    pub(crate) async fn refresh(&self, store: &Store, kind: &Kind, key: &str) -> Result<()> {
        if !kind.rules.configures_server() {
            return Ok(());
        }
        let _turn = self.refreshing.lock().await;
        let record = store.get(key).await?.map(Record::decode).transpose()?;
        match (kind.rules, record) {
            (Rules::Webhooks(phase), Some(record)) => {
                let hooks = configuration::read(&record, phase)?;
                self.write().hooks.insert(key.to_owned(), hooks);
            }
            (Rules::Webhooks(_), None) => drop(self.write().hooks.remove(key)),
            (_, record) => {
                let name = key.strip_prefix(&kind.prefix).unwrap_or_default();
                self.define(name, record.as_ref())?;
            }
        }
        Ok(())
    }

    fn define(&self, name: &str, definition: Option<&Record>) -> Result<()> {
        let replaced = match definition {
            None => self.write().kinds.remove(name),
            Some(record) => {
                let metadata = record.metadata()?;
                let is_current = |kind: Arc<Kind>| {
                    kind.definition_uid == metadata.uid
                        && kind.definition_generation == metadata.generation
                };
                if self.kind(name).is_some_and(is_current) {
                    return Ok(());
                }
                let kind = Arc::new(kind::definition::read(record)?);
                self.write().kinds.insert(name.to_owned(), kind)
            }
        };
        if let Some(replaced) = replaced {
            replaced.retired.cancel();
        }
        Ok(())
    }

    pub(crate) fn kinds(&self) -> Vec<Arc<Kind>> {
        self.read().kinds.values().cloned().collect()
    }

    /// Includes the CRDs that are stored, but whose writers have yet to refresh them.
    pub(crate) async fn current_kinds(&self, store: &Store) -> Result<Vec<Arc<Kind>>> {
        if let Some(definitions) = self.kind(DEFINITIONS) {
            self.refresh_all(store, &definitions).await?;
        }
        Ok(self.kinds())
    }

    /// The kind called `plural.group`.
    pub(crate) fn kind(&self, name: &str) -> Option<Arc<Kind>> {
        self.read().kinds.get(name).cloned()
    }

    pub(crate) fn served(&self) -> Vec<Resource> {
        self.read().kinds.values().flat_map(Kind::served).collect()
    }

    /// Fails if nothing is served in `api_version`.
    pub(crate) fn served_in(&self, api_version: &str) -> Result<Vec<Resource>> {
        let mut resources = self.served();
        resources.retain(|resource| resource.version.api_version == api_version);
        if resources.is_empty() {
            return Err(Status::unknown_path());
        }
        Ok(resources)
    }

    pub(crate) fn by_plural(&self, api_version: &str, plural: &str) -> Option<Resource> {
        let contents = self.read();
        let kinds = contents
            .kinds
            .values()
            .filter(|kind| kind.names.plural == plural);
        let mut resources = kinds.flat_map(Kind::served);
        resources.find(|resource| resource.version.api_version == api_version)
    }

    pub(crate) fn hooks(&self, phase: Phase) -> Vec<Arc<Hook>> {
        let contents = self.read();
        let hooks = contents.hooks.values().flatten();
        hooks.filter(|hook| hook.phase == phase).cloned().collect()
    }

    fn read(&self) -> RwLockReadGuard<'_, Contents> {
        self.contents.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Contents> {
        let contents = self.contents.write();
        contents.unwrap_or_else(PoisonError::into_inner)
    }
}
