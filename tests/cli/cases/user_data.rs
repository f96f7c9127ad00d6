//! From values, through the real bootstrap controller and Nova, to the files on a node.

use std::fs;
use std::process::{Command, Output};

use base64::prelude::{BASE64_STANDARD, Engine};
use machinery::yaml;
use openstack::{Cloud, Credentials};
use serde_json::{Value, json};

use crate::support::{Dir, Site};

const CONTROL_PLANE: &str = "demo-control-plane-";
const WORKER: &str = "demo-md-0-";
const AWKWARD: &str = "007 it's \"x\" \\n # $HOME ${A:=b} $$ {{ .y }} {%\n{# é: \r\n";
const PREFIX: &str = "it's \"x\" \\ #1 $ é: ";
const CONTENTS: [&str; 6] = [
    AWKWARD,
    "it's \"x\" \\n\n\n\t$HOME ${A:=b} $$ # é: \n",
    "0012\n",
    "{{ .Name }} ${#list}\n",
    "  indented\nnot\n",
    "blank lines\n\n\n",
];

fn values(distribution: &str) -> Value {
    let file = |(index, content)| json!({"path": format!("/etc/{index}"), "content": content});
    let mut files = Vec::from_iter(CONTENTS.iter().enumerate().map(file));
    files.push(json!({"path": "/etc/name", "content": "{{ local_hostname }}\n"}));
    let pool = json!({
        "machineFlavor": "small",
        "machineCount": 1,
        "nodeLabels": {"rack": "007"},
        "kubeadmConfigSpec": {"files": files},
    });
    json!({
        "kubernetesVersion": "1.34.3",
        "machineImage": "node",
        "osDistro": distribution,
        "controlPlane": pool,
        "nodeGroupDefaults": pool,
        "nodeGroups": [{"name": "md-0"}],
        "registryAuth": {"registry.example.org": {"username": "a", "password": AWKWARD}},
        "apiServer": {"admissionConfiguration": {"Plugin": {"text": AWKWARD}}},
        "oidc": {"issuerUrl": "https://sso.example.org", "clientId": "0012", "groupsPrefix": PREFIX},
        "etcd": {"encryption": {"enabled": true}},
    })
}

async fn assert_text_arrived(site: &Site, dir: &Dir, kubeadm_file: &str) {
    let file = |server, path: &str| site.simulator.node_file(server, path).unwrap();
    for server in [CONTROL_PLANE, WORKER] {
        for (index, content) in CONTENTS.iter().enumerate() {
            assert_eq!(file(server, &format!("/etc/{index}")), *content);
        }
        // TOML's escapes are JSON's.
        let logins = file(server, "/etc/containerd/conf.d/auth.toml");
        let (_, password) = logins.split_once("password = ").unwrap();
        assert_eq!(serde_json::from_str::<String>(password).unwrap(), AWKWARD);
    }

    let admission = file(
        CONTROL_PLANE,
        "/etc/kubernetes/admission/configuration.yaml",
    );
    let plugins = &yaml::from_str(&admission).unwrap()["plugins"];
    assert_eq!(plugins[0]["configuration"]["text"], AWKWARD);
    let kubeadm = yaml::documents(&file(CONTROL_PLANE, kubeadm_file)).unwrap();
    let arguments = kubeadm
        .iter()
        .find_map(|it| it["apiServer"]["extraArgs"].as_array());
    for (name, value) in [("oidc-client-id", "0012"), ("oidc-groups-prefix", PREFIX)] {
        assert!(
            arguments
                .unwrap()
                .contains(&json!({"name": name, "value": value})),
            "{name}"
        );
    }

    let nodes = site.cluster(dir).await.unwrap().all("v1", "Node").await;
    let racks = nodes
        .into_iter()
        .map(|node| node.metadata.labels.unwrap()["rack"].clone());
    assert_eq!(Vec::from_iter(racks), ["007", "007"]);
}

async fn id_of_the_flavor(site: &Site) -> String {
    let (clouds, ca) = (site.cloud().clouds_yaml(), site.cloud().ca_pem());
    let credentials = Credentials::from_secret(&clouds, "openstack", Some(ca)).unwrap();
    let cloud = Cloud::connect(&credentials).await.unwrap();
    cloud.flavors().await.unwrap().remove(0).id
}

