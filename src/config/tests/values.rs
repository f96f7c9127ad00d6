mod keys;
mod nodes;
mod sources;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Case, NETWORK, VALUES, decoded};
use crate::{Installation, redact};

fn argument<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut arguments = list.as_array().unwrap().iter();
    arguments
        .find(|argument| argument["name"] == name)
        .map_or(&Value::Null, |found| &found["value"])
}

#[test]
fn the_example_gives_a_whole_cluster_in_order() {
    let case = Case::new(include_str!(
        "../../../manifests/examples/minimal/cluster.yaml"
    ));
    let objects = case.objects();
    assert_eq!(
        objects.kinds().join(" "),
        "Secret Secret OpenStackMachineTemplate KubeadmConfigTemplate OpenStackMachineTemplate \
         OpenStackCluster KubeadmControlPlane MachineHealthCheck MachineHealthCheck \
         MachineDeployment Cluster"
    );
    assert!(
        objects
            .0
            .iter()
            .all(|object| object["metadata"]["namespace"] == "default")
    );
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-md-0-")["template"]["spec"];
    assert_eq!(
        machine["image"],
        json!({"filter": {"name": "ubuntu-noble-kube-v1.34.3"}})
    );
    assert_eq!(
        case.plan().server_prefixes(),
        ["demo-control-plane-", "demo-md-0-"]
    );
}

#[test]
fn the_defaults_are_the_charts() {
    let objects = Case::new(VALUES).objects();
    let control_plane = objects.spec("KubeadmControlPlane", "demo-control-plane");
    assert_eq!(
        control_plane["rollout"]["before"]["certificatesExpiryDays"],
        60
    );
    assert_eq!(
        control_plane["remediation"],
        json!({"maxRetry": 3, "retryPeriodSeconds": 1200, "minHealthyPeriodSeconds": 3600})
    );
    let etcd = &control_plane["kubeadmConfigSpec"]["clusterConfiguration"]["etcd"]["local"];
    assert_eq!(argument(&etcd["extraArgs"], "election-timeout"), "5000");

    let group = objects.spec("MachineDeployment", "demo-md-0");
    let check = objects.spec("MachineHealthCheck", "demo-md-0");
    assert_eq!(
        (&group["replicas"], &group["deletion"]["order"]),
        (&json!(3), &json!("Random"))
    );
    assert_eq!(
        group["template"]["spec"]["deletion"]["nodeDrainTimeoutSeconds"],
        300
    );
    assert_eq!(
        group["template"]["metadata"]["labels"],
        check["selector"]["matchLabels"]
    );
    assert_eq!(
        check["selector"]["matchLabels"]["capi.stackhpc.com/node-group"],
        "md-0"
    );
    assert_eq!(
        check["remediation"]["triggerIf"]["unhealthyLessThanOrEqualTo"],
        "100%"
    );

    let bootstrap = &objects.spec("KubeadmConfigTemplate", "demo-md-0-")["template"]["spec"];
    let kubelet = &bootstrap["joinConfiguration"]["nodeRegistration"]["kubeletExtraArgs"];
    assert_eq!(
        argument(kubelet, "provider-id"),
        "openstack:///{{ instance_id }}"
    );
    assert_eq!(
        argument(kubelet, "node-labels"),
        "capi.stackhpc.com/node-group=md-0"
    );
}

#[test]
fn a_templates_name_follows_its_content_alone() {
    let names = |case: Case, id: &str| -> Vec<Value> {
        let installation = Installation {
            id: id.into(),
            ..Installation::placeholder()
        };
        let objects = case.plan().objects(&installation).unwrap().into_iter();
        let templates = objects.filter(|object| object.value["spec"]["template"].is_object());
        templates
            .map(|object| object.value["metadata"]["name"].clone())
            .collect()
    };
    let before = names(Case::new(VALUES), "a");
    assert_eq!(
        before,
        names(Case::values("controlPlane: {machineCount: 5}"), "b")
    );
    let after = names(Case::values("controlPlane: {machineFlavor: other}"), "a");
    assert_ne!(before[0], after[0]);
    assert_eq!(before[1..], after[1..]);
}

