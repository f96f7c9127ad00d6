//! That the reader, the schema for editors and the manual know the same keys, and none is idle.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use machinery::yaml;
use serde_json::{Value, json};

use crate::tests::{Case, installation};
use crate::values::schema;
use crate::values::sources::UMBRELLA_KEY;
use crate::{Error, Plan};

/// The add-ons' own tests cover these.
const OF_ADDONS: [&str; 2] = ["addons", "autoscaler"];

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// The paths of a schema's innermost keys, with `*` for a list's item or a key of the user's choice.
fn leaves(schema: &Value, path: &str, found: &mut BTreeSet<String>) {
    let (before, properties) = (found.len(), schema["properties"].as_object());
    for (key, child) in properties.into_iter().flatten() {
        leaves(child, &format!("{path}/{key}"), found);
    }
    for child in [&schema["items"], &schema["additionalProperties"]] {
        if child.is_object() {
            leaves(child, &format!("{path}/*"), found);
        }
    }
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        if choice["type"] != "null" {
            leaves(choice, path, found);
        }
    }
    if found.len() == before {
        found.insert(path.to_owned());
    }
}

fn all_keys() -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    leaves(&schema::generate(), "", &mut keys);
    keys.retain(|key| {
        let top = key.split('/').nth(1).unwrap();
        top != UMBRELLA_KEY && !OF_ADDONS.contains(&top)
    });
    keys
}

/// The JSON pointers into `values` that fit a path of [`leaves`].
fn places(values: &Value, path: &str) -> Vec<String> {
    let mut pointers = vec![String::new()];
    for step in path.split('/').skip(1) {
        let below = |pointer: &String| {
            let keys = match values.pointer(pointer) {
                Some(Value::Object(map)) => Vec::from_iter(map.keys().cloned()),
                Some(Value::Array(list)) => (0..list.len()).map(|it| it.to_string()).collect(),
                _ => Vec::new(),
            };
            let keys = keys.into_iter().filter(|key| step == "*" || step == key);
            Vec::from_iter(keys.map(|key| format!("{pointer}/{}", key.replace('/', "~1"))))
        };
        pointers = pointers.iter().flat_map(below).collect();
    }
    pointers
}

/// None if the values are refused.
fn objects_of(values: &Value) -> Option<Vec<Value>> {
    let plan = Plan::load(&Case::new(&values.to_string()).request);
    let objects: Result<_, Error> = plan.and_then(|plan| plan.objects(&installation()));
    Some(objects.ok()?.into_iter().map(|it| it.value).collect())
}

/// The values without what is at `pointer`, and with others there, of which one should be valid.
fn alterations(values: &Value, pointer: &str) -> Vec<Value> {
    const CHOICES: [&str; 5] = ["7m", "Deny", "Unknown", "aesgcm", "v1"];
    let mut others = vec![Value::Null];
    match values.pointer(pointer).unwrap() {
        Value::Bool(truth) => others.push(json!(!truth)),
        Value::Number(number) => others.push(json!(number.as_i64().unwrap() + 2)),
        Value::String(text) => {
            let stem = text.trim_end_matches(|it: char| it.is_ascii_digit());
            others.extend([format!("{text}x"), format!("{stem}30")].map(Value::from));
            others.extend(CHOICES.map(Value::from));
        }
        _ => {}
    }
    let mut all = vec![values.clone(); others.len()];
    for (altered, other) in all.iter_mut().zip(others) {
        *altered.pointer_mut(pointer).unwrap() = other;
    }
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Array(items)) = all[0].pointer_mut(parent) {
        items.remove(step.parse().unwrap());
    }
    all
}

#[test]
fn every_key_has_an_effect_in_one_of_the_cases() {
    let cases = ["every-key-public", "every-key-private", "umbrella"].map(|name| {
        let path = project_file(&format!("tests/inputs/{name}/cluster.yaml"));
        let values = yaml::from_str(&fs::read_to_string(path).unwrap()).unwrap();
        let values = values.get(UMBRELLA_KEY).unwrap_or(&values).clone();
        (objects_of(&values).unwrap(), values)
    });
    let has_effect = |key: &str| {
        cases.iter().any(|(objects, values)| {
            places(values, key).iter().any(|pointer| {
                let mut altered = alterations(values, pointer).into_iter();
                altered.any(|it| objects_of(&it).is_some_and(|changed| changed != *objects))
            })
        })
    };
    // One reader serves a group and the defaults.
    let groups_key = |key: String| key.replace("/nodeGroupDefaults", "/nodeGroups/*");
    let defaults_key = |key: &str| key.replace("/nodeGroups/*", "/nodeGroupDefaults");
    let mut idle = BTreeSet::from_iter(all_keys().into_iter().map(groups_key));
    assert!(idle.len() > 140, "{}", idle.len());
    idle.retain(|key| !has_effect(key) && !has_effect(&defaults_key(key)));
    // No case is valid without these, and they have tests of their own.
    let needed = ["/cloudName", "/clouds", "/nodeGroups/*/autoscale"];
    assert_eq!(Vec::from_iter(idle), needed);
}

