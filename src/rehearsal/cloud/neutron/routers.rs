//! Routers, their gateways and their interfaces.

use serde_json::{Value, json};

use super::addresses::{is_on_subnet, range_of};
use super::{bad_request, ports};
use crate::cloud::fields::Fields;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::{Item, State};
use crate::cloud::{Kind, Service};

pub(super) const INTERFACE: &str = "network:router_interface";
pub(super) const GATEWAY: &str = "external_gateway_info";

pub(in crate::cloud) const ROUTER: Rules = Rules {
    service: Service::Network,
    path: "routers",
    singular: "router",
    plural: "routers",
    label: "Router",
    defaults: || json!({"name": "", "admin_state_up": true, GATEWAY: null}),
    updatable: "name admin_state_up external_gateway_info routes",
    filters: "status",
    create: Some(|state, router, _| {
        router.merge(json!({"status": "ACTIVE", "routes": []}));
        set_gateway(state, &Value::Null, router)
    }),
    update: set_gateway,
    delete: Some(delete),
    ..Rules::READ_ONLY
};

fn set_gateway(state: &mut State, old: &Value, router: &mut Value) -> Answer {
    let (id, wanted) = (router.id().to_owned(), router[GATEWAY].clone());
    let (network_id, old_network_id) = (wanted.text("network_id"), old[GATEWAY].text("network_id"));
    let addresses = &wanted["external_fixed_ips"];
    if network_id == old_network_id && addresses.is_null() {
        router.set(GATEWAY, old[GATEWAY].clone());
        return Ok(());
    }
    if network_id != old_network_id && state.first(Kind::FloatingIp, "router_id", &id).is_some() {
        let message = format!(
            "Gateway cannot be updated for router {id}, since a gateway to external network \
             {old_network_id} is required by one or more floating IPs."
        );
        return Err(Refusal::conflict(message).class("RouterExternalGatewayInUseByFloatingIp"));
    }
    state.remove(Kind::Port, old.text("_gateway_port"));
    if network_id.is_empty() {
        router.set(GATEWAY, Value::Null);
        return Ok(());
    }
    if !state
        .get(Kind::Network, network_id)?
        .flag("router:external")
    {
        let reason = format!("Network {network_id} is not an external network");
        return Err(bad_request("router", &reason));
    }
    let port = ports::create_external(state, network_id, &id, addresses.clone())?;
    router.merge(json!({
        "_gateway_port": port.id(),
        GATEWAY: {
            "network_id": network_id,
            "enable_snat": true,
            "external_fixed_ips": port["fixed_ips"],
        },
    }));
    Ok(())
}

fn interfaces(state: &State, router_id: &str) -> Vec<Item> {
    let mut ports = state.having(Kind::Port, "device_id", router_id);
    ports.retain(|port| port["device_owner"] == INTERFACE);
    ports
}

fn delete(state: &mut State, router: &Value, _: &Request) -> Answer {
    let id = router.id();
    let ports = interfaces(state, id);
    if !ports.is_empty() {
        let ports = Vec::from_iter(ports.iter().map(|port| port.id())).join(", ");
        let message = format!("Router {id} still has ports {ports}");
        return Err(Refusal::conflict(message).class("RouterInUse"));
    }
    state.remove(Kind::Port, router.text("_gateway_port"));
    state.remove(Kind::Router, id);
    Ok(())
}

pub(in crate::cloud) fn add_interface(state: &mut State, id: &str, body: &Value) -> Answer<Value> {
    state.get(Kind::Router, id)?;
    if !body["port_id"].is_null() {
        return Err(Refusal::not_simulated(
            "adding a router's interface by port",
        ));
    }
    let subnet = state.get(Kind::Subnet, body.text("subnet_id"))?;
    if subnet["gateway_ip"].is_null() {
        let reason = "Subnet for router interface must have a gateway IP";
        return Err(bad_request("router", reason));
    }
    for port in interfaces(state, id) {
        for fixed in port.list("fixed_ips") {
            check_apart(&subnet, &*state.get(Kind::Subnet, fixed.text("subnet_id"))?)?;
        }
    }
    let port = json!({
        "network_id": subnet["network_id"], "device_id": id, "device_owner": INTERFACE,
        "fixed_ips": [{"subnet_id": subnet.id(), "ip_address": subnet["gateway_ip"]}],
    });
    let port = state.create(Kind::Port, port)?;
    state.set(Kind::Port, port.id(), json!({"status": "ACTIVE"}));
    Ok(describe_interface(&port))
}

fn check_apart(new: &Value, attached: &Value) -> Answer {
    let ranges = range_of(new).zip(range_of(attached));
    let reason = if new.id() == attached.id() {
        format!("Router already has a port on subnet {}", new.id())
    } else if let Some((a, b)) = ranges.filter(|(a, b)| a.contains(b) || b.contains(a)) {
        let (new, attached) = (new.id(), attached.id());
        format!("Cidr {a} of subnet {new} overlaps with cidr {b} of subnet {attached}")
    } else {
        return Ok(());
    };
    Err(bad_request("router", &reason))
}

pub(super) fn remove_interface(state: &mut State, id: &str, body: &Value) -> Answer<Value> {
    state.get(Kind::Router, id)?;
    let mut ports = interfaces(state, id).into_iter();
    let port = match (body.text("port_id"), body.text("subnet_id")) {
        ("", "") => {
            let reason = "Either subnet_id or port_id must be specified";
            return Err(bad_request("router", reason));
        }
        ("", subnet) => {
            state.get(Kind::Subnet, subnet)?;
            ports
                .find(|port| is_on_subnet(port, subnet))
                .ok_or_else(|| {
                    let message = format!("Router {id} has no interface on subnet {subnet}");
                    Refusal::new(404, message).class("RouterInterfaceNotFoundForSubnet")
                })?
        }
        (port_id, _) => ports.find(|port| port.id() == port_id).ok_or_else(|| {
            let message = format!("Router {id} does not have an interface with id {port_id}");
            Refusal::new(404, message).class("RouterInterfaceNotFound")
        })?,
    };
    let subnet = port["fixed_ips"][0].text("subnet_id");
    let floating_ips = state.having(Kind::FloatingIp, "router_id", id);
    if floating_ips.iter().any(|ip| ip["_fixed_subnet"] == subnet) {
        let message = format!(
            "Router interface for subnet {subnet} on router {id} cannot be deleted, \
             as it is required by one or more floating IPs."
        );
        return Err(Refusal::conflict(message).class("RouterInterfaceInUseByFloatingIP"));
    }
    state.remove(Kind::Port, port.id());
    Ok(describe_interface(&port))
}

fn describe_interface(port: &Value) -> Value {
    let subnet = &port["fixed_ips"][0]["subnet_id"];
    json!({
        "id": port["device_id"], "port_id": port.id(), "network_id": port["network_id"],
        "subnet_id": subnet, "subnet_ids": [subnet], "tenant_id": port["project_id"],
    })
}