#[test]
fn files_merge_as_in_helm() {
    let case = Case::values("nodeGroups: [{name: one, machineCount: 1}]\nmachineImageId: x")
        .values_file(
            "last.yaml",
            "nodeGroups: [{name: two, machineCount: 0, machineImage: own, nodeDrainTimeout: null}]\n\
             machineImageId: null\ncontrolPlane: {machineCount: 1, healthCheck: null}",
        );
    let objects = case.objects();
    let group = objects.spec("MachineDeployment", "demo-");
    assert_eq!(group["replicas"], 0);
    assert_eq!(
        group["template"]["spec"]["deletion"].get("nodeDrainTimeoutSeconds"),
        None
    );
    let machine = |name| &objects.spec("OpenStackMachineTemplate", name)["template"]["spec"];
    assert_eq!(
        machine("demo-two-")["image"],
        json!({"filter": {"name": "own"}})
    );
    assert_eq!(
        machine("demo-control-plane-")["image"],
        json!({"filter": {"name": "node"}})
    );
    assert_eq!(machine("demo-control-plane-")["flavor"], "small");
    assert_eq!(
        objects.get("MachineHealthCheck", "demo-")["metadata"]["name"],
        "demo-two"
    );
    assert!(!case.plan().cluster.has_workers);
    case.notes("last.yaml:3: controlPlane.healthCheck: is null, which removes its defaults");
}

#[test]
fn a_cluster_may_have_no_groups() {
    let case = Case::values("nodeGroups: []");
    assert!(!case.objects().kinds().contains(&"MachineDeployment"));
    assert!(!case.plan().cluster.has_workers);
}

#[test]
fn networks_and_image_ids_land() {
    let case = Case::values(&format!(
        "machineImageId: {NETWORK}\n\
         clusterNetworking:\n  externalNetworkId: {NETWORK}\n  dnsNameservers: [192.0.2.53]\n  \
         internalNetwork: {{nodeCidr: 10.1.0.0/24}}\n\
         kubeNetwork: {{pods: {{cidrBlocks: [10.244.0.0/16]}}}}"
    ));
    let objects = case.objects();
    assert_eq!(
        objects.spec("OpenStackCluster", "demo")["managedSubnets"],
        json!([{"cidr": "10.1.0.0/24", "dnsNameservers": ["192.0.2.53"]}])
    );
    let network = &objects.spec("Cluster", "demo")["clusterNetwork"];
    assert_eq!(network["pods"]["cidrBlocks"], json!(["10.244.0.0/16"]));
    assert_eq!(
        case.plan().floating_ips().external_network,
        Some(json!({"id": NETWORK}))
    );
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-md-0-")["template"]["spec"];
    assert_eq!(machine["image"], json!({"id": NETWORK}));
}

#[test]
fn the_kubeadm_spec_is_layered_and_converted() {
    let case = Case::values(
        "\
controlPlane:
  kubeadmConfigSpec:
    preKubeadmCommands: [mine]
    postKubeadmCommands: []
    clusterConfiguration:
      networking: {podSubnet: 10.0.0.0/8}
      apiServer: {timeoutForControlPlane: 8m0s}
      scheduler: {extraArgs: {bind-address: null, b: 007, a: true, c: ''}}
    initConfiguration:
      bootstrapTokens: [{token: abcdef.0123456789abcdef, ttl: 1h}]
      nodeRegistration: {taints: []}
    joinConfiguration:
      discovery: {timeout: 90s}
",
    );
    let objects = case.objects();
    let spec = &objects.spec("KubeadmControlPlane", "demo")["kubeadmConfigSpec"];
    let commands = spec["preKubeadmCommands"].as_array().unwrap();
    assert_eq!((commands.len(), &commands[1]), (3, &json!("mine")));
    assert_eq!(spec.get("postKubeadmCommands"), None);
    assert_eq!(
        spec["clusterConfiguration"]["scheduler"]["extraArgs"],
        json!([
            {"name": "a", "value": "true"},
            {"name": "b", "value": "007"},
            {"name": "c", "value": ""},
        ])
    );
    assert_eq!(
        spec["initConfiguration"]["bootstrapTokens"][0]["ttlSeconds"],
        3600
    );
    assert_eq!(
        spec["initConfiguration"]["nodeRegistration"]["taints"],
        json!([])
    );
    assert_eq!(
        spec["joinConfiguration"]["timeouts"],
        json!({"controlPlaneComponentHealthCheckSeconds": 480, "tlsBootstrapSeconds": 90})
    );
    case.notes("more.yaml:6: controlPlane.kubeadmConfigSpec.clusterConfiguration.networking: has no effect");
}

