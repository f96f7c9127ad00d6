//! What DIR remembers of the last cluster that was removed from it, if that left volumes, so that
//! a later `down --delete-volumes` finds them. `up` takes no notice of it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use store::Store;

use crate::Error;
use crate::record::Binding;

const KEY: &str = "kept";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Kept {
    version: u64,
    pub(super) id: String,
    pub(super) binding: Binding,
}

impl Kept {
    pub(super) fn new(id: &str, binding: &Binding) -> Self {
        Self {
            version: FORMAT,
            id: id.to_owned(),
            binding: binding.clone(),
        }
    }

    pub(super) async fn load(store: &Store) -> Result<Option<Self>, Error> {
        let Some(entry) = store.get(KEY).await? else {
            return Ok(None);
        };
        let kept: Self = serde_json::from_slice(&entry.value).map_err(Error::DamagedRecord)?;
        match kept.version {
            ..=FORMAT => Ok(Some(kept)),
            newer => Err(Error::NewerRecord(newer)),
        }
    }

    pub(super) async fn save(&self, store: &Store) -> Result<(), Error> {
        let revision = store.get(KEY).await?.map(|entry| entry.revision);
        store
            .put(KEY, json!(self).to_string().into(), revision)
            .await?;
        Ok(())
    }

    pub(super) async fn remove(store: &Store) -> Result<(), Error> {
        if let Some(entry) = store.get(KEY).await? {
            store.delete(KEY, entry.revision).await?;
        }
        Ok(())
    }
}