#[tokio::test]
async fn text_survives_cloud_init_and_the_etcd_key_survives_a_second_run() {
    let mut values = values("ubuntu");
    let dir = Dir::with(&[("cluster.yaml", &values.to_string())]);
    let site = Site::of(&dir).await;
    let flavor_id = id_of_the_flavor(&site).await;
    // Its kubelet has the control plane's version, as if the image were a patch ahead.
    values["nodeGroups"][0]["kubernetesVersion"] = "1.34.2".into();
    values["nodeGroups"][0]["machineFlavor"] = flavor_id.clone().into();
    dir.write("cluster.yaml", &values.to_string());

    site.run(&dir, &["up", "--no-pivot"])
        .await
        .assert(0, &["not valid Jinja"]);
    site.run(&dir, &["up"]).await.assert(0, &[]);
    assert_text_arrived(&site, &dir, "/run/kubeadm/kubeadm.yaml").await;
    let file = |server, path| site.simulator.node_file(server, path).unwrap();
    assert!(file(WORKER, "/etc/name").starts_with(WORKER));

    let key = file(CONTROL_PLANE, "/etc/kubernetes/enc/key");
    let key = key.trim_end();
    assert_eq!(BASE64_STANDARD.decode(key).unwrap().len(), 32);
    let cluster = site.cluster(&dir).await.unwrap();
    let secrets = cluster.of("v1", "Secret", Some("default"));
    assert_eq!(
        secrets.get("demo-etcd-key").await.unwrap().data["data"]["key"],
        key
    );
    let recovery = fs::read_to_string(dir.path().join("auth/recovery.yaml")).unwrap();
    assert!(recovery.contains(key));

    let machines = cluster
        .all(
            "infrastructure.cluster.x-k8s.io/v1beta1",
            "OpenStackMachine",
        )
        .await;
    assert!(
        machines
            .iter()
            .any(|it| it.data["spec"]["flavorID"] == flavor_id)
    );
}

/// Cluster API writes Ignition's format 2.3, which Flatcar converts at boot and Debian's validator
/// no longer reads. Format 3 has no `networkd`, has all files on the root, and names a unit once.
fn in_format_3(mut config: Value) -> Value {
    assert_eq!(config["ignition"]["version"], "2.3.0");
    config["ignition"]["version"] = "3.0.0".into();
    assert_eq!(
        config.as_object_mut().unwrap().remove("networkd"),
        Some(json!({}))
    );
    for file in config["storage"]["files"].as_array_mut().unwrap() {
        assert_eq!(
            file.as_object_mut().unwrap().remove("filesystem").unwrap(),
            "root"
        );
    }
    let mut units = json!({});
    for unit in config["systemd"]["units"].as_array().unwrap() {
        machinery::patch::merge(&mut units[unit["name"].as_str().unwrap()], unit);
    }
    config["systemd"]["units"] = units.as_object().unwrap().values().cloned().collect();
    config
}

fn validate(dir: &Dir, config: &Value) -> Output {
    dir.write("user-data.json", &config.to_string());
    let path = dir.path().join("user-data.json");
    Command::new("ignition-validate")
        .arg(path)
        .output()
        .unwrap()
}

#[tokio::test]
#[ignore = "needs ignition-validate; see docs/testing.md"]
async fn text_survives_ignition_and_its_validator_agrees() {
    let dir = Dir::with(&[("cluster.yaml", &values("flatcar").to_string())]);
    let site = Site::of(&dir).await;
    site.run(&dir, &["up", "--no-pivot"]).await.assert(0, &[]);
    assert_text_arrived(&site, &dir, "/etc/kubeadm.yml").await;
    let name = site.simulator.node_file(WORKER, "/etc/name");
    assert_eq!(name.unwrap(), "{{ local_hostname }}\n");

    for server in [CONTROL_PLANE, WORKER] {
        let user_data = site.simulator.user_data(server).unwrap();
        let mut config = in_format_3(serde_json::from_slice(&user_data).unwrap());
        // It reports an unknown key on standard output, and still succeeds.
        let verdict = validate(&dir, &config);
        assert!(
            verdict.status.success() && verdict.stdout.is_empty(),
            "{verdict:?}"
        );
        config["storage"]["files"][0]["path"] = "not/absolute".into();
        assert!(!validate(&dir, &config).status.success());
    }
}
