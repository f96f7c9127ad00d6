use super::operator::{INFRASTRUCTURE, Kills, Operator};
use crate::support::Dir;

const CLUSTER: &str = include_str!("../../../manifests/examples/cluster-class/cluster.yaml");
const CLASS: &str = include_str!("../../../manifests/examples/cluster-class/manifests/class.yaml");
/// A variable that the class in the cluster does not know yet.
const NEW_VARIABLE: &str =
    "    - {name: team, required: false, schema: {openAPIV3Schema: {type: string}}}";

pub(super) async fn a_cluster_and_its_class_change_together(kills: Kills) {
    let dir = Dir::with(&[("cluster.yaml", CLUSTER), ("manifests/class.yaml", CLASS)]);
    let operator = Operator::of(dir, kills).await;
    operator.is_at_rest(&[]).await;

    operator.edit("cluster.yaml", "worker, replicas: 1", "worker, replicas: 2");
    operator.up(&[]).await;
    assert_eq!(operator.servers("md-0").len(), 2);

    let class = format!("\n  variables:\n{NEW_VARIABLE}");
    operator.edit("manifests/class.yaml", "\n  variables:", &class);
    operator.edit(
        "cluster.yaml",
        "variables:",
        "variables:\n      - {name: team, value: a}",
    );
    operator.edit("cluster.yaml", "worker, replicas: 2", "worker, replicas: 1");
    operator
        .refuses(
            &[],
            &["~ ClusterClass basic", "~ Cluster demo", "pass --yes"],
        )
        .await;
    operator.up(&["--yes"]).await;
    assert_eq!(
        operator
            .names(INFRASTRUCTURE, "OpenStackMachine")
            .await
            .len(),
        2
    );
    operator.is_at_rest(&[]).await;
}
