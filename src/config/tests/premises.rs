//! What the site's settings do to nodes, pods and images.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Case, decoded, installation};
use crate::premises::images;
use crate::{Installation, Site};

const PROXY: &str =
    "proxy: {http: 'me:hunter2$@proxy.example.org:3128', noProxy: 'a.test, *.b.test'}\n";
const MIRROR: &str =
    "mirror: {url: r.example.org/k8s/, caFile: ca.pem, username: me, passwordFile: secret}\n";
const GROUP: &str = "nodeGroups: [{name: md-0, machineCount: 1}]";

fn at_site(case: Case, settings: &str) -> Case {
    let authority = rcgen::generate_simple_self_signed([]).unwrap();
    let with_key = authority.cert.pem() + &authority.signing_key.serialize_pem();
    case.file("ca.pem", with_key)
        .file("secret", "hunter2\r\n")
        .file("capo-boot.yaml", settings)
}

fn file<'a>(spec: &'a Value, ending: &str) -> &'a Value {
    let mut files = spec["files"].as_array().unwrap().iter();
    files
        .find(|it| it["path"].as_str().unwrap().ends_with(ending))
        .unwrap()
}

#[test]
fn every_node_of_every_kind_of_input_gets_the_proxy_the_cas_and_the_mirror() {
    let flatcar = format!("{GROUP}\nosDistro: flatcar");
    for (case, authority) in [
        (Case::values(GROUP), "ca-certificates/capo-boot-1.crt"),
        (Case::values(&flatcar), "/etc/ssl/certs/capo-boot-1.pem"),
        (Case::stock(), "ca-certificates/capo-boot-1.crt"),
    ] {
        let objects = at_site(case, &format!("{PROXY}{MIRROR}trustedCAs: [ca.pem]")).objects();
        let group = &objects.spec("MachineDeployment", "demo-md-0")["template"]["spec"];
        let template = group["bootstrap"]["configRef"]["name"].as_str().unwrap();
        for spec in [
            &objects.spec("KubeadmControlPlane", "demo-control-plane")["kubeadmConfigSpec"],
            &objects.spec("KubeadmConfigTemplate", template)["template"]["spec"],
        ] {
            let from_secret = |ending| {
                let source = &file(spec, ending)["contentFrom"]["secret"];
                decoded(
                    objects.get("Secret", source["name"].as_str().unwrap()),
                    source["key"].as_str().unwrap(),
                )
            };
            assert!(
                from_secret("/proxy.env")
                    .contains("HTTPS_PROXY=http://me:hunter2%24@proxy.example.org:3128\n")
            );
            let hosts: toml::Table = from_secret("_default/hosts.toml").parse().unwrap();
            assert_eq!(
                hosts["server"].as_str(),
                Some("https://r.example.org/v2/k8s")
            );
            assert_eq!(
                hosts["header"]["Authorization"].as_str(),
                Some("Basic bWU6aHVudGVyMg==")
            );
            assert_eq!(
                file(spec, authority)["content"],
                file(spec, "mirror-ca.pem")["content"]
            );
            assert!(hosts["host"].is_table());
            let drop_in = file(spec, "kubelet.service.d/90-capo-boot.conf")["content"].as_str();
            for needed in drop_in
                .unwrap()
                .lines()
                .filter_map(|it| it.strip_prefix("EnvironmentFile=/"))
            {
                file(spec, needed);
            }
            assert_eq!(spec["preKubeadmCommands"][0], "update-ca-certificates");
            let text = spec.to_string();
            assert!(!text.contains("hunter2") && !text.contains("PRIVATE KEY"));
        }
    }
}

