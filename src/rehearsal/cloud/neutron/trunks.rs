//! Trunks. As with Open vSwitch, one is neither made nor deleted while a server has its port.

use serde_json::{Value, json};

use crate::cloud::collection::show;
use crate::cloud::fields::Fields;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

pub(in crate::cloud) const TRUNK: Rules = Rules {
    service: Service::Network,
    path: "trunks",
    singular: "trunk",
    plural: "trunks",
    label: "Trunk",
    defaults: || json!({"name": "", "port_id": "", "admin_state_up": true, "sub_ports": []}),
    required: "port_id",
    updatable: "name admin_state_up",
    filters: "status",
    create: Some(create),
    delete: Some(delete),
    present: |state, trunk, _| {
        let is_up = is_bound(state, trunk.text("port_id"));
        trunk.set("status", if is_up { "ACTIVE" } else { "DOWN" });
    },
    ..Rules::READ_ONLY
};

fn is_bound(state: &State, port_id: &str) -> bool {
    let port = state.find(Kind::Port, port_id);
    port.is_some_and(|port| !port.text("device_id").is_empty())
}

/// Refuses a port that is part of a trunk.
pub(in crate::cloud) fn check_unused(state: &State, port_id: &str) -> Answer {
    for trunk in state.all(Kind::Trunk) {
        let (role, class) = if trunk["port_id"] == port_id {
            ("a parent port", "PortInUseAsTrunkParent")
        } else if trunk
            .list("sub_ports")
            .iter()
            .any(|sub| sub["port_id"] == port_id)
        {
            ("a subport", "PortInUseAsSubPort")
        } else {
            continue;
        };
        let message = format!(
            "Port {port_id} is currently {role} for trunk {}.",
            trunk.id()
        );
        return Err(Refusal::conflict(message).class(class));
    }
    Ok(())
}

fn check_free(state: &State, port_id: &str) -> Answer {
    state.get(Kind::Port, port_id)?;
    check_unused(state, port_id).map_err(|_| {
        let message = format!("Port {port_id} is in use by another trunk.");
        Refusal::conflict(message).class("TrunkPortInUse")
    })
}

fn create(state: &mut State, trunk: &mut Value, _: &Request) -> Answer {
    let parent = trunk.text("port_id");
    check_free(state, parent)?;
    if is_bound(state, parent) {
        let message = format!(
            "Port {parent} is currently in use and is not eligible for use as a parent port."
        );
        return Err(Refusal::conflict(message).class("ParentPortInUse"));
    }
    let mut subports = trunk.list("sub_ports").iter();
    subports.try_for_each(|subport| check_free(state, subport.text("port_id")))
}

fn delete(state: &mut State, trunk: &Value, _: &Request) -> Answer {
    if is_bound(state, trunk.text("port_id")) {
        let message = format!("Trunk {} is currently in use.", trunk.id());
        return Err(Refusal::conflict(message).class("TrunkInUse"));
    }
    state.remove(Kind::Trunk, trunk.id());
    Ok(())
}

pub(super) fn subports(state: &State, id: &str) -> Answer<Value> {
    Ok(json!({"sub_ports": state.get(Kind::Trunk, id)?["sub_ports"]}))
}

pub(super) fn add_subports(state: &mut State, id: &str, request: &Request) -> Answer<Value> {
    for subport in request.body.list("sub_ports") {
        check_free(state, subport.text("port_id"))?;
        state.edit(Kind::Trunk, id, |trunk| {
            trunk.push("sub_ports", subport.clone())
        });
    }
    Ok(show(
        state,
        request,
        Kind::Trunk,
        &*state.get(Kind::Trunk, id)?,
    ))
}

pub(super) fn remove_subports(state: &mut State, id: &str, request: &Request) -> Answer<Value> {
    for subport in request.body.list("sub_ports") {
        let port_id = subport.text("port_id");
        let is_other = |own: &Value| own["port_id"] != port_id;
        if state
            .get(Kind::Trunk, id)?
            .list("sub_ports")
            .iter()
            .all(is_other)
        {
            let message = format!("SubPort {port_id} on trunk {id} could not be found.");
            return Err(Refusal::new(404, message).class("SubPortNotFound"));
        }
        state.edit(Kind::Trunk, id, |trunk| trunk.retain("sub_ports", is_other));
    }
    Ok(show(
        state,
        request,
        Kind::Trunk,
        &*state.get(Kind::Trunk, id)?,
    ))
}
