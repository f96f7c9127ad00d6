//! `samples.json` holds objects of ours as Kubernetes' Go libraries (v0.36) encode them, in
//! protobuf and in JSON: for each kind, one with every field set and one with zeros.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Envelope, Error};
use crate::schema::Schema;

fn schema(api_version: &str, kind: &str) -> Schema {
    let source = match (api_version, kind) {
        (_, "Namespace") => include_str!("../../apiserver/builtins/namespace.json"),
        (_, "Secret") => include_str!("../../apiserver/builtins/secret.json"),
        (_, "ConfigMap") => include_str!("../../apiserver/builtins/config_map.json"),
        (_, "Lease") => include_str!("../../apiserver/builtins/lease.json"),
        ("v1", "Event") => include_str!("../../apiserver/builtins/event.json"),
        (_, "Event") => include_str!("../../apiserver/builtins/events_event.json"),
        _ => include_str!("delete_options.json"),
    };
    Schema::for_resource(&serde_json::from_str(source).unwrap()).unwrap()
}

struct Sample {
    body: Vec<u8>,
    json: Value,
    schema: Schema,
}

impl Sample {
    fn all() -> Vec<Self> {
        let samples: Vec<Value> = serde_json::from_str(include_str!("samples.json")).unwrap();
        assert!(!samples.is_empty());
        samples.iter().map(Self::new).collect()
    }

    fn new(sample: &Value) -> Self {
        let text = |pointer| sample.pointer(pointer).unwrap().as_str().unwrap();
        Self {
            body: STANDARD.decode(text("/protobuf")).unwrap(),
            json: without_nulls(sample["json"].clone()),
            schema: schema(text("/json/apiVersion"), text("/json/kind")),
        }
    }

    fn decode(&self, body: &[u8]) -> Result<Value, Error> {
        let envelope = Envelope::parse(body)?;
        match envelope.kind {
            "DeleteOptions" => envelope.decode_delete_options(),
            _ => envelope.decode(&self.schema),
        }
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, member)| !member.is_null())
            .map(|(name, member)| (name, without_nulls(member)))
            .collect(),
        scalar => scalar,
    }
}

fn delimited(number: u8, bytes: &[u8]) -> Vec<u8> {
    assert!(number < 16 && bytes.len() < 128);
    [&[number << 3 | 2, bytes.len() as u8], bytes].concat()
}

fn secret_body(object: &[u8]) -> Vec<u8> {
    let name = [delimited(1, b"v1"), delimited(2, b"Secret")].concat();
    [b"k8s\0".into(), delimited(1, &name), delimited(2, object)].concat()
}

fn secret(object: &[u8]) -> Result<Value, String> {
    Envelope::parse(&secret_body(object))
        .and_then(|envelope| envelope.decode(&schema("v1", "Secret")))
        .map_err(|error| error.to_string())
}

#[test]
fn every_kind_decodes_to_the_json_that_go_writes() {
    for sample in Sample::all() {
        assert_eq!(sample.decode(&sample.body).unwrap(), sample.json);
    }
}

#[test]
fn the_schemas_know_every_field() {
    for mut sample in Sample::all() {
        let unknown = sample.schema.prune(&mut sample.json);
        assert!(unknown.is_empty(), "{unknown:?}");
    }
}

#[test]
fn an_unknown_field_is_accepted_only_if_zero() {
    let zeros = [&[15 << 3, 0][..], &delimited(14, &delimited(1, b""))].concat();
    let empty = json!({"apiVersion": "v1", "kind": "Secret"});
    assert_eq!(secret(&zeros).unwrap(), empty);

    for (object, expected) in [
        (vec![15 << 3, 1], "the body has a field number 15"),
        (delimited(14, &delimited(1, b"x")), "field number 14"),
        (delimited(1, &delimited(15, b"x")), "metadata has a field"),
    ] {
        let error = secret(&object).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_map_entry_without_a_value_is_kept() {
    let decoded = secret(&delimited(2, &delimited(1, b"key"))).unwrap();
    assert_eq!(decoded["data"], json!({"key": ""}));
}

#[test]
fn faults_are_named_without_quoting_the_body() {
    let far_future = [8, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    for (object, expected) in [
        (delimited(3, b"canary\xff"), "type is not UTF-8"),
        (delimited(5, b"canary"), "immutable has the wrong wire type"),
        (delimited(3, b"canary").repeat(2), "type has a second value"),
        (delimited(1, b"\x0a\x7fcanary"), "metadata is truncated"),
        (delimited(1, &delimited(8, &far_future)), "is not a time"),
    ] {
        let error = secret(&object).unwrap_err();
        assert!(error.contains(expected), "{error}");
        assert!(!error.contains("canary"), "{error}");
    }
}

#[test]
fn other_envelopes_are_refused() {
    let body = secret_body(b"");
    assert!(Envelope::parse(&body[1..]).is_err());
    assert!(Envelope::parse(&[&body[..], &delimited(3, b"gzip")].concat()).is_err());
    let envelope = Envelope::parse(&body).unwrap();
    assert!(envelope.decode_delete_options().is_err());
}

#[test]
fn a_truncated_body_never_gives_part_of_an_object() {
    for sample in Sample::all() {
        for length in 0..sample.body.len() {
            if let Ok(decoded) = sample.decode(&sample.body[..length]) {
                assert_eq!(decoded, sample.json);
            }
        }
    }
}

#[test]
fn no_bytes_cause_a_panic() {
    let edits = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6);
    let noise = prop::collection::vec(any::<u8>(), 0..100);
    for sample in Sample::all() {
        let outcome = TestRunner::deterministic().run(&(&edits, &noise), |(edits, noise)| {
            let mut body = sample.body.clone();
            for (position, byte) in edits {
                *position.get_mut(&mut body) = byte;
            }
            let _ = sample.decode(&body);
            let _ = sample.decode(&secret_body(&noise));
            Ok(())
        });
        outcome.unwrap();
    }
}
