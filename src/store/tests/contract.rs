//! What holds on every medium. A new one is one more `contract!` line.

use std::collections::BTreeMap;
use std::path::Path;

use futures::FutureExt;
use futures::future::join_all;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{keys, set};
use crate::{Bytes, Entry, Error, Store};

macro_rules! contract {
    ($backend:ident, $open:expr) => {
        contract!($backend, $open, [
            writes_compare_and_swap,
            one_of_many_racing_writes_wins,
            lists_by_prefix_in_key_order,
            lists_the_past,
            watches_deliver_every_change_in_order,
            a_waiting_watch_is_woken,
            progress_never_passes_an_undelivered_change,
            a_write_outlives_its_future,
            a_wipe_spares_other_keys,
            closing_ends_watches_after_their_last_change,
            list_plus_watch_rebuilds_the_store
        ]);
    };
    ($backend:ident, $open:expr, [$($test:ident),*]) => {
        mod $backend {
            $(
                #[tokio::test]
                async fn $test() {
                    let directory = tempfile::tempdir().unwrap();
                    let (store, _server) = $open(directory.path()).await;
                    super::$test(store).await;
                }
            )*
        }
    };
}

contract!(in_memory, super::open_in_memory);
contract!(on_file, super::open_on_file);
#[cfg(feature = "etcd")]
contract!(on_etcd, super::open_on_etcd);

async fn open_in_memory(_: &Path) -> (Store, ()) {
    (Store::in_memory(), ())
}

async fn open_on_file(directory: &Path) -> (Store, ()) {
    (Store::open(&directory.join("store")).unwrap(), ())
}

#[cfg(feature = "etcd")]
async fn open_on_etcd(directory: &Path) -> (Store, super::etcd_server::EtcdServer) {
    let server = super::etcd_server::EtcdServer::start(directory, &[]);
    (super::etcd::open(&[&server.url()]).await, server)
}

async fn writes_compare_and_swap(store: Store) {
    assert_eq!(store.revision().await.unwrap(), 1);
    let first = store.put("a", "1".into(), None).await.unwrap();
    let second = store.put("a", "2".into(), Some(first)).await.unwrap();
    assert!(1 < first && first < second);

    for refused in [
        store.put("a", "3".into(), None).await,
        store.put("a", "3".into(), Some(first)).await,
        store.delete("a", first).await,
    ] {
        assert!(matches!(refused, Err(Error::Conflict { current, .. }) if current == Some(second)));
    }
    let entry = store.get("a").await.unwrap().unwrap();
    assert_eq!((&*entry.value, entry.revision), (&b"2"[..], second));
    assert_eq!(store.revision().await.unwrap(), second);

    assert!(store.delete("a", second).await.unwrap() > second);
    assert_eq!(store.get("a").await.unwrap(), None);
    for refused in [
        store.put("a", "3".into(), Some(second)).await,
        store.delete("a", second).await,
    ] {
        assert!(matches!(
            refused,
            Err(Error::Conflict { current: None, .. })
        ));
    }
}

async fn one_of_many_racing_writes_wins(store: Store) {
    let racers = (0..300).map(|n| store.put(["a", "b", "c"][n % 3], Bytes::new(), None));
    let mut won: Vec<_> = join_all(racers).await.into_iter().flatten().collect();
    won.sort_unstable();
    assert_eq!(won, [2, 3, 4]);
}

async fn lists_by_prefix_in_key_order(store: Store) {
    for key in ["a/2", "a0", "a/1", "a", "a/é"] {
        set(&store, key, "").await;
    }
    assert_eq!(keys(&store, "a/").await, ["a/1", "a/2", "a/é"]);
    assert_eq!(keys(&store, "").await.len(), 5);
    assert!(keys(&store, "b").await.is_empty());
}

async fn lists_the_past(store: Store) {
    set(&store, "changed", "1").await;
    let doomed = set(&store, "deleted", "1").await;
    let past = store.list("").await.unwrap();
    set(&store, "changed", "2").await;
    set(&store, "changed", "3").await;
    set(&store, "created", "1").await;
    let now = store.delete("deleted", doomed).await.unwrap();

    assert_eq!(store.list_at("", past.revision).await.unwrap(), past);
    let ahead = store.list_at("", now + 1).await;
    assert!(matches!(ahead, Err(Error::FutureRevision { .. })));
    let ahead = store.watch("", now + 1).await;
    assert!(matches!(ahead, Err(Error::FutureRevision { .. })));
}

async fn watches_deliver_every_change_in_order(store: Store) {
    let start = set(&store, "a/before", "").await;
    let created = set(&store, "a/x", "1").await;
    let mut watch = store.watch("a/", start).await.unwrap();
    set(&store, "b/x", "").await;
    let updated = set(&store, "a/x", "2").await;
    let deleted = store.delete("a/x", updated).await.unwrap();

    for (revision, value, previous) in [
        (created, Some("1"), None),
        (updated, Some("2"), Some((created, "1".into()))),
        (deleted, None, Some((updated, "2".into()))),
    ] {
        let change = watch.next().await.unwrap();
        assert_eq!((&*change.key, change.revision), ("a/x", revision));
        assert_eq!(change.value, value.map(Bytes::from));
        assert_eq!(change.previous.map(|e| (e.revision, e.value)), previous);
    }
}

