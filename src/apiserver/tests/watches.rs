//! Watches: where they start, what they send, and how they end.

use futures::future::join_all;
use serde_json::json;
use store::Store;

use crate::support::{Fixture, ONE, SECRETS, WIDGETS, named, revision};

#[tokio::test]
async fn a_watch_resumes_after_a_revision() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, named("one")).await;
    let changed = api.merge(ONE, json!({"spec": {"colour": "red"}})).await;
    api.delete(ONE).await.expect(200);

    let mut events = api
        .watch(WIDGETS, &format!("resourceVersion={}", revision(&created)))
        .await;
    assert_eq!(events.expect("MODIFIED", "one").await, changed);
    let last = events.expect("DELETED", "one").await;
    assert_eq!(last["spec"], changed["spec"]);
    assert!(revision(&last) > revision(&changed));
}

#[tokio::test]
async fn events_come_in_the_order_of_their_revisions() {
    let api = Fixture::new().await;
    let mut events = api.watch(WIDGETS, "resourceVersion=0").await;
    let creations = (0..30).map(|index| api.create(WIDGETS, named(&format!("w{index}"))));
    let mut created = join_all(creations).await;
    created.sort_by_key(revision);
    for object in created {
        assert_eq!(events.next().await.unwrap()["object"], object);
    }
}

#[tokio::test]
async fn initial_events_end_with_a_bookmark() {
    let api = Fixture::new().await;
    api.create(WIDGETS, named("one")).await;
    let latest = api.create(SECRETS, named("unrelated")).await;
    let query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let mut events = api.watch(WIDGETS, query).await;
    let mut only_new = api
        .watch(WIDGETS, &query.replacen("true", "false", 1))
        .await;
    api.create(WIDGETS, named("two")).await;

    events.expect("ADDED", "one").await;
    let bookmark = events.expect("BOOKMARK", "").await;
    assert_eq!(bookmark["kind"], "Widget");
    assert_eq!(
        bookmark["metadata"]["annotations"]["k8s.io/initial-events-end"],
        "true"
    );
    assert_eq!(revision(&bookmark), revision(&latest));
    events.expect("ADDED", "two").await;
    only_new.expect("ADDED", "two").await;
    api.try_get(&format!("{WIDGETS}?watch=true&sendInitialEvents=true"))
        .await
        .expect(422);
}

#[tokio::test]
async fn objects_enter_and_leave_a_selector() {
    let api = Fixture::new().await;
    api.create(WIDGETS, named("one")).await;
    let mut events = api.watch(WIDGETS, "labelSelector=team%3Dx").await;
    let label = |team: &str| json!({"metadata": {"labels": {"team": team}}});
    api.merge(ONE, label("y")).await;
    let entered = api.merge(ONE, label("x")).await;
    let left = api.merge(ONE, label("z")).await;

    assert_eq!(events.expect("ADDED", "one").await, entered);
    assert_eq!(
        revision(&events.expect("DELETED", "one").await),
        revision(&left)
    );
}

#[tokio::test]
async fn a_watch_times_out_with_a_place_to_resume() {
    let api = Fixture::new().await;
    let latest = api.create(SECRETS, named("unrelated")).await;
    let mut plain = api.watch(WIDGETS, "timeoutSeconds=1").await;
    let mut events = api
        .watch(WIDGETS, "timeoutSeconds=1&allowWatchBookmarks=true")
        .await;
    assert_eq!(
        revision(&events.expect("BOOKMARK", "").await),
        revision(&latest)
    );
    assert_eq!(events.next().await, None);
    assert_eq!(plain.next().await, None);
}

#[tokio::test]
async fn a_revision_out_of_the_history_is_expired() {
    let dir = tempfile::tempdir().unwrap();
    let open = || Store::open(&dir.path().join("store")).unwrap();
    let api = Fixture::on(open()).await;
    let old = revision(&api.create(SECRETS, named("one")).await);
    api.create(SECRETS, named("two")).await;
    api.server.shutdown().await;
    drop(api.store);

    let api = Fixture::on(open()).await;
    let mut events = api.watch(SECRETS, &format!("resourceVersion={old}")).await;
    let status = events.expect("ERROR", "").await;
    assert_eq!(
        json!([status["code"], status["reason"]]),
        json!([410, "Expired"])
    );
    assert_eq!(events.next().await, None);
}
