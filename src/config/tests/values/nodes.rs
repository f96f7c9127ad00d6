//! The files and commands that values put on nodes. `tests/cli/cases` follows them into user data.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use machinery::yaml;
use serde_json::{Value, json};

use crate::tests::{Case, decoded};

const AWKWARD: &str = "007 it's \"x\" \\n $HOME ${A:=b} {{ .y }} {%\n{# \u{7f}\u{2028}é\r\n";

fn control_plane(case: &Case) -> Value {
    case.objects().spec("KubeadmControlPlane", "demo")["kubeadmConfigSpec"].clone()
}

fn file<'a>(spec: &'a Value, path: &str) -> &'a Value {
    let mut files = spec["files"].as_array().unwrap().iter();
    files.find(|file| file["path"] == path).unwrap()
}

/// Runs the one command that has `mark`, with DIR in place of `folder`.
fn run(case: &Case, commands: &Value, mark: &str, folder: &str) {
    let mut commands = commands
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str);
    let command = commands.find(|command| command.contains(mark)).unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-ec", &command.replace(folder, ".")]);
    shell.current_dir(&case.request.dir);
    assert!(shell.status().unwrap().success());
}

fn read(case: &Case, name: &str) -> String {
    fs::read_to_string(case.request.dir.join(name)).unwrap()
}

fn with_file(content: &str) -> Case {
    let files = json!([{"path": "/a", "content": content}]);
    Case::values(&json!({"controlPlane": {"kubeadmConfigSpec": {"files": files}}}).to_string())
}

#[test]
fn passwords_metadata_and_annotations_stay_text() {
    let more = json!({
        "registryAuth": {"r.example.org:5000": {"username": "007", "password": AWKWARD}},
        "machineMetadata": {"a": AWKWARD},
        "clusterAnnotations": {"a": AWKWARD},
    });
    let escaped = more
        .to_string()
        .replace('\u{7f}', r"\x7f")
        .replace('\u{2028}', r"\L");
    let objects = Case::values(&escaped).objects();
    let text = decoded(objects.get("Secret", "demo-containerd-auth"), "auth.toml");
    assert!(
        !["{{", "{%", "{#"].iter().any(|it| text.contains(it)),
        "{text}"
    );
    let parsed: Value = toml::from_str(&text).unwrap();
    let hosts = &parsed["plugins"]["io.containerd.grpc.v1.cri"]["registry"]["configs"];
    assert_eq!(
        hosts["r.example.org:5000"]["auth"],
        more["registryAuth"]["r.example.org:5000"]
    );
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-md-0-")["template"]["spec"];
    assert_eq!(machine["serverMetadata"][0]["value"], AWKWARD);
    assert_eq!(
        objects.get("Cluster", "demo")["metadata"]["annotations"]["a"],
        AWKWARD
    );
}

#[test]
fn a_file_is_encoded_only_if_the_user_data_would_change_it() {
    for (content, is_encoded) in [
        ("$HOME \"x\"\n", false),
        ("{{ ds.meta_data.name }}\n", false),
        ("{% raw %}{{.Name}}{% endraw %}\n", false),
        ("{{.Name}}\n", true),
        ("echo ${#list}\n", true),
        ("  indented\nnot\n", true),
        ("windows\r\n", true),
        ("blank lines\n\n\n", true),
    ] {
        let spec = control_plane(&with_file(content));
        let expected = match is_encoded {
            true => {
                json!({"path": "/a", "content": BASE64_STANDARD.encode(content), "encoding": "base64"})
            }
            false => json!({"path": "/a", "content": content}),
        };
        assert_eq!(file(&spec, "/a"), &expected);
    }
}

#[test]
fn every_file_on_flatcar_has_an_octal_mode() {
    let spec = control_plane(&Case::values(
        "\
osDistro: flatcar
controlPlane:
  kubeadmConfigSpec:
    files:
      - {path: /a, content: a}
      - {path: /b, content: b, permissions: '600'}
      - {path: /c, content: c, permissions: '0755'}
",
    ));
    let modes = ["/a", "/b", "/c"].map(|path| &file(&spec, path)["permissions"]);
    assert_eq!(json!(modes), json!(["0644", "0600", "0755"]));
}

