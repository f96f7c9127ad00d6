//! The templates that CAPO ships, from its Go module.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::Case;

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut go = Command::new("go");
    go.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../embedded/capo"));
    go.args(["list", "-m", "-f", "{{.Dir}}/templates"]);
    let output = go
        .arg("sigs.k8s.io/cluster-api-provider-openstack")
        .output();
    String::from_utf8(output.unwrap().stdout)
        .unwrap()
        .trim()
        .into()
});

fn template(name: &str) -> String {
    fs::read_to_string(FOLDER.join(format!("{name}.yaml"))).unwrap()
}

#[test]
fn every_flavor_works_unedited() {
    for flavor in ["capi-v1beta1", "flatcar", "flatcar-sysext", "without-lb"] {
        let case = Case::stock()
            .file(
                "cluster.yaml",
                template(&format!("cluster-template-{flavor}")),
            )
            .variable("FLATCAR_IMAGE_NAME", "flatcar")
            .variable("OPENSTACK_FLATCAR_IMAGE_NAME", "flatcar");
        let objects = case.objects();
        assert_eq!(objects.spec("MachineDeployment", "demo")["replicas"], 2);
        let spec = objects.spec("KubeadmControlPlane", "demo").to_string();
        let is_for_the_node = spec.contains("=${COREOS_OPENSTACK_HOSTNAME%.*}");
        assert_eq!(is_for_the_node, flavor.starts_with("flatcar"), "{flavor}");
    }
}

fn topology(cluster: &str) -> Case {
    Case::stock()
        .file("cluster.yaml", cluster)
        .file("manifests/class.yaml", template("clusterclass-dev-test"))
}

#[test]
fn the_class_is_refused_for_its_orc_images_and_works_with_an_images_name() {
    let cluster = template("cluster-template-topology");
    for with_version in ["false", "true"] {
        let case = topology(&cluster).variable("ADD_IMAGE_VERSION", with_version);
        case.fails_with("write `image: {filter: {name: NAME}}`");
    }

    let by_name = "value: ''\n    - name: imageName\n      value: ubuntu";
    let cluster = cluster.replace("value: ${IMAGE_REF:=node-image}", by_name);
    let settings = format!("machineImage: {{file: a.img, sha256: {}}}", "a".repeat(64));
    let case = topology(&cluster)
        .variable("ADD_IMAGE_VERSION", "true")
        .file("capo-boot.yaml", settings);
    assert_eq!(case.plan().machine_image.unwrap().name, "ubuntu-v1.34.3");
    let objects = case.objects();
    let secret = objects.get("Secret", "dev-test-cloud-config");
    assert!(super::decoded(secret, "clouds.yaml").contains("\"capo-e2e\":"));

    let case = case.variable("OPENSTACK_BASTION_ENABLED", "true");
    case.fails_with("does not run ORC");
    let case = case.variable("OPENSTACK_BASTION_ENABLED", "false");
    let case = case.file("manifests/image.yaml", template("image-template-node"));
    case.fails_with("manifests/image.yaml:");
    case.fails_with("`machineImage: {url: URL, sha256: DIGEST}` in capo-boot.yaml");
}

#[test]
fn an_orc_image_whose_name_cannot_be_foreseen_is_refused_too() {
    let class = template("clusterclass-dev-test");
    let class = class.replace("{{ .imageRef }}", "{{ lower .imageRef }}");
    topology(&template("cluster-template-topology"))
        .file("manifests/class.yaml", class)
        .fails_with("does not run ORC");
}
