//! Mutated inputs for the parsers. `FUZZ_SEED` and `FUZZ_SECONDS` make it a campaign.

mod mutator;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures::FutureExt;
use machinery::jsonpath::JsonPath;
use machinery::managed::{self, Scope, Versions, Writer};
use machinery::protobuf::Envelope;
use machinery::schema::{Schema, check_definition};
use machinery::selector::{FieldSelector, LabelSelector};
use percent_encoding::percent_encode_byte;
use serde_json::{Value, json};

use crate::support::client::Reply;
use crate::support::{Fixture, ONE, SECRETS, WIDGETS, named};
use mutator::Mutator;

#[test]
fn label_selectors() {
    let seeds = [
        "a=b,c!=d",
        "a in (b, c),!d",
        "a.test/b notin (),c",
        "a>1,b<2",
        "a==b",
    ];
    Mutator::new("label selectors", seeds, 5_000).run_on_text(|text| {
        let selector: LabelSelector = text.parse().ok()?;
        let label = |key: &str| (key == "a").then_some("b");
        if !selector.is_empty() {
            let twice: LabelSelector = format!("{text},{text}").parse().unwrap();
            assert_eq!(twice.matches(label), selector.matches(label));
            let narrower: LabelSelector = format!("{text},absent").parse().unwrap();
            assert!(!narrower.matches(label));
        }
        Some(format!("{selector:?}"))
    });
}

#[test]
fn field_selectors() {
    let seeds = ["a=b,c!=d", r"a==b\,c\=d\\", "metadata.name="];
    Mutator::new("field selectors", seeds, 5_000).run_on_text(|text| {
        let selector: FieldSelector = text.parse().ok()?;
        let longer: FieldSelector = format!("last=,{text}").parse().unwrap();
        assert!(longer.fields().skip(1).eq(selector.fields()));
        let field = |name: &str| (name == "a").then(|| "b".to_owned());
        assert_eq!(longer.matches(field), selector.matches(field));
        Some(format!("{selector:?}"))
    });
}

#[test]
fn json_paths() {
    let seeds = [
        r#".a[?(@.b=="c")].d"#,
        r".a[-1]['b'].c\.d",
        ".a[*].*",
        ".a[?(@.d != 1)]",
        ".a[?(@.b)]",
    ];
    let object = json!({"a": [{"b": "c", "d": 1}, {"b": {"c.d": 2}}]});
    let wrapped = json!([object]);
    Mutator::new("JSON paths", seeds, 5_000).run_on_text(|text| {
        let path: JsonPath = text.parse().ok()?;
        let deeper: JsonPath = format!("[0]{text}").parse().unwrap();
        assert_eq!(deeper.first(&wrapped), path.first(&object));
        Some(format!("{path:?}"))
    });
}

#[test]
fn protobuf_bodies() {
    let samples = include_str!("../../machinery/protobuf/samples.json");
    let samples: Vec<Value> = serde_json::from_str(samples).unwrap();
    let body = |sample: &Value| {
        BASE64_STANDARD
            .decode(sample["protobuf"].as_str().unwrap())
            .unwrap()
    };
    let schemas = [
        include_str!("../builtins/secret.json"),
        include_str!("../builtins/config_map.json"),
        include_str!("../builtins/namespace.json"),
        include_str!("../builtins/lease.json"),
        include_str!("../builtins/event.json"),
        include_str!("../builtins/events_event.json"),
    ];
    let schemas =
        schemas.map(|text| Schema::for_resource(&serde_json::from_str(text).unwrap()).unwrap());
    Mutator::new("protobuf bodies", samples.iter().map(body), 3_000).run(|body| {
        let envelope = Envelope::parse(body).ok()?;
        let mut objects = Vec::from_iter(envelope.decode_delete_options());
        for schema in &schemas {
            if let Ok(mut object) = envelope.decode(schema) {
                objects.push(object.clone());
                assert_eq!(schema.prune(&mut object), []);
            }
        }
        objects.first().map(Value::to_string)
    });
}

struct OneVersion(Schema);

impl Versions for OneVersion {
    fn schema(&self, _: &str) -> Option<&Schema> {
        Some(&self.0)
    }

    async fn convert(&self, object: Value, _: &str) -> Result<Value, String> {
        Ok(object)
    }
}

