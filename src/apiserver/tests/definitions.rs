//! CRDs as objects, and the start-up path that installs them.

use serde_json::{Value, json};
use store::Store;

use crate::support::webhook::{Webhook, configuration, deny};
use crate::support::{
    DEFINITIONS, Fixture, ONE, SECRETS, WIDGET_DEFINITION, WIDGETS, named, widget,
    widget_definition,
};

const SPEC_FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";

#[tokio::test]
async fn a_definition_is_established_at_once() {
    let api = Fixture::new().await;
    let definition = api.get(WIDGET_DEFINITION).await;
    let status = &definition["status"];
    assert_eq!(status["acceptedNames"]["listKind"], "WidgetList");
    assert_eq!(status["storedVersions"], json!(["v1"]));
    assert_eq!(status["conditions"][1]["type"], "Established");
    assert_eq!(status["conditions"][1]["status"], "True");

    let mut events = api.watch(WIDGETS, "").await;
    let annotated = api
        .merge(
            WIDGET_DEFINITION,
            json!({"metadata": {"annotations": {"a": "1"}}}),
        )
        .await;
    assert_eq!(annotated["metadata"]["generation"], 1);
    api.create(WIDGETS, named("one")).await;
    events.expect("ADDED", "one").await;
}

#[tokio::test]
async fn a_new_schema_applies_to_what_is_stored() {
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("one", json!({"serial": "1"})))
        .await;
    let mut events = api.watch(WIDGETS, "").await;
    events.expect("ADDED", "one").await;

    let mut definition = widget_definition();
    let fields = definition.pointer_mut(SPEC_FIELDS).unwrap();
    fields["colour"]["default"] = "grey".into();
    fields.as_object_mut().unwrap().remove("serial");
    assert_eq!(
        api.merge(WIDGET_DEFINITION, definition).await["metadata"]["generation"],
        2
    );
    assert_eq!(
        api.get(ONE).await["spec"],
        json!({"colour": "grey", "shape": "round"})
    );
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_deleted_definition_takes_its_objects_and_their_dependents() {
    let api = Fixture::new().await;
    let held = json!({"metadata": {"name": "one", "finalizers": ["example.test/hold"]}});
    let uid = &api.create(WIDGETS, held).await["metadata"]["uid"];
    let owner =
        json!({"apiVersion": "example.test/v1", "kind": "Widget", "name": "one", "uid": uid});
    api.create(
        SECRETS,
        json!({"metadata": {"name": "child", "ownerReferences": [owner]}}),
    )
    .await;

    api.delete(WIDGET_DEFINITION).await.expect(200);
    api.send("POST", WIDGETS, named("late"))
        .await
        .refused(403, "Forbidden", "terminating");
    api.until(ONE, |one| {
        one.unwrap()["metadata"]["deletionTimestamp"].is_string()
    })
    .await;
    api.merge(ONE, json!({"metadata": {"finalizers": null}}))
        .await;
    api.until_gone(WIDGET_DEFINITION).await;
    api.until_gone(&format!("{SECRETS}/child")).await;
    api.try_get(WIDGETS).await.expect(404);

    api.create(DEFINITIONS, widget_definition()).await;
    assert_eq!(api.get(WIDGETS).await["items"], json!([]));
}

#[tokio::test]
async fn install_writes_only_what_changed() {
    let api = Fixture::on(Store::in_memory()).await;
    let hook = Webhook::start(&api, async |_, _| deny("installed")).await;
    let mut hooks = configuration([hook.entry("/deny")]);
    hooks["apiVersion"] = "admissionregistration.k8s.io/v1".into();
    hooks["kind"] = "ValidatingWebhookConfiguration".into();
    let mut objects = vec![widget_definition(), hooks];
    api.server.install(objects.clone()).await.unwrap();
    api.send("POST", WIDGETS, named("one"))
        .await
        .refused(403, "Forbidden", "installed");
    let installed = api.store.revision().await.unwrap();
    api.server.shutdown().await;

    let api = Fixture::on(api.store).await;
    api.send("POST", WIDGETS, named("one")).await.refused(
        500,
        "InternalError",
        "deny.example.test",
    );
    api.server.install(objects.clone()).await.unwrap();
    assert_eq!(api.store.revision().await.unwrap(), installed);

    objects[1]["webhooks"] = Value::Null;
    api.server.install(objects).await.unwrap();
    assert_eq!(api.store.revision().await.unwrap(), installed + 1);
    api.create(WIDGETS, named("one")).await;
    let error = api
        .server
        .install(vec![named("kindless")])
        .await
        .unwrap_err();
    assert!(error.to_string().contains("kindless"));
}
