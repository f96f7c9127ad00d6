//! Networks, security groups and zones. `spec` is part of the OpenStackCluster's.

use serde_json::{Value, json};

use super::api_server::ApiServer;
use super::{filter, raw_map, set_list};
use crate::fields::Fields;
use crate::scalars::{address, cidr, count, flag, list_of, text};
use crate::tree::Tree;

const WORKER_RULES: &str = "workerNodesSecurityGroupRules";
const CONTROL_PLANE_RULES: &str = "controlPlaneNodesSecurityGroupRules";

/// Part of the Cluster's spec.
pub(super) fn kube_network(fields: &mut Fields) -> Tree {
    let mut spec = Tree::empty_map(fields.origin());
    for key in ["pods", "services"] {
        let path = format!("clusterNetwork.{key}.cidrBlocks");
        fields.section(key, |fields| {
            fields.copy("cidrBlocks", list_of(cidr), &mut spec, &path);
        });
    }
    let path = "clusterNetwork.serviceDomain";
    fields.copy("serviceDomain", text, &mut spec, path);
    let path = "clusterNetwork.apiServerPort";
    fields.copy("apiServerPort", count, &mut spec, path);
    spec
}

pub(super) fn endpoint(fields: &mut Fields) -> Tree {
    let mut spec = Tree::empty_map(fields.origin());
    fields.copy("host", text, &mut spec, "controlPlaneEndpoint.host");
    fields.copy("port", count, &mut spec, "controlPlaneEndpoint.port");
    if !spec.is_empty() {
        fields.require("host");
        fields.require("port");
    }
    spec
}

pub(super) fn control_plane_zones(fields: &mut Fields, spec: &mut Tree) {
    let zones = fields.traced("failureDomains", list_of(text));
    if fields.optional("omitFailureDomain", flag) == Some(true) {
        fields.moot(&["failureDomains"], "unless omitFailureDomain is false");
        spec.put("controlPlaneOmitAvailabilityZone", true);
    } else if let Some(zones) = zones.filter(|zones| !zones.is_empty()) {
        spec.set("controlPlaneAvailabilityZones", zones);
    }
}

pub(super) fn cluster_networking(fields: &mut Fields, api_server: &ApiServer, spec: &mut Tree) {
    fields.copy("externalNetworkId", text, spec, "externalNetwork.id");
    if fields.optional("disableExternalNetwork", flag) == Some(true) {
        spec.put("disableExternalNetwork", true);
        fields.moot(&["externalNetworkId"], "with disableExternalNetwork");
        if let Some(key) = fields.raw("disableExternalNetwork")
            && api_server.has_floating_ip
        {
            fields.refuse(key.fault("needs apiServer.associateFloatingIP: false"));
        }
    }
    security_groups(fields, api_server, spec);

    let resolvers = fields.traced("dnsNameservers", list_of(address));
    let overruled = fields.section("internalNetwork", |fields| {
        internal_network(fields, resolvers, spec)
    });
    if let Some(reason) = overruled {
        fields.moot(&["dnsNameservers"], reason);
    }
}

/// Says why the outer `resolvers` have no effect, if so.
fn internal_network(
    fields: &mut Fields,
    resolvers: Option<Tree>,
    spec: &mut Tree,
) -> Option<&'static str> {
    let mut subnet = Tree::empty_map(fields.origin());
    fields.copy("nodeCidr", cidr, &mut subnet, "cidr");
    let key = "dnsNameservers";
    fields.copy(key, list_of(address), &mut subnet, key);

    let network = filter::read(fields, "networkFilter");
    let existing_subnet = filter::read(fields, "subnetFilter");
    if network.is_some() || existing_subnet.is_some() {
        if let Some(network) = network {
            spec.set("network", network);
        }
        set_list(spec, "subnets", Vec::from_iter(existing_subnet));
        let reason = "on an existing network";
        fields.moot(&["nodeCidr", key], reason);
        return Some(reason);
    }
    fields.require("nodeCidr");
    let has_own = subnet.entry(key).is_some();
    if let Some(resolvers) = resolvers.filter(|list| !has_own && !list.is_empty()) {
        subnet.insert(key, resolvers);
    }
    set_list(spec, "managedSubnets", vec![subnet]);
    has_own.then_some("beside internalNetwork.dnsNameservers")
}

fn security_groups(fields: &mut Fields, api_server: &ApiServer, spec: &mut Tree) {
    const ALLOW_ALL: &str = "allowAllInClusterTraffic";
    fields.replaced("workerNodeSecurityGroupRules", WORKER_RULES);
    let mut groups = Tree::empty_map(fields.origin());
    groups.put(ALLOW_ALL, fields.optional(ALLOW_ALL, flag) == Some(true));

    // OVN keeps clients' addresses, so their packets reach the node ports from anywhere.
    let protocols = ["TCP", "UDP"].iter().filter(|_| api_server.is_ovn);
    let node_ports =
        protocols.map(|name| open(&format!("Worker nodePort {name}"), name, 30000, 32767));
    // CAPO opens 6443, whatever the API's port.
    let api = api_server.unusual_port.iter();
    let api = api.map(|&port| open("Kubernetes API port", "TCP", port, port));
    let implied: [(_, Vec<Value>); 2] = [
        (WORKER_RULES, node_ports.collect()),
        (CONTROL_PLANE_RULES, api.collect()),
    ];
    for (key, implied) in implied {
        let mut rules = fields.optional(key, list_of(raw_map)).unwrap_or_default();
        for rule in implied {
            if !rules.iter().any(|written| covers(written, &rule)) {
                rules.push(Tree::new(rule, fields.origin()));
            }
        }
        set_list(&mut groups, key, rules);
    }

    if fields.optional("manageSecurityGroups", flag) == Some(true) {
        spec.set("managedSecurityGroups", groups);
    } else {
        let keys = [ALLOW_ALL, WORKER_RULES, CONTROL_PLANE_RULES];
        fields.moot(&keys, "unless manageSecurityGroups is true");
    }
}

fn open(name: &str, protocol: &str, first_port: i32, last_port: i32) -> Value {
    json!({
        "name": name,
        "direction": "ingress",
        "etherType": "IPv4",
        "protocol": protocol.to_lowercase(),
        "portRangeMin": first_port,
        "portRangeMax": last_port,
        "remoteIPPrefix": "0.0.0.0/0",
    })
}

/// Neutron refuses a rule twice, whatever its names.
fn covers(written: &Tree, rule: &Value) -> bool {
    let written = written.to_value();
    let has_remote = ["remoteGroupID", "remoteManagedGroups"]
        .iter()
        .any(|key| written.get(key).is_some());
    let mut parts = rule.as_object().into_iter().flatten();
    !has_remote
        && parts.all(|(key, value)| match key.as_str() {
            "name" => true,
            "etherType" | "remoteIPPrefix" => written.get(key).is_none_or(|it| it == value),
            _ => written[key] == *value,
        })
}
