use rehearsal::cloud::Kind;
use serde_json::json;

use super::fixture::Case;
use crate::support::TEMPLATE_VARIABLES;

#[tokio::test]
async fn a_healthy_directory_passes_and_is_left_as_it_was() {
    let case = Case::small().await;
    let before = case.dir.path().read_dir().unwrap().count();
    let finished = case.run(&["check"]).await.assert(0, &[]);
    assert_eq!(finished.stdout, "No problem was found.\n");
    assert_eq!(case.dir.path().read_dir().unwrap().count(), before);
}

#[tokio::test]
async fn every_fault_of_an_image_or_flavor_is_told_in_one_run() {
    let case = Case::small().await;
    let twin = case.provide(Kind::Image, json!({"name": "twin"}));
    for image in [
        json!({"name": "twin"}),
        json!({"name": "unfinished", "status": "queued"}),
        json!({"name": "kube-v1.33.1"}),
        json!({"name": "kube-v1.34.1"}),
        json!({"name": "heavy", "min_ram": 8192, "min_disk": 50}),
    ] {
        case.provide(Kind::Image, image);
    }
    case.provide(
        Kind::Flavor,
        json!({"name": "tiny", "vcpus": 1, "ram": 512}),
    );
    let diskless = json!({"id": "7", "name": "diskless", "vcpus": 4, "ram": 8192, "disk": 0});
    case.provide(Kind::Flavor, diskless);
    case.dir.write(
        "cluster.yaml",
        "\
kubernetesVersion: 1.34.3
machineImage: ndoe
controlPlane: {machineFlavor: tiny}
nodeGroupDefaults: {machineFlavor: small, machineCount: 1}
nodeGroups:
  - {name: md-a, machineImage: twin}
  - {name: md-b, machineImage: unfinished}
  - {name: md-c, machineImage: kube-v1.33.1}
  - {name: md-d, machineImage: kube-v1.34.1, machineFlavor: tiny}
  - {name: md-e, machineImage: heavy}
  - {name: md-f, machineImage: heavy, machineFlavor: '7', machineRootVolume: {diskSize: 20}}
  - {name: md-g, machineFlavor: smal}
  - {name: md-h, machineImage: node, machineFlavor: diskless}
  - {name: md-i, machineImageId: 11111111-2222-4333-8444-555555555555}
  - {name: md-j, machineImage: node, kubernetesVersion: 1.33.1}
  - {name: md-k, machineImage: node, kubernetesVersion: 1.33.1, machineCount: 0}
",
    );
    let checked = case.check().await.assert(&[
        (
            "error version nodeGroups[9].kubernetesVersion",
            &["v1.33.1", "v1.34.3"],
        ),
        (
            "error image machineImage",
            &["no image named 'ndoe'", r#"["kube-v1.34.1","node""#],
        ),
        (
            "error image nodeGroups[0].machineImage",
            &["more than one", &twin, "machineImageId"],
        ),
        ("error image nodeGroups[1].machineImage", &["'queued'"]),
        (
            "error image nodeGroups[2].machineImage",
            &["for Kubernetes 1.33.1", "v1.34.3"],
        ),
        (
            "warning image nodeGroups[3].machineImage",
            &["for Kubernetes 1.34.1"],
        ),
        (
            "error image nodeGroups[8].machineImageId",
            &["no image with the ID"],
        ),
        (
            "error flavor controlPlane.machineFlavor",
            &["needs 2 vCPUs", "1700 MiB", "small ("],
        ),
        (
            "error flavor nodeGroupDefaults.machineFlavor",
            &["8192 MiB", "50 GiB of disk"],
        ),
        (
            "error flavor nodeGroups[5].machineRootVolume.diskSize",
            &["at least 50 GiB"],
        ),
        (
            "error flavor nodeGroups[6].machineFlavor",
            &["no flavor 'smal'", r#"["small ("#],
        ),
        (
            "warning flavor nodeGroups[7].machineFlavor",
            &["has no disk"],
        ),
    ]);
    let words = [
        "10 problems",
        "[image] cluster.yaml:2: machineImage: ",
        "offered: ",
        "fix: ",
    ];
    checked.finished.assert(2, &words);
}

#[tokio::test]
async fn what_else_machines_name_must_exist() {
    let case = Case::small().await;
    case.provide(Kind::KeyPair, json!({"id": "laptop", "name": "laptop"}));
    case.provide(Kind::ServerGroup, json!({"name": "apart"}));
    let file = |n: usize| json!({"path": format!("/{n}"), "content": "x".repeat(10_000 - n)});
    let files = json!([0, 1, 2, 3, 4].map(file));
    case.add(&format!(
        "    failureDomain: mars
    serverGroupId: 11111111-2222-4333-8444-555555555555
    machineRootVolume: {{diskSize: 20, volumeType: gold, availabilityZone: venus}}
    machineNetworking: {{ports: [{{network: {{name: storage}}}}]}}
    kubeadmConfigSpec: {{files: {files}}}
machineSSHKeyName: lpatop
"
    ));
    let group = "nodeGroups[0]";
    case.check().await.assert(&[
        (
            "error key-pair machineSSHKeyName",
            &["'lpatop'", r#"["laptop"]"#],
        ),
        (
            &format!("error zone {group}.failureDomain"),
            &["Nova", "'mars'", "nova"],
        ),
        (
            &format!("error zone {group}.machineRootVolume.availabilityZone"),
            &["Cinder"],
        ),
        (
            &format!("error volume-type {group}.machineRootVolume.volumeType"),
            &["__DEFAULT__"],
        ),
        (
            &format!("error server-group {group}.serverGroupId"),
            &["apart ("],
        ),
        (
            &format!("error port {group}.machineNetworking.ports[0].network.name"),
            &["'storage'"],
        ),
        (
            &format!("error user-data {group}.kubeadmConfigSpec.files[0]"),
            &["over Nova's limit"],
        ),
    ]);
}

#[tokio::test]
async fn up_tells_the_clouds_and_the_webhooks_objections_together() {
    let template = embedded::stock_template();
    let case = Case::of(&[
        ("cluster.yaml", template),
        ("capo-boot.yaml", TEMPLATE_VARIABLES),
    ])
    .await;
    case.check().await.assert(&[]);
    case.cloud().withdraw(Kind::Image, "node");
    let files =
        "    files: [{path: /a, content: a}, {path: /a, content: b}]\n    clusterConfiguration:";
    case.edit("cluster.yaml", |text| {
        text.replacen("    clusterConfiguration:", files, 1)
            .replacen("    files: []\n", "", 1)
    });
    let words = [
        "[webhook] cluster.yaml:",
        "spec.kubeadmConfigSpec.files[1].path",
        "spec.template.spec.image.filter.name: Glance has no image",
    ];
    case.run(&["up"]).await.assert(2, &words);
    assert_eq!(case.cloud().inventory(), []);
}

#[tokio::test]
async fn a_schemas_objection_does_not_hide_the_clouds_and_a_check_can_be_skipped() {
    let case = Case::small().await;
    case.cloud().withdraw(Kind::Image, "node");
    case.add("    kubeadmConfigSpec: {preKubeadmComands: [date]}\nmachineSSHKeyName: none\n");
    let checked = case.check_with(&["--skip-check", "key-pair"]).await;
    let checked = checked.assert(&[
        (
            "error schema nodeGroups[0].kubeadmConfigSpec.preKubeadmComands",
            &[],
        ),
        ("error image machineImage", &[]),
    ]);
    assert_eq!(checked.finished.json()["skipped"], json!(["key-pair"]));
    let misspelt = case.run(&["check", "--skip-check", "keypair"]).await;
    misspelt.assert(2, &["key-pair"]);

    case.add("machineImgae: x\n");
    case.check()
        .await
        .assert(&[("error input machineImgae", &[])]);
}

#[tokio::test]
async fn an_image_that_up_will_upload_need_not_exist() {
    let case = Case::small().await;
    case.cloud().withdraw(Kind::Image, "node");
    let image = format!(
        "machineImage: {{file: node.qcow2, sha256: {}}}\n",
        "a".repeat(64)
    );
    case.dir.write("node.qcow2", "a disk");
    case.edit("capo-boot.yaml", |text| text + &image);
    case.check().await.assert(&[]);
}
