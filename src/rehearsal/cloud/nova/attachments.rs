//! A server's ports and volumes.

use serde_json::{Value, json};

use super::power::check_state;
use super::servers::ZONE;
use crate::cloud::fields::Fields;
use crate::cloud::message::{Reply, Request};
use crate::cloud::neutron::{self, trunks};
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::{Item, State};
use crate::cloud::{Kind, cinder};

const SETTLED: &str = "ACTIVE SHUTOFF";

/// In the order in which the server asked for them.
pub(super) fn ports(state: &State, server: &Value) -> Vec<Item> {
    let ports = server
        .texts("_ports")
        .filter_map(|id| state.find(Kind::Port, id));
    ports
        .filter(|port| port["device_id"] == server.id())
        .collect()
}

/// Gives a server that has found a host its ports and volumes.
pub(super) fn plug_in(state: &mut State, server: &Value) {
    let owner = format!("compute:{}", server.text(ZONE));
    for id in server.texts("_ports") {
        let bound = json!({"device_id": server.id(), "device_owner": owner, "status": "ACTIVE"});
        state.set(Kind::Port, id, bound);
    }
    for volume in state.having(Kind::Volume, "_server", server.id()) {
        connect(state, server, volume.id());
    }
}

/// Frees all that a deleted server had, and deletes what goes with it.
pub(super) fn unplug(state: &mut State, server: &Value) {
    for id in server.texts("_ports") {
        release_port(state, server, id);
    }
    for volume in state.having(Kind::Volume, "_server", server.id()) {
        cinder::release(state, volume.id(), volume.flag("_delete_on_termination"));
    }
}

fn release_port(state: &mut State, server: &Value, id: &str) {
    let Some(port) = state.find(Kind::Port, id) else {
        return;
    };
    if port.flag("_made_by_nova") && trunks::check_unused(state, id).is_ok() {
        neutron::ports::remove(state, id);
    } else if port["device_id"] == server.id() {
        let free = json!({"device_id": "", "device_owner": "", "status": "DOWN"});
        state.set(Kind::Port, id, free);
    }
}

pub(super) fn list_ports(state: &State, server: &Value) -> Reply {
    let describe = |port: Item| {
        json!({
            "port_id": port.id(), "net_id": port["network_id"], "mac_addr": port["mac_address"],
            "port_state": port["status"], "fixed_ips": port["fixed_ips"],
        })
    };
    let interfaces = Value::from_iter(ports(state, server).into_iter().map(describe));
    Reply::ok(json!({"interfaceAttachments": interfaces}))
}

pub(super) fn detach_port(state: &mut State, server: &Value, id: &str) -> Answer<Reply> {
    check_state(server, "detach_interface", SETTLED)?;
    if !ports(state, server).iter().any(|port| port.id() == id) {
        return Err(Refusal::new(404, format!("Port {id} is not attached")));
    }
    let (server, id) = (server.clone(), id.to_owned());
    state.after(state.options.pace.server, move |state| {
        release_port(state, &server, &id)
    });
    Ok(Reply::empty(202))
}

/// `request` may say `delete_on_termination`.
pub(super) fn reserve(
    state: &mut State,
    server: &Value,
    volume: &Value,
    request: &Value,
) -> Answer {
    let status = volume.text("status");
    if status != "available" {
        return Err(Refusal::invalid(format!(
            "Invalid volume: volume '{}' status must be 'available'. Currently in '{status}'",
            volume.id()
        )));
    }
    let reserved = json!({
        "status": "reserved", "_server": server.id(), "_is_root": false,
        "_delete_on_termination": request.flag("delete_on_termination"),
    });
    state.set(Kind::Volume, volume.id(), reserved);
    Ok(())
}

fn connect(state: &mut State, server: &Value, volume_id: &str) {
    let volumes = state.having(Kind::Volume, "_server", server.id());
    let Some(volume) = volumes.iter().find(|volume| volume.id() == volume_id) else {
        return;
    };
    let first = if volume.flag("_is_root") { 'a' } else { 'b' };
    let is_free = |name: &String| {
        volumes
            .iter()
            .all(|own| own["attachments"][0]["device"] != *name)
    };
    let device = (first..='z')
        .map(|letter| format!("/dev/vd{letter}"))
        .find(is_free);
    let attachment = json!({
        "id": volume_id, "volume_id": volume_id, "server_id": server.id(), "device": device,
    });
    state.set(
        Kind::Volume,
        volume_id,
        json!({"status": "in-use", "attachments": [attachment]}),
    );
}

fn describe_volume(server: &Value, volume: &Value) -> Value {
    json!({
        "id": volume.id(), "volumeId": volume.id(), "serverId": server.id(),
        "device": volume["attachments"][0]["device"],
    })
}

pub(super) fn list_volumes(state: &State, server: &Value) -> Reply {
    let volumes = state.having(Kind::Volume, "_server", server.id());
    let attachments = volumes.iter().map(|volume| describe_volume(server, volume));
    Reply::ok(json!({"volumeAttachments": Value::from_iter(attachments)}))
}

pub(super) fn attach_volume(state: &mut State, server: &Value, request: &Request) -> Answer<Reply> {
    let attachment = request.object("volumeAttachment")?;
    check_state(server, "attach_volume", SETTLED)?;
    let volume = state.get(Kind::Volume, attachment.text("volumeId"))?;
    reserve(state, server, &volume, attachment)?;
    let reply = Reply::ok(json!({"volumeAttachment": describe_volume(server, &volume)}));
    let server = server.clone();
    state.after(state.options.pace.volume, move |state| {
        connect(state, &server, volume.id())
    });
    Ok(reply)
}

pub(super) fn detach_volume(state: &mut State, server: &Value, id: &str) -> Answer<Reply> {
    let volume = state.get(Kind::Volume, id)?;
    if volume["_server"] != server.id() {
        let message = format!("Instance {} is not attached to volume {id}", server.id());
        return Err(Refusal::new(404, message));
    }
    if volume.flag("_is_root") {
        return Err(Refusal::invalid("Cannot detach a root device volume"));
    }
    check_state(server, "detach_volume", SETTLED)?;
    if volume["status"] != "in-use" {
        return Err(Refusal::invalid(
            "Invalid volume: Unable to detach volume. Volume status must be 'in-use' and \
             attach_status must be 'attached' to detach.",
        ));
    }
    state.set(Kind::Volume, id, json!({"status": "detaching"}));
    state.after(state.options.pace.volume, move |state| {
        cinder::release(state, volume.id(), false)
    });
    Ok(Reply::empty(202))
}
