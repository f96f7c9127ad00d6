use kube::api::PostParams;
use serde_json::json;

use super::operator::{CORE, INFRASTRUCTURE, Kills, Operator, assert_in_order, merge};
use crate::support::{Dir, small_values};

const TWO_GROUPS: &str = "\
nodeGroups:
  - {name: md-0, machineFlavor: small, machineCount: 2}
  - {name: extra, machineFlavor: small, machineCount: 1}
";

pub(super) async fn groups_are_scaled_added_replaced_and_removed(kills: Kills) {
    let dir = Dir::with(&[("cluster.yaml", &small_values()), ("more.yaml", TWO_GROUPS)]);
    let operator = Operator::of(dir, kills).await;
    operator.is_at_rest(&[]).await;
    let first_machines = [operator.servers("control-plane"), operator.servers("md-0")];

    let more = operator.dir.path().join("more.yaml");
    let more = ["-f", more.to_str().unwrap()];
    let preview = operator
        .writes_nothing(&[more[0], more[1], "--dry-run"])
        .await;
    let shown = preview.assert(0, &[]).stdout;
    assert_in_order(
        &shown,
        &["~ MachineDeployment demo-md-0", "spec.replicas: 1 -> 2"],
    );
    assert!(
        shown.contains("+ MachineDeployment demo-extra") && !shown.contains('!'),
        "{shown}"
    );

    // Growing costs nothing, so it needs no consent.
    operator.up(&more).await;
    assert_eq!(operator.servers("extra").len(), 1);
    assert_eq!(operator.servers("md-0").len(), 2);
    assert!(operator.servers("md-0").contains(&first_machines[1][0]));
    operator.is_at_rest(&more).await;

    let loss = [
        "- MachineDeployment demo-extra",
        "- OpenStackMachineTemplate demo-extra",
        "removes machines",
        "pass --yes",
    ];
    operator.refuses(&[], &loss).await;
    let cidr = [
        "--yes",
        "--set",
        "clusterNetworking.internalNetwork.nodeCidr=10.9.0.0/24",
    ];
    operator
        .refuses(
            &cidr,
            &[
                "internalNetwork",
                "spec.managedSubnets",
                "cannot be changed",
            ],
        )
        .await;

    add_a_group_by_hand(&operator).await;
    operator.offer_flavor("large");
    operator.edit(
        "cluster.yaml",
        "    machineFlavor: small",
        "    machineFlavor: large",
    );
    let said = operator.up(&["--yes"]).await;
    assert_in_order(
        &said,
        &[
            "flavor: small -> large",
            "deleted MachineDeployment demo-extra",
        ],
    );
    assert_eq!(operator.servers("extra"), [""; 0]);
    assert_eq!(operator.servers("control-plane"), first_machines[0]);
    let machines = operator
        .cluster
        .all(INFRASTRUCTURE, "OpenStackMachine")
        .await;
    let flavors = machines
        .iter()
        .map(|it| it.data["spec"]["flavor"].as_str().unwrap());
    assert_eq!(Vec::from_iter(flavors), ["small", "large"]);
    let groups = operator.names(CORE, "MachineDeployment").await;
    assert_eq!(groups, ["by-hand", "demo-md-0"]);
    let templates = operator
        .names(INFRASTRUCTURE, "OpenStackMachineTemplate")
        .await;
    assert_eq!(
        templates.len(),
        3,
        "the control plane's, md-0's and the one in use by hand"
    );
    operator.is_at_rest(&[]).await;

    the_autoscalers_count_stays(&operator).await;
    operator
        .site
        .assert_down_leaves_nothing(&operator.dir)
        .await;
}

/// With the templates that `up` made for another.
async fn add_a_group_by_hand(operator: &Operator) {
    let groups = operator.api(CORE, "MachineDeployment", "default");
    let model = groups.get("demo-extra").await.unwrap();
    let group = json!({
        "apiVersion": CORE,
        "kind": "MachineDeployment",
        "metadata": {"name": "by-hand"},
        "spec": {
            "clusterName": "demo",
            "replicas": 0,
            "selector": {},
            "template": {"spec": model.data["spec"]["template"]["spec"]},
        },
    });
    let group = serde_json::from_value(group).unwrap();
    groups.create(&PostParams::default(), &group).await.unwrap();
}

async fn the_autoscalers_count_stays(operator: &Operator) {
    let chart = "addons:\n  clusterAutoscaler: {chart: {path: charts/autoscaler}}\n";
    rehearsal::stand_in_chart(&operator.dir.path().join("charts"), "autoscaler").unwrap();
    operator.edit("capo-boot.yaml", "addons:\n", chart);
    let range = "large\n    autoscale: true\n    machineCountMin: 1\n    machineCountMax: 3";
    operator.edit("cluster.yaml", "large\n    machineCount: 1", range);
    operator.up(&[]).await;

    let groups = operator.api(CORE, "MachineDeployment", "default");
    merge(&groups, "demo-md-0", json!({"spec": {"replicas": 2}})).await;
    operator.edit("cluster.yaml", "machineCountMax: 3", "machineCountMax: 4");
    operator.up(&[]).await;
    assert_eq!(operator.servers("md-0").len(), 2);
}
