//! Ports.

use serde_json::{Value, json};

use super::{addresses, floating, routers, trunks};
use crate::cloud::fields::Fields;
use crate::cloud::keystone::OPERATOR_ID;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::{Item, State, UNLISTED};
use crate::cloud::{Kind, Service};

pub(in crate::cloud) const PORT: Rules = Rules {
    service: Service::Network,
    path: "ports",
    singular: "port",
    plural: "ports",
    label: "Port",
    defaults: || {
        json!({
            "name": "", "network_id": "", "admin_state_up": true, "mac_address": "",
            "device_id": "", "device_owner": "", "fixed_ips": null, "security_groups": null,
            "port_security_enabled": null, "allowed_address_pairs": [],
            "binding:vnic_type": "normal", "binding:host_id": "", "binding:profile": {},
            "propagate_uplink_status": false, "qos_policy_id": null, "dns_name": "",
        })
    },
    required: "network_id",
    updatable: "name admin_state_up device_id device_owner fixed_ips security_groups \
                port_security_enabled allowed_address_pairs",
    filters: "status",
    create: Some(create),
    update: |state, _, port| {
        port.set("fixed_ips", addresses::allocate(state, port)?);
        check_security(state, port)
    },
    delete: Some(delete),
    ..Rules::READ_ONLY
};

fn create(state: &mut State, port: &mut Value, _: &Request) -> Answer {
    let network = state.get(Kind::Network, port.text("network_id"))?;
    port.set("fixed_ips", addresses::allocate(state, port)?);
    port.set("status", "DOWN");
    if port.text("mac_address").is_empty() {
        let [a, b, c, _] = fastrand::u32(..).to_be_bytes();
        port.set("mac_address", format!("fa:16:3e:{a:02x}:{b:02x}:{c:02x}"));
    }
    if port["port_security_enabled"].is_null() {
        let is_trusted = port.text("device_owner").starts_with("network:");
        let is_secured = network.flag("port_security_enabled") && !is_trusted;
        port.set("port_security_enabled", is_secured);
    }
    if port["security_groups"].is_null() {
        let default = state.first(Kind::SecurityGroup, "name", "default");
        let default = default.filter(|_| port.flag("port_security_enabled"));
        port.set(
            "security_groups",
            Value::from_iter(default.iter().map(|group| group.id())),
        );
    }
    check_security(state, port)
}

fn check_security(state: &State, port: &Value) -> Answer {
    for id in port.texts("security_groups") {
        state.get(Kind::SecurityGroup, id)?;
    }
    if port.flag("port_security_enabled") {
        Ok(())
    } else if !port.list("security_groups").is_empty() {
        let message = "Port security must be enabled and port must have an IP address in order \
                       to use security groups.";
        Err(Refusal::invalid(message).class("PortSecurityAndIPRequiredForSecurityGroups"))
    } else if !port.list("allowed_address_pairs").is_empty() {
        let message =
            "Port Security must be enabled in order to have allowed address pairs on a port.";
        Err(Refusal::conflict(message).class("AddressPairAndPortSecurityRequired"))
    } else {
        Ok(())
    }
}

fn delete(state: &mut State, port: &Value, _: &Request) -> Answer {
    let id = port.id();
    let has_router = state.find(Kind::Router, port.text("device_id")).is_some();
    if has_router && port["device_owner"] == routers::INTERFACE {
        let message = format!(
            "Port {id} cannot be deleted directly via the port API: has device owner {}.",
            routers::INTERFACE
        );
        return Err(Refusal::conflict(message).class("ServicePortInUse"));
    }
    trunks::check_unused(state, id)?;
    remove(state, id);
    Ok(())
}

/// Removes a port, and frees its floating IPs.
pub(in crate::cloud) fn remove(state: &mut State, id: &str) {
    for floating_ip in state.having(Kind::FloatingIp, "port_id", id) {
        state.set(Kind::FloatingIp, floating_ip.id(), floating::unassociated());
    }
    state.remove(Kind::Port, id);
}

/// A port that holds an external address for a router or a floating IP, unseen by the project.
pub(super) fn create_external(
    state: &mut State,
    network_id: &str,
    device_id: &str,
    fixed_ips: Value,
) -> Answer<Item> {
    let port = json!({
        "network_id": network_id, "device_id": device_id, "device_owner": "network:external",
        "fixed_ips": fixed_ips, "project_id": OPERATOR_ID, UNLISTED: true,
    });
    state.create(Kind::Port, port)
}
