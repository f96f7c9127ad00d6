//! The request for a new server: its checks, and the build that follows.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::servers::{TASK, ZONE};
use super::{attachments, power};
use crate::cloud::fields::{Fields, entries};
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

/// Of the base64.
const LONGEST_USER_DATA: usize = 65_535;
const LONGEST_METADATA: usize = 255;
const NETWORKS_REQUIRED_MICROVERSION: u32 = 37;
const TAGS_MICROVERSION: u32 = 52;

pub(super) fn create(state: &mut State, server: &mut Value, request: &Request) -> Answer {
    check_form(server, request)?;
    let flavor = state
        .get(Kind::Flavor, server.text("flavorRef"))
        .map_err(as_invalid)?;
    let zone = check_references(state, server)?;
    let hints = &request.body["os:scheduler_hints"];
    if let Some(group) = hints["group"].as_str() {
        state.get(Kind::ServerGroup, group).map_err(as_invalid)?;
    }
    let ports = claim_ports(state, server)?;
    reserve_volumes(state, server)?;

    for (key, private) in [
        ("flavorRef", "_flavor"),
        ("imageRef", "_image"),
        ("user_data", "_user_data"),
    ] {
        let value = server.unset(key);
        server.set(private, value);
    }
    for key in [
        "availability_zone",
        "networks",
        "block_device_mapping_v2",
        "min_count",
        "max_count",
    ] {
        server.unset(key);
    }
    server.merge(json!({
        "status": "BUILD", TASK: "spawning", ZONE: zone, "locked": false,
        "config_drive": if server.flag("config_drive") { "True" } else { "" },
        "_cores": flavor["vcpus"], "_ram": flavor["ram"], "_group": hints["group"], "_ports": ports,
    }));
    let id = server.id().to_owned();
    state.after(state.options.pace.server, move |state| {
        finish_build(state, &id)
    });
    Ok(())
}

/// What is missing in a request's body is a bad request.
fn as_invalid(refusal: Refusal) -> Refusal {
    Refusal::invalid(refusal.message)
}

fn check_form(server: &Value, request: &Request) -> Answer {
    let invalid = |field: &str, problem: &str| {
        let message = format!("Invalid input for field/attribute {field}. {problem}");
        Err(Refusal::invalid(message))
    };
    // Nova really quotes the user data, keys and all.
    let data = server.text("user_data");
    if data.len() > LONGEST_USER_DATA {
        return invalid("user_data", &format!("Value: {data}. '{data}' is too long"));
    }
    if BASE64_STANDARD.decode(data).is_err() {
        return invalid(
            "user_data",
            &format!("Value: {data}. '{data}' is not a 'base64'"),
        );
    }
    if request.microversion < TAGS_MICROVERSION && !request.body["server"]["tags"].is_null() {
        return invalid(
            "server",
            "Additional properties are not allowed ('tags' was unexpected)",
        );
    }
    if request.microversion >= NETWORKS_REQUIRED_MICROVERSION && server["networks"].is_null() {
        return invalid("server", "'networks' is a required property");
    }
    let fits = |text: &str| text.chars().count() <= LONGEST_METADATA;
    let mut metadata = entries(&server["metadata"]);
    if !metadata.all(|(key, value)| fits(key) && value.as_str().is_some_and(fits)) {
        return invalid(
            "metadata",
            "Keys and values are strings of at most 255 characters.",
        );
    }
    if server.text("name").is_empty() {
        return invalid("name", "Value: . '' is too short");
    }
    if server["min_count"] != 1 || server["max_count"] != 1 {
        return Err(Refusal::not_simulated("several servers in one request"));
    }
    Ok(())
}

/// Returns the server's zone.
fn check_references(state: &State, server: &Value) -> Answer<String> {
    let image = server.text("imageRef");
    let mut devices = server.list("block_device_mapping_v2").iter();
    if image.is_empty() && !devices.any(is_boot_volume) {
        return Err(Refusal::invalid("Missing imageRef attribute"));
    }
    if !image.is_empty() && state.find(Kind::Image, image).is_none() {
        return Err(Refusal::invalid("Can not find requested image"));
    }
    let key = server["key_name"].as_str();
    if key.is_some_and(|name| state.first(Kind::KeyPair, "name", name).is_none()) {
        return Err(Refusal::invalid("Invalid key_name provided."));
    }
    let zone = match server.text("availability_zone") {
        "" => state.all(Kind::Zone).next().cloned(),
        name => state.first(Kind::Zone, "name", name),
    };
    zone.map(|zone| zone.text("name").to_owned())
        .ok_or_else(|| Refusal::invalid("The requested availability zone is not available"))
}

fn is_boot_volume(device: &Value) -> bool {
    let index = &device["boot_index"];
    device["destination_type"] == "volume" && (index == 0 || index == "0")
}

/// The IDs of the server's ports. Nova makes one for each network that is named without.
fn claim_ports(state: &mut State, server: &Value) -> Answer<Vec<String>> {
    if !server["networks"].is_array() && server["networks"] != "none" {
        return Err(Refusal::not_simulated("choosing a server's network"));
    }
    let claim = |network: &Value| {
        let id = network.text("port");
        if id.is_empty() {
            let wish = network
                .get("fixed_ip")
                .map(|ip| json!([{"ip_address": ip}]));
            let port =
                json!({"network_id": network["uuid"], "fixed_ips": wish, "_made_by_nova": true});
            return Ok(state
                .create(Kind::Port, port)
                .map_err(as_invalid)?
                .id()
                .to_owned());
        }
        match state.find(Kind::Port, id) {
            None => Err(Refusal::invalid(format!(
                "Port id {id} could not be found."
            ))),
            Some(port) if port.text("device_id").is_empty() => Ok(id.to_owned()),
            Some(_) => Err(Refusal::conflict(format!("Port {id} is still in use."))),
        }
    };
    server.list("networks").iter().map(claim).collect()
}

fn reserve_volumes(state: &mut State, server: &Value) -> Answer {
    for device in server.list("block_device_mapping_v2") {
        match (device.text("source_type"), device.text("destination_type")) {
            ("image" | "blank", "local") => continue,
            ("volume", "volume") => {}
            _ => return Err(Refusal::not_simulated("volumes that Nova creates")),
        }
        let id = device.text("uuid");
        let volume = state.find(Kind::Volume, id).ok_or_else(|| {
            Refusal::invalid(format!(
                "Block Device Mapping is Invalid: failed to get volume {id}."
            ))
        })?;
        if is_boot_volume(device) && volume["bootable"] != "true" {
            return Err(Refusal::invalid(format!(
                "Block Device {id} is not bootable."
            )));
        }
        attachments::reserve(state, server, &volume, device)?;
        state.set(
            Kind::Volume,
            id,
            json!({"_is_root": is_boot_volume(device)}),
        );
    }
    Ok(())
}

fn finish_build(state: &mut State, id: &str) {
    let server = state.find(Kind::Server, id);
    let Some(server) = server.filter(|server| server[TASK] == "spawning") else {
        return;
    };
    let fate = state.dice.for_server();
    if fate.no_valid_host {
        let message = "No valid host was found. There are not enough hosts available.";
        let fault = json!({"code": 500, "message": message, "created": Service::Compute.now()});
        state.set(
            Kind::Server,
            id,
            json!({"status": "ERROR", TASK: null, "fault": fault}),
        );
        return;
    }
    attachments::plug_in(state, &server);
    state.set(Kind::Server, id, json!({"_never_joins": fate.never_joins}));
    power::switch_on(state, id);
}
