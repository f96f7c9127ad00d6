//! Selectors, pages, and the forms of an answer.

use serde_json::{Value, json};

use crate::support::{
    DEFINITIONS, Fixture, NAMESPACES, ONE, WIDGETS, named, names, revision, widget,
};

const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

#[tokio::test]
async fn selectors_narrow_a_list() {
    let api = Fixture::new().await;
    let objects = [
        ("a", json!({"team": "x", "owned": ""}), "red"),
        ("b", json!({"team": "y"}), "red"),
        ("c", json!({}), "blue"),
    ];
    for (name, labels, colour) in objects {
        let mut object = widget(name, json!({"colour": colour}));
        object["metadata"]["labels"] = labels;
        api.create(WIDGETS, object).await;
    }
    // Its keys start as those of `default` do.
    api.create(NAMESPACES, named("default-2")).await;
    api.create(&WIDGETS.replace("default", "default-2"), named("d"))
        .await;

    let cases: [(&str, &[&str]); 7] = [
        ("", &["a", "b", "c"]),
        ("labelSelector=team", &["a", "b"]),
        ("labelSelector=team%3Dx,owned%3D", &["a"]),
        ("labelSelector=team+notin+(x)", &["b", "c"]),
        ("fieldSelector=metadata.name%3Db", &["b"]),
        ("fieldSelector=spec.colour!%3Dred", &["c"]),
        (
            "fieldSelector=spec.colour%3Dred&labelSelector=!owned",
            &["b"],
        ),
    ];
    for (query, expected) in cases {
        assert_eq!(
            names(&api.get(&format!("{WIDGETS}?{query}")).await),
            expected,
            "{query}"
        );
    }
    let everywhere = api.get("/apis/example.test/v1/widgets").await;
    assert_eq!(names(&everywhere).len(), 4);
    let unknown = api
        .try_get(&format!("{WIDGETS}?fieldSelector=spec.shape%3Dround"))
        .await;
    unknown.refused(400, "BadRequest", "field label not supported: spec.shape");
}

#[tokio::test]
async fn pages_come_from_one_revision() {
    let api = Fixture::new().await;
    for name in ["a", "b", "c", "d"] {
        api.create(WIDGETS, named(name)).await;
    }
    let first = api.get(&format!("{WIDGETS}?limit=2")).await;
    assert_eq!(names(&first), ["a", "b"]);
    api.delete(&format!("{WIDGETS}/c")).await.expect(200);

    let token = first["metadata"]["continue"].as_str().unwrap();
    let second = api
        .get(&format!("{WIDGETS}?limit=2&continue={token}"))
        .await;
    assert_eq!(names(&second), ["c", "d"]);
    assert_eq!(second["metadata"]["continue"], "");
    assert_eq!(revision(&second), revision(&first));

    let at = |matching: &str| format!("{WIDGETS}?resourceVersion={}&{matching}", revision(&first));
    assert_eq!(
        names(&api.get(&at("resourceVersionMatch=Exact")).await),
        ["a", "b", "c", "d"]
    );
    assert_eq!(names(&api.get(&at("")).await), ["a", "b", "d"]);
    let future = api
        .try_get(&format!("{WIDGETS}?resourceVersion=9999"))
        .await;
    future.refused(504, "Timeout", "Too large resource version");
    api.try_get(&format!("{WIDGETS}?continue=nonsense"))
        .await
        .expect(400);
}

#[tokio::test]
async fn metadata_is_served_alone() {
    let api = Fixture::new().await;
    let created = api
        .create(WIDGETS, widget("one", json!({"colour": "red"})))
        .await;
    let partial = json!({
        "apiVersion": "meta.k8s.io/v1",
        "kind": "PartialObjectMetadata",
        "metadata": created["metadata"],
    });
    assert_eq!(api.get_as(ONE, METADATA).await.expect(200), partial);
    let mut events = api.watch_as(WIDGETS, "", METADATA).await;
    assert_eq!(events.expect("ADDED", "one").await, partial);

    let list_type = "as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
    let accept =
        format!("application/vnd.kubernetes.protobuf;{list_type},application/json;{list_type}");
    let list = api.get_as(DEFINITIONS, &accept).await.expect(200);
    assert_eq!(list["kind"], "PartialObjectMetadataList");
    assert_eq!(
        list["items"][0]["metadata"]["labels"]["example.test/contract"],
        "v1"
    );
    assert_eq!(list["items"][0]["spec"], Value::Null);
    api.get_as(ONE, "application/vnd.kubernetes.protobuf")
        .await
        .expect(406);
}

#[tokio::test]
async fn a_table_has_the_printer_columns() {
    let api = Fixture::new().await;
    let ports = json!([{"name": "ssh", "number": 22}, {"name": "web", "number": 80}]);
    api.create(WIDGETS, widget("one", json!({"ports": ports})))
        .await;
    for path in [WIDGETS, ONE] {
        let table = api
            .get_as(path, "application/json;as=Table;v=v1;g=meta.k8s.io")
            .await;
        let table = table.expect(200);
        assert_eq!(table["columnDefinitions"][2]["name"], "Web");
        assert_eq!(table["rows"][0]["cells"], json!(["one", null, 80]));
        assert_eq!(
            table["rows"][0]["object"]["metadata"]["namespace"],
            "default"
        );
    }
}

#[tokio::test]
async fn long_pages_hold_each_object_once_and_count_the_rest() {
    const COUNT: usize = 1300;
    let api = Fixture::new().await;
    api.create(WIDGETS, widget("0000", json!({}))).await;
    // Past the API, which would take long over so many.
    let first = api.store.list("objects/example.test/").await.unwrap();
    let first = &first.entries[0];
    let expected = Vec::from_iter((0..COUNT).map(|number| format!("{number:04}")));
    for name in &expected[1..] {
        let text = str::from_utf8(&first.value).unwrap();
        let value = text.replace("\"0000\"", &format!("\"{name}\""));
        let key = first.key.replace("0000", name);
        api.store.put(&key, value.into(), None).await.unwrap();
    }
    let (mut listed, mut token) = (Vec::new(), String::new());
    for (limit, remaining) in [(1, Some(1299)), (1100, Some(199)), (199, None)] {
        let path = format!("{WIDGETS}?limit={limit}&continue={token}");
        let page = api.get(&path).await;
        assert_eq!(page["metadata"]["remainingItemCount"].as_u64(), remaining);
        listed.extend(names(&page).iter().map(ToString::to_string));
        token = page["metadata"]["continue"].as_str().unwrap().to_owned();
    }
    assert_eq!((listed, token), (expected, String::new()));
}
