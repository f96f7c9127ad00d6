use rehearsal::cloud::{CallFaults, Faults, Kind};
use rustix::process::Signal;
use serde_json::json;

use super::operator::{CORE, Kills, Operator, assert_in_order, merge};
use crate::support::{Dir, eventually, small_values};

const NO_LOAD_BALANCER: &str = "apiServer: {enableLoadBalancer: false}\n";

pub(super) async fn a_cluster_that_cannot_help_itself_is_repaired(kills: Kills) {
    let dir = Dir::with(&[("cluster.yaml", &(small_values() + NO_LOAD_BALANCER))]);
    let operator = Operator::of(dir, kills).await;
    let (site, cloud) = (&operator.site, operator.site.cloud());
    operator.offer_flavor("large");
    let rollout = ["--yes", "--set", "controlPlane.machineFlavor=large"];
    operator.refuses(&rollout, &["could lose its API"]).await;

    // The providers have nowhere to run, their password is revoked, and the only worker is gone.
    let (control_plane, worker) = (operator.servers("control-plane"), operator.servers("md-0"));
    let workers_only =
        json!({"key": "node-role.kubernetes.io/control-plane", "operator": "DoesNotExist"});
    let terms = json!({"nodeSelectorTerms": [{"matchExpressions": [workers_only]}]});
    let affinity =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
    assert!(cloud.delete_server(&worker[0]));
    cloud.change_password("canary-rotated");
    let deployments = operator.api("apps/v1", "Deployment", "capo-system");
    let patch = json!({"spec": {"template": {"spec": {"affinity": affinity}}}});
    merge(&deployments, "capo-controller-manager", patch).await;
    let are_down = async || (!site.simulator.has_controllers()).then_some(());
    eventually("the providers' end", are_down).await;
    cloud
        .write_clouds_yaml(&operator.dir.path().join("clouds.yaml"))
        .unwrap();

    operator
        .refuses(
            &["--repair"],
            &["changes the cloud credentials", "pass --yes"],
        )
        .await;
    // The worker's flavor may be one that the cloud has retired since.
    operator.edit(
        "cluster.yaml",
        "    machineFlavor: small",
        "    machineFlavor: large",
    );
    let said = operator.up(&["--repair", "--yes"]).await;
    assert_in_order(
        &said,
        &[
            "applied MachineDeployment",
            "whose server is gone",
            "the cluster is whole",
            "in charge again",
        ],
    );
    assert_eq!(operator.servers("control-plane"), control_plane);
    assert_eq!(site.names(Kind::Server).len(), 2);
    assert_ne!(operator.servers("md-0"), worker);
    assert_eq!(operator.names(CORE, "Machine").await.len(), 2);
    assert!(site.simulator.has_controllers());
    operator.is_at_rest(&[]).await;

    running_providers_are_stopped_and_any_up_finishes_a_repair(&operator).await;

    // Its own controllers and their webhooks work again.
    let groups = operator.api(CORE, "MachineDeployment", "default");
    let patch = kube::api::Patch::Merge(json!({"spec": {"clusterName": "other"}}));
    let refusal = groups.patch("demo-md-0", &Default::default(), &patch).await;
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("admission webhook")
    );
    operator
        .up(&["--set", "nodeGroups[0].machineCount=2"])
        .await;
    assert_eq!(operator.servers("md-0").len(), 2);
    site.assert_down_leaves_nothing(&operator.dir).await;
}

async fn running_providers_are_stopped_and_any_up_finishes_a_repair(operator: &Operator) {
    let (site, cloud) = (&operator.site, operator.site.cloud());
    // While the cloud fails the controllers, the repair cannot end.
    cloud.set_faults(Faults {
        others: CallFaults {
            error: 1.0,
            ..CallFaults::default()
        },
        ..Faults::default()
    });
    assert!(cloud.delete_server(&operator.servers("md-0")[0]));
    let mut repair = site.start(&operator.dir, &["up", "--repair"]);
    repair.until("our controllers stand in for them").await;
    assert!(!site.simulator.has_controllers());
    repair.end(Signal::TERM).await.assert(130, &[]);
    cloud.set_faults(Faults::default());

    site.run(&operator.dir, &["up"])
        .await
        .assert(0, &["in charge again"]);
    assert_eq!(operator.servers("md-0").len(), 1);
}