#[test]
fn the_manual_names_every_key() {
    let manual = fs::read_to_string(project_file("docs/values.md")).unwrap();
    let words = BTreeSet::from_iter(manual.split(|it: char| !it.is_ascii_alphanumeric()));
    let keys = all_keys();
    let mut missing = BTreeSet::from_iter(keys.iter().flat_map(|key| key.split(['/', '*'])));
    missing.retain(|key| !words.contains(key));
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn the_committed_schema_is_current() {
    let (path, schema) = (
        project_file("manifests/values.schema.json"),
        schema::generate(),
    );
    if env::var_os("UPDATE_EXPECTED").is_some() {
        fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    assert!(committed == schema, "run this test with UPDATE_EXPECTED=1");

    let group = &schema["properties"]["nodeGroups"]["items"];
    assert_eq!(group["additionalProperties"], false);
    let strategy = &group["properties"]["rolloutStrategy"]["properties"];
    assert_eq!(
        strategy["type"]["enum"],
        json!(["RollingUpdate", "OnDelete", null])
    );
    let port = &schema["properties"]["apiServer"]["properties"]["port"];
    assert_eq!(
        (&port["type"][0], &port["default"]),
        (&json!("integer"), &json!(6443))
    );
}

#[test]
fn a_key_that_another_overrules_gives_a_warning() {
    for (more, key) in [
        (
            "controlPlane: {failureDomains: [a]}",
            "controlPlane.failureDomains",
        ),
        (
            "controlPlane: {machineRootVolume: {volumeType: a}}",
            "controlPlane.machineRootVolume.volumeType",
        ),
        (
            "nodeGroupDefaults: {machineCountMax: 3}",
            "nodeGroupDefaults.machineCountMax",
        ),
        ("oidc: {clientId: a}", "oidc.clientId"),
        (
            "etcd: {encryption: {provider: aesgcm}}",
            "etcd.encryption.provider",
        ),
        (
            "azimuthAuthorizationWebhook: {server: a}",
            "azimuthAuthorizationWebhook",
        ),
        (
            "{osDistro: flatcar, additionalPackages: [jq]}",
            "additionalPackages",
        ),
        (
            "apiServer: {enableLoadBalancer: false, loadBalancerProvider: a}",
            "apiServer.loadBalancerProvider",
        ),
        (
            "clusterNetworking: {internalNetwork: {nodeCidr: 10.0.0.0/24, networkFilter: {name: a}}}",
            "clusterNetworking.internalNetwork.nodeCidr",
        ),
    ] {
        Case::values(more).notes(&format!("more.yaml:1: {key}: has no effect"));
    }
}

#[test]
fn an_old_key_names_its_successor() {
    for (more, successor) in [
        ("global: {}", "the same keys at the top level"),
        (
            "clusterNetworking: {workerNodeSecurityGroupRules: []}",
            "workerNodesSecurityGroupRules",
        ),
        ("controlPlane: {machineNetworking: {networks: []}}", "ports"),
        (
            "nodeGroupDefaults: {machineRootVolumeSize: 9}",
            "machineRootVolume.diskSize",
        ),
    ] {
        Case::values(more).fails_with(&format!("replaced this key by {successor}"));
    }
}

#[test]
fn a_groups_false_zero_and_null_win_and_its_metadata_stays_its_own() {
    let objects = Case::values(
        "\
machineMetadata: {site: a, gone: b}
controlPlane: {machineMetadata: {role: control}}
nodeGroupDefaults:
  {autoscale: true, machineCountMin: 1, machineCountMax: 2, machineCount: 3, failureDomain: a}
nodeGroups:
  - {name: one, autoscale: false, machineCount: 0, failureDomain: null, machineMetadata: {gone: null}}
  - {name: two}
",
    )
    .objects();
    let group = |name| objects.spec("MachineDeployment", name);
    assert_eq!(group("demo-one")["replicas"], 0);
    assert_eq!(
        group("demo-one")["template"]["spec"].get("failureDomain"),
        None
    );
    assert_eq!(group("demo-two").get("replicas"), None);
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-one-")["template"]["spec"];
    assert_eq!(
        machine["serverMetadata"],
        json!([{"key": "site", "value": "a"}])
    );
}

#[test]
fn a_groups_empty_section_is_warned_of() {
    Case::values("nodeGroups: [{name: one, machineFlavor: b, machineCount: 1, healthCheck: }]")
        .notes("nodeGroups[0].healthCheck: is null, which removes its defaults");
}

#[test]
fn a_password_that_is_read_as_a_key_is_refused_and_not_shown() {
    for login in ["password:hunter2", "password: a,hunter2"] {
        let registry = format!("registryAuth: {{r.example: {{username: me, {login}}}}}");
        let cloud = format!("clouds: {{openstack: {{auth: {{username: me, {login}}}}}}}");
        for more in [registry, cloud] {
            Case::values(&more).fails_with("has an unknown key with no value");
        }
    }
}

#[test]
fn a_cacert_is_beside_the_values_file_that_names_it() {
    let clouds = "clouds: {openstack: {cacert: ca.pem, auth: {auth_url: 'https://cloud.invalid', \
                  application_credential_id: a, application_credential_secret: b}}}";
    let case = Case::values("{}").values_file("other/clouds.yaml", clouds);
    case.fails_with("other/ca.pem");
}

#[test]
fn large_defaults_for_many_groups_are_refused() {
    let groups = Value::from_iter((0..200).map(|it| json!({"name": format!("g{it}")})));
    let defaults = json!({"kubeadmConfigSpec": {"preKubeadmCommands": vec!["a"; 1000]}});
    let values = json!({"nodeGroups": groups, "nodeGroupDefaults": defaults});
    Case::values(&values.to_string()).fails_with("too large to repeat in so many groups");
}
