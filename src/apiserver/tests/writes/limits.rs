//! Input past a stated limit is refused, and changes nothing.

use machinery::patch::MAX_OPERATIONS;
use serde_json::{Value, json};

use crate::support::client::{APPLY, JSON, JSON_PATCH, MERGE};
use crate::support::{CONFIG_MAPS, Fixture, ONE, SECRETS, WIDGETS, widget};

const MEBIBYTE: usize = 1 << 20;

fn extra(value: Value) -> Value {
    json!({"spec": {"extra": value}})
}

#[tokio::test]
async fn nesting() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({}))).await;
    let nested = |levels| extra((0..levels).fold(json!(1), |inner, _| json!({"a": inner})));
    // Its managedFields are four levels deeper than the fields that they name.
    let deepest = api.merge(ONE, nested(113)).await;
    let refusal = api.patch(ONE, MERGE, nested(119)).await;
    refusal.refused(400, "BadRequest", "120 levels deep");

    let applied = format!("{ONE}?fieldManager=one");
    for (method, path, media_type, opening) in [
        ("POST", WIDGETS, JSON, "["),
        ("POST", WIDGETS, "application/yaml", "- "),
        ("PATCH", ONE, MERGE, r#"{"a":"#),
        ("PATCH", ONE, JSON_PATCH, "["),
        ("PATCH", &applied, APPLY, "{a: "),
        ("DELETE", ONE, JSON, "["),
    ] {
        let reply = api.send_bytes(method, path, media_type, opening.repeat(500_000));
        reply.await.refused(400, "BadRequest", "");
    }
    assert_eq!(api.get(WIDGETS).await["items"], json!([deepest]));
}

#[tokio::test]
async fn json_patches() {
    let api = Fixture::new().await;
    let created = api
        .create(WIDGETS, widget("one", json!({"extra": {}})))
        .await;
    let tests = |count| vec![json!({"op": "test", "path": "/kind", "value": "Widget"}); count];
    let most = api.patch(ONE, JSON_PATCH, tests(MAX_OPERATIONS).into());
    most.await.expect(200);
    let too_many = api.patch(ONE, JSON_PATCH, tests(MAX_OPERATIONS + 1).into());
    too_many
        .await
        .refused(413, "RequestEntityTooLarge", "10000");

    let double =
        |n| json!({"op": "copy", "from": "/spec/extra", "path": format!("/spec/extra/{n}")});
    let doubling = api.patch(ONE, JSON_PATCH, (0..60).map(double).collect());
    doubling.await.refused(413, "RequestEntityTooLarge", "copy");
    assert_eq!(api.get(ONE).await, created);
}

#[tokio::test]
async fn sizes() {
    let api = Fixture::new().await;
    let text = "x".repeat(2 * MEBIBYTE);
    let created = widget("one", json!({"extra": {"a": text}}));
    let created = api.create(WIDGETS, created).await;
    let grown = api.patch(ONE, MERGE, extra(json!({"b": text}))).await;
    grown.refused(413, "RequestEntityTooLarge", "3145728");
    assert!(api.get(ONE).await == created);

    for (collection, field) in [(CONFIG_MAPS, "data"), (SECRETS, "stringData")] {
        let holding = |size| json!({"metadata": {"name": "one"}, field: {"a": text[..size]}});
        let over = api.send("POST", collection, holding(MEBIBYTE + 1)).await;
        over.refused(422, "Invalid", "1048576 bytes");
        api.create(collection, holding(MEBIBYTE)).await;
    }
}

#[tokio::test]
async fn a_refusal_has_a_bounded_number_of_causes() {
    let api = Fixture::new().await;
    for list in [
        json!({"finalizers": vec![""; 5000]}),
        json!({"ownerReferences": Value::from_iter((0..5000).map(|it| json!({"uid": it.to_string()})))}),
    ] {
        let mut object = json!({"metadata": list});
        object["metadata"]["name"] = "one".into();
        let refusal = api.send("POST", CONFIG_MAPS, object).await.expect(422);
        assert_eq!(refusal["details"]["causes"].as_array().unwrap().len(), 1000);
    }
}

#[tokio::test]
async fn the_highest_generation_can_be_deleted() {
    let api = Fixture::new().await;
    let held = json!({"name": "one", "generation": i64::MAX, "finalizers": ["example.test/hold"]});
    api.create(CONFIG_MAPS, json!({"metadata": held})).await;
    let path = format!("{CONFIG_MAPS}/one");
    let deleted = api.send("DELETE", &path, json!({})).await.expect(200);
    assert_eq!(deleted["metadata"]["generation"], i64::MAX);
}
