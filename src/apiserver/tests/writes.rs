//! Create, replace and patch, and the status and scale subresources.

mod limits;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::client::{JSON, JSON_PATCH, MERGE, STRATEGIC};
use crate::support::{Fixture, ONE, WIDGETS, revision, widget};

#[tokio::test]
async fn create_sets_what_belongs_to_the_server() {
    let api = Fixture::new().await;
    let mut sent = widget("one", json!({"colour": "red"}));
    sent["metadata"]["uid"] = "from-another-cluster".into();
    sent["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z".into();
    sent["status"] = json!({"phase": "Ready"});
    let created = api.create(WIDGETS, sent.clone()).await;

    assert_eq!(created["spec"], json!({"colour": "red", "shape": "round"}));
    assert_eq!(created["status"], Value::Null);
    let metadata = &created["metadata"];
    assert_eq!(metadata["uid"].as_str().unwrap().len(), 36);
    assert_eq!(metadata["deletionTimestamp"], Value::Null);
    assert_eq!(metadata["generation"], 1);
    assert_eq!(metadata["namespace"], "default");
    assert_eq!(metadata["managedFields"][0]["manager"], "tester");
    assert_eq!(api.get(ONE).await, created);

    let again = api.send("POST", WIDGETS, sent).await;
    again.refused(
        409,
        "AlreadyExists",
        r#"widgets.example.test "one" already exists"#,
    );
    let missing = api.try_get(&format!("{WIDGETS}/two")).await;
    assert_eq!(
        missing.refused(404, "NotFound", "two")["details"]["kind"],
        "widgets"
    );
}

#[tokio::test]
async fn generated_names_differ_and_fit_a_label() {
    let api = Fixture::new().await;
    let sent = json!({"metadata": {"generateName": "x".repeat(70)}});
    let first = api.create(WIDGETS, sent.clone()).await;
    let second = api.create(WIDGETS, sent).await;
    assert_ne!(first["metadata"]["name"], second["metadata"]["name"]);
    assert_eq!(first["metadata"]["name"].as_str().unwrap().len(), 63);
    let nameless = api.send("POST", WIDGETS, json!({})).await;
    nameless.refused(422, "Invalid", "name or generateName is required");
}

#[tokio::test]
async fn invalid_objects_are_refused_with_causes() {
    let api = Fixture::new().await;
    let sent = widget("One", json!({"shape": "oval", "replicas": 101}));
    let status = api.send("POST", WIDGETS, sent).await;
    let status = status.refused(422, "Invalid", r#"Widget.example.test "One" is invalid"#);
    let causes = status["details"]["causes"].as_array().unwrap().iter();
    let fields = Vec::from_iter(causes.map(|cause| &cause["field"]));
    // The last cause says that the CEL rules were not run.
    assert_eq!(
        fields,
        ["metadata.name", "spec.replicas", "spec.shape", "<nil>"]
    );

    api.create(WIDGETS, widget("one", json!({"serial": "1"})))
        .await;
    let changed = api
        .patch(ONE, MERGE, json!({"spec": {"serial": "2"}}))
        .await;
    changed.refused(422, "Invalid", "is for life");
}

#[tokio::test]
async fn malformed_bodies_change_nothing() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, widget("one", json!({}))).await;
    let patches = [
        (400, json!([])),
        (400, json!("text")),
        (400, json!({"metadata": {"name": "two"}})),
        (400, json!({"metadata": {"namespace": "kube-system"}})),
        (
            400,
            json!({"spec": {"extra": {"$serde_json::private::RawValue": 7}}}),
        ),
        (422, json!({"metadata": 7})),
        (422, json!({"kind": "Gadget"})),
        (422, json!({"metadata": {"labels": {"count": 7}}})),
        (422, json!({"metadata": {"finalizers": "one"}})),
        (422, json!({"metadata": {"ownerReferences": [7]}})),
    ];
    for (code, patch) in patches {
        api.patch(ONE, MERGE, patch).await.expect(code);
    }
    let truncated = api.send_bytes("PUT", ONE, JSON, "{").await;
    truncated.refused(400, "BadRequest", "not JSON");
    let strategic = api.patch(ONE, STRATEGIC, json!({})).await;
    strategic.refused(415, "UnsupportedMediaType", MERGE);
    assert_eq!(api.get(ONE).await, created);
}

