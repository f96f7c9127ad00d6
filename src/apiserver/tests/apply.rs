//! Server-side apply, in the ways that Cluster API uses it.

use serde_json::{Value, json};

use crate::support::client::{APPLY, JSON_PATCH, Reply};
use crate::support::{Fixture, ONE, WIDGETS, revision, widget};

async fn apply(api: &Fixture, manager: &str, config: Value) -> Reply {
    let path = format!("{ONE}?fieldManager={manager}");
    api.patch(&path, APPLY, config).await
}

fn fields<'a>(object: &'a Value, manager: &str) -> &'a Value {
    let mut entries = object["metadata"]["managedFields"]
        .as_array()
        .unwrap()
        .iter();
    let entry = entries.find(|entry| entry["manager"] == manager);
    entry.map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

#[tokio::test]
async fn apply_creates_repeats_and_removes() {
    let api = Fixture::new().await;
    let mut config = widget("one", json!({"colour": "red", "ports": [{"name": "web"}]}));
    config["metadata"]["annotations"] = json!({});
    let created = apply(&api, "first", config.clone()).await.expect(201);
    let ports = json!({r#"k:{"name":"web"}"#: {".": {}, "f:name": {}}});
    assert_eq!(
        fields(&created, "first")["f:spec"],
        json!({"f:colour": {}, "f:ports": ports})
    );
    assert_eq!(apply(&api, "first", config).await.expect(200), created);

    let other = widget("one", json!({"ports": [{"name": "ssh"}]}));
    apply(&api, "second", other).await.expect(200);
    let reduced = apply(&api, "first", widget("one", json!({})))
        .await
        .expect(200);
    assert_eq!(
        reduced["spec"],
        json!({"shape": "round", "ports": [{"name": "ssh"}]})
    );
}

#[tokio::test]
async fn a_conflict_needs_force() {
    let api = Fixture::new().await;
    apply(&api, "first", widget("one", json!({"colour": "red"})))
        .await
        .expect(201);
    let blue = widget("one", json!({"colour": "blue"}));
    let refused = apply(&api, "second", blue.clone()).await;
    let status = refused.refused(409, "Conflict", r#"conflict with "first""#);
    assert_eq!(status["details"]["causes"][0]["field"], ".spec.colour");
    let forced = apply(&api, "second&force=true", blue).await.expect(200);
    assert_eq!(forced["spec"]["colour"], "blue");
    assert_eq!(fields(&forced, "first"), &Value::Null);
}

#[tokio::test]
async fn a_client_may_hand_fields_to_another_manager() {
    let api = Fixture::new().await;
    let labelled = |labels: Value| {
        let metadata = json!({"name": "one", "labels": labels});
        json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": metadata})
    };
    let mut config = labelled(json!({"a": "1", "b": "2"}));
    config["spec"] = json!({"colour": "red"});
    let created = apply(&api, "main", config).await.expect(201);

    let mut entries = created["metadata"]["managedFields"].clone();
    entries[0]["fieldsV1"]
        .as_object_mut()
        .unwrap()
        .remove("f:metadata");
    let rewritten = api
        .merge(ONE, json!({"metadata": {"managedFields": entries}}))
        .await;
    assert_eq!(rewritten["metadata"]["managedFields"], entries);

    apply(&api, "labels", labelled(json!({"a": "1", "b": "2"})))
        .await
        .expect(200);
    let object = apply(&api, "labels", labelled(json!({"a": "1"})))
        .await
        .expect(200);
    assert_eq!(object["metadata"]["labels"], json!({"a": "1"}));
    assert_eq!(object["spec"]["colour"], "red");
}

#[tokio::test]
async fn a_seeded_entry_is_cleaned_up_by_the_next_apply() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({"colour": "red"})))
        .await;
    let seed = json!([{
        "manager": "main",
        "operation": "Apply",
        "apiVersion": "example.test/v1",
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:metadata": {"f:name": {}}},
    }]);
    let patch = json!([{"op": "replace", "path": "/metadata/managedFields", "value": seed}]);
    api.patch(ONE, JSON_PATCH, patch).await.expect(200);
    let applied = apply(&api, "main", widget("one", json!({"colour": "red"})))
        .await
        .expect(200);
    assert_eq!(
        fields(&applied, "main"),
        &json!({"f:spec": {"f:colour": {}}})
    );
}

#[tokio::test]
async fn a_uid_means_this_object_only() {
    let api = Fixture::new().await;
    let mut config = widget("one", json!({}));
    config["metadata"]["uid"] = "another".into();
    apply(&api, "first", config.clone())
        .await
        .refused(409, "Conflict", "uid mismatch");
    let created = api.create(WIDGETS, widget("one", json!({}))).await;
    apply(&api, "first", config.clone())
        .await
        .refused(422, "Invalid", "metadata.uid");
    config["metadata"]["uid"] = created["metadata"]["uid"].clone();
    apply(&api, "first", config).await.expect(200);
}

#[tokio::test]
async fn a_dry_run_returns_the_ownership() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, widget("one", json!({}))).await;
    let config = widget("one", json!({"colour": "red"}));
    let answer = apply(&api, "first&dryRun=All", config).await.expect(200);
    assert_eq!(
        fields(&answer, "first"),
        &json!({"f:spec": {"f:colour": {}}})
    );
    assert_eq!(revision(&answer), revision(&created));
    assert_eq!(api.get(ONE).await, created);
}

#[tokio::test]
async fn subresources_take_yaml_applies_of_their_own_part() {
    let api = Fixture::new().await;
    let status =
        "apiVersion: example.test/v1\nkind: Widget\nspec: {colour: red}\nstatus: {phase: Ready}\n";
    let path = format!("{ONE}/status?fieldManager=observer");
    api.send_bytes("PATCH", &path, APPLY, status)
        .await
        .expect(404);
    api.create(WIDGETS, widget("one", json!({}))).await;
    api.send_bytes("PATCH", &path, APPLY, status)
        .await
        .expect(200);
    let scale = "apiVersion: autoscaling/v1\nkind: Scale\nspec: {replicas: 2}\n";
    let path = format!("{ONE}/scale?fieldManager=scaler");
    api.send_bytes("PATCH", &path, APPLY, scale)
        .await
        .expect(200);

    let object = api.get(ONE).await;
    assert_eq!(object["spec"], json!({"shape": "round", "replicas": 2}));
    assert_eq!(
        fields(&object, "observer"),
        &json!({"f:status": {"f:phase": {}}})
    );
    assert_eq!(
        fields(&object, "scaler"),
        &json!({"f:spec": {"f:replicas": {}}})
    );
    let anonymous = api.patch(ONE, APPLY, widget("one", json!({}))).await;
    anonymous.refused(422, "Invalid", "fieldManager");
}
