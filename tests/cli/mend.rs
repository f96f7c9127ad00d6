//! States that the controllers never leave by themselves.

use std::time::Duration;

use kube::ResourceExt;
use kube::api::DeleteParams;
use rehearsal::cloud::{CallFaults, Faults, Kind};
use rustix::process::Signal;

use crate::support::{
    Dir, Running, Site, TEMPLATE_VARIABLES, VALUES, children_of, eventually, signal, small_values,
};

const UP: [&str; 2] = ["up", "--no-pivot"];

#[tokio::test]
async fn novas_fault_is_printed_and_the_next_up_replaces_the_server() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    site.cloud().set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    site.run(&dir, &UP).await.assert(
        1,
        &[
            "demo-control-plane-",
            "No valid host",
            "hint: no hypervisor has room",
        ],
    );

    site.cloud().set_faults(Faults::default());
    site.run(&dir, &UP).await.assert(0, &["which had failed"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn a_failure_that_the_last_run_never_saw_gets_another_try_too() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let mut running = site.start(&dir, &UP);
    running.until("the API endpoint exist").await;
    let slow_for_capo = Faults {
        others: CallFaults {
            slow: 1.0,
            delay: Duration::from_millis(500),
            ..CallFaults::default()
        },
        ..Faults::default()
    };
    site.cloud().set_faults(Faults {
        no_valid_host: 1.0,
        ..slow_for_capo.clone()
    });
    eventually("the server to fail", async || {
        let server = site.cloud().resources(Kind::Server).pop();
        server.filter(|it| it["status"] == "ERROR")
    })
    .await;
    running.end(Signal::KILL).await;

    site.cloud().set_faults(slow_for_capo);
    let mut running = site.start(&dir, &UP);
    running.until("applied").await;
    site.cloud().set_faults(Faults::default());
    running.finish().await.assert(0, &["which had failed"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn no_host_for_the_third_server_fails_up_and_down_leaves_no_port() {
    let dir = Dir::with(&[(
        "cluster.yaml",
        &VALUES.replace("machineCount: 1", "machineCount: 0"),
    )]);
    let site = Site::of(&dir).await;
    let running = site.start(&dir, &["up"]);
    eventually("the second server", async || {
        site.names(Kind::Server).get(1).map(drop)
    })
    .await;
    site.cloud().set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    // With two of three, all that exist are ready. The pivot must not have begun.
    let failed = running.finish().await.assert(1, &["No valid host"]);
    assert!(!failed.stderr.contains("pausing"));
    assert_eq!(site.names(Kind::Server).len(), 3);
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn an_edit_that_capo_cannot_follow_says_how_to_go_on() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let mut running = site.start(&dir, &UP);
    running.until("applied").await;
    running.end(Signal::TERM).await;
    let network = "clusterNetworking: {internalNetwork: {nodeCidr: 10.9.0.0/24}}\n";
    dir.write("cluster.yaml", &(small_values() + network));
    site.run(&dir, &UP)
        .await
        .assert(1, &["undo the edit", "OpenStackCluster demo"]);
}

/// An `up` that waits for a worker whose server will never join.
async fn with_a_silent_worker(site: &Site, dir: &Dir) -> Running {
    let mut running = site.start(dir, &UP);
    running.until("has not joined").await;
    site.cloud().set_faults(Faults {
        never_joins: 1.0,
        ..Faults::default()
    });
    eventually("the worker", async || {
        site.names(Kind::Server).get(1).map(drop)
    })
    .await;
    running.until("the first node is Ready").await;
    running
}

/// As the cluster's token cleaner does after a quarter of an hour.
async fn expire_join_tokens(site: &Site, dir: &Dir) {
    site.cloud().set_faults(Faults::default());
    let cluster = site.cluster(dir).await.unwrap();
    let secrets = cluster.of("v1", "Secret", Some("kube-system"));
    for secret in cluster.all("v1", "Secret").await {
        if secret.name_any().starts_with("bootstrap-token-") {
            secrets
                .delete(&secret.name_any(), &DeleteParams::default())
                .await
                .unwrap();
        }
    }
}

#[tokio::test]
async fn a_machine_whose_join_token_is_gone_is_replaced() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let running = with_a_silent_worker(&site, &dir).await;
    running.end(Signal::KILL).await;
    expire_join_tokens(&site, &dir).await;
    site.run(&dir, &UP)
        .await
        .assert(0, &["its join token has expired"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn up_carries_on_after_a_sleep_that_outlasts_a_join_token() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let running = with_a_silent_worker(&site, &dir).await;
    let processes = [children_of(running.pid), vec![running.pid]].concat();
    processes.iter().for_each(|pid| signal(*pid, Signal::STOP));
    expire_join_tokens(&site, &dir).await;
    processes.iter().for_each(|pid| signal(*pid, Signal::CONT));
    running
        .finish()
        .await
        .assert(0, &["its join token has expired"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn a_mistake_in_values_can_be_fixed_between_runs() {
    let values = small_values();
    let dir = Dir::with(&[("cluster.yaml", &values)]);
    let site = Site::of(&dir).await;
    let mistaken = values
        .replace("machineImage: node", "machineImage: ndoe")
        .replace("md-0", "md-o");
    dir.write("cluster.yaml", &mistaken);
    let mut running = site.start(&dir, &[&UP[..], &["--skip-check", "image"]].concat());
    running.until("has no running server").await;
    running
        .end(Signal::INT)
        .await
        .assert(130, &["the same command carries on"]);

    dir.write("cluster.yaml", &values);
    let words = [
        "its spec was edited",
        "MachineDeployment demo-md-o; removed",
    ];
    site.run(&dir, &UP).await.assert(0, &words);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn a_mistake_in_an_immutable_template_can_be_fixed_between_runs() {
    let template = embedded::stock_template();
    let dir = Dir::with(&[
        ("cluster.yaml", template),
        ("capo-boot.yaml", TEMPLATE_VARIABLES),
    ]);
    let site = Site::of(&dir).await;
    dir.write(
        "cluster.yaml",
        &template.replace("${OPENSTACK_SSH_KEY_NAME}", "kye"),
    );
    site.run(&dir, &[&UP[..], &["--skip-check", "key-pair"]].concat())
        .await
        .assert(1, &["could not be created", "key_name"]);

    dir.write("cluster.yaml", template);
    site.run(&dir, &UP)
        .await
        .assert(0, &["its template was edited"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
    site.assert_down_leaves_nothing(&dir).await;
}