#[tokio::test]
async fn unknown_fields_are_dropped_as_the_client_asks() {
    let api = Fixture::new().await;
    let post = async |name: &str, query: &str| {
        let sent = widget(name, json!({"color": "red"}));
        api.send("POST", &format!("{WIDGETS}?{query}"), sent).await
    };
    let warned = post("one", "").await;
    assert_eq!(warned.warnings, [r#"299 - "unknown field \"spec.color\"""#]);
    assert_eq!(warned.expect(201)["spec"], json!({"shape": "round"}));
    let ignored = post("two", "fieldValidation=Ignore").await;
    assert_eq!((ignored.code, ignored.warnings.len()), (201, 0));
    let strict = post("three", "fieldValidation=Strict").await;
    strict.refused(400, "BadRequest", r#"unknown field "spec.color""#);
}

#[tokio::test]
async fn a_stale_revision_is_a_conflict() {
    let api = Fixture::new().await;
    let stale = api.create(WIDGETS, widget("one", json!({}))).await;
    let mut fresh = api.merge(ONE, json!({"spec": {"colour": "red"}})).await;
    assert!(revision(&fresh) > revision(&stale));

    let patch = json!({"metadata": {"resourceVersion": revision(&stale).to_string()}});
    for path in [
        ONE.to_owned(),
        format!("{ONE}/status"),
        format!("{ONE}/scale"),
    ] {
        let reply = api.patch(&path, MERGE, patch.clone()).await;
        reply.refused(409, "Conflict", "has been modified");
    }
    api.send("PUT", ONE, stale)
        .await
        .refused(409, "Conflict", "has been modified");
    let unconditional = api.send("PUT", ONE, widget("one", json!({}))).await;
    unconditional.refused(422, "Invalid", "must be specified for an update");
    fresh["spec"]["colour"] = "blue".into();
    assert_eq!(
        api.send("PUT", ONE, fresh).await.expect(200)["spec"]["colour"],
        "blue"
    );
}

#[tokio::test]
async fn status_and_object_ignore_each_other() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({}))).await;
    let both = |word: &str| {
        json!({
            "metadata": {"labels": {"a": word}},
            "spec": {"colour": word},
            "status": {"phase": word},
        })
    };
    let words = |object: &Value| {
        let labels = &object["metadata"]["labels"];
        json!([
            labels["a"],
            object["spec"]["colour"],
            object["status"]["phase"]
        ])
    };
    let object = api.merge(ONE, both("first")).await;
    assert_eq!(words(&object), json!(["first", "first", null]));
    let object = api.merge(&format!("{ONE}/status"), both("second")).await;
    assert_eq!(words(&object), json!(["first", "first", "second"]));

    // Only the change of spec counts.
    let object = api.merge(ONE, json!({"metadata": {"labels": null}})).await;
    assert_eq!(object["metadata"]["generation"], 2);
}

#[tokio::test]
async fn a_write_that_changes_nothing_keeps_the_revision() {
    let api = Fixture::new().await;
    let created = api
        .create(WIDGETS, widget("one", json!({"colour": "red"})))
        .await;
    let patches = [
        json!({"spec": {"colour": "red"}}),
        json!({"spec": {"shape": null, "unknown": 1}}),
        json!({"status": {"phase": "Ready"}}),
        json!({"metadata": {"annotations": {}, "finalizers": [], "creationTimestamp": null}}),
        json!({"metadata": {"generation": 9}}),
    ];
    for patch in patches {
        assert_eq!(api.merge(ONE, patch).await, created);
    }
    assert_eq!(
        api.send("PUT", ONE, created.clone()).await.expect(200),
        created
    );
}

#[tokio::test]
async fn concurrent_patches_all_land() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({}))).await;
    let label = |index| json!({"metadata": {"labels": {format!("label-{index}"): "set"}}});
    join_all((0..20).map(|index| api.merge(ONE, label(index)))).await;
    let object = api.get(ONE).await;
    assert_eq!(object["metadata"]["labels"].as_object().unwrap().len(), 20);
}

#[tokio::test]
async fn a_json_patch_applies_whole_or_not_at_all() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({}))).await;
    let patch = |shape: &str| {
        json!([
            {"op": "add", "path": "/spec/colour", "value": "red"},
            {"op": "test", "path": "/spec/shape", "value": shape},
        ])
    };
    api.patch(ONE, JSON_PATCH, patch("square"))
        .await
        .expect(422);
    assert_eq!(api.get(ONE).await["spec"]["colour"], Value::Null);
    let patched = api.patch(ONE, JSON_PATCH, patch("round")).await;
    assert_eq!(patched.expect(200)["spec"]["colour"], "red");
}

#[tokio::test]
async fn a_dry_run_answers_and_stores_nothing() {
    let api = Fixture::new().await;
    let created = api.create(WIDGETS, widget("one", json!({}))).await;
    let (all, one) = (format!("{WIDGETS}?dryRun=All"), format!("{ONE}?dryRun=All"));

    let would_create = api.create(&all, widget("two", json!({}))).await;
    assert_eq!(would_create["spec"]["shape"], "round");
    assert_eq!(would_create["metadata"]["resourceVersion"], Value::Null);
    api.send("POST", &all, widget("one", json!({})))
        .await
        .expect(409);
    let would_patch = api.merge(&one, json!({"spec": {"colour": "red"}})).await;
    assert_eq!(would_patch["spec"]["colour"], "red");
    api.delete(&one).await.expect(200);
    api.send("DELETE", ONE, json!({"dryRun": ["All"]}))
        .await
        .expect(200);
    api.delete(&format!("{ONE}?dryRun=true"))
        .await
        .refused(422, "Invalid", "dryRun");

    assert_eq!(api.store.revision().await.unwrap(), revision(&created));
}

#[tokio::test]
async fn scale_reads_and_writes_the_replicas() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({"replicas": 1})))
        .await;
    api.merge(&format!("{ONE}/status"), json!({"status": {"replicas": 4}}))
        .await;
    let path = format!("{ONE}/scale");

    let mut scale = api.merge(&path, json!({"spec": {"replicas": 3}})).await;
    assert_eq!(scale["kind"], "Scale");
    assert_eq!(
        json!([scale["spec"], scale["status"]]),
        json!([{"replicas": 3}, {"replicas": 4}])
    );
    let object = api.get(ONE).await;
    assert_eq!(object["spec"]["replicas"], 3);
    assert_eq!(object["metadata"]["generation"], 2);

    scale["spec"] = json!({});
    api.send("PUT", &path, scale).await.expect(200);
    assert_eq!(api.get(ONE).await["spec"]["replicas"], 0);
    for replicas in [-1, 101] {
        let reply = api
            .patch(&path, MERGE, json!({"spec": {"replicas": replicas}}))
            .await;
        reply.refused(422, "Invalid", "spec.replicas");
    }

    api.merge(ONE, json!({"spec": {"replicas": null}})).await;
    let silent = api.patch(&path, MERGE, json!({})).await;
    silent.refused(400, "BadRequest", "cannot be empty");
}
