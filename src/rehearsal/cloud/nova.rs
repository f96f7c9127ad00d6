//! Nova.

mod attachments;
mod launch;
pub(super) mod power;
pub(super) mod servers;

use serde_json::{Value, json};

use super::fields::{Fields, has_word};
use super::kind::Rules;
use super::message::{Reply, Request};
use super::refusal::{Answer, Refusal};
use super::state::State;
use super::{Kind, Service};

/// From here on, a server group has one `policy`, not a list of `policies`.
const SINGLE_POLICY_MICROVERSION: u32 = 64;

pub(super) const FLAVOR: Rules = Rules {
    service: Service::Compute,
    path: "flavors",
    singular: "flavor",
    plural: "flavors",
    label: "Flavor",
    defaults: || {
        json!({
            "name": "", "vcpus": 0, "ram": 0, "disk": 40, "swap": 0, "rxtx_factor": 1.0,
            "OS-FLV-EXT-DATA:ephemeral": 0, "os-flavor-access:is_public": true, "extra_specs": {},
        })
    },
    filters: "is_public",
    ..Rules::READ_ONLY
};

pub(super) const KEY_PAIR: Rules = Rules {
    service: Service::Compute,
    path: "os-keypairs",
    singular: "keypair",
    plural: "keypairs",
    label: "Keypair",
    paged: false,
    defaults: || json!({"name": "", "type": "ssh", "public_key": "", "fingerprint": ""}),
    ..Rules::READ_ONLY
};

pub(super) const ZONE: Rules = Rules {
    service: Service::Compute,
    path: "os-availability-zone",
    plural: "availabilityZoneInfo",
    label: "Availability zone",
    paged: false,
    present: |_, zone, _| {
        *zone = json!({"zoneName": zone["name"], "zoneState": {"available": true}, "hosts": null});
    },
    ..Rules::READ_ONLY
};

pub(super) const SERVER_GROUP: Rules = Rules {
    service: Service::Compute,
    path: "os-server-groups",
    singular: "server_group",
    plural: "server_groups",
    label: "Instance group",
    paged: false,
    defaults: || json!({"name": "", "policy": "soft-anti-affinity", "policies": []}),
    required: "name",
    create: Some(create_group),
    delete: Some(|state, group, _| {
        state.remove(Kind::ServerGroup, group.id());
        Ok(())
    }),
    present: |state, group, request| {
        let members = state.having(Kind::Server, "_group", group.id());
        group.set(
            "members",
            Value::from_iter(members.iter().map(|server| server.id())),
        );
        if request.microversion < SINGLE_POLICY_MICROVERSION {
            let policy = group.unset("policy");
            group.set("policies", vec![policy]);
        }
    },
    ..Rules::READ_ONLY
};

fn create_group(_: &mut State, group: &mut Value, _: &Request) -> Answer {
    if let Some(policy) = group.unset("policies").get(0) {
        group.set("policy", policy.clone());
    }
    let policies = "affinity anti-affinity soft-affinity soft-anti-affinity";
    if !has_word(policies, group.text("policy")) {
        return Err(Refusal::invalid(
            "Invalid input for field/attribute policy.",
        ));
    }
    Ok(())
}

/// The calls that are not those of a collection.
pub(super) fn serve(state: &mut State, request: &Request, route: &[&str]) -> Option<Answer<Reply>> {
    let ["servers", id, rest @ ..] = route else {
        return None;
    };
    if matches!(rest, [] | ["tags", ..]) {
        return None;
    }
    let answer = |server: &Value, state: &mut State| match (request.method.as_str(), rest) {
        ("POST", ["action"]) => power::act(state, server, &request.body),
        ("GET", ["os-interface"]) => Ok(attachments::list_ports(state, server)),
        ("DELETE", ["os-interface", port]) => attachments::detach_port(state, server, port),
        ("GET", ["os-volume_attachments"]) => Ok(attachments::list_volumes(state, server)),
        ("POST", ["os-volume_attachments"]) => attachments::attach_volume(state, server, request),
        ("DELETE", ["os-volume_attachments", volume]) => {
            attachments::detach_volume(state, server, volume)
        }
        _ => Err(request.no_route()),
    };
    let server = state.get(Kind::Server, id);
    Some(server.and_then(|server| answer(&server, state)))
}
