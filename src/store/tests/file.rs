//! The file across restarts, and files that must be refused.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{keys, set};
use crate::{Error, Store};

pub(super) fn location() -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("store.db");
    (directory, path)
}

pub(super) fn position(haystack: &[u8], needle: &str) -> Option<usize> {
    let mut windows = haystack.windows(needle.len());
    windows.position(|window| window == needle.as_bytes())
}

fn any_file_holds(directory: &TempDir, text: &str) -> bool {
    let mut files = fs::read_dir(directory).unwrap();
    files.any(|file| position(&fs::read(file.unwrap().path()).unwrap(), text).is_some())
}

/// Also checks that the refused file is left as it is.
pub(super) fn refusal(path: &Path) -> Error {
    let before = fs::read(path).unwrap();
    let error = Store::open(path).unwrap_err();
    assert!(fs::read(path).unwrap() == before);
    assert!(error.to_string().contains("store.db"), "{error}");
    error
}

#[tokio::test]
async fn entries_and_the_revision_survive_a_restart() {
    let (_directory, path) = location();
    let store = Store::open(&path).unwrap();
    set(&store, "a", "1").await;
    let doomed = set(&store, "b", "2").await;
    store.delete("b", doomed).await.unwrap();
    let before = store.list("").await.unwrap();
    drop(store);

    let store = Store::open(&path).unwrap();
    assert_eq!(store.list("").await.unwrap(), before);
    let unknown_past = store.watch("", doomed).await;
    assert!(matches!(unknown_past, Err(Error::Expired { .. })));
    assert_eq!(set(&store, "c", "3").await, before.revision + 1);
    store.close().await;
    assert_eq!(keys(&Store::open(&path).unwrap(), "").await, ["a", "c"]);
}

#[tokio::test]
async fn the_file_stays_private_and_locked_through_a_wipe() {
    let (_directory, path) = location();
    let store = Store::open(&path).unwrap();
    for _ in 0..2 {
        let mode = fs::metadata(&path).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
        assert!(matches!(refusal(&path), Error::InUse { .. }));
        store.wipe("").await.unwrap();
    }
}

#[tokio::test]
async fn a_copy_needs_no_lock_and_changes_nothing() {
    let (directory, path) = location();
    assert!(
        keys(&Store::copy_of_file(&path).unwrap(), "")
            .await
            .is_empty()
    );
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);

    let store = Store::open(&path).unwrap();
    set(&store, "a", "1").await;
    let copy = Store::copy_of_file(&path).unwrap();
    assert_eq!(copy.list("").await.unwrap(), store.list("").await.unwrap());
    set(&copy, "canary", "").await;
    assert!(!any_file_holds(&directory, "canary"));
}

#[tokio::test]
async fn a_wiped_value_is_in_no_file() {
    let (directory, path) = location();
    let store = Store::open(&path).unwrap();
    set(&store, "record", "kept").await;
    set(&store, "objects/a", "canary-old".repeat(5000)).await;
    set(&store, "objects/a", "canary-new").await;
    set(&store, "objects/canary-key", "").await;
    assert!(any_file_holds(&directory, "canary"));
    fs::copy(&path, path.with_added_extension("new")).unwrap();

    store.wipe("objects/").await.unwrap();
    assert!(!any_file_holds(&directory, "canary"));
    set(&store, "later", "").await;
    let before = store.list("").await.unwrap();
    drop(store);
    assert!(!any_file_holds(&directory, "canary"));
    assert_eq!(Store::open(&path).unwrap().list("").await.unwrap(), before);
}

#[test]
fn a_newer_format_is_refused() {
    let (_directory, path) = location();
    let database = redb::Database::create(&path).unwrap();
    let transaction = database.begin_write().unwrap();
    let meta = redb::TableDefinition::<&str, &[u8]>::new("meta");
    let mut meta = transaction.open_table(meta).unwrap();
    meta.insert("format", &2_u64.to_be_bytes()[..]).unwrap();
    drop(meta);
    transaction.commit().unwrap();
    drop(database);
    assert!(matches!(
        refusal(&path),
        Error::NewerFormat { found: 2, .. }
    ));
}

#[tokio::test]
async fn an_unpublished_commit_in_the_file_is_discarded() {
    let (_directory, path) = location();
    let (_other_directory, other) = location();
    drop(Store::open(&path).unwrap());
    set(&Store::open(&other).unwrap(), "unpublished", "").await;

    let store = Store::open(&path).unwrap();
    fs::copy(&other, &path).unwrap();
    set(&store, "published", "").await;
    drop(store);
    assert_eq!(keys(&Store::open(&path).unwrap(), "").await, ["published"]);
}
