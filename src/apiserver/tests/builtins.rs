//! Secrets, ConfigMaps, Events and the caller's own kinds, and protobuf bodies.

use apiserver::{BuiltinKind, NameRule};
use serde_json::{Value, json};
use store::Store;

use crate::support::client::{APPLY, MERGE, STRATEGIC};
use crate::support::{CONFIG_MAPS, Fixture, NAMESPACES, SECRETS, WIDGETS, named, names};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// A short length-delimited field.
fn field(number: u8, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    assert!(content.len() < 128);
    [&[number << 3 | 2, content.len() as u8], content].concat()
}

fn envelope(api_version: &str, kind: &str, fields: &[Vec<u8>]) -> Vec<u8> {
    let type_name = [field(1, api_version), field(2, kind)].concat();
    [
        b"k8s\0".to_vec(),
        field(1, type_name),
        field(2, fields.concat()),
    ]
    .concat()
}

#[tokio::test]
async fn protobuf_bodies_are_understood() {
    let api = Fixture::new().await;
    let name = field(1, field(1, "one"));
    let data = |value: &str| field(2, [field(1, "key"), field(2, value)].concat());
    let send = async |method, path: &str, body| api.send_bytes(method, path, PROTOBUF, body).await;
    let secret = |value| envelope("v1", "Secret", &[name.clone(), data(value)]);
    let path = format!("{SECRETS}/one");

    assert_eq!(
        send("POST", SECRETS, secret("a")).await.expect(201)["data"]["key"],
        "YQ=="
    );
    assert_eq!(
        send("PUT", &path, secret("b")).await.expect(200)["data"]["key"],
        "Yg=="
    );
    let config_map = envelope("v1", "ConfigMap", &[name.clone(), data("a")]);
    assert_eq!(
        send("POST", CONFIG_MAPS, config_map).await.expect(201)["data"]["key"],
        "a"
    );
    let namespace = envelope("v1", "Namespace", std::slice::from_ref(&name));
    assert_eq!(
        send("POST", NAMESPACES, namespace).await.expect(201)["status"]["phase"],
        "Active"
    );
    send("POST", CONFIG_MAPS, secret("a"))
        .await
        .refused(400, "BadRequest", "kind");
    send("POST", WIDGETS, secret("a")).await.expect(415);

    let wrong_uid = [field(2, field(1, "another"))];
    send("DELETE", &path, envelope("v1", "DeleteOptions", &wrong_uid))
        .await
        .expect(409);
    send(
        "DELETE",
        &path,
        envelope("example.test/v1", "DeleteOptions", &[]),
    )
    .await
    .expect(200);
}

#[tokio::test]
async fn string_data_becomes_data() {
    let api = Fixture::new().await;
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "one"},
        "data": {"a": "b2xk", "wrapped": "YW\nJj\n"},
        "stringData": {"a": "new"},
    });
    let path = format!("{SECRETS}/one?fieldManager=first");
    let created = api.patch(&path, APPLY, secret.clone()).await.expect(201);
    assert_eq!(created["data"], json!({"a": "bmV3", "wrapped": "YWJj"}));
    assert_eq!(created["stringData"], Value::Null);
    assert_eq!(created["type"], "Opaque");
    assert_eq!(api.patch(&path, APPLY, secret).await.expect(200), created);
}

#[tokio::test]
async fn a_refused_secret_is_not_quoted() {
    let api = Fixture::new().await;
    api.create(SECRETS, named("one")).await;
    let patches = [
        json!({"data": {"a": "not base64: 8675309"}}),
        json!({"data": "8675309"}),
        json!({"stringData": {"a": 8_675_309}}),
        json!({"stringData": {"a/b": "8675309"}}),
        json!({"stringData": {"a": "8675309".repeat(200_000)}}),
        json!({"type": "other"}),
    ];
    for patch in patches {
        let status = api.patch(&format!("{SECRETS}/one"), MERGE, patch).await;
        assert!(
            !status
                .refused(422, "Invalid", "")
                .to_string()
                .contains("8675309")
        );
    }
}

