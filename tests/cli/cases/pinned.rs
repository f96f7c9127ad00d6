//! What decides whether Cluster API replaces a machine must not change from one capo-boot to the
//! next, or `up` on an unchanged directory would roll the cluster.

use std::{env, fs};

use machinery::yaml;
use serde_json::{Value, json};

use super::{Case, tests_folder};

const CASES: [&str; 3] = ["minimal", "every-key-public", "every-key-private"];

/// The parts of an object's spec that its machines are made from, or found by.
fn deciding_parts(object: &Value) -> Option<Value> {
    let keys: &[&str] = match object["kind"].as_str()? {
        "OpenStackMachineTemplate" | "KubeadmConfigTemplate" => &["template"],
        "KubeadmControlPlane" => &["version", "machineTemplate", "kubeadmConfigSpec", "rollout"],
        "MachineDeployment" => &["selector", "template"],
        _ => return None,
    };
    let spec = Value::from_iter(keys.iter().map(|&key| (key, object["spec"][key].clone())));
    Some(json!({"kind": object["kind"], "name": object["metadata"]["name"], "spec": spec}))
}

#[test]
fn an_unchanged_directory_gives_the_same_machines_as_ever() {
    for name in CASES {
        let path = tests_folder().join(format!("pinned/{name}.yaml"));
        let now = Value::from_iter(Case::named(name).render().iter().filter_map(deciding_parts));
        if env::var_os("UPDATE_EXPECTED").is_some() {
            fs::write(&path, yaml::to_string(&now).unwrap()).unwrap();
        }
        assert!(
            now == yaml::from_str(&fs::read_to_string(&path).unwrap()).unwrap(),
            "this change replaces the machines of running clusters like {name}. \
             Run with UPDATE_EXPECTED=1, and `git diff` shows it"
        );
    }
}
