//! The stand-in's manifests: the config with its defaults, and what Machine API goes by.

use ipnet::Ipv4Net;
use machinery::{patch, yaml};
use serde_json::map::Entry;
use serde_json::{Value, json};

use crate::json::{items, text, texts};

pub(super) const CONFIG: &str = "manifests/cluster-config.yaml";

pub(super) fn with_defaults(written: &Value) -> Option<Value> {
    let pool = |name: &str| json!({"name": name, "replicas": 3});
    let mut config = json!({
        "controlPlane": pool("master"),
        "networking": {"machineNetwork": [{"cidr": "10.0.0.0/16"}]},
    });
    patch::merge(&mut config, written);
    let mut workers = pool("worker");
    patch::merge(
        &mut workers,
        written.pointer("/compute/0").unwrap_or(&json!({})),
    );
    config
        .as_object_mut()?
        .insert("compute".to_owned(), json!([workers]));

    let range: Ipv4Net = text(&config, "/networking/machineNetwork/0/cidr")
        .parse()
        .ok()?;
    let platform = config.pointer_mut("/platform/openstack")?.as_object_mut()?;
    let has_defaults = text(written, "/platform/openstack/loadBalancer/type") != "UserManaged";
    for (key, host) in [("apiVIP", 5), ("ingressVIP", 7)] {
        let default = range.hosts().nth(host - 1).filter(|_| has_defaults);
        let single = platform.remove(key).or(default.map(|it| json!(it)));
        if let Entry::Vacant(list) = platform.entry(format!("{key}s")) {
            list.insert(json!([single?]));
        }
    }
    Some(config)
}

/// A pool's own settings over the defaults.
pub(super) fn shape(config: &Value, pool: &Value) -> Value {
    let platform = &config["platform"]["openstack"];
    let mut shape = json!({"type": platform["computeFlavor"]});
    let layers = [
        &platform["defaultMachinePlatform"],
        &pool["platform"]["openstack"],
    ];
    for layer in layers.into_iter().filter(|it| it.is_object()) {
        patch::merge(&mut shape, layer);
    }
    shape
}

/// By path.
pub(super) fn all(config: &Value, id: &str) -> Result<Vec<(String, Value)>, yaml::Error> {
    let mut shown = config.clone();
    shown["pullSecret"] = "".into();
    let shown = yaml::to_string(&shown)?;
    let has_no_workers = replicas(&config["compute"][0]) == 0;
    let mut all = vec![
        (
            CONFIG.to_owned(),
            json!({"kind": "ConfigMap", "data": {"install-config": shown}}),
        ),
        (
            "manifests/cluster-scheduler-02-config.yml".to_owned(),
            json!({"kind": "Scheduler", "spec": {"mastersSchedulable": has_no_workers}}),
        ),
    ];
    for (stem, objects) in [
        ("master-machines", master_machines(config, id)),
        ("worker-machineset", worker_sets(config, id)),
    ] {
        for (index, object) in objects.into_iter().enumerate() {
            let path = format!("openshift/99_openshift-cluster-api_{stem}-{index}.yaml");
            all.push((path, object));
        }
    }
    Ok(all)
}

fn master_machines(config: &Value, id: &str) -> Vec<Value> {
    let pool = &config["controlPlane"];
    let shape = shape(config, pool);
    let machine = |index| {
        let spec = provider_spec(config, &shape, id, "master", index);
        json!({
            "kind": "Machine",
            "metadata": {"name": format!("{id}-master-{index}")},
            "spec": {"providerSpec": {"value": spec}},
        })
    };
    (0..replicas(pool)).map(machine).collect()
}

/// One for each zone. They share the pool's replicas.
fn worker_sets(config: &Value, id: &str) -> Vec<Value> {
    let pool = &config["compute"][0];
    let shape = shape(config, pool);
    let sets = items(&shape, "/zones").len().max(1) as u64;
    let set = |index| {
        let spec = provider_spec(config, &shape, id, "worker", index);
        json!({
            "kind": "MachineSet",
            "metadata": {"name": format!("{id}-worker-{index}")},
            "spec": {
                "replicas": replicas(pool).saturating_sub(index).div_ceil(sets),
                "template": {"spec": {"providerSpec": {"value": spec}}},
            },
        })
    };
    (0..sets).map(set).collect()
}

fn replicas(pool: &Value) -> u64 {
    pool["replicas"].as_u64().unwrap_or_default()
}

fn provider_spec(config: &Value, shape: &Value, id: &str, role: &str, index: u64) -> Value {
    let platform = &config["platform"]["openstack"];
    let tag = format!("openshiftClusterID={id}");
    let own_subnet = platform
        .pointer("/controlPlanePort/fixedIPs/0/subnet")
        .cloned();
    let own_subnet = own_subnet.or(platform.get("machinesSubnet").map(|id| json!({"id": id})));
    let zone = texts(shape, "/zones")
        .cycle()
        .nth(index as usize)
        .unwrap_or_default();
    let group = match (role, zone) {
        ("master", _) | (_, "") => format!("{id}-{role}"),
        _ => format!("{id}-{role}-{zone}"),
    };
    let image =
        Some(text(platform, "/clusterOSImage")).filter(|it| !it.is_empty() && !it.contains("://"));
    json!({
        "flavor": shape["type"],
        "image": image.map_or(format!("{id}-rhcos"), str::to_owned),
        "availabilityZone": zone,
        "networks": [{"subnets": [{"filter": own_subnet.unwrap_or(json!({"tags": tag}))}]}],
        "securityGroups": [{"name": format!("{id}-{role}")}],
        "serverGroupName": group,
        "rootVolume": shape.pointer("/rootVolume/size").map(|size| json!({"diskSize": size})),
        "serverMetadata": {"Name": format!("{id}-{role}"), "openshiftClusterID": id},
        "tags": [tag],
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_config_that_is_not_a_map_is_refused() {
        for written in [json!("text"), json!([1]), json!(null)] {
            assert_eq!(super::with_defaults(&written), None);
        }
    }
}