#[tokio::test]
async fn immutable_data_stays() {
    let api = Fixture::new().await;
    for collection in [SECRETS, CONFIG_MAPS] {
        let object = json!({"metadata": {"name": "one"}, "data": {"a": "YQ=="}, "immutable": true});
        api.create(collection, object).await;
        let path = format!("{collection}/one");
        for patch in [json!({"data": {"a": "Yg=="}}), json!({"immutable": false})] {
            api.patch(&path, MERGE, patch)
                .await
                .refused(422, "Invalid", "immutable");
        }
        api.merge(&path, json!({"metadata": {"labels": {"a": "1"}}}))
            .await;
    }
}

#[tokio::test]
async fn both_event_apis_show_the_same_events() {
    let api = Fixture::new().await;
    let core = "/api/v1/namespaces/default/events";
    let newer = "/apis/events.k8s.io/v1/namespaces/default/events";
    let about = |name: &str| json!({"kind": "Widget", "name": name});
    let event = json!({"metadata": {"name": "a.1"}, "involvedObject": about("a"), "count": 1});
    api.create(core, event).await;
    let time = "2030-01-01T00:00:00.000000Z";
    let event = json!({
        "metadata": {"name": "b.1"},
        "regarding": about("b"),
        "note": "hello",
        "eventTime": time,
        "reportingController": "tester",
        "reportingInstance": "first",
        "action": "Look",
        "reason": "Seen",
        "type": "Normal",
    });
    api.create(newer, event).await;

    let repeat = json!({"count": 2, "message": "again"});
    api.patch(&format!("{core}/a.1"), STRATEGIC, repeat)
        .await
        .expect(200);
    let series = json!({"series": {"count": 2, "lastObservedTime": time}});
    api.patch(&format!("{newer}/b.1"), STRATEGIC, series)
        .await
        .expect(200);

    let first = api.get(&format!("{newer}/a.1")).await;
    assert_eq!(
        json!([first["deprecatedCount"], first["note"]]),
        json!([2, "again"])
    );
    let about_b = api
        .get(&format!("{core}?fieldSelector=involvedObject.name%3Db"))
        .await;
    assert_eq!(names(&about_b), ["b.1"]);
    let second = &about_b["items"][0];
    assert_eq!(
        json!([second["series"]["count"], second["message"]]),
        json!([2, "hello"])
    );
}

#[tokio::test]
async fn the_caller_may_add_a_schemaless_kind() {
    let role = BuiltinKind {
        group: "rbac.authorization.k8s.io",
        version: "v1",
        kind: "ClusterRole",
        plural: "clusterroles",
        name_rule: Some(NameRule::PathSegment),
        ..BuiltinKind::default()
    };
    let api = Fixture::with_kinds(Store::in_memory(), vec![role]).await;
    let roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
    let rules = json!([{"verbs": ["get"]}]);
    api.create(
        roles,
        json!({"metadata": {"name": "system:reader"}, "rules": rules}),
    )
    .await;
    assert_eq!(
        api.get(&format!("{roles}/system%3Areader")).await["rules"],
        rules
    );
    api.try_get(SECRETS).await.expect(404);
}

#[tokio::test]
async fn the_callers_kind_may_be_scaled() {
    let kind = BuiltinKind {
        version: "v1",
        kind: "Herd",
        plural: "herds",
        has_scale_subresource: true,
        ..BuiltinKind::default()
    };
    let api = Fixture::with_kinds(Store::in_memory(), vec![kind]).await;
    api.create("/api/v1/herds", named("one")).await;
    let three = json!({"spec": {"replicas": 3}});
    api.patch("/api/v1/herds/one/scale", MERGE, three)
        .await
        .expect(200);
    assert_eq!(api.get("/api/v1/herds/one").await["spec"]["replicas"], 3);
}
