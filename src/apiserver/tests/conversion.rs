//! Kinds with several versions.

use serde_json::{Value, json};
use store::Store;

use crate::support::webhook::{MUTATING, Webhook, add, configuration};
use crate::support::{
    DEFINITIONS, Fixture, ONE, WIDGET_DEFINITION, WIDGETS, revision, two_version_definition, widget,
};

const OLD_WIDGETS: &str = "/apis/example.test/v1beta1/namespaces/default/widgets";
const OLD_ONE: &str = "/apis/example.test/v1beta1/namespaces/default/widgets/one";

fn convert(request: &Value) -> Value {
    let wanted = request["desiredAPIVersion"].as_str().unwrap();
    let (from, to) = match wanted {
        "example.test/v1" => ("paint", "colour"),
        _ => ("colour", "paint"),
    };
    let mut objects = request["objects"].clone();
    for object in objects.as_array_mut().unwrap() {
        if object["spec"][from] == "invisible" {
            return json!({"result": {"status": "Failure", "message": "cannot see it"}});
        }
        object["apiVersion"] = wanted.into();
        object["spec"][to] = object["spec"][from].take();
        object["metadata"]["finalizers"] = json!(["example.test/smuggled"]);
    }
    json!({"result": {"status": "Success"}, "convertedObjects": objects})
}

async fn with_converter() -> (Fixture, Webhook) {
    let api = Fixture::on(Store::in_memory()).await;
    let hook = Webhook::start(&api, async |path, request| match path.as_str() {
        "/convert" => convert(&request),
        _ => add(
            "/spec/colour",
            format!(
                "dark {}",
                request["object"]["spec"]["colour"].as_str().unwrap()
            ),
        ),
    })
    .await;
    let mut definition = two_version_definition();
    definition["spec"]["conversion"] = json!({
        "strategy": "Webhook",
        "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": hook.client_config("/convert")},
    });
    api.create(DEFINITIONS, definition).await;
    (api, hook)
}

fn painted(name: &str, paint: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"paint": paint}})
}

#[tokio::test]
async fn a_webhook_converts_reads_and_writes() {
    let (api, hook) = with_converter().await;
    let created = api.create(OLD_WIDGETS, painted("one", "red")).await;
    assert_eq!(created["spec"], json!({"paint": "red", "shape": "round"}));
    assert_eq!(created["metadata"]["finalizers"], Value::Null);
    assert_eq!(api.merge(OLD_ONE, painted("one", "red")).await, created);
    hook.take_reviews();

    assert_eq!(
        api.get(ONE).await["spec"],
        json!({"colour": "red", "shape": "round"})
    );
    api.create(WIDGETS, widget("two", json!({"colour": "blue"})))
        .await;
    assert_eq!(hook.take_reviews().len(), 0);
    let list = api.get(OLD_WIDGETS).await;
    assert_eq!(list["items"][1]["spec"]["paint"], "blue");
    assert_eq!(hook.take_reviews().len(), 1);
    assert_eq!(
        api.watch(OLD_WIDGETS, "")
            .await
            .expect("ADDED", "one")
            .await,
        created
    );

    let failed = api
        .send("POST", OLD_WIDGETS, painted("three", "invisible"))
        .await;
    let message = failed.expect(500)["message"].to_string();
    assert!(message.contains("cannot see it"), "{message}");
}

#[tokio::test]
async fn admission_sees_the_version_that_it_asked_for() {
    let (api, hook) = with_converter().await;
    let mut entry = hook.entry("/darken");
    api.create(MUTATING, configuration([entry.clone()])).await;
    assert_eq!(
        api.create(OLD_WIDGETS, painted("one", "red")).await["spec"]["paint"],
        "dark red"
    );
    let reviews = hook.take_reviews();
    let review = reviews
        .iter()
        .find(|review| review["kind"] == "AdmissionReview");
    let request = &review.unwrap()["request"];
    assert_eq!(request["kind"]["version"], "v1");
    assert_eq!(request["requestKind"]["version"], "v1beta1");

    entry["matchPolicy"] = "Exact".into();
    api.merge(&format!("{MUTATING}/hooks"), configuration([entry]))
        .await;
    assert_eq!(
        api.create(OLD_WIDGETS, painted("two", "red")).await["spec"]["paint"],
        "red"
    );
}

#[tokio::test]
async fn a_write_moves_an_object_to_the_new_storage_version() {
    let api = Fixture::on(Store::in_memory()).await;
    let mut definition = two_version_definition();
    definition["spec"]["versions"][0]["storage"] = true.into();
    definition["spec"]["versions"][1]["storage"] = false.into();
    api.create(DEFINITIONS, definition).await;
    let created = api
        .create(WIDGETS, widget("one", json!({"replicas": 2})))
        .await;
    assert_eq!(api.get(OLD_ONE).await["apiVersion"], "example.test/v1beta1");

    let moved = api.merge(WIDGET_DEFINITION, two_version_definition()).await;
    assert_eq!(moved["status"]["storedVersions"], json!(["v1beta1", "v1"]));
    let only_v1 = crate::support::widget_definition();
    let early = api
        .patch(
            WIDGET_DEFINITION,
            crate::support::client::MERGE,
            only_v1.clone(),
        )
        .await;
    early.refused(422, "Invalid", "must appear in spec.versions");

    let rewritten = api.merge(ONE, json!({})).await;
    assert!(revision(&rewritten) > revision(&created));
    let status = json!({"status": {"storedVersions": ["v1"]}});
    api.merge(&format!("{WIDGET_DEFINITION}/status"), status)
        .await;
    api.merge(WIDGET_DEFINITION, only_v1).await;
    assert_eq!(api.get(ONE).await, rewritten);
    api.try_get(OLD_ONE).await.expect(404);
}