#[test]
fn text_that_the_node_would_misread_is_named() {
    with_file("n=${#a[@]}; x=${b%#}").notes("so it is written as it is");
    with_file("{{.Name}}").notes("files[0].content: is not valid Jinja, so it is written as it is");
    with_file("{{ local_hostnam }}").notes("has no variable local_hostnam; put {% raw %}");
    with_file(" {{ local_hostname }}").fails_with("files[0]: content with a template cannot start");
    Case::values("controlPlane: {kubeadmConfigSpec: {preKubeadmCommands: ['echo ${#a}']}}")
        .notes("preKubeadmCommands[0]: cloud-init reads");
    Case::values("oidc: {issuerUrl: a, clientId: '{{b}}'}")
        .fails_with("oidc.clientId: cannot hold {{");
    Case::values("{osDistro: flatcar, oidc: {issuerUrl: a, clientId: $b}}")
        .fails_with("oidc.clientId: cannot hold $");
    for (label, expected) in [
        ("a: \"it's\"", "a label's value must be"),
        ("a: 'b,c=d'", "a label's value must be"),
        (
            "node-role.kubernetes.io/worker: ''",
            "the kubelet refuses to start",
        ),
    ] {
        Case::values(&format!("controlPlane: {{nodeLabels: {{{label}}}}}")).fails_with(expected);
    }
    let plain = Case::values("controlPlane: {nodeLabels: {zone: '{{ availability_zone }}'}}");
    assert!(!plain.plan().notes.join("\n").contains("cloud-init"));
}

#[test]
fn the_etcd_key_is_fresh_or_the_users_and_reaches_the_configuration() {
    let case = || Case::values("etcd: {encryption: {enabled: true}}");
    let plan = case().plan();
    let [one, other] = [(); 2].map(|()| plan.generated_secrets().unwrap().remove(0).value);
    assert_ne!(one["data"], other["data"]);
    let key = decoded(&one, "key.base64");
    assert_eq!(BASE64_STANDARD.decode(&key).unwrap().len(), 32);

    let own = |key: &str| {
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-etcd-key"}, "data": {"key": key},
        });
        case().file("manifests/key.yaml", secret.to_string())
    };
    own("c2hvcnQ=").fails_with("must have a `key` of 32 bytes");
    let key = format!("{}8=", "/+".repeat(21));
    let case = own(&key);
    assert!(case.plan().generated_secrets().unwrap().is_empty());

    let spec = control_plane(&case);
    let configuration = file(&spec, "/etc/kubernetes/enc/enc.yaml")["content"].as_str();
    let on_node = decoded(case.objects().get("Secret", "demo-etcd-key"), "key.base64") + "\n";
    let case = case
        .file("enc.yaml", configuration.unwrap())
        .file("key", on_node);
    run(
        &case,
        &spec["preKubeadmCommands"],
        "enc.yaml",
        "/etc/kubernetes/enc",
    );
    let providers = &yaml::from_str(&read(&case, "enc.yaml")).unwrap()["resources"][0]["providers"];
    assert_eq!(providers[0]["secretbox"]["keys"][0]["secret"], key);
}

#[test]
fn keystones_webhook_is_added_to_the_api_servers_command() {
    let manifest = "manifests/kube-apiserver.yaml";
    let case = Case::values("authWebhook: k8s-keystone-auth");
    let spec = control_plane(&case);
    let case = case.file(
        manifest,
        "command:\n  - --authorization-mode=Node,RBAC\n  - --v=2\n",
    );
    run(
        &case,
        &spec["postKubeadmCommands"],
        manifest,
        "/etc/kubernetes",
    );
    assert_eq!(
        yaml::from_str(&read(&case, manifest)).unwrap()["command"],
        json!([
            "--authorization-mode=Node,RBAC,Webhook",
            "--authentication-token-webhook-config-file=./webhooks/keystone_webhook_config.yaml",
            "--authorization-webhook-config-file=./webhooks/keystone_webhook_config.yaml",
            "--v=2",
        ])
    );
}
