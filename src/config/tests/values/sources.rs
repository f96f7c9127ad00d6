//! `--set`, umbrella charts, and credentials among the values.

use machinery::yaml;
use serde_json::{Value, json};

use crate::tests::{CLOUDS, Case, VALUES, decoded};

const TWO_CLOUDS: &str = "\
clouds:
  openstack:
    auth: {auth_url: 'https://one.example.org', user_id: a, password: hunter2, project_id: b}
  other:
    verify: no
    auth:
      auth_url: https://other.example.org
      user_id: a
      password: 0089
      project_id: b
";

fn set(arguments: &[&str]) -> Case {
    let mut case = Case::values("machineSSHKeyName: from-a-file\nnodeGroups: [{name: one}]");
    let arguments = ["nodeGroups[0].machineCount=1"].iter().chain(arguments);
    case.request.assignments = arguments.map(|it| it.to_string()).collect();
    case
}

fn cloud_of(case: &Case) -> Value {
    let text = decoded(case.objects().get("Secret", "demo-cloud"), "clouds.yaml");
    yaml::from_str(&text).unwrap()["clouds"]["openstack"].clone()
}

#[test]
fn set_follows_helms_syntax_and_wins_over_files() {
    let mut case = set(&[
        r"machineSSHKeyName=007,clusterAnnotations.example\.org/a=x\,y=z",
        "clusterNetworking.dnsNameservers={192.0.2.1,192.0.2.2},apiServer.logLevel=null",
        "nodeGroups[1].name=two,nodeGroups[1].machineCount=0,controlPlane.machineConfigDrive=true",
    ]);
    case.request.text_assignments = vec!["clusterAnnotations.b=null".into()];
    let objects = case.objects();
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-control")["template"]["spec"];
    assert_eq!(
        (&machine["sshKeyName"], &machine["configDrive"]),
        (&json!("007"), &json!(true))
    );
    assert_eq!(
        objects.get("Cluster", "demo")["metadata"]["annotations"],
        json!({"example.org/a": "x,y=z", "b": "null"})
    );
    let subnet = &objects.spec("OpenStackCluster", "demo")["managedSubnets"][0];
    assert_eq!(subnet["dnsNameservers"], json!(["192.0.2.1", "192.0.2.2"]));
    assert_eq!(objects.spec("MachineDeployment", "demo-one")["replicas"], 1);
    assert_eq!(objects.spec("MachineDeployment", "demo-two")["replicas"], 0);
    let kubeadm = &objects.spec("KubeadmControlPlane", "demo")["kubeadmConfigSpec"];
    let arguments = &kubeadm["clusterConfiguration"]["apiServer"]["extraArgs"];
    assert_eq!(super::argument(arguments, "v"), &Value::Null);
}

#[test]
fn a_mistake_in_set_is_named_without_its_value() {
    for (argument, expected) in [
        (
            "machineImge=hunter2",
            "--set: machineImge: unknown key; did you mean machineImage?",
        ),
        ("hunter2", "--set: each part must be KEY=VALUE"),
        ("machineImage=a,hunter2", "write a comma within a value as"),
        (
            "machineImage={hunter2",
            "--set: machineImage: a list must end with }",
        ),
        (
            "machineImage.a=hunter2",
            "--set: machineImage: is not a map",
        ),
        (
            "nodeGroups[99999].name=a",
            "an index must be a number from 0 to 255",
        ),
        (
            "nodeGroups[2].name=abc",
            "--set: nodeGroups[1]: must be a map",
        ),
    ] {
        set(&[argument]).fails_with(expected);
    }
    let mut manifests = Case::stock();
    manifests.request.assignments = vec!["a=b".into()];
    manifests.fails_with("--set: adds values, but cluster.yaml holds manifests");
}

#[test]
fn an_umbrella_charts_file_gives_the_same_objects() {
    let nested = format!(
        "other-chart: {{a: b}}\nopenstack-cluster:\n  {}",
        VALUES.replace('\n', "\n  ")
    );
    let case = Case::new(&nested);
    assert_eq!(case.objects(), Case::new(VALUES).objects());
    case.notes("cluster.yaml:1: other-chart: has no effect");
    case.values_file("more.yaml", "openstack-cluster:\n  machineImge: a")
        .fails_with("more.yaml:2: openstack-cluster.machineImge: unknown key");
}

#[test]
fn a_clouds_yaml_serves_as_values() {
    assert_eq!(Case::values(CLOUDS).objects(), Case::new(VALUES).objects());
    assert_eq!(
        cloud_of(&Case::values(TWO_CLOUDS))["auth"]["password"],
        "hunter2"
    );

    let named = || Case::values(TWO_CLOUDS).values_file("name.yaml", "cloudName: other");
    let cloud = cloud_of(&named());
    assert_eq!(
        (&cloud["auth"]["password"], &cloud["verify"]),
        (&json!("0089"), &json!(false))
    );
    let overruled = named().variable("OS_CLOUD", "openstack");
    assert_eq!(cloud_of(&overruled)["auth"]["password"], "hunter2");
    overruled.notes("name.yaml:1: cloudName: has no effect");

    Case::values("cloudName: absent").fails_with("absent");
    Case::values("cloudName: openstack\nclouds: {}").plan();
    Case::values("cloudCACert: ca.pem").fails_with("more.yaml:1: cloudCACert: must be the text");
    Case::values(&CLOUDS.replace("credential_id", "credentail_id"))
        .fails_with("more.yaml:6: clouds.home.auth.application_credentail_id: ");
}

#[test]
fn a_secret_in_manifests_overrules_the_values_credentials() {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "login"},
        "stringData": {"clouds.yaml": CLOUDS.replace("home", "openstack")},
    });
    let case = Case::values(&format!("{TWO_CLOUDS}cloudCredentialsSecretName: login"));
    let case = case.file("manifests/login.yaml", secret.to_string());
    assert!(
        case.plan()
            .credentials
            .auth_url()
            .contains("keystone.example.org")
    );
    case.notes("more.yaml:1: clouds: has no effect beside the Secret login");
}

#[test]
fn set_string_alone_can_fill_an_empty_file() {
    let mut case = Case::new("");
    case.request.text_assignments = vec![
        "kubernetesVersion=1.34.3,machineImage=node".into(),
        "controlPlane.machineFlavor=small,nodeGroupDefaults.machineFlavor=big".into(),
    ];
    assert_eq!(case.plan().kubernetes_version.as_deref(), Some("v1.34.3"));
}
