//! What DIR remembers of the last cluster that was removed from it, if that left volumes, so that
//! a later `down --delete-volumes` finds them. `up` takes no notice of it.

use serde::{Deserialize, Serialize};
use serde_json::json;
use store::Store;

use crate::record::Binding;
use crate::{Error, stored};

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
        let entry = store.get(KEY).await?;
        entry.map(|it| stored::parse(&it.value, FORMAT)).transpose()
    }

    pub(super) async fn save(&self, store: &Store) -> Result<(), Error> {
        stored::save(store, KEY, json!(self).to_string()).await
    }

    pub(super) async fn remove(store: &Store) -> Result<(), Error> {
        stored::remove(store, KEY).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_newer_format_is_refused_whatever_its_shape() {
        let store = Store::in_memory();
        let newer = json!({"version": 2, "id": []}).to_string();
        stored::save(&store, KEY, newer).await.unwrap();
        let refused = Kept::load(&store).await;
        assert!(matches!(refused, Err(Error::NewerRecord(2))));
    }
}
