//! Servers, as Nova shows them.

use http::Method;
use serde_json::{Value, json};

use super::{attachments, launch, power};
use crate::cloud::fields::Fields;
use crate::cloud::keystone::USER_ID;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

pub(super) const TASK: &str = "OS-EXT-STS:task_state";
pub(super) const ZONE: &str = "OS-EXT-AZ:availability_zone";

/// The fields that later microversions add.
const ADDED_FIELDS: [(&str, u32); 3] = [("locked", 9), ("description", 19), ("tags", 26)];
const EMBEDDED_FLAVOR_MICROVERSION: u32 = 47;

pub(in crate::cloud) const SERVER: Rules = Rules {
    service: Service::Compute,
    path: "servers",
    singular: "server",
    plural: "servers",
    label: "Instance",
    defaults: || {
        json!({
            "name": "", "description": null, "flavorRef": "", "imageRef": "", "key_name": null,
            "availability_zone": "", "networks": null, "block_device_mapping_v2": [],
            "user_data": "", "metadata": {}, "tags": [], "config_drive": false,
            "min_count": 1, "max_count": 1,
        })
    },
    required: "name flavorRef",
    updatable: "name description",
    filters: "name status flavor image tags tags-any not-tags not-tags-any all_tenants deleted",
    create: Some(launch::create),
    delete: Some(|state, server, _| power::delete(state, server, false)),
    present,
    ..Rules::READ_ONLY
};

pub(super) fn vm_state(server: &Value) -> &'static str {
    match server.text("status") {
        "BUILD" => "building",
        "ACTIVE" => "active",
        "SHUTOFF" => "stopped",
        "SOFT_DELETED" => "soft-delete",
        _ => "error",
    }
}

fn present(state: &State, server: &mut Value, request: &Request) {
    let href = format!(
        "{}/servers/{}",
        state.endpoint(Service::Compute),
        server.id()
    );
    let links = json!([{"rel": "self", "href": href}]);
    if request.method == Method::POST {
        *server = json!({"id": server.id(), "links": links, "OS-DCF:diskConfig": "MANUAL"});
        return;
    }
    let flavor = match state.find(Kind::Flavor, server.text("_flavor")) {
        Some(flavor) if request.microversion >= EMBEDDED_FLAVOR_MICROVERSION => json!({
            "original_name": flavor["name"], "vcpus": flavor["vcpus"], "ram": flavor["ram"],
            "disk": flavor["disk"], "ephemeral": 0, "swap": 0, "extra_specs": {},
        }),
        _ => json!({"id": server["_flavor"]}),
    };
    let image = match server.text("_image") {
        "" => json!(""),
        id => json!({"id": id}),
    };
    let volumes = state.having(Kind::Volume, "_server", server.id());
    let volumes = volumes.iter().map(|volume| {
        json!({"id": volume.id(), "delete_on_termination": volume.flag("_delete_on_termination")})
    });
    let power_state = match server.text("status") {
        "ACTIVE" => 1,
        "SHUTOFF" | "SOFT_DELETED" => 4,
        _ => 0,
    };
    let derived = json!({
        "links": links, "flavor": flavor, "image": image, "user_id": USER_ID,
        "addresses": addresses(state, server),
        "os-extended-volumes:volumes_attached": Value::from_iter(volumes),
        "OS-EXT-STS:vm_state": vm_state(server), "OS-EXT-STS:power_state": power_state,
    });
    server.merge(derived);
    for (ours, novas) in [
        ("project_id", "tenant_id"),
        ("created_at", "created"),
        ("updated_at", "updated"),
    ] {
        let value = server.unset(ours);
        server.set(novas, value);
    }
    for (field, since) in ADDED_FIELDS {
        if request.microversion < since {
            server.unset(field);
        }
    }
}

/// Fixed and floating addresses, by the name of their network.
fn addresses(state: &State, server: &Value) -> Value {
    let mut networks = json!({});
    if server["status"] == "BUILD" {
        return networks;
    }
    for port in attachments::ports(state, server) {
        let Some(network) = state.find(Kind::Network, port.text("network_id")) else {
            continue;
        };
        let floating_ips = state.having(Kind::FloatingIp, "port_id", port.id());
        let floating = floating_ips
            .iter()
            .map(|ip| (ip.text("floating_ip_address"), "floating"));
        let fixed = port
            .list("fixed_ips")
            .iter()
            .map(|ip| (ip.text("ip_address"), "fixed"));
        for (address, kind) in fixed.chain(floating) {
            let entry = json!({
                "addr": address, "version": if address.contains(':') { 6 } else { 4 },
                "OS-EXT-IPS:type": kind, "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
            });
            networks.push(network.text("name"), entry);
        }
    }
    networks
}