#[test]
fn sets_of_fields() {
    let seeds = [
        r#"{"f:spec":{".":{},"f:a":{}}}"#,
        r#"{"f:list":{"k:{\"b\":1.0,\"a\":\"<\"}":{".":{},"f:c":null}}}"#,
        r#"{"f:set":{"v:\"a\"":{},"v:[1e3,-0.0]":{},"i:0":{}}}"#,
    ];
    let kind = OneVersion(Schema::for_resource(&json!({})).unwrap());
    let writer = Writer {
        manager: "m",
        api_version: "v1",
        subresource: None,
        time: "2001-01-01T00:00:00Z",
        owns: Scope::Everything,
    };
    let stored = |fields: &Value| {
        let entry = json!({"operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields});
        let mut new = json!({"metadata": {"managedFields": [entry]}});
        let live = json!({"metadata": {}});
        managed::track_update(&kind, Some(&live), &mut new, &writer).now_or_never();
        new.pointer("/metadata/managedFields/0/fieldsV1").cloned()
    };
    Mutator::new("sets of fields", seeds, 10_000).run(|text| {
        let once = stored(&serde_json::from_slice(text).ok()?)?;
        assert_eq!(stored(&once).as_ref(), Some(&once));
        Some(once.to_string())
    });
}

/// The seeds are the rules of the differential cases.
#[test]
fn rules() {
    let cases = include_str!("differential/cases/rules.yaml").lines();
    let rules = cases.filter_map(|line| line.trim().strip_prefix("- rule: \"")?.strip_suffix('"'));
    let seeds = rules.flat_map(|rule| rule.split(" && "));
    let words =
        json!({"type": "array", "maxItems": 9, "items": {"type": "string", "maxLength": 9}});
    let object = json!({"words": ["é", ""], "size": i64::MIN, "name": "a"});
    let properties =
        json!({"words": words, "size": {"type": "integer"}, "name": {"type": "string"}});
    Mutator::new("rules", seeds, 3_000).run_on_text(|rule| {
        let rules = [json!({"rule": rule, "message": "m"})];
        let source =
            json!({"type": "object", "properties": properties, "x-kubernetes-validations": rules});
        let errors = check_definition(&source, false)
            .ok()?
            .validate(&object, None);
        let said = format!("{errors:?}");
        assert!(
            !said.contains("undeclared") && !said.contains("broke down"),
            "{said}"
        );
        Some(said + rule)
    });
}

#[tokio::test]
async fn request_paths() {
    const MARK: &str = "only-in-kube-system";
    let api = Fixture::new().await;
    api.create(WIDGETS, named("one")).await;
    api.create(SECRETS, named("one")).await;
    let marked = json!({"metadata": {"name": "one", "labels": {"mark": MARK}}});
    api.create("/api/v1/namespaces/kube-system/secrets", marked)
        .await;
    let scale = format!("{ONE}/scale");
    let seeds = [
        scale.as_str(),
        "/api/v1/namespaces/default/secrets/..%2Fkube-system%2fone",
        "/api/v1/namespaces/default/secrets/%6Fne",
        "/api/v1/namespaces/default/status",
        "/apis/example.test/v1/widgets",
        "/openapi/v3/apis/example.test/v1",
        "/readyz",
    ];
    let mut mutator = Mutator::new("request paths", seeds, 1_500);
    while let Some(input) = mutator.next_input() {
        let escape = |byte: &u8| match byte {
            b'/' | b'%' | b'.' | b'-' => char::from(*byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(*byte).to_string(),
            _ => percent_encode_byte(*byte).to_owned(),
        };
        let path = String::from_iter(input.iter().map(escape));
        let path = format!("/{}", path.strip_prefix('/').unwrap_or(&path));
        let reply = Reply::read(api.open("GET", &path, &[], Bytes::new()).await).await;
        assert!(
            matches!(reply.code, 200 | 400 | 404),
            "{path}: {}",
            reply.code
        );
        let is_confined = path.starts_with("/api/v1/namespaces/default/");
        assert!(
            !(is_confined && reply.body.to_string().contains(MARK)),
            "{path}"
        );
        mutator.report((reply.code == 200).then_some(path));
    }
}
