//! What can go wrong in a pivot, on the simulated cloud.

use kube::api::{DeleteParams, PostParams};
use rehearsal::cloud::{CallFaults, Faults, Kind};
use serde_json::json;

use crate::support::{Dir, Site, TEMPLATE_VARIABLES, small_values};

const CORE: &str = "cluster.x-k8s.io/v1beta2";

async fn unpivoted() -> (Site, Dir) {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    site.run(&dir, &["up", "--no-pivot"]).await.assert(0, &[]);
    (site, dir)
}

#[tokio::test]
async fn a_copy_that_the_cluster_rejects_is_finished_by_the_next_up() {
    let (site, dir) = unpivoted().await;
    let before = site.cloud().inventory();
    let cluster = site.cluster(&dir).await.unwrap();
    let secrets = cluster.of("v1", "Secret", Some("default"));
    let obstacle = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "demo-etcd"},
        "immutable": true,
        "stringData": {"in": "the way"},
    });
    let obstacle = serde_json::from_value(obstacle).unwrap();
    secrets
        .create(&PostParams::default(), &obstacle)
        .await
        .unwrap();

    site.run(&dir, &["up"])
        .await
        .assert(1, &["Secret demo-etcd was refused"]);
    assert_eq!(
        cluster.all(CORE, "Cluster").await[0].data["spec"]["paused"],
        true
    );

    secrets
        .delete("demo-etcd", &DeleteParams::default())
        .await
        .unwrap();
    let second = site.run(&dir, &["up"]).await.assert(0, &["manages itself"]);
    assert!(
        !second.stderr.contains("waiting for the controllers"),
        "the local ones ran again"
    );
    assert_eq!(site.cloud().inventory(), before);
    let crds = cluster.of("apiextensions.k8s.io/v1", "CustomResourceDefinition", None);
    crds.get("images.openstack.k-orc.cloud").await.unwrap();
}

#[tokio::test]
async fn controllers_that_report_nothing_fail_the_pivot_and_the_state_is_kept() {
    let (site, dir) = unpivoted().await;
    let mut running = site.start(&dir, &["up"]);
    running.until("pausing the local controllers").await;
    site.cloud().set_faults(Faults {
        others: CallFaults {
            error: 1.0,
            ..CallFaults::default()
        },
        ..Faults::default()
    });
    running.until("take stock").await;
    running
        .end(rustix::process::Signal::TERM)
        .await
        .assert(130, &[]);

    let timed_out = site
        .run(&dir, &["up", "--timeout", "20s"])
        .await
        .assert(1, &[]);
    let (_, awaited) = timed_out.stderr.split_once("gave up after").unwrap();
    assert!(awaited.contains("demo-control-plane-"), "{awaited}");

    site.cloud().set_faults(Faults::default());
    site.run(&dir, &["up"])
        .await
        .assert(0, &["wiped the local objects"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn a_bastion_stays_the_only_one_even_if_its_image_is_gone() {
    let bastion =
        "  bastion:\n    spec: {flavor: small, image: {filter: {name: node}}}\n  externalNetwork:";
    let template = embedded::stock_template().replace("  externalNetwork:", bastion);
    let dir = Dir::with(&[
        ("cluster.yaml", &template),
        ("capo-boot.yaml", TEMPLATE_VARIABLES),
    ]);
    let site = Site::of(&dir).await;
    let mut running = site.start(&dir, &["up"]);
    running.until("all machines are ready").await;
    site.cloud().withdraw(Kind::Image, "node");
    running.finish().await.assert(0, &[]);

    assert!(
        site.names(Kind::Server)
            .contains(&"demo-bastion".to_owned())
    );
    assert_eq!(site.names(Kind::FloatingIp).len(), 2);
    let calls = site.cloud().calls().into_iter();
    let created = calls.filter(|call| call.method == "POST" && call.path.ends_with("/servers"));
    assert_eq!(created.count(), 3);
    site.assert_down_leaves_nothing(&dir).await;
}
