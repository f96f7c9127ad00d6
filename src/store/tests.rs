mod contract;
mod crash;
mod damage;
#[cfg(feature = "etcd")]
mod etcd;
#[cfg(feature = "etcd")]
mod etcd_server;
mod file;
mod history;

use crate::{Bytes, Revision, Store};

/// Writes `key` whatever its revision.
async fn set(store: &Store, key: &str, value: impl Into<Bytes>) -> Revision {
    let current = store.get(key).await.unwrap().map(|entry| entry.revision);
    store.put(key, value.into(), current).await.unwrap()
}

async fn keys(store: &Store, prefix: &str) -> Vec<String> {
    let entries = store.list(prefix).await.unwrap().entries;
    entries.iter().map(|entry| entry.key.to_string()).collect()
}
