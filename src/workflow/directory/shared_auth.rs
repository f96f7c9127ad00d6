//! The files of `auth/` in a shared store, from which any checkout of DIR gets them back.

use std::fs;

use store::Store;

use super::{Auth, Directory, write_private};
use crate::Error;

/// The recovery file goes last, since it tells whose files they are.
const SHARED: [(Auth, &str); 2] = [
    (Auth::Kubeconfig, "auth/kubeconfig"),
    (Auth::Recovery, RECOVERY),
];
const RECOVERY: &str = "auth/recovery.yaml";

pub(super) async fn save(directory: &Directory, store: &Store) -> Result<(), Error> {
    for (file, key) in SHARED {
        let (content, stored) = (directory.read(file)?, store.get(key).await?);
        if stored.as_ref().is_none_or(|entry| entry.value != content) {
            let revision = stored.map(|entry| entry.revision);
            store.put(key, content.into(), revision).await?;
        }
    }
    Ok(())
}

/// A kubeconfig that the user has put there stays, unless the files are an earlier cluster's.
pub(super) async fn restore(directory: &Directory, store: &Store) -> Result<(), Error> {
    let Some(recovery) = store.get(RECOVERY).await? else {
        return Ok(());
    };
    let is_current = fs::read(directory.path(Auth::Recovery)).is_ok_and(|it| it == recovery.value);
    for (file, key) in SHARED {
        let path = directory.path(file);
        if let Some(entry) = store.get(key).await?
            && !(is_current && path.exists())
        {
            write_private(&path, &entry.value)?;
        }
    }
    Ok(())
}

pub(super) async fn remove(store: &Store) -> Result<(), Error> {
    for (_, key) in SHARED {
        if let Some(entry) = store.get(key).await? {
            store.delete(key, entry.revision).await?;
        }
    }
    Ok(())
}
