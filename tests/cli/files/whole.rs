//! One cluster from manifests with much of what users bring, through the real controllers.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::ResourceExt;
use rehearsal::cloud::Kind;
use rustix::process::Signal;
use sha2::Sha256;

use crate::support::{Dir, Site, digest, eventually};

const CLUSTER: &str = include_str!("cluster.yaml");

const RESOURCE_SET: &str = "\
apiVersion: addons.cluster.x-k8s.io/v1beta1
kind: ClusterResourceSet
metadata: {name: greeting}
spec:
  clusterSelector: {matchLabels: {greeted: 'yes'}}
  resources: [{kind: ConfigMap, name: greeting}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: greeting}
data:
  objects: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: hello, namespace: kube-system}
    data: {text: '$${NAME} in ${CLUSTER_NAME}'}
";

/// A ClusterResourceSet turns the default add-ons off, unless they are asked for.
const ADDONS: &str = "\
addonsCloud: inside
addons:
  cni: {enabled: true, calico: {chart: {path: charts/cni-calico}}}
  openstack:
    ccm: {enabled: true, chart: {path: charts/ccm-openstack}}
";

/// CAPO gets an application credential and the add-ons a password. Returns both secrets.
fn write_credentials(site: &Site, dir: &Dir) -> Vec<String> {
    let cloud = site.cloud();
    let entries = [
        cloud.clouds_yaml_with_application_credential(),
        cloud
            .clouds_yaml()
            .replace("clouds:\n  openstack", "  inside"),
    ];
    let text = entries
        .map(|entry| entry + "    cacert: ./certs/ca.pem\n")
        .concat();
    dir.write("clouds.yaml", &text);
    dir.write("certs/ca.pem", cloud.ca_pem());
    let clouds = &machinery::yaml::from_str(&text).unwrap()["clouds"];
    let secrets = [
        &clouds["openstack"]["auth"]["application_credential_secret"],
        &clouds["inside"]["auth"]["password"],
    ];
    Vec::from_iter(secrets.map(|secret| secret.as_str().unwrap().to_owned()))
}

#[tokio::test]
async fn old_manifests_with_a_bastion_a_resource_set_and_an_image_to_upload() {
    let dir = Dir::with(&[
        ("cluster.yaml", CLUSTER),
        ("manifests/greeting.yaml", RESOURCE_SET),
    ]);
    let site = Site::of(&dir).await;
    site.cloud().withdraw(Kind::Image, "node");
    let secrets = write_credentials(&site, &dir);
    let disk = vec![7; 8 << 20];
    fs::write(dir.path().join("disk.img"), &disk).unwrap();
    let sha256 = digest::<Sha256>(&disk);
    let image = format!("machineImage: {{file: disk.img, sha256: {sha256}}}\n");
    dir.write("capo-boot.yaml", &(image + ADDONS));

    let mut calls = site.cloud().subscribe();
    let mut running = site.start(&dir, &["up"]);
    let has_begun = async {
        while let Some(call) = calls.recv().await {
            if call.method == "POST" && call.path.ends_with("/images") {
                return;
            }
        }
    };
    tokio::select! {
        () = has_begun => {}
        () = running.ended() => {}
    }
    let killed = running.end(Signal::KILL).await;
    assert_eq!(killed.code, None, "{}", killed.stderr);
    let finished = site.run(&dir, &["up"]).await.assert(0, &["the image node"]);
    assert_eq!(site.names(Kind::Image), ["node"]);
    let mut servers = site.names(Kind::Server);
    servers.sort();
    assert!(
        servers.len() == 2 && servers[0] == "demo-bastion",
        "{servers:?}"
    );

    let cluster = site.cluster(&dir).await.unwrap();
    let maps = cluster.of("v1", "ConfigMap", Some("kube-system"));
    let hello = eventually("the set's object", async || maps.get("hello").await.ok()).await;
    assert_eq!(hello.data["data"]["text"], "${NAME} in demo");
    let sets = cluster.all("addons.cluster.x-k8s.io/v1beta2", "ClusterResourceSet");
    assert_eq!(sets.await.len(), 1);
    let all = cluster.all("v1", "Secret").await;
    let holds = |name: &str| {
        let secret = all.iter().find(|it| it.name_any() == name).unwrap();
        let encoded = secret.data["data"]["clouds.yaml"].as_str().unwrap();
        let text = String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap();
        Vec::from_iter(secrets.iter().map(|secret| text.contains(secret)))
    };
    assert_eq!(holds("demo-credentials"), [true, false]);
    assert_eq!(holds("cloud-config"), [false, true]);

    let logs = fs::read_dir(dir.path().join(".capo-boot/logs")).unwrap();
    let logs = logs.map(|log| fs::read_to_string(log.unwrap().path()).unwrap());
    for text in logs.chain([killed.stderr, finished.stderr, finished.stdout]) {
        assert!(!secrets.iter().any(|secret| text.contains(secret)));
    }

    site.run(&dir, &["down", "--yes"]).await.assert(0, &[]);
    let left = site.cloud().inventory();
    assert!(left.len() == 1 && left[0].kind == Kind::Image, "{left:?}");
}
