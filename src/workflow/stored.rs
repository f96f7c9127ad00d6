//! Our own entries in the store, and the versioned JSON that most of them hold.

use serde::de::DeserializeOwned;
use serde_json::Value;
use store::Store;

use crate::Error;

/// The version is judged first, since a newer format may have any shape.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8], newest_format: u64) -> Result<T, Error> {
    let value: Value = serde_json::from_slice(bytes).map_err(Error::DamagedRecord)?;
    match value["version"].as_u64() {
        Some(version) if version > newest_format => Err(Error::NewerRecord(version)),
        _ => serde_json::from_value(value).map_err(Error::DamagedRecord),
    }
}

/// Creates the entry, or replaces it.
pub(crate) async fn save(store: &Store, key: &str, text: String) -> Result<(), Error> {
    let revision = store.get(key).await?.map(|entry| entry.revision);
    store.put(key, text.into(), revision).await?;
    Ok(())
}

/// An entry that is already gone is no error.
pub(crate) async fn remove(store: &Store, key: &str) -> Result<(), Error> {
    if let Some(entry) = store.get(key).await? {
        store.delete(key, entry.revision).await?;
    }
    Ok(())
}
