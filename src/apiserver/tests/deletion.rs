//! DELETE, and finalizers.

use serde_json::{Value, json};

use crate::support::client::MERGE;
use crate::support::{Fixture, ONE, WIDGETS, named, names, revision};

#[tokio::test]
async fn without_finalizers_the_answer_is_a_status() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, named("one")).await;
    let status = api.delete(ONE).await.expect(200);
    assert_eq!(
        json!([status["kind"], status["status"]]),
        json!(["Status", "Success"])
    );
    assert_eq!(status["details"]["uid"], created["metadata"]["uid"]);
    api.delete(ONE).await.refused(404, "NotFound", "one");
}

#[tokio::test]
async fn the_last_finalizer_takes_the_object_with_it() {
    let api = Fixture::new().await;
    let holding = |names: &[&str]| json!({"metadata": {"name": "one", "finalizers": names}});
    let created = api
        .create(WIDGETS, holding(&["plain", "example.test/other"]))
        .await;

    let marked = api.delete(ONE).await.expect(200);
    assert!(marked["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(marked["metadata"]["generation"], 2);
    assert!(revision(&marked) > revision(&created));
    assert_eq!(api.delete(ONE).await.expect(200), marked);
    let undelete = json!({"metadata": {"deletionTimestamp": null}});
    assert_eq!(api.merge(ONE, undelete).await, marked);
    let more = api.patch(ONE, MERGE, holding(&["plain", "new"])).await;
    more.refused(422, "Invalid", "no new finalizers");

    api.merge(ONE, holding(&["plain"])).await;
    api.get(ONE).await;
    assert_eq!(
        api.merge(ONE, holding(&[])).await["metadata"]["finalizers"],
        Value::Null
    );
    api.try_get(ONE).await.expect(404);
}

#[tokio::test]
async fn preconditions_guard_a_deletion() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, named("one")).await;
    let delete = async |preconditions: Value| {
        api.send("DELETE", ONE, json!({"preconditions": preconditions}))
            .await
    };
    delete(json!({"uid": "another"}))
        .await
        .refused(409, "Conflict", "UID");
    delete(json!({"resourceVersion": "1"}))
        .await
        .refused(409, "Conflict", "ResourceVersion");
    let policy = api
        .send("DELETE", ONE, json!({"propagationPolicy": "Sideways"}))
        .await;
    policy.refused(422, "Invalid", "Sideways");
    delete(created["metadata"].clone()).await.expect(200);
}

#[tokio::test]
async fn a_collection_is_deleted_by_selector() {
    let api = Fixture::new().await;
    for (name, fate) in [("a", "go"), ("b", "stay"), ("c", "go")] {
        let labelled = json!({"metadata": {"name": name, "labels": {"fate": fate}}});
        api.create(WIDGETS, labelled).await;
    }
    let deleted = api
        .delete(&format!("{WIDGETS}?labelSelector=fate%3Dgo"))
        .await;
    assert_eq!(names(&deleted.expect(200)), ["a", "c"]);
    api.delete("/apis/example.test/v1/widgets")
        .await
        .expect(405);
    assert_eq!(names(&api.get(WIDGETS).await), ["b"]);
}
