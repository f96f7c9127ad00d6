use serde_json::{Value, json};

use super::*;
use crate::api::Snapshot;
use crate::object::Known;

const NEVER_JOINED: &str = "v1.35.9";

fn edit(kind: &str, before: Value, patch: Value) -> Edit {
    let mut live = json!({"kind": kind, "metadata": {"name": "demo"}});
    machinery::patch::merge(&mut live, &before);
    let mut outcome = live.clone();
    machinery::patch::merge(&mut outcome, &patch);
    Edit {
        object: ObjectRef::of(&live),
        wanted: outcome.clone(),
        differences: difference::between(&live, &outcome),
        live: Some(live),
        outcome,
    }
}

/// With a control-plane machine of each version, the first at 10.0.0.5. One of `NEVER_JOINED` has no node.
fn present(infrastructure: Value, host: &str, versions: &[&str]) -> Present {
    let mut snapshot = Snapshot::default();
    let mut add = |kind, object| snapshot.insert(kind, serde_json::from_value(object).unwrap());
    let spec = json!({
        "infrastructureRef": {"name": "demo"},
        "controlPlaneRef": {"name": "demo"},
        "controlPlaneEndpoint": {"host": host},
    });
    let kubeadm = json!({
        "clusterConfiguration": {"apiServer": {"extraArgs": {encryption::FLAG: "/keys"}}},
        "files": [{"path": "/keys", "contentFrom": {"secret": {"name": "own", "key": "keys.yaml"}}}],
    });
    add(
        Known::KubeadmControlPlane,
        json!({"metadata": {"name": "demo"}, "spec": {"kubeadmConfigSpec": kubeadm}}),
    );
    add(
        Known::Cluster,
        json!({"metadata": {"name": "demo"}, "spec": spec}),
    );
    add(
        Known::OpenStackCluster,
        json!({"metadata": {"name": "demo"}, "spec": infrastructure}),
    );
    for (index, version) in versions.iter().enumerate() {
        add(
            Known::Machine,
            json!({
                "metadata": {"name": index.to_string(), "labels": {"cluster.x-k8s.io/control-plane": ""}},
                "spec": {"version": version},
                "status": {
                    "addresses": [{"address": format!("10.0.0.{}", index + 5)}],
                    "nodeRef": (*version != NEVER_JOINED).then(|| json!({"name": "node"})),
                },
            }),
        );
    }
    Present::of(&snapshot, "demo").unwrap()
}

fn balanced(versions: &[&str]) -> Present {
    present(
        json!({"apiServerLoadBalancer": {"enabled": true}}),
        "192.0.2.1",
        versions,
    )
}

#[test]
fn only_what_costs_machines_or_credentials_is_a_risk() {
    use Risk::*;
    let pool = || json!({"spec": {"replicas": 3}});
    let v1beta1_template =
        json!({"spec": {"machineTemplate": {"infrastructureRef": {"name": "b"}}}});
    let secret = || json!({"data": {"clouds.yaml": "YQ=="}});
    for (kind, before, patch, risk) in [
        (
            "MachineDeployment",
            pool(),
            json!({"spec": {"replicas": 4}}),
            None,
        ),
        (
            "MachineDeployment",
            pool(),
            json!({"spec": {"replicas": 2}}),
            Some(RemovesMachines),
        ),
        (
            "MachineDeployment",
            pool(),
            json!({"spec": {"template": {"metadata": {"labels": {"a": "b"}}}}}),
            None,
        ),
        (
            "MachineDeployment",
            pool(),
            json!({"spec": {"template": {"spec": {"failureDomain": "b"}}}}),
            Some(ReplacesMachines),
        ),
        (
            "KubeadmControlPlane",
            pool(),
            v1beta1_template,
            Some(ReplacesMachines),
        ),
        (
            "KubeadmControlPlane",
            pool(),
            json!({"spec": {"rollout": {"before": {"certificatesExpiryDays": 60}}}}),
            None,
        ),
        (
            "Secret",
            secret(),
            json!({"data": {"clouds.yaml": "Yg=="}}),
            Some(ChangesCredentials),
        ),
        (
            "Secret",
            secret(),
            json!({"data": {"cloud.conf": "Yg=="}}),
            None,
        ),
    ] {
        assert_eq!(
            edit(kind, before, patch.clone()).risk(&balanced(&[])),
            risk,
            "{patch}"
        );
    }
}

#[test]
fn a_topologys_groups_are_told_apart_by_name() {
    let groups =
        |groups: Value| json!({"spec": {"topology": {"workers": {"machineDeployments": groups}}}});
    let group = |name, class, replicas| json!({"name": name, "class": class, "replicas": replicas});
    let risk = |after| {
        edit(
            "Cluster",
            groups(json!([group("a", "x", 1)])),
            groups(after),
        )
        .risk(&balanced(&[]))
    };
    assert_eq!(
        risk(json!([group("new", "y", 1), group("a", "x", 2)])),
        None
    );
    assert_eq!(
        risk(json!([group("new", "x", 1)])),
        Some(Risk::RemovesMachines)
    );
    assert_eq!(
        risk(json!([group("a", "y", 1)])),
        Some(Risk::ReplacesMachines)
    );
}

