//! Version, health, discovery and OpenAPI.

use serde_json::{Value, json};
use store::Store;

use crate::support::{DEFINITIONS, Fixture, NAMESPACES, names, two_version_definition};

async fn with_two_versions() -> Fixture {
    let api = Fixture::on(Store::in_memory()).await;
    api.create(DEFINITIONS, two_version_definition()).await;
    api
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| &item[field])
        .collect()
}

#[tokio::test]
async fn a_new_server_is_healthy() {
    let api = Fixture::on(Store::in_memory()).await;
    assert_eq!(api.get("/readyz").await, "ok");
    assert_eq!(api.get("/version").await["gitVersion"], "v1.34.0+capo-boot");
    assert_eq!(
        names(&api.get(NAMESPACES).await),
        ["default", "kube-public", "kube-system"]
    );
    for path in [
        "/api/v1/pods",
        "/apis/apps",
        "/apis/apps/v1",
        "/api/v1/secrets/one",
        "/other",
    ] {
        api.try_get(path)
            .await
            .refused(404, "NotFound", "could not find");
    }
}

#[tokio::test]
async fn legacy_discovery_lists_what_is_served() {
    let api = with_two_versions().await;
    assert_eq!(api.get("/api").await["versions"], json!(["v1"]));
    let core = api.get("/api/v1").await;
    let expected = [
        "configmaps",
        "events",
        "namespaces",
        "namespaces/finalize",
        "namespaces/status",
        "secrets",
    ];
    assert_eq!(each(&core["resources"], "name"), expected);

    let group = api.get("/apis/example.test").await;
    assert!(each(&api.get("/apis").await["groups"], "name").contains(&&group["name"]));
    assert_eq!(each(&group["versions"], "version"), ["v1", "v1beta1"]);
    assert_eq!(group["preferredVersion"]["version"], "v1");
    let resources = &api.get("/apis/example.test/v1").await["resources"];
    assert_eq!(each(resources, "kind"), ["Widget", "Widget", "Scale"]);
    assert_eq!(resources[0]["shortNames"], json!(["wd"]));
    assert_eq!(resources[0]["categories"], json!(["toys"]));
}

#[tokio::test]
async fn aggregated_discovery_is_one_document() {
    let api = with_two_versions().await;
    let media_type = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    let reply = api
        .get_as("/apis", &format!("{media_type},application/json"))
        .await;
    assert_eq!(reply.media_type, media_type);
    let mut groups = reply.body["items"].as_array().unwrap().iter();
    let group = groups
        .find(|group| group["metadata"]["name"] == "example.test")
        .unwrap();
    let widgets = &group["versions"][0]["resources"][0];
    assert_eq!(
        widgets["responseKind"],
        json!({"group": "example.test", "version": "v1", "kind": "Widget"})
    );
    assert_eq!(
        each(&widgets["subresources"], "subresource"),
        ["status", "scale"]
    );
}

#[tokio::test]
async fn openapi_tells_kubectl_that_the_server_validates() {
    let api = with_two_versions().await;
    let index = api.get("/openapi/v3").await;
    let link = index["paths"]["apis/example.test/v1"]["serverRelativeURL"].as_str();
    let document = api.get(link.unwrap()).await;

    let kind = json!({"group": "example.test", "version": "v1", "kind": "Widget"});
    let path = "/apis/example.test/v1/namespaces/{namespace}/widgets/{name}";
    let patch = &document["paths"][path]["patch"];
    assert_eq!(patch["x-kubernetes-group-version-kind"], kind);
    assert!(each(&patch["parameters"], "name").contains(&&json!("fieldValidation")));
    let schema = &document["components"]["schemas"]["test.example.v1.Widget"];
    assert_eq!(schema["x-kubernetes-group-version-kind"], json!([kind]));
    assert_eq!(
        schema["properties"]["metadata"]["properties"]["name"]["type"],
        "string"
    );
}
