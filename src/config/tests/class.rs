use serde_json::{Value, json};

use super::{Case, Objects, decoded};

const CLASS: &str = include_str!("class.yaml");

fn with(old: &str, new: &str) -> Case {
    assert!(CLASS.contains(old), "{old}");
    Case::new(&CLASS.replace(old, new))
}

/// The OpenStackCluster's spec after the enabled patches of a Cluster with these variables.
fn patched(objects: &Objects, variables: &Value) -> Value {
    let variable = |name: &str| {
        let mut variables = variables.as_array().unwrap().iter();
        variables
            .find(|variable| variable["name"] == name)
            .map(|found| found["value"].clone())
    };
    let mut template = objects.get("OpenStackClusterTemplate", "small").clone();
    for patch in objects.spec("ClusterClass", "small")["patches"]
        .as_array()
        .unwrap()
    {
        let Some(condition) = patch["enabledIf"].as_str() else {
            continue;
        };
        let name = condition
            .split_once('.')
            .unwrap()
            .1
            .split_once(' ')
            .unwrap()
            .0;
        if variable(name).is_some() {
            let mut operations = patch["definitions"][0]["jsonPatches"].clone();
            for operation in operations.as_array_mut().unwrap() {
                if let Some(source) = operation.as_object_mut().unwrap().remove("valueFrom") {
                    operation["value"] = variable(source["variable"].as_str().unwrap()).unwrap();
                }
            }
            machinery::patch::json(&mut template, &operations).unwrap();
        }
    }
    template["spec"]["template"]["spec"].take()
}

#[test]
fn the_id_and_addresses_reach_this_cluster_alone() {
    let objects = Case::new(CLASS).objects();
    let ours = patched(
        &objects,
        &objects.spec("Cluster", "demo")["topology"]["variables"],
    );
    assert_eq!(ours["tags"], json!(["the-id"]));
    assert_eq!(ours["apiServerFloatingIP"], "192.0.2.1");
    assert_eq!(ours["bastion"]["floatingIP"], "192.0.2.2");
    assert_eq!(
        ours["managedSecurityGroups"]["allNodesSecurityGroupRules"][0]["portRangeMin"],
        4789
    );

    let written = machinery::yaml::documents(CLASS).unwrap();
    assert_eq!(
        patched(&objects, &json!([])),
        written[2]["spec"]["template"]["spec"]
    );
    let shared = objects
        .0
        .iter()
        .filter(|object| object["kind"] != "Cluster");
    for text in shared.map(Value::to_string) {
        assert!(
            !text.contains("the-id") && !text.contains("192.0.2."),
            "{text}"
        );
    }
}

#[test]
fn the_templates_own_tags_stay() {
    let objects = with(
        "      managedSubnets",
        "      tags: [mine]\n      managedSubnets",
    )
    .objects();
    let ours = patched(
        &objects,
        &objects.spec("Cluster", "demo")["topology"]["variables"],
    );
    assert_eq!(ours["tags"], json!(["mine", "the-id"]));
}

#[test]
fn patches_decide_the_secret_and_the_addresses() {
    let objects = Case::new(CLASS).objects();
    let clouds = decoded(objects.get("Secret", "demo-cloud"), "clouds.yaml");
    assert!(machinery::yaml::from_str(&clouds).unwrap()["clouds"]["usual"].is_object());
    assert!(
        !with("value: true", "value: false")
            .plan()
            .floating_ips()
            .bastion
    );
}

#[test]
fn what_cannot_be_foreseen_is_not_guessed() {
    with(".builtin.cluster.name }}", ".cloud | upper }}")
        .fails_with("cannot tell which credentials");
    let case = with("{{ .gateway }}", "{{ not .gateway }}");
    assert!(!case.plan().floating_ips().bastion);
    with("classRef: {name: small}", "classRef: {name: gone}")
        .fails_with("there is no ClusterClass gone");
    with(
        "image: {filter: {name: node}}",
        "image: {imageRef: {name: node}}",
    )
    .fails_with("does not run ORC");
}

#[test]
fn a_variable_that_the_class_lacks_or_refuses_is_traced() {
    let example = include_str!("../../../manifests/examples/cluster-class/cluster.yaml");
    let class = include_str!("../../../manifests/examples/cluster-class/manifests/class.yaml");
    let refusal = |old: &str, new: &str| {
        let case = Case::new(&example.replace(old, new)).file("manifests/class.yaml", class);
        case.load().unwrap_err().to_string()
    };
    let misspelt = refusal("name: flavor", "name: flavour");
    assert!(misspelt.contains("cluster.yaml:21"), "{misspelt}");
    assert!(
        misspelt.contains("requires the variable flavor"),
        "{misspelt}"
    );
    assert!(refusal("m1.medium", "4").contains("put quotes around it"));
}
