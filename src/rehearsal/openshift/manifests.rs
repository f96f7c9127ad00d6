//! The stand-in's manifests: the config with its defaults, and what Machine API goes by.

use ipnet::Ipv4Net;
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
    machinery::patch::merge(&mut config, written);
    let mut workers = pool("worker");
    machinery::patch::merge(
        &mut workers,
        written.pointer("/compute/0").unwrap_or(&json!({})),
    );
    config["compute"] = json!([workers]);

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
        machinery::patch::merge(&mut shape, layer);
    }
    shape
}

/// By path.
pub(super) fn all(
    config: &Value,
    id: &str,
) -> Result<Vec<(String, Value)>, machinery::yaml::Error> {
    let mut shown = config.clone();
    shown["pullSecret"] = "".into();
    let (masters, workers) = (&config["controlPlane"], &config["compute"][0]);
    let count = |pool: &Value| pool["replicas"].as_u64().unwrap_or_default();
    let mut all = vec![
        (
            CONFIG.to_owned(),
            json!({"kind": "ConfigMap", "data": {"install-config": machinery::yaml::to_string(&shown)?}}),
        ),
        (
            "manifests/cluster-scheduler-02-config.yml".to_owned(),
            json!({"kind": "Scheduler", "spec": {"mastersSchedulable": count(workers) == 0}}),
        ),
    ];
    for index in 0..count(masters) {
        let spec = provider_spec(config, &shape(config, masters), (id, "master"), index);
        let machine = json!({
            "kind": "Machine",
            "metadata": {"name": format!("{id}-master-{index}")},
            "spec": {"providerSpec": {"value": spec}},
        });
        all.push((
            format!("openshift/99_openshift-cluster-api_master-machines-{index}.yaml"),
            machine,
        ));
    }
    let shape = shape(config, workers);
    let sets = items(&shape, "/zones").len().max(1) as u64;
    for index in 0..sets {
        let template = json!({"spec": {"providerSpec": {"value": provider_spec(config, &shape, (id, "worker"), index)}}});
        let set = json!({
            "kind": "MachineSet",
            "metadata": {"name": format!("{id}-worker-{index}")},
            "spec": {"replicas": count(workers).saturating_sub(index).div_ceil(sets), "template": template},
        });
        all.push((
            format!("openshift/99_openshift-cluster-api_worker-machineset-{index}.yaml"),
            set,
        ));
    }
    Ok(all)
}

fn provider_spec(config: &Value, shape: &Value, (id, role): (&str, &str), index: u64) -> Value {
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
