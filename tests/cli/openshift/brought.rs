//! Ignition configs that the user has made, and a directory with nothing but the metadata.

use std::fs;

use rehearsal::cloud::Kind;
use serde_json::json;
use sha2::Sha512;

use super::shim;
use crate::support::openshift::{Mode, config, edited, fresh, infra_id, with};
use crate::support::{Dir, digest};

const URL: &str = "https://files.example.org/bootstrap.ign?signature=canary-signature";

#[tokio::test]
async fn they_need_no_installer_and_may_be_at_the_users_url() {
    let image = json!({"platform": {"openstack": {"clusterOSImage": "rhcos"}}});
    let (site, dir) = with(&edited(config(Mode::VirtualAddresses), image)).await;
    site.run_installer(&dir, 0).await;
    fs::remove_file(site.installer()).unwrap();
    assert!(!dir.path().join("install-config.yaml").exists());
    dir.write(
        "capo-boot.yaml",
        &format!("openshift: {{bootstrapUrl: '{URL}'}}\n"),
    );
    let (id, bootstrap) = (
        infra_id(&dir),
        fs::read_to_string(dir.path().join("bootstrap.ign")).unwrap(),
    );

    let calls = site.cloud().calls().len();
    let machines = dir
        .render()
        .into_iter()
        .filter(|it| it["kind"] == "Machine");
    let expected = ["bootstrap", "master-0", "master-1", "master-2"].map(|it| format!("{id}-{it}"));
    assert_eq!(
        json!(Vec::from_iter(
            machines.map(|it| it["metadata"]["name"].clone())
        )),
        json!(expected)
    );
    assert_eq!(site.cloud().calls().len(), calls);

    site.simulator.publish(URL, "{}");
    let failed = site
        .run(&dir, &["up"])
        .await
        .assert(1, &["hash verification failed"]);
    assert!(!failed.stderr.contains("canary-signature"));
    let hash = format!("sha512-{}", digest::<Sha512>(bootstrap.as_bytes()));
    let source = json!([{"source": URL, "verification": {"hash": hash}}]);
    assert_eq!(shim(&site, &id)["ignition"]["config"]["merge"], source);

    site.simulator.publish(URL, &bootstrap);
    site.run(&dir, &["up"]).await.assert(0, &[]);
    assert!(
        site.cloud()
            .calls()
            .iter()
            .all(|it| !(it.is_write() && it.path.contains("images")))
    );
    site.assert_down_leaves_nothing(&dir).await;
    assert!(dir.path().join("auth/kubeconfig").exists());
}

#[tokio::test]
async fn stale_ones_and_an_unknown_image_are_refused() {
    for (age, words) in [
        (25, "makes them for 24 hours"),
        (0, "set platform.openstack.clusterOSImage"),
    ] {
        let (site, dir) = fresh(Mode::VirtualAddresses).await;
        site.run_installer(&dir, age).await;
        fs::remove_file(site.installer()).unwrap();
        for command in ["check", "up"] {
            site.run(&dir, &[command]).await.assert(2, &[words]);
        }
        assert_eq!(site.cloud().inventory(), []);
    }
}

#[tokio::test]
async fn the_metadata_alone_removes_what_the_cluster_made_later() {
    let (site, dir) = fresh(Mode::VirtualAddresses).await;
    site.run(&dir, &["up"]).await.assert(0, &[]);
    let (id, cloud) = (infra_id(&dir), site.cloud());
    let subnet = super::named(&site, Kind::Subnet, &id);
    let name = format!("kube_service_{id}_shop_web");
    let data =
        json!({"name": "pvc-1", "size": 1, "metadata": {"cinder.csi.openstack.org/cluster": id}});
    cloud
        .provide(
            Kind::LoadBalancer,
            json!({"name": name, "vip_subnet_id": subnet["id"]}),
        )
        .unwrap();
    cloud.provide(Kind::Volume, data).unwrap();
    cloud
        .provide(Kind::ServerGroup, json!({"name": format!("{id}-database")}))
        .unwrap();
    cloud
        .provide(Kind::SecurityGroup, json!({"name": format!("{id}-worker")}))
        .unwrap();

    let metadata = fs::read_to_string(dir.path().join("auth/metadata.json")).unwrap();
    let bare = Dir::named("other", &[("metadata.json", &metadata)]);
    cloud
        .write_clouds_yaml(&bare.path().join("clouds.yaml"))
        .unwrap();
    site.run(&bare, &["up"])
        .await
        .assert(2, &["is enough for `down`"]);
    let left = || {
        [
            Kind::LoadBalancer,
            Kind::Volume,
            Kind::ServerGroup,
            Kind::SecurityGroup,
        ]
        .map(|it| cloud.resources(it).len())
    };
    site.run(&bare, &["down", "--yes"]).await.assert(0, &[]);
    // Those of the stranger's group.
    let mut kinds = Vec::from_iter(cloud.inventory().iter().map(|it| it.kind));
    kinds.dedup();
    assert_eq!(kinds, [Kind::SecurityGroupRule]);
    assert_eq!(left(), [0, 1, 1, 2]);
    site.run(&bare, &["down", "--yes", "--delete-volumes"])
        .await
        .assert(0, &[]);
    assert_eq!(left(), [0, 0, 1, 2]);
}
