use serde_json::json;

use super::{CLOUDS, Case, NETWORK, decoded};
use crate::secret::encode;

const V1BETA1: &str = include_str!("../../../tests/inputs/manifest-v1beta1/cluster.yaml");
const INFRASTRUCTURE: &str = "  apiServerLoadBalancer:\n";

/// The stock template, with one more line in the OpenStackCluster's spec.
fn with_infrastructure(line: &str) -> Case {
    Case::stock_with(INFRASTRUCTURE, &format!("  {line}\n{INFRASTRUCTURE}"))
}

#[test]
fn the_stock_template_works_unedited() {
    let case = Case::stock();
    let objects = case.objects();
    let secret = objects.get("Secret", "demo-cloud-config");
    assert_eq!(secret["data"].get("cacert"), None);
    assert!(decoded(secret, "clouds.yaml").contains("hunter2"));
    let spec = objects.spec("OpenStackCluster", "demo");
    assert_eq!(spec["tags"], json!(["the-id"]));
    assert_eq!(spec["apiServerFloatingIP"], "192.0.2.1");
    assert_eq!(spec.get("bastion"), None);
    assert_eq!(objects.kinds().last(), Some(&"Cluster"));

    let plan = case.plan();
    assert_eq!(plan.kubernetes_version.as_deref(), Some("v1.34.3"));
    assert_eq!(
        plan.floating_ips().external_network,
        Some(json!({"id": NETWORK}))
    );
    assert!(plan.cluster.has_workers);
    assert!(
        !case
            .variable("WORKER_MACHINE_COUNT", "0")
            .plan()
            .cluster
            .has_workers
    );
}

#[test]
fn a_private_ca_fills_the_templates_variable() {
    let pem = rcgen::generate_simple_self_signed(["ca".to_owned()])
        .unwrap()
        .cert
        .pem();
    let case = Case::stock().file("ca.pem", &pem);
    let case = case.file("clouds.yaml", format!("{CLOUDS}    cacert: ca.pem\n"));
    assert_eq!(decoded(case.objects().get("Secret", "demo"), "cacert"), pem);
    // What CAPO's env.rc exports when it finds no CA.
    let blank = case.variable("OPENSTACK_CLOUD_CACERT_B64", "Cg==");
    assert_eq!(
        decoded(blank.objects().get("Secret", "demo"), "cacert"),
        pem
    );
}

#[test]
fn the_secret_has_the_cloud_under_the_name_that_the_reference_gives() {
    let other = CLOUDS
        .replace("clouds:\n  home", "  other")
        .replace("keystone", "other");
    let renamed = Case::stock().variable("OPENSTACK_CLOUD", "other");
    let clouds = decoded(renamed.objects().get("Secret", "demo"), "clouds.yaml");
    let clouds = machinery::yaml::from_str(&clouds).unwrap();
    assert_eq!(
        clouds["clouds"]["other"]["auth"]["auth_url"],
        "https://keystone.example.org"
    );

    let both = renamed.file("clouds.yaml", format!("{CLOUDS}{other}"));
    assert_eq!(both.plan().credentials.cloud_name(), "other");
    assert_eq!(
        both.variable("OS_CLOUD", "home")
            .plan()
            .credentials
            .cloud_name(),
        "home"
    );
}

#[test]
fn a_secret_that_the_user_brings_is_the_one_that_gets_checked() {
    let brought = CLOUDS.replace("keystone", "elsewhere");
    let mut case = Case::stock()
        .variable("OPENSTACK_CLOUD", "home")
        .variable("OPENSTACK_CLOUD_YAML_B64", &encode(&brought));
    assert_eq!(
        case.plan().credentials.auth_url(),
        "https://elsewhere.example.org"
    );
    assert_eq!(
        decoded(case.objects().get("Secret", "demo"), "clouds.yaml"),
        brought
    );
    case.notes("no clouds.yaml or OS_* variable is used");
    case.request.cloud = Some("other".into());
    case.fails_with("CAPO will use the cloud home");
}

#[test]
fn no_reference_can_lead_capo_to_another_cloud() {
    let cloud = "    cloudName: ${OPENSTACK_CLOUD}\n";
    let with = |line: &str| Case::stock_with(cloud, &format!("{cloud}    {line}\n"));
    with("region: One").plan();
    with("region: Two").fails_with("spec.identityRef.region: must be the region_name");
    with("type: ClusterIdentity").fails_with("not supported");
    Case::stock_with(
        "      sshKeyName",
        "      identityRef: {name: a, cloudName: b}\n      sshKeyName",
    )
    .fails_with("spec.template.spec.identityRef: must name the same Secret");
}

#[test]
fn one_error_names_every_unset_variable() {
    let extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: ${EXTRA}";
    let message = Case::new(embedded::stock_template())
        .file("manifests/a.yaml", extra)
        .error();
    assert_eq!(message.lines().count(), 9, "{message}");
    assert!(
        message.contains("manifests/a.yaml:5: EXTRA is not set"),
        "{message}"
    );
}

#[test]
fn the_environment_comes_before_the_settings() {
    let settings = "variables: {OPENSTACK_IMAGE_NAME: ignored, CLUSTER_NAME: set}";
    let objects = Case::stock().file("capo-boot.yaml", settings).objects();
    let machine = &objects.spec("OpenStackMachineTemplate", "set-md-0")["template"]["spec"];
    assert_eq!(machine["image"]["filter"]["name"], "node");
}

