//! The bounds of the history.

use futures::FutureExt;

use super::set;
use crate::engine::{Limits, Snapshot};
use crate::{Error, Store};

fn small_store() -> Store {
    Store::holding(
        Snapshot::empty(),
        Limits {
            changes: 4,
            bytes: 1000,
            dropped_keys: 8,
        },
    )
}

#[tokio::test]
async fn a_stalled_watcher_expires_alone() {
    let store = small_store();
    let mut stalled = store.watch("", 1).await.unwrap();
    let mut attentive = store.watch("", 1).await.unwrap();
    for count in 1..=5 {
        let revision = set(&store, "a", "").await;
        assert_eq!(attentive.next().await.unwrap().revision, revision);
        assert_eq!(store.list_at("", 1).await.is_ok(), count <= 4);
    }
    let expired = stalled.next().await;
    assert!(matches!(expired, Err(Error::Expired { oldest: 2, .. })));
    assert_eq!(stalled.progress(), 1);
}

#[tokio::test]
async fn size_bounds_the_history_but_the_newest_change_is_delivered() {
    let store = small_store();
    let small = set(&store, "a", "").await;
    let large = set(&store, "b", vec![0; 2000]).await;
    assert!(matches!(
        store.watch("", 1).await,
        Err(Error::Expired { .. })
    ));
    let mut watch = store.watch("", small).await.unwrap();
    assert_eq!(watch.next().await.unwrap().revision, large);
}

#[tokio::test]
async fn a_quiet_prefix_outlives_a_busy_one() {
    let store = small_store();
    let start = set(&store, "quiet/a", "").await;
    let mut unpolled = store.watch("quiet/", start).await.unwrap();
    for _ in 0..50 {
        set(&store, "busy/a", "").await;
    }
    let mut resumed = store.watch("quiet/", start).await.unwrap();
    let revision = set(&store, "quiet/b", "").await;
    assert_eq!(unpolled.next().await.unwrap().revision, revision);
    assert_eq!(resumed.next().await.unwrap().revision, revision);
}

#[tokio::test]
async fn forgetting_which_keys_changed_hides_no_gap() {
    let store = small_store();
    let mut missed = store.watch("missed", 1).await.unwrap();
    let mut waiting = store.watch("quiet", 1).await.unwrap();
    set(&store, "missed", "").await;
    for n in 0..50 {
        set(&store, &format!("busy/{n}"), "").await;
        assert!(waiting.next().now_or_never().is_none());
    }
    assert!(matches!(missed.next().await, Err(Error::Expired { .. })));
}
