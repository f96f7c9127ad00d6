//! The files of `auth/` in a shared store, from which any checkout of DIR gets them back.

use std::fs;

use store::Store;

use super::{Auth, Directory, write_private};
use crate::{Error, stored};

/// A cluster has one of these, which tells whose files they are, and so goes last.
const TELLING: [(Auth, &str); 2] = [
    (Auth::Recovery, "auth/recovery.yaml"),
    (Auth::Metadata, "auth/metadata.json"),
];
const SHARED: [(Auth, &str); 4] = [
    (Auth::Kubeconfig, "auth/kubeconfig"),
    (Auth::Password, "auth/kubeadmin-password"),
    TELLING[0],
    TELLING[1],
];

pub(super) async fn save(directory: &Directory, store: &Store) -> Result<(), Error> {
    for (file, key) in SHARED
        .into_iter()
        .filter(|(file, _)| directory.path(*file).exists())
    {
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
    let mut is_current = None;
    for (file, key) in TELLING {
        if let Some(stored) = store.get(key).await? {
            is_current = Some(fs::read(directory.path(file)).is_ok_and(|it| it == stored.value));
        }
    }
    let Some(is_current) = is_current else {
        return Ok(());
    };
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
        stored::remove(store, key).await?;
    }
    Ok(())
}