#[test]
fn details_show_no_text_that_could_be_a_secret() {
    let files = |content| json!({"spec": {"files": [{"path": "/a", "content": content}], "version": content}});
    let lines = |edit: Edit| {
        Vec::from_iter(
            edit.differences
                .iter()
                .map(|it| it.describe(&edit.object.kind)),
        )
    };
    assert_eq!(
        lines(edit("KubeadmConfigTemplate", files("old"), files("new"))),
        ["spec.files./a.content: changed", "spec.version: old -> new"]
    );
    let secret = edit(
        "Secret",
        json!({"data": {"name": "YQ=="}}),
        json!({"data": {"name": "Yg=="}}),
    );
    assert_eq!(lines(secret), ["data.name: changed"]);
}

#[test]
fn an_upgrade_goes_one_minor_version_from_the_oldest_machine() {
    let judge = |running: &[&str], kind, version: &str, control_plane| {
        let spec = json!({"version": version, "template": {"spec": {"version": version}}});
        let judged = balanced(running)
            .admit_version(&json!({"kind": kind, "spec": spec}), Some(control_plane));
        judged.err().map(|refusal| refusal.reason)
    };
    let control_plane = |running, version| judge(running, "KubeadmControlPlane", version, version);
    assert!(control_plane(&["v1.34.3"], "v1.35.0").is_none());
    assert!(control_plane(&["v1.34.3"], "v1.34.1").is_none());
    assert!(control_plane(&["v1.34.3", NEVER_JOINED], "v1.34.3").is_none());
    assert!(matches!(
        control_plane(&["v1.34.3"], "v1.36.0"),
        Some(Reason::SkipsMinor(..))
    ));
    assert!(matches!(
        control_plane(&["v1.34.3", "v1.35.0"], "v1.36.0"),
        Some(Reason::SkipsMinor(..))
    ));
    assert!(matches!(
        control_plane(&["v1.34.3"], "v1.33.9"),
        Some(Reason::Downgrade(..))
    ));
    let workers = |version| judge(&["v1.34.3"], "MachineDeployment", version, "v1.35.0");
    assert!(workers("v1.32.0").is_none());
    assert!(matches!(workers("v1.31.0"), Some(Reason::Skew(..))));
    assert!(matches!(workers("v1.36.0"), Some(Reason::Skew(..))));
}

#[test]
fn the_control_plane_rolls_only_behind_an_address_that_is_no_machines() {
    let own_address = || json!({"disableAPIServerFloatingIP": true});
    let control_plane = |patch| {
        edit(
            "KubeadmControlPlane",
            json!({"spec": {"replicas": 3}}),
            json!({"spec": patch}),
        )
    };
    for (present, survives) in [
        (balanced(&["v1.34.3"]), true),
        (
            present(own_address(), "api.example.org", &["v1.34.3"]),
            true,
        ),
        (present(own_address(), "10.0.0.5", &["v1.34.3"]), false),
        (present(json!({}), "192.0.2.1", &["v1.34.3"]), false),
    ] {
        for patch in [
            json!({"version": "v1.35.0"}),
            json!({"replicas": 1}),
            json!({"rollout": {"before": {"certificatesExpiryDays": 60}}}),
        ] {
            assert_eq!(present.admit(&control_plane(patch)).is_ok(), survives);
        }
        assert!(
            present
                .admit(&control_plane(json!({"replicas": 5})))
                .is_ok()
        );
    }
}

#[test]
fn the_encryption_of_etcd_stays_as_it_is() {
    let kubeadm = |flags: Value, content| {
        json!({"spec": {"kubeadmConfigSpec": {
            "clusterConfiguration": {"apiServer": {"extraArgs": flags}},
            "files": [{"path": "/keys", "content": content}],
        }}})
    };
    let on = || json!([{"name": "encryption-provider-config", "value": "/keys"}]);
    let is_refused = |before, after| {
        let judged = balanced(&[]).admit(&edit("KubeadmControlPlane", before, after));
        matches!(
            judged,
            Err(Refusal {
                reason: Reason::Encryption,
                ..
            })
        )
    };
    assert!(is_refused(kubeadm(json!([]), "a"), kubeadm(on(), "a")));
    assert!(is_refused(kubeadm(on(), "a"), kubeadm(json!([]), "a")));
    assert!(is_refused(kubeadm(on(), "a"), kubeadm(on(), "b")));
    assert!(!is_refused(
        kubeadm(json!([]), "a"),
        kubeadm(json!([]), "b")
    ));
}

#[test]
fn the_secrets_with_the_clusters_keys_stay_as_they_are() {
    for (name, key, may_change) in [
        ("demo-etcd-key", "key", false),
        ("own", "keys.yaml", false),
        ("own", "other", true),
        ("demo-ca", "tls.key", false),
        ("demo-sa", "tls.crt", false),
        ("other-ca", "tls.key", true),
    ] {
        let secret = json!({"metadata": {"name": name}, "data": {key: "YQ=="}});
        let changed = edit("Secret", secret, json!({"data": {key: "Yg=="}}));
        assert_eq!(
            balanced(&[]).admit(&changed).is_ok(),
            may_change,
            "{name} {key}"
        );
    }
}

#[test]
fn an_autoscaled_group_gets_its_count_only_at_the_start() {
    let metadata = json!({"annotations": {AUTOSCALER_ANNOTATION: "5"}});
    let group = json!({"kind": "MachineDeployment", "metadata": metadata, "spec": {"replicas": 2}});
    assert_eq!(without_autoscaled_replicas(&group, false), group);
    assert_eq!(without_autoscaled_replicas(&group, true)["spec"], json!({}));
}
