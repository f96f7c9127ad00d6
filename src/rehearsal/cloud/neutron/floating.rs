//! Floating IPs.

use serde_json::{Value, json};

use super::addresses::is_on_subnet;
use super::routers::GATEWAY;
use super::{bad_request, ports};
use crate::cloud::fields::Fields;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

pub(in crate::cloud) const FLOATING_IP: Rules = Rules {
    service: Service::Network,
    path: "floatingips",
    singular: "floatingip",
    plural: "floatingips",
    label: "Floating IP",
    defaults: || {
        json!({
            "floating_network_id": "", "floating_ip_address": "", "subnet_id": "",
            "port_id": null, "fixed_ip_address": null,
        })
    },
    required: "floating_network_id",
    updatable: "port_id fixed_ip_address",
    filters: "status router_id",
    create: Some(create),
    update: |state, old, new| {
        if old["port_id"] != new["port_id"] && old["fixed_ip_address"] == new["fixed_ip_address"] {
            new.set("fixed_ip_address", Value::Null);
        }
        associate(state, new)
    },
    delete: Some(|state, floating, _| {
        state.remove_having(Kind::Port, "device_id", floating.id());
        state.remove(Kind::FloatingIp, floating.id());
        Ok(())
    }),
    ..Rules::READ_ONLY
};

pub(super) fn unassociated() -> Value {
    json!({"port_id": null, "fixed_ip_address": null, "router_id": null, "status": "DOWN"})
}

fn create(state: &mut State, floating: &mut Value, request: &Request) -> Answer {
    // By Neutron's default policy, only an administrator chooses the address.
    if !request.body["floatingip"]["floating_ip_address"].is_null() {
        let message = "(rule:create_floatingip and rule:create_floatingip:floating_ip_address) \
                       is disallowed by policy";
        return Err(Refusal::new(403, message).class("PolicyNotAuthorized"));
    }
    let network = state.get(Kind::Network, floating.text("floating_network_id"))?;
    if !network.flag("router:external") {
        let reason = format!("Network {} is not a valid external network", network.id());
        return Err(bad_request("floatingip", &reason));
    }
    let subnet = floating.unset("subnet_id");
    let wish = json!([{"subnet_id": subnet, "ip_address": floating["floating_ip_address"]}]);
    let port = ports::create_external(state, network.id(), floating.id(), wish)?;
    floating.set(
        "floating_ip_address",
        port["fixed_ips"][0].text("ip_address"),
    );
    associate(state, floating)
}

fn associate(state: &State, floating: &mut Value) -> Answer {
    let (network_id, port_id) = (
        floating.text("floating_network_id"),
        floating.text("port_id"),
    );
    if port_id.is_empty() {
        floating.merge(unassociated());
        return Ok(());
    }
    let port = state.get(Kind::Port, port_id)?;
    let wanted = floating.text("fixed_ip_address");
    let fixed = port.list("fixed_ips").iter().find(|fixed| {
        let address = fixed.text("ip_address");
        !address.contains(':') && (wanted.is_empty() || wanted == address)
    });
    let fixed = fixed.ok_or_else(|| {
        let reason = format!("Port {port_id} does not have such a fixed IPv4 address");
        bad_request("floatingip", &reason)
    })?;
    let (subnet_id, address) = (fixed.text("subnet_id"), fixed.text("ip_address"));

    let router = state
        .all(Kind::Port)
        .filter(|neighbour| is_on_subnet(neighbour, subnet_id))
        .filter_map(|neighbour| state.find(Kind::Router, neighbour.text("device_id")))
        .find(|router| router[GATEWAY]["network_id"] == network_id);
    let router = router.ok_or_else(|| {
        let message = format!(
            "External network {network_id} is not reachable from subnet {subnet_id}.  \
             Therefore, cannot associate Port {port_id} with a Floating IP."
        );
        Refusal::new(404, message).class("ExternalGatewayForFloatingIPNotFound")
    })?;
    let rivals = state.having(Kind::FloatingIp, "port_id", port_id);
    if rivals
        .iter()
        .any(|rival| rival.id() != floating.id() && rival["fixed_ip_address"] == address)
    {
        let message = format!(
            "Cannot associate floating IP {} ({}) with port {port_id} using fixed IP {address}, \
             as that fixed IP already has a floating IP on external network {network_id}.",
            floating.text("floating_ip_address"),
            floating.id(),
        );
        return Err(Refusal::conflict(message).class("FloatingIPPortAlreadyAssociated"));
    }
    floating.merge(json!({
        "fixed_ip_address": address, "_fixed_subnet": subnet_id,
        "router_id": router.id(), "status": "ACTIVE",
    }));
    Ok(())
}
