mod properties;

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use serde_json::{Value, json};

use super::*;
use crate::schema::Schema;

const EARLY: &str = "2026-01-01T00:00:00Z";
const LATE: &str = "2026-01-02T00:00:00Z";

fn schema() -> Schema {
    let text = json!({"type": "string"});
    Schema::for_resource(&json!({"type": "object", "properties": {
        "status": {"type": "object", "properties": {"phase": text}},
        "spec": {"type": "object", "properties": {
            "a": text,
            "b": text,
            "nested": {"type": "object", "properties": {"x": text, "y": text}},
            "args": {"type": "array", "items": text},
            "tags": {"type": "array", "items": text, "x-kubernetes-list-type": "set"},
            "selector": {
                "type": "object", "additionalProperties": text, "x-kubernetes-map-type": "atomic",
            },
            "free": {"x-kubernetes-preserve-unknown-fields": true},
            "ports": {
                "type": "array",
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["protocol", "port"],
                "items": {"type": "object", "properties": {
                    "port": {"type": "integer"},
                    "protocol": {"type": "string", "default": "TCP"},
                    "name": text,
                }},
            },
        }},
    }}))
    .unwrap()
}

/// A kind with one version.
impl Versions for Schema {
    fn schema(&self, api_version: &str) -> Option<&Schema> {
        (api_version == "example.org/v1").then_some(self)
    }

    async fn convert(&self, _: Value, api_version: &str) -> Result<Value, String> {
        panic!("asked for {api_version}")
    }
}

fn at_once<T>(work: impl Future<Output = T>) -> T {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("there is nothing to wait for"),
    }
}

fn apply(
    schema: &Schema,
    live: Option<&Value>,
    config: &Value,
    writer: &Writer<'_>,
    force: bool,
) -> Result<Value, ApplyError> {
    at_once(super::apply(schema, live, config, writer, force))
}

fn track_update(schema: &Schema, live: Option<&Value>, new: &mut Value, writer: &Writer<'_>) {
    at_once(super::track_update(schema, live, new, writer));
}

fn writer(manager: &str) -> Writer<'_> {
    Writer {
        manager,
        api_version: "example.org/v1",
        subresource: None,
        time: EARLY,
        owns: Scope::AllButStatus,
    }
}

fn object(spec: Value) -> Value {
    json!({"apiVersion": "example.org/v1", "kind": "Thing", "metadata": {"name": "one"}, "spec": spec})
}

fn applied(live: Option<&Value>, manager: &str, spec: Value) -> Value {
    apply(&schema(), live, &object(spec), &writer(manager), true).unwrap()
}

fn patched(live: &Value, writer: &Writer<'_>, patch: Value) -> Value {
    let mut new = live.clone();
    crate::patch::merge(&mut new, &patch);
    track_update(&schema(), Some(live), &mut new, writer);
    new
}

fn managers(object: &Value) -> Vec<&str> {
    let entries = entries::listed(object).iter();
    entries
        .map(|entry| entry["manager"].as_str().unwrap())
        .collect()
}

fn fields<'a>(object: &'a Value, manager: &str) -> &'a Value {
    let mut entries = entries::listed(object).iter();
    &entries.find(|entry| entry["manager"] == manager).unwrap()["fieldsV1"]
}

