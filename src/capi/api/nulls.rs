//! A key with no value, as a template leaves it when its variable is empty.

use serde_json::Value;

/// In a custom object, a create drops a null but an apply refuses it.
pub(super) fn left_out(object: &Value) -> Value {
    let mut object = object.clone();
    let api_version = object["apiVersion"].as_str().unwrap_or_default();
    if api_version.contains("cluster.x-k8s.io/") {
        // The object's own labels and annotations count as empty texts.
        let metadata = object["metadata"].take();
        strip(&mut object);
        object["metadata"] = metadata;
    }
    object
}

fn strip(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(strip);
        }
        Value::Array(items) => items.iter_mut().for_each(strip),
        _ => {}
    }
}

#[test]
fn only_the_providers_objects_lose_their_nulls() {
    use serde_json::json;
    let metadata = json!({"labels": {"blank": null}});
    let object =
        |api_version, spec| json!({"apiVersion": api_version, "metadata": metadata, "spec": spec});
    let spec = json!({"sshKeyName": null, "ports": [{"network": null}]});
    let machine = |spec| object("infrastructure.cluster.x-k8s.io/v1beta1", spec);
    assert_eq!(
        left_out(&machine(spec.clone())),
        machine(json!({"ports": [{}]}))
    );
    let other = object("example.org/v1", spec);
    assert_eq!(left_out(&other), other);
}
