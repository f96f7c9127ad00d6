use kube::ResourceExt;
use kube::api::{DeleteParams, DynamicObject};
use rehearsal::cloud::Kind;
use serde_json::json;

use super::operator::{CORE, Kills, Operator, assert_in_order};
use crate::support::{Dir, small_values};

const ENCRYPTION: &str = "etcd: {encryption: {enabled: true}}\n";

pub(super) async fn kubernetes_is_upgraded_and_the_etcd_key_stays(kills: Kills) {
    let dir = Dir::with(&[("cluster.yaml", &(small_values() + ENCRYPTION))]);
    let operator = Operator::of(dir, kills).await;
    let secrets = operator.api("v1", "Secret", "default");
    let key = async || secrets.get("demo-etcd-key").await.unwrap().data["data"].clone();
    let (first_key, first_servers) = (key().await, operator.site.names(Kind::Server));

    for (value, reason) in [
        ("kubernetesVersion=1.36.0", "would skip a minor version"),
        ("kubernetesVersion=1.33.5", "cannot go back"),
        ("etcd.encryption.enabled=false", "how etcd is encrypted"),
    ] {
        operator
            .refuses(&["--yes", "--set", value], &[reason])
            .await;
    }

    secrets
        .delete("demo-etcd-key", &DeleteParams::default())
        .await
        .unwrap();
    let image = json!({"name": "node-1.35", "status": "active"});
    operator.site.cloud().provide(Kind::Image, image).unwrap();
    operator.edit("cluster.yaml", "1.34.3", "1.35.1");
    operator.edit(
        "cluster.yaml",
        "machineImage: node",
        "machineImage: node-1.35",
    );
    let cost = [
        "v1.34.3 -> v1.35.1",
        "node -> node-1.35",
        "replaces machines",
        "pass --yes",
    ];
    operator.refuses(&[], &cost).await;

    let said = operator.up(&["--yes"]).await;
    let order = [
        "applied KubeadmControlPlane",
        "the control plane to reach v1.35.1",
        "applied MachineDeployment",
    ];
    assert_in_order(&said, &order);
    let machines = operator.cluster.all(CORE, "Machine").await;
    let [control_plane, worker]: [DynamicObject; 2] = machines.try_into().unwrap();
    for machine in [&control_plane, &worker] {
        assert_eq!(machine.data["spec"]["version"], "v1.35.1");
        assert!(!first_servers.contains(&machine.name_any()));
    }
    assert!(control_plane.creation_timestamp() < worker.creation_timestamp());
    assert_eq!(key().await, first_key);
    operator.is_at_rest(&[]).await;
}
