//! Schemas that keep every field, and say only how the common lists are merged.

use std::sync::LazyLock;

use serde_json::{Value, json};

pub(super) const BINDING: &str = include_str!("binding.json");
pub(super) static POD: LazyLock<String> = LazyLock::new(|| with_spec(pod_spec()));
pub(super) static TEMPLATED: LazyLock<String> =
    LazyLock::new(|| with_spec(open(json!({"template": template()}))));
pub(super) static REPLICATED: LazyLock<String> = LazyLock::new(|| {
    let replicas = json!({"type": "integer", "minimum": 0, "default": 1});
    with_spec(open(json!({"template": template(), "replicas": replicas})))
});
pub(super) static SERVICE: LazyLock<String> =
    LazyLock::new(|| with_spec(open(json!({"ports": patched_by("port", anything())}))));

fn with_spec(spec: Value) -> String {
    open(json!({"spec": spec})).to_string()
}

fn template() -> Value {
    open(json!({"spec": pod_spec()}))
}

fn pod_spec() -> Value {
    let container = open(json!({
        "env": patched_by("name", anything()),
        "ports": patched_by("containerPort", anything()),
        "volumeMounts": patched_by("mountPath", anything()),
    }));
    open(json!({
        "containers": patched_by("name", container.clone()),
        "initContainers": patched_by("name", container),
        "imagePullSecrets": patched_by("name", anything()),
        "volumes": patched_by("name", anything()),
    }))
}

fn anything() -> Value {
    open(json!({}))
}

fn open(properties: Value) -> Value {
    json!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": properties,
    })
}

fn patched_by(key: &str, items: Value) -> Value {
    json!({
        "type": "array",
        "items": items,
        "x-kubernetes-patch-strategy": "merge",
        "x-kubernetes-patch-merge-key": key,
    })
}