async fn a_waiting_watch_is_woken(store: Store) {
    let mut watch = store.watch("a", 1).await.unwrap();
    assert!(watch.next().now_or_never().is_none());
    let waiting = tokio::spawn(async move { watch.next().await });
    tokio::task::yield_now().await;
    let revision = set(&store, "a", "").await;
    assert_eq!(waiting.await.unwrap().unwrap().revision, revision);
}

async fn progress_never_passes_an_undelivered_change(store: Store) {
    let mut watch = store.watch("a", 1).await.unwrap();
    let ours = set(&store, "a", "").await;
    let other = set(&store, "b", "").await;
    assert!(watch.progress() < ours);
    watch.next().await.unwrap();
    assert_eq!(watch.progress(), other);
}

async fn a_write_outlives_its_future(store: Store) {
    let mut watch = store.watch("", 1).await.unwrap();
    let _ = store.put("a", "1".into(), None).now_or_never();
    assert_eq!(watch.next().await.unwrap().value, Some("1".into()));
}

async fn a_wipe_spares_other_keys(store: Store) {
    let mut spared = store.watch("record", 1).await.unwrap();
    let record = set(&store, "record", "kept").await;
    let before = set(&store, "objects/a", "").await;
    let mut wiped = store.watch("objects/", before).await.unwrap();
    store.wipe("objects/").await.unwrap();

    assert_eq!(keys(&store, "").await, ["record"]);
    assert_eq!(store.get("record").await.unwrap().unwrap().revision, record);
    assert_eq!(spared.next().await.unwrap().revision, record);
    assert!(matches!(wiped.next().await, Err(Error::Expired { .. })));
    let past = store.list_at("objects/", before).await;
    assert!(matches!(past, Err(Error::Expired { .. })));
    assert!(set(&store, "objects/a", "").await > before);
}

async fn closing_ends_watches_after_their_last_change(store: Store) {
    let mut watch = store.watch("", 1).await.unwrap();
    let _ = store.put("a", "".into(), None).now_or_never();
    store.clone().close().await;

    assert_eq!(&*watch.next().await.unwrap().key, "a");
    assert!(matches!(watch.next().await, Err(Error::Closed)));
    assert!(matches!(store.get("a").await, Err(Error::Closed)));
    let refused = store.put("b", "".into(), None).await;
    assert!(matches!(refused, Err(Error::Closed)));
}

async fn list_plus_watch_rebuilds_the_store(store: Store) {
    let write = ("[ab]/[a-d]", prop::option::weighted(0.7, "[a-z]{0,8}"));
    let rounds = prop::collection::vec(prop::collection::vec(write, 1..8), 60);
    let rounds = rounds.new_tree(&mut TestRunner::deterministic()).unwrap();

    let mut followers = Vec::new();
    for (round, writes) in rounds.current().into_iter().enumerate() {
        let prefix = ["", "a/", "b/c"][round % 3];
        let follow = async {
            let listing = store.list(prefix).await.unwrap();
            let watch = store.watch(prefix, listing.revision).await.unwrap();
            (prefix, listing, watch)
        };
        let writes = join_all(writes.into_iter().map(|write| attempt(&store, write)));
        followers.push(tokio::join!(writes, follow).1);
    }

    for (prefix, listing, mut watch) in followers {
        let then = store.list_at(prefix, listing.revision).await.unwrap();
        assert_eq!(then, listing);
        for (after, limit) in [("", 1), ("a/b", 3), ("a/bb", 2), ("b/c", 9), ("c", 9)] {
            let later = then.entries.iter().filter(|entry| &*entry.key > after);
            let page = store.list_after(prefix, then.revision, after, limit).await;
            assert_eq!(page.unwrap(), Vec::from_iter(later.take(limit).cloned()));
        }
        let now = store.list(prefix).await.unwrap();
        let entries = listing.entries.into_iter();
        let mut rebuilt: BTreeMap<_, _> = entries.map(|e| (e.key.clone(), e)).collect();
        while watch.progress() < now.revision {
            let change = watch.next().await.unwrap();
            assert_eq!(rebuilt.remove(&change.key), change.previous);
            if let Some(value) = change.value {
                let entry = Entry {
                    key: change.key.clone(),
                    value,
                    revision: change.revision,
                };
                rebuilt.insert(change.key, entry);
            }
        }
        assert_eq!(rebuilt.into_values().collect::<Vec<_>>(), now.entries);
    }
}

/// Puts or deletes, and may lose to another write of the same round.
async fn attempt(store: &Store, (key, value): (String, Option<String>)) {
    let current = store.get(&key).await.unwrap().map(|entry| entry.revision);
    let outcome = match value {
        Some(value) => store.put(&key, value.into(), current).await,
        None => store.delete(&key, current.unwrap_or(1)).await,
    };
    assert!(matches!(outcome, Ok(_) | Err(Error::Conflict { .. })));
}