#[test]
fn containerd_gets_a_registry_table_only_where_it_lacks_one() {
    let case = Case::new(VALUES);
    let objects = case.objects();
    let spec = &objects.spec("KubeadmConfigTemplate", "demo")["template"]["spec"];
    let command = spec["preKubeadmCommands"][0].as_str().unwrap();
    let command = command
        .replace("/etc/containerd", ".")
        .replace("systemctl", "echo");
    let file = case.request.dir.join("config.toml");
    for (before, changes) in [
        (
            "version = 2\nsandbox_image = 'a.registry.example/pause'",
            true,
        ),
        (
            "version = 2\n  [plugins.'io.containerd.grpc.v1.cri'.registry]\n",
            false,
        ),
        (
            "version = 2\n[plugins.cri]\n  registry.config_path = 'a'\n",
            false,
        ),
        ("version = 3\n", false),
    ] {
        fs::write(&file, before).unwrap();
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", &command])
            .current_dir(&case.request.dir)
            .output()
            .unwrap();
        assert!(output.status.success());
        assert_eq!(
            output.stdout == b"restart containerd\n",
            changes,
            "{before}"
        );
        assert_eq!(
            fs::read_to_string(&file).unwrap() != before,
            changes,
            "{before}"
        );
    }
}

#[test]
fn awkward_text_arrives_intact() {
    let text = "it's \"x\"\n\t$HOME $$ ${A:=b} {{ y }} \\n # é\n";
    let files = json!([{"path": "/a", "content": text}]);
    let more = format!(
        "machineSSHKeyName: 0012\n\
         nodeGroupDefaults: {{machineFlavor: 1.50, kubeadmConfigSpec: {{files: {files}}}}}"
    );
    let objects = Case::values(&more).objects();
    let spec = |kind| &objects.spec(kind, "demo-md-0-")["template"]["spec"];
    assert_eq!(spec("KubeadmConfigTemplate")["files"], files);
    assert_eq!(spec("OpenStackMachineTemplate")["sshKeyName"], "0012");
    assert_eq!(spec("OpenStackMachineTemplate")["flavor"], "1.50");
}

#[test]
fn a_file_saved_on_windows_gives_the_same_objects() {
    let windows = format!("\u{feff}{}", VALUES.replace('\n', "\r\n"));
    assert_eq!(Case::new(&windows).objects(), Case::new(VALUES).objects());
}

#[test]
fn a_mistake_is_named_by_file_line_and_key() {
    for (more, expected) in [
        (
            "controlplane: {}",
            "controlplane: unknown key; did you mean controlPlane?",
        ),
        (
            "apiServer: {allowedCidrs: []}",
            "apiServer.allowedCidrs: the chart has replaced",
        ),
        (
            "kubernetesVersion: 1.30",
            "kubernetesVersion: must be a version",
        ),
        (
            "machineImage: a-{{ .Values.b }}",
            "machineImage: {{ .Values.kubernetesVersion }} is",
        ),
        (
            "controlPlane: {machineCount: 2}",
            "controlPlane.machineCount: must be odd",
        ),
        (
            "controlPlane: {machineCount: 0}",
            "controlPlane.machineCount: the control plane needs",
        ),
        (
            "controlPlane: {machineCount: -1}",
            "controlPlane.machineCount: must be a whole",
        ),
        (
            "controlPlane: {certificatesExpiryDays: 2}",
            "controlPlane.certificatesExpiryDays: Invalid",
        ),
        ("controlPlane: [a]", "controlPlane: must be a map"),
        (
            "nodeGroups: [{name: abc}]",
            "nodeGroups[0].machineCount: is required",
        ),
        (
            "nodeGroups: [{name: A_b, machineCount: 1}]",
            "nodeGroups[0].name: must be",
        ),
        (
            "{nodeGroups: [], nodeGroupDefaults: {machineFlavour: a}}",
            "nodeGroupDefaults.machineFlavour: unknown key; did you mean machineFlavor?",
        ),
        (
            "kubeNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}",
            "kubeNetwork.pods.cidrBlocks: the pods' network 192.168.0.0/16 overlaps",
        ),
        (
            "nodeGroupDefaults: {kubeadmConfigSpec: {preKubeadmComands: [a]}}",
            "nodeGroupDefaults.kubeadmConfigSpec.preKubeadmComands: unknown key; did you mean preKubeadmCommands?",
        ),
        (
            "controlPlane: {kubeadmConfigSpec: {files: [{path: /a, permissions: 0644}]}}",
            "controlPlane.kubeadmConfigSpec.files[0].permissions: must be text, but",
        ),
        (
            "controlPlane: {kubeadmConfigSpec: {files: [{content: hunter2}]}}",
            "controlPlane.kubeadmConfigSpec.files[0].path: Required value",
        ),
        (
            "controlPlane: {kubeadmConfigSpec: {clusterConfiguration: {scheduler: {extraArgs: [a]}}}}",
            "controlPlane.kubeadmConfigSpec.clusterConfiguration.scheduler.extraArgs: must be a map",
        ),
    ] {
        Case::values(&format!("\n{more}")).fails_with(&format!("more.yaml:2: {expected}"));
    }
    Case::new("machineImage: a").fails_with("cluster.yaml: kubernetesVersion: is required");
    Case::values("nodeGroups:\n- {name: abc, machineCount: 1}\n- {name: abc, machineCount: 1}")
        .fails_with(
            "more.yaml:3: nodeGroups[1]: MachineDeployment demo-abc already comes from more.yaml:2",
        );
}

