use serde_json::{Value, json};

use super::*;
use crate::object::CONTROL_PLANE_LABEL;
use kube::ResourceExt;

fn snapshot(objects: impl IntoIterator<Item = (Known, Value)>) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for (kind, object) in objects {
        snapshot.insert(kind, serde_json::from_value(object).unwrap());
    }
    snapshot
}

fn machine(name: &str, is_control_plane: bool, has_joined: bool) -> (Known, Value) {
    let mut machine = json!({
        "metadata": {"name": name},
        "spec": {"infrastructureRef": {"name": name}},
    });
    if is_control_plane {
        machine["metadata"]["labels"] = json!({CONTROL_PLANE_LABEL: ""});
    }
    if has_joined {
        machine["status"] = json!({"nodeRef": {"name": name}});
    }
    (Known::Machine, machine)
}

fn cluster(is_initialized: bool) -> (Known, Value) {
    let status = json!({"initialization": {"controlPlaneInitialized": is_initialized}});
    let cluster = json!({"metadata": {"name": "c"}, "status": status});
    (Known::Cluster, cluster)
}

fn names(snapshot: &Snapshot) -> Vec<String> {
    replaceable(snapshot).map(ResourceExt::name_any).collect()
}

#[test]
fn neither_a_node_nor_the_only_home_of_the_control_plane_is_replaceable() {
    let first = machine("first", true, false);
    assert_eq!(names(&snapshot([cluster(false), first.clone()])), ["first"]);
    assert!(names(&snapshot([cluster(true), first])).is_empty());
    let grown = snapshot([
        cluster(true),
        machine("first", true, true),
        machine("second", true, false),
        machine("node", false, true),
        machine("worker", false, false),
    ]);
    assert_eq!(names(&grown), ["second", "worker"]);
}

#[test]
fn a_refusal_is_told_from_a_passing_failure() {
    let failure = |status: Value| {
        let mut server = json!({"metadata": {"name": "m"}, "status": status});
        server["status"]["instanceState"] = "ERROR".into();
        let objects = [machine("m", false, false), (Known::OpenStackServer, server)];
        servers::failed(&snapshot(objects)).remove(0).failure
    };
    let saying = |message: &str| {
        failure(json!({"conditions": [{"type": "InstanceReady", "message": message}]}))
    };
    assert!(matches!(
        saying("but got 403 instead: quota"),
        Failure::Refused(_)
    ));
    assert!(matches!(saying("but got 429 instead"), Failure::Passing(_)));
    assert!(matches!(saying("unexpected EOF"), Failure::Passing(_)));
    let built = failure(json!({"instanceID": "i"}));
    assert_eq!(built, Failure::NotBuilt { id: "i".into() });
    let quoting = saying(&format!(
        "but got 400 instead: Value: {}",
        "QUJD".repeat(100)
    ));
    assert_eq!(
        quoting,
        Failure::Refused("but got 400 instead: Value: …".into())
    );
}

/// Whether a machine of flavor `old`, cloned at second 10, is stale beside this template.
fn is_stale(generation: u32, applied_second: u32, flavor: &str) -> bool {
    let part = json!({
        "metadata": {
            "name": "m",
            "creationTimestamp": "2026-01-01T00:00:10Z",
            "annotations": {"cluster.x-k8s.io/cloned-from-name": "t"},
        },
        "spec": {"flavor": "old", "providerID": "openstack:///i"},
    });
    let time = format!("2026-01-01T00:00:{applied_second:02}Z");
    let template = json!({
        "metadata": {
            "name": "t",
            "creationTimestamp": "2026-01-01T00:00:00Z",
            "generation": generation,
            "managedFields": [{"manager": "capo-boot", "operation": "Apply", "time": time}],
        },
        "spec": {"template": {"spec": {"flavor": flavor}}},
    });
    edits::stale(&snapshot([
        machine("m", false, false),
        (Known::OpenStackMachine, part),
        (Known::OpenStackMachineTemplate, template),
    ])) == ["m"]
}

#[test]
fn a_machine_is_stale_if_its_template_was_edited_after_it_was_made() {
    assert!(is_stale(2, 11, "new"));
    assert!(!is_stale(1, 11, "old"), "applying again is no edit");
}

#[test]
fn a_machine_cloned_during_an_edit_is_judged_by_its_content() {
    assert!(is_stale(2, 9, "new"));
    assert!(!is_stale(2, 9, "old"));
    assert!(
        !is_stale(2, 1, "new"),
        "a later clone is never replaced, so there is no loop"
    );
}

#[test]
fn a_machine_with_other_credentials_is_never_taken_for_vanished() {
    let mut objects = Vec::new();
    let mut add = |kind, name, spec| {
        objects.push((kind, json!({"metadata": {"name": name}, "spec": spec})));
    };
    let within = |region| json!({"identityRef": {"name": "cloud", "region": region}});
    add(Known::OpenStackCluster, "demo", within("here"));
    for name in ["here", "there"] {
        let spec = json!({"providerID": "openstack:///id", "infrastructureRef": {"name": name}});
        add(Known::Machine, name, spec);
        add(Known::OpenStackServer, name, within(name));
    }
    let placed = super::vanished::placed(&snapshot(objects));
    assert_eq!(Vec::from_iter(placed.iter().map(|it| &it.name)), ["here"]);
}
