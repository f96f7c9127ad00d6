use kube::api::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

use super::*;

/// An object whose UID is its name.
fn object(kind: &str, name: &str, owners: &[&str], spec: Value) -> Listed {
    let is_builtin = kind == "Secret" || kind == "ConfigMap";
    let group = if is_builtin { "" } else { "cluster.x-k8s.io" };
    let owners: Vec<_> = owners
        .iter()
        .map(|uid| json!({"apiVersion": "v1", "kind": "Any", "name": uid, "uid": uid}))
        .collect();
    let metadata = json!({"name": name, "namespace": "ns", "uid": name, "ownerReferences": owners});
    Listed {
        resource: ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind)),
        object: serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap(),
    }
}

fn secret(name: &str) -> Listed {
    object("Secret", name, &[], Value::Null)
}

fn names(objects: Vec<Listed>) -> Vec<Vec<String>> {
    let sorted = |layer: Vec<Listed>| {
        let mut names: Vec<_> = layer.iter().map(|l| l.object.name_any()).collect();
        names.sort();
        names
    };
    layers(objects).unwrap().into_iter().map(sorted).collect()
}

#[test]
fn what_a_spec_names_moves_and_an_unrelated_secret_stays() {
    let template = json!({"template": {"spec": {
        "identityRef": {"name": "cloud", "cloudName": "unrelated", "type": "Secret"},
        "files": [{"contentFrom": {"secret": {"name": "file", "key": "unrelated"}}}],
        "users": [{"name": "unrelated", "passwdFrom": {"secret": {"name": "password"}}}],
    }}});
    let resources = json!({"resources": [{"kind": "ConfigMap", "name": "cni"}]});
    let topology = json!({"topology": {"variables": [
        {"name": "unrelated", "value": {"credentials": ["from-variable"]}},
    ]}});
    let moved = names(vec![
        object("Cluster", "c", &[], topology),
        object("KubeadmConfigTemplate", "template", &[], template),
        object("ClusterResourceSet", "set", &[], resources),
        object("ConfigMap", "cni", &[], Value::Null),
        secret("c-ca"),
        secret("cloud"),
        secret("file"),
        secret("from-variable"),
        secret("password"),
        secret("unrelated"),
    ]);
    let expected = "c c-ca cloud cni file from-variable password set template";
    assert_eq!(moved.concat().join(" "), expected);
}

#[test]
fn a_cluster_identity_brings_its_secret_from_another_namespace() {
    let spec = json!({"secretRef": {"name": "cloud", "namespace": "vault"}});
    let mut identity = object("OpenStackClusterIdentity", "identity", &[], spec);
    identity.object.metadata.namespace = None;
    let mut wanted = secret("cloud");
    wanted.object.metadata.namespace = Some("vault".into());
    let moved = select(vec![identity, wanted, secret("cloud")]);
    let namespaces: Vec<_> = moved.iter().map(|l| l.object.namespace()).collect();
    assert_eq!(namespaces, [None, Some("vault".to_owned())]);
}

#[test]
fn owners_and_classes_come_first_and_garbage_stays() {
    let moved = names(vec![
        object("Secret", "data", &["machine", "gone"], Value::Null),
        object("Secret", "garbage", &["gone"], Value::Null),
        object("Machine", "machine", &["cluster"], Value::Null),
        object("Cluster", "cluster", &[], Value::Null),
        object("ClusterClass", "class", &[], Value::Null),
    ]);
    assert_eq!(moved, [["class"], ["cluster"], ["machine"], ["data"]]);
}

#[test]
fn a_cycle_is_named() {
    let cycle = layers(vec![
        object("Machine", "a", &["b"], Value::Null),
        object("Machine", "b", &["a"], Value::Null),
    ]);
    assert!(
        cycle
            .unwrap_err()
            .to_string()
            .ends_with("Machine a, Machine b")
    );
}

#[test]
fn the_parts_of_a_machine_that_was_never_created_stay() {
    let part = |name, owner_kind: &str| {
        let mut part = object("OpenStackMachine", name, &["owner"], Value::Null);
        part.object.owner_references_mut()[0].kind = owner_kind.to_owned();
        part
    };
    let owner = object("Machine", "owner", &[], Value::Null);
    let moved = names(vec![
        owner,
        part("claimed", "Machine"),
        part("left", "MachineSet"),
    ]);
    assert_eq!(moved, [["owner"], ["claimed"]]);
}