#[test]
fn files_may_come_from_a_secret_in_manifests() {
    let case = || {
        Case::values(
            "nodeGroupDefaults:\n  kubeadmConfigSpec:\n    files:\n    \
             - {path: /a, contentFrom: {secret: {name: demo-files, key: a}}}",
        )
    };
    let secret = |key: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${{CLUSTER_NAME}}-files\nstringData: {{{key}: b}}"
        )
    };
    case().fails_with("more.yaml:4: nodeGroupDefaults.kubeadmConfigSpec.files[0].contentFrom.secret: there is no Secret");
    case()
        .file("manifests/a.yaml", secret("b"))
        .fails_with("demo-files has no key a");
    let objects = case().file("manifests/a.yml", secret("a")).objects();
    assert_eq!(
        objects.get("Secret", "demo-files")["metadata"]["namespace"],
        "default"
    );
}

#[test]
fn the_name_comes_from_the_flag_then_the_settings_then_the_directory() {
    let mut case = Case::named("My Cluster", VALUES);
    case.fails_with("--name");
    case = case.file(
        "capo-boot.yaml",
        "name: set\nnamespace: team\ntimeouts: {up: 1h30m}",
    );
    let plan = case.plan();
    assert_eq!((&*plan.name, &*plan.namespace), ("set", "team"));
    assert_eq!(plan.timeout.unwrap().as_secs(), 5400);
    case.request.name = Some("flag".into());
    assert_eq!(case.plan().name, "flag");

    let mut dotted = Case::new(VALUES).file("below/x", "");
    dotted.request.dir.push("below/..");
    assert_eq!(dotted.plan().name, "demo");
}

#[test]
fn what_comes_later_is_refused() {
    let with = |name, text| Case::new(VALUES).file(name, text);
    with("capo-boot.yaml", "proxy: {}").fails_with("capo-boot.yaml:1: proxy: needs http or https");
    with("capo-boot.yaml", "timeouts: {up: 45}").fails_with("timeouts.up: must be a duration");
    with("install-config.yaml", "").fails_with("cluster.yaml: a directory describes one cluster");
    with("capo-boot.yml", "").fails_with("must be named capo-boot.yaml");
}

#[test]
fn redaction_hides_only_secrets() {
    let mut objects = Case::new(VALUES).objects();
    let secret = objects.get("Secret", "demo-cloud-credentials");
    assert!(decoded(secret, "clouds.yaml").contains("hunter2"));
    let cluster = objects.get("Cluster", "demo").clone();
    objects.0.iter_mut().for_each(redact);
    let secret = objects.get("Secret", "demo-cloud-credentials");
    assert_eq!(secret["data"], json!({"clouds.yaml": "REDACTED"}));
    assert_eq!(objects.get("Cluster", "demo"), &cluster);
}