#[test]
fn older_objects_pass_through_and_name_the_plan() {
    let extra = "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  \
                 metadata:\n    name: ${CLUSTER_NAME}-extra";
    let mut case = Case::named("Not A Name", V1BETA1).file("manifests/a.yaml", extra);
    let objects = case.objects();
    assert_eq!(
        objects.get("Cluster", "manifest")["apiVersion"],
        "cluster.x-k8s.io/v1beta1"
    );
    assert_eq!(
        objects.spec("OpenStackCluster", "manifest")["tags"],
        json!(["team-blue", "the-id"])
    );
    objects.get("ConfigMap", "manifest-v1beta1-extra");
    assert_eq!(case.plan().name, "manifest-v1beta1");
    case.request.name = Some("other".into());
    case.fails_with(
        "cluster.yaml:5: metadata.name: is manifest-v1beta1, but --name asks for other",
    );
}

#[test]
fn addresses_are_allocated_unless_named_or_disabled() {
    let bastion = "spec: {flavor: a, image: {filter: {name: b}}}";
    for (line, api, bastion) in [
        ("apiServerFloatingIP: 192.0.2.9", false, false),
        ("disableAPIServerFloatingIP: true", false, false),
        (
            "controlPlaneEndpoint: {host: api.example.org, port: 6443}",
            false,
            false,
        ),
        (&format!("bastion: {{{bastion}}}"), true, true),
        (
            &format!("bastion: {{enabled: false, {bastion}}}"),
            true,
            false,
        ),
        (
            &format!("bastion: {{floatingIP: 192.0.2.9, {bastion}}}"),
            true,
            false,
        ),
    ] {
        let case = with_infrastructure(line);
        let needs = case.plan().floating_ips();
        assert_eq!((needs.api, needs.bastion), (api, bastion), "{line}");
        let objects = case.objects();
        let spec = objects.spec("OpenStackCluster", "demo");
        assert_eq!(spec["apiServerFloatingIP"] == "192.0.2.1", api, "{line}");
        assert_eq!(
            spec["bastion"]["floatingIP"] == "192.0.2.2",
            bastion,
            "{line}"
        );
    }
}

#[test]
fn a_mistake_is_named_by_file_line_and_key() {
    for (old, new, expected) in [
        (
            "  tags:",
            "  tag:",
            "27: spec.tag: unknown key; did you mean tags?",
        ),
        ("[team-blue]", "blue", "27: spec.tags: Invalid value"),
        (
            "replicas: 1",
            "replicas: one",
            "37: spec.replicas: Invalid value",
        ),
        (
            "      name: manifest-v1beta1-masters",
            "      name: gone",
            "39: spec.machineTemplate.infrastructureRef: there is no OpenStackMachineTemplate gone",
        ),
        (
            "        filter:",
            "        imageRef:",
            "59: spec.template.spec.image.imageRef: capo-boot does not run ORC; in place of",
        ),
        (
            "cluster.x-k8s.io/v1beta1",
            "cluster.x-k8s.io/v9",
            "2: apiVersion: Cluster is served as",
        ),
        (
            "    kind: OpenStackCluster",
            "    kind: AWSCluster",
            "10: spec.infrastructureRef: must have the kind",
        ),
        (
            "  name: manifest-v1beta1-masters\nspec",
            "  name: m\n  namespace: other\nspec",
            "35: metadata.namespace: must be",
        ),
        (
            "spec:\n",
            "spec:\n  paused: true\n",
            "7: spec.paused: a paused Cluster",
        ),
    ] {
        assert!(V1BETA1.contains(old), "{old}");
        Case::new(&V1BETA1.replacen(old, new, 1)).fails_with(&format!("cluster.yaml:{expected}"));
    }
}

#[test]
fn a_mistake_in_manifests_is_named_too() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";
    for (text, expected) in [
        (
            &*format!("{secret}---\n{secret}"),
            "5: Secret a already comes from manifests/a.yaml:1",
        ),
        (
            &format!("{secret}data: {{a: hunter2!}}"),
            "4: data.a: must be base64",
        ),
        (
            &format!("{secret}stringData: {{a: 1}}"),
            "4: stringData.a: must be text",
        ),
        (
            &format!("{secret}stringdata: {{}}"),
            "4: stringdata: unknown key; did you mean stringData?",
        ),
        (
            "apiVersion: v1\nkind: Secret\nmetadata: {name: A}",
            "3: metadata.name: Invalid value",
        ),
        (
            "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a}",
            "2: kind: unknown kind",
        ),
        (
            "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: a}",
            "1: a directory holds one",
        ),
        ("kind: Secret", "1: apiVersion: is required"),
        (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: ${OPENSTACK_CLOUD_YAML_B64}",
            "5: data.a: OPENSTACK_CLOUD_YAML_B64 is filled in only within a Secret",
        ),
    ] {
        let case = Case::new(V1BETA1).file("manifests/a.yaml", text);
        case.fails_with(&format!("manifests/a.yaml:{expected}"));
    }
    Case::new(V1BETA1)
        .values_file("more.yaml", "")
        .fails_with("-f adds values");
    Case::new(V1BETA1)
        .file("manifests/a.json", "")
        .notes("manifests/a.json: not read");
}
