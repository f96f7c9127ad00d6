use serde_json::{Value, json};

use super::*;

fn conditions(names: &[&str]) -> Vec<Value> {
    let holds = |name| json!({"type": name, "status": "True"});
    names.iter().map(holds).collect()
}

/// Judges a settled cluster of one machine, after `change` is merged into its object of `kind`.
fn judge(kind: Known, change: Value) -> Result<Servers, String> {
    let objects = [
        (
            Known::Cluster,
            json!({
                "spec": {"controlPlaneRef": {"name": "c"}},
                "status": {"observedGeneration": 1, "conditions": conditions(&["Available"])},
            }),
        ),
        (
            Known::KubeadmControlPlane,
            json!({
                "spec": {"replicas": 1},
                "status": {
                    "observedGeneration": 1,
                    "replicas": 1,
                    "upToDateReplicas": 1,
                    "availableReplicas": 1,
                },
            }),
        ),
        (
            Known::Machine,
            json!({
                "spec": {"providerID": "openstack:///id-1", "infrastructureRef": {"name": "c"}},
                "status": {
                    "nodeRef": {"name": "c"},
                    "conditions": conditions(&["NodeReady", "Available"]),
                },
            }),
        ),
        (
            Known::OpenStackServer,
            json!({"status": {"instanceID": "id-1", "conditions": conditions(&["InstanceReady"])}}),
        ),
    ];
    let mut snapshot = Snapshot::default();
    for (known, mut object) in objects {
        object["metadata"] = json!({"name": "c", "generation": 1});
        if known == kind {
            machinery::patch::merge(&mut object, &change);
        }
        snapshot.insert(known, serde_json::from_value(object).unwrap());
    }
    let cluster = ClusterRef {
        namespace: "default".into(),
        name: "c".into(),
    };
    settled(&snapshot, &cluster)
}

#[test]
fn a_settled_cluster_gives_its_servers() {
    let servers = judge(Known::Cluster, json!({})).unwrap();
    assert_eq!(servers, Servers::from([("c".into(), "id-1".into())]));
}

#[test]
fn it_waits_for_a_machine_that_does_not_exist_yet() {
    let waiting = judge(Known::KubeadmControlPlane, json!({"spec": {"replicas": 3}}));
    assert_eq!(waiting.unwrap_err(), "c to reach 3 machines");
}

#[test]
fn status_from_before_an_edit_does_not_count() {
    let edited = json!({"metadata": {"generation": 2}});
    assert!(judge(Known::KubeadmControlPlane, edited.clone()).is_err());
    assert!(judge(Known::Cluster, edited).is_err());
}

#[test]
fn a_running_machine_without_a_ready_node_is_named() {
    let status = json!({"status": {"phase": "Running", "conditions": []}});
    assert_eq!(
        judge(Known::Machine, status).unwrap_err(),
        "machines: 0 of 1 are ready; c has joined, but its node is not Ready"
    );
}

#[test]
fn a_servers_complaint_is_passed_on() {
    let failed = json!({"type": "InstanceReady", "status": "False", "message": "no such\nflavor"});
    let waiting = judge(
        Known::OpenStackServer,
        json!({"status": {"conditions": [failed]}}),
    );
    assert!(waiting.unwrap_err().ends_with("(no such flavor)"));
}

#[test]
fn a_machine_must_match_the_server_that_the_controllers_report() {
    let other = json!({"status": {"instanceID": "id-2"}});
    let waiting = judge(Known::OpenStackServer, other);
    assert_eq!(waiting.unwrap_err(), "the server of c");
}

#[test]
fn a_server_may_be_gone_but_not_exchanged() {
    let known = Servers::from([("c".into(), "id-1".into())]);
    let reporting = |id: &str| {
        let server = json!({"metadata": {"name": "c"}, "status": {"instanceID": id}});
        let mut snapshot = Snapshot::default();
        snapshot.insert(
            Known::OpenStackServer,
            serde_json::from_value(server).unwrap(),
        );
        other_server(&snapshot, &known)
    };
    assert!(other_server(&Snapshot::default(), &known).is_none());
    assert!(reporting("id-1").is_none());
    assert_eq!(reporting("id-2").unwrap().found, "id-2");
}