#[test]
fn an_applier_owns_leaves_and_items() {
    let spec = json!({
        "args": ["x"], "tags": ["a&b"], "selector": {"k": "v"}, "nested": {},
        "ports": [{"port": 80}], "free": {"map": {"list": [1]}},
    });
    assert_eq!(
        applied(None, "one", spec)["metadata"]["managedFields"],
        json!([{
            "manager": "one", "operation": "Apply", "apiVersion": "example.org/v1", "time": EARLY,
            "fieldsType": "FieldsV1",
            "fieldsV1": {"f:spec": {
                "f:args": {}, "f:selector": {}, "f:nested": {},
                "f:tags": {r#"v:"a\u0026b""#: {}},
                "f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {".": {}, "f:port": {}}},
                "f:free": {"f:map": {".": {}, "f:list": {}}},
            }},
        }])
    );
}

#[test]
fn a_creator_also_owns_the_containers() {
    let mut new = object(json!({"tags": ["t"]}));
    new["status"] = json!({"phase": "ignored"});
    track_update(&schema(), None, &mut new, &writer("creator"));
    let expected = json!({"f:spec": {".": {}, "f:tags": {".": {}, r#"v:"t""#: {}}}});
    assert_eq!(fields(&new, "creator"), &expected);
}

#[test]
fn a_dropped_field_goes_unless_another_owns_it() {
    let live = applied(
        None,
        "one",
        json!({"a": "1", "b": "2", "nested": {"x": "3"}}),
    );
    let mut live = applied(Some(&live), "two", json!({"b": "2"}));
    live["spec"]["args"] = json!(["unowned"]);
    live["spec"]["nested"]["y"] = json!("unowned, but in a dropped parent");
    let result = applied(Some(&live), "one", json!({"tags": ["t"]}));
    assert_eq!(
        result["spec"],
        json!({"b": "2", "args": ["unowned"], "tags": ["t"]})
    );
}

#[test]
fn conflicts_are_reported_and_force_takes_over() {
    let live = applied(
        None,
        "one",
        json!({"a": "1", "ports": [{"port": 80, "name": "web"}]}),
    );
    let live = patched(&live, &writer("editor"), json!({"spec": {"b": "2"}}));
    let spec = json!({"a": "1", "b": "3", "ports": [{"port": 80, "name": "www"}]});
    let refused = apply(
        &schema(),
        Some(&live),
        &object(spec.clone()),
        &writer("two"),
        false,
    );
    assert_eq!(
        refused.unwrap_err().to_string(),
        "Apply failed with 2 conflicts: conflicts with \"editor\" using example.org/v1:\n\
         - .spec.b\n\
         conflicts with \"one\":\n\
         - .spec.ports[port=80,protocol=\"TCP\"].name"
    );
    assert_eq!(managers(&applied(Some(&live), "two", spec)), ["one", "two"]);
}

#[test]
fn applied_items_are_ordered_and_others_keep_their_place() {
    for (live, config, expected) in [
        ("abc", "d", "abcd"),
        ("abc", "db", "adbc"),
        ("abcd", "ca", "bcda"),
        ("abc", "bd", "abcd"),
    ] {
        let tags = |letters: &str| json!({"tags": letters.chars().collect::<Vec<_>>()});
        let live = applied(None, "one", tags(live));
        assert_eq!(
            applied(Some(&live), "two", tags(config))["spec"],
            tags(expected)
        );
    }
}

#[test]
fn entries_that_a_client_edits_are_honoured() {
    let live = applied(None, "one", json!({"a": "1", "b": "2"}));
    let mut edited = live["metadata"]["managedFields"].clone();
    edited[0]["fieldsV1"] = json!({"f:metadata": {"f:name": {}}});
    let patch = json!({"metadata": {"managedFields": edited}});

    let through_status = Writer {
        subresource: Some("status"),
        ..writer("editor")
    };
    assert_eq!(patched(&live, &through_status, patch.clone()), live);
    let malformed = json!({"metadata": {"managedFields": [{"manager": "x"}]}});
    assert_eq!(patched(&live, &writer("editor"), malformed), live);

    let live = patched(&live, &writer("editor"), patch);
    assert_eq!(live["metadata"]["managedFields"], edited);
    let result = applied(Some(&live), "one", json!({"a": "1"}));
    assert_eq!(result["metadata"]["name"], "one");
    assert_eq!(result["spec"], json!({"a": "1", "b": "2"}));
    assert_eq!(fields(&result, "one"), &json!({"f:spec": {"f:a": {}}}));
}

#[test]
fn a_reset_stops_tracking_until_the_next_apply() {
    let live = applied(None, "one", json!({"a": "1"}));
    let live = patched(
        &live,
        &writer("x"),
        json!({"metadata": {"managedFields": [{}]}}),
    );
    let live = patched(&live, &writer("x"), json!({"spec": {"a": "2"}}));
    assert_eq!(live, object(json!({"a": "2"})));
    let result = applied(Some(&live), "two", json!({"b": "1"}));
    assert_eq!(managers(&result), ["two", "before-first-apply"]);
}

#[test]
fn the_oldest_updaters_are_folded_together() {
    let mut live = applied(None, "applier", json!({"a": "1"}));
    for name in ('m'..='x').map(String::from) {
        live = patched(&live, &writer(&name), json!({"spec": {"free": {&name: 1}}}));
    }
    assert_eq!(managers(&live).len(), 11);
    let expected = json!({"f:spec": {"f:free": {".": {}, "f:m": {}, "f:n": {}, "f:o": {}}}});
    assert_eq!(fields(&live, "ancient-changes"), &expected);
}

#[test]
fn kubectl_inherits_what_it_applied_on_the_client() {
    const LAST: &str = "kubectl.kubernetes.io/last-applied-configuration";
    let mut live = object(json!({"a": "1"}));
    live["metadata"]["annotations"] = json!({LAST: live.to_string()});
    track_update(
        &schema(),
        None,
        &mut live,
        &writer("kubectl-client-side-apply"),
    );
    let config = object(json!({"a": "2"}));
    assert!(apply(&schema(), Some(&live), &config, &writer("other"), false).is_err());
    let result = apply(&schema(), Some(&live), &config, &writer("kubectl"), false).unwrap();
    assert_eq!(
        result["metadata"]["annotations"][LAST],
        format!("{config}\n")
    );
}

#[test]
fn a_configuration_that_cannot_merge_is_refused() {
    for (spec, expected) in [
        (
            json!({"typo": 1}),
            ".spec.typo: field not declared in schema",
        ),
        (json!({"a": 1}), ".spec.a: expected string, got integer"),
        (
            json!({"tags": ["a", "a"]}),
            "duplicate entries for key [=\"a\"]",
        ),
        (
            json!({"ports": [null]}),
            "element 0 of an associative list has no key",
        ),
    ] {
        let error = apply(&schema(), None, &object(spec), &writer("one"), true).unwrap_err();
        assert!(error.to_string().ends_with(expected), "{error}");
    }
}

#[test]
fn only_times_are_ignored_in_a_comparison() {
    let live = applied(
        Some(&applied(None, "a", json!({"a": "1"}))),
        "b",
        json!({"b": "1"}),
    );
    let mut later = live.clone();
    later["metadata"]["managedFields"][0]["time"] = json!(LATE);
    later["metadata"]["managedFields"]
        .as_array_mut()
        .unwrap()
        .reverse();
    assert!(equal_ignoring_times(&live, &later));
    for pointer in [
        "/spec/a",
        "/metadata/name",
        "/metadata/managedFields/0/manager",
    ] {
        let mut changed = later.clone();
        *changed.pointer_mut(pointer).unwrap() = json!("changed");
        assert!(!equal_ignoring_times(&live, &changed), "{pointer}");
    }
}

#[test]
fn a_status_writer_owns_only_status() {
    let live = applied(None, "one", json!({"a": "1"}));
    let status = Writer {
        subresource: Some("status"),
        owns: Scope::OnlyStatus,
        ..writer("two")
    };
    let patch =
        json!({"metadata": {"labels": {"k": "v"}}, "spec": {"a": "2"}, "status": {"phase": "p"}});
    let result = patched(&live, &status, patch);
    assert_eq!(fields(&result, "one"), fields(&live, "one"));
    assert_eq!(
        fields(&result, "two"),
        &json!({"f:status": {".": {}, "f:phase": {}}})
    );
    assert_eq!(
        result["metadata"]["managedFields"][1]["subresource"],
        "status"
    );
}