#[test]
fn a_node_exempts_the_cluster_and_its_own_endpoint() {
    let case = at_site(Case::values("{}"), PROXY)
        .file("kubeadm.yaml", "    apiServerEndpoint: api.test:6443\n");
    let objects = case.objects();
    let spec = &objects.spec("KubeadmControlPlane", "demo-control-plane")["kubeadmConfigSpec"];
    let command = spec["preKubeadmCommands"][0].as_str().unwrap();
    let command = command
        .replace("/run/kubeadm", ".")
        .replace("/etc/capo-boot", ".");
    let script = format!("ip() {{ echo 10.1.0.0/24 dev eth0; }}\n{command}");
    let mut shell = Command::new("sh");
    assert!(
        shell
            .args(["-ec", &script])
            .current_dir(&case.request.dir)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(
        fs::read_to_string(case.request.dir.join("no-proxy.env")).unwrap(),
        "NO_PROXY=a.test,.b.test,localhost,127.0.0.0/8,::1,169.254.169.254,.svc,.cluster.local,\
         172.16.0.0/13,172.24.0.0/13,10.1.0.0/24,api.test\n"
    );
}

#[test]
fn a_new_password_or_no_registry_gives_the_workers_a_new_template() {
    let template = |password: &str, is_sealed| {
        let plan = at_site(Case::stock(), password).plan();
        let objects = plan
            .objects(&Installation {
                is_sealed,
                ..installation()
            })
            .unwrap();
        let found = objects
            .iter()
            .find(|it| it.value["kind"] == "KubeadmConfigTemplate");
        found.unwrap().value["metadata"]["name"].to_string()
    };
    assert_eq!(template("", false), r#""demo-md-0""#);
    let others = [
        template(PROXY, false),
        template(&PROXY.replace("hunter2", "b"), false),
        template("", true),
    ];
    assert_eq!(BTreeSet::from(others).len(), 3);
}

#[test]
fn only_pods_that_call_the_cloud_get_the_proxy() {
    let plan = at_site(Case::values("{}"), &format!("{PROXY}trustedCAs: [ca.pem]")).plan();
    let site = Site {
        subnets: vec!["10.1.0.0/24".into()],
        ..Site::placeholder()
    };
    for addon in plan.addons(&site).unwrap() {
        let own = json!({"name": "HTTP_PROXY", "value": "own"});
        let mut workload =
            json!({"spec": {"template": {"spec": {"containers": [{"env": [own]}]}}}});
        addon.release.unwrap().edits.apply(&mut workload);
        let variables = workload["spec"]["template"]["spec"]["containers"][0]["env"]
            .as_array()
            .unwrap();
        let secret = addon
            .objects
            .iter()
            .find(|it| it["metadata"]["name"] == "capo-boot-site");
        assert_eq!(variables[0], own);
        if ["ccm-openstack", "csi-cinder"].contains(&&*addon.name) {
            let names = Vec::from_iter(variables.iter().map(|it| &it["name"]));
            assert_eq!(
                names,
                ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_DIR"]
            );
            assert!(decoded(secret.unwrap(), "NO_PROXY").ends_with(",10.1.0.0/24,api.invalid"));
        } else {
            assert!(variables.len() == 1 && secret.is_none(), "{}", addon.name);
        }
    }
}

#[test]
fn images_are_found_and_replaced_wherever_an_object_names_them() {
    let digest = format!("@sha256:{}", "a".repeat(64));
    let settings =
        format!("images: {{busybox: ':2', 'quay.io/a/b:1': r.test/c:3, quay.io/a/d: '{digest}'}}");
    let container = json!({
        "image": "busybox",
        "args": ["--config-reloader=quay.io/a/b:1", "--url=quay.io/a/b:1"],
        "env": [{"name": "AGENT_IMAGE", "value": "quay.io/a/b:9"}],
    });
    let mut object = json!({"spec": {"containers": [container], "image": "quay.io/a/d:1", "driver": {"image": "gpu"}}});
    let named = |object: &Value| {
        let mut found = BTreeSet::new();
        images::named_in(object, &mut found);
        Vec::from_iter(found).join(" ")
    };
    assert_eq!(
        named(&object),
        "docker.io/library/busybox:latest quay.io/a/b:1 quay.io/a/b:9 quay.io/a/d:1"
    );
    at_site(Case::values("{}"), &settings)
        .plan()
        .pod_edits(&Site::default(), false)
        .apply(&mut object);
    assert_eq!(
        named(&object),
        format!("docker.io/library/busybox:2 quay.io/a/b:9 quay.io/a/d{digest} r.test/c:3")
    );
}

#[test]
fn kubeadms_and_calicos_images_are_known_and_replaced_on_the_nodes() {
    let kubeadm = "{imageRepository: r.test/k8s, etcd: {local: {imageTag: '9'}}}";
    let values =
        format!("controlPlane: {{kubeadmConfigSpec: {{clusterConfiguration: {kubeadm}}}}}");
    let case = at_site(
        Case::values(&values),
        "images: {'quay.io/calico/node:v3.31.5': ':fixed'}",
    );
    let defaults = [
        "registry.k8s.io/coredns/coredns:v1",
        "registry.k8s.io/etcd:3",
    ]
    .map(String::from);
    assert_eq!(
        case.plan().kubeadm_images(&defaults),
        ["r.test/k8s/coredns:v1", "r.test/k8s/etcd:9"]
    );
    let later = case
        .plan()
        .addons(&Site::placeholder())
        .unwrap()
        .remove(0)
        .later_images;
    assert!(
        later.len() == 6 && later.contains(&"quay.io/calico/node:v3.31.5".into()),
        "{later:?}"
    );
    let control_plane = case
        .objects()
        .spec("KubeadmControlPlane", "demo-control-plane")
        .to_string();
    assert!(
        control_plane.contains("tag --force quay.io/calico/node:fixed quay.io/calico/node:v3.31.5")
    );
}

#[test]
fn what_a_node_would_download_is_traced_to_its_key() {
    let values = "additionalPackages: [jq]\nnodeGroupDefaults: {kubeadmConfigSpec: {preKubeadmCommands: [curl a, echo curling]}}\n";
    let downloads = Case::values(&format!("{values}{GROUP}")).plan().downloads();
    let found = Vec::from_iter(
        downloads
            .iter()
            .map(|it| (it.place.to_string(), it.is_certain)),
    );
    assert!(
        matches!(&found[..], [(a, true), (b, false)] if a.ends_with("additionalPackages") && b.ends_with("[0]")),
        "{found:?}"
    );
}

#[test]
fn a_mistake_names_its_key_and_shows_no_password() {
    for (settings, words) in [
        (
            "proxy: {https: 'socks5://me:hunter2@a'}",
            "proxy.https: must be like",
        ),
        ("proxy: {http: 'http://me:hunter2/@a'}", "percent-encode"),
        ("proxy: {http: a, noProxy: [\"a'b\"]}", "proxy.noProxy"),
        (
            "mirror: {url: 'https://me:hunter2@a'}",
            "mirror.url: must be like",
        ),
        (
            "mirror: {url: a, password: hunter2}",
            "a login needs username",
        ),
        ("trustedCAs: [secret]", "holds no certificate"),
        ("jumpHost: -oProxyCommand=a", "jumpHost: must be"),
        ("images: {a: b}", "with its tag or digest"),
        ("images: {registry.k8s.io/etcd: ':1'}", "needs its tag"),
        ("extraImages: ['a b']", "extraImages[0]: must be an image"),
    ] {
        at_site(Case::values("{}"), settings).fails_with(words);
    }
}

#[test]
fn the_users_own_default_mirror_wins() {
    let case = Case::values("registryMirrors: {_default: ['https://own.test']}");
    let objects = at_site(case, MIRROR).objects();
    let spec = &objects.spec("KubeadmControlPlane", "demo-control-plane")["kubeadmConfigSpec"];
    assert_eq!(spec.to_string().matches("_default/hosts.toml").count(), 1);
    assert!(
        file(spec, "_default/hosts.toml")
            .to_string()
            .contains("own.test")
    );
}
