//! Octavia: load balancers, which are immutable while any change to them is pending.

pub(super) mod parts;

use serde_json::{Value, json};

use super::fields::Fields;
use super::kind::Rules;
use super::message::Request;
use super::neutron::ports;
use super::refusal::{Answer, Refusal};
use super::state::{Item, State};
use super::{Kind, Service};

pub(super) const DEFAULT_PROVIDER: &str = "amphora";
const STATUS: &str = "provisioning_status";
/// The field in which every part names its load balancer.
const BALANCER: &str = "_load_balancer_id";
const PARTS: [Kind; 4] = [
    Kind::Listener,
    Kind::Pool,
    Kind::Member,
    Kind::HealthMonitor,
];

pub(super) const LOAD_BALANCER: Rules = Rules {
    service: Service::LoadBalancer,
    path: "lbaas/loadbalancers",
    singular: "loadbalancer",
    plural: "loadbalancers",
    label: "Load Balancer",
    defaults: || {
        json!({
            "name": "", "description": "", "tags": [], "admin_state_up": true,
            "vip_subnet_id": "", "vip_network_id": "", "vip_address": "",
            "provider": DEFAULT_PROVIDER, "flavor_id": null, "availability_zone": null,
        })
    },
    updatable: "name description tags admin_state_up",
    filters: "provisioning_status operating_status vip_port_id",
    create: Some(create),
    update: |state, _, balancer| {
        begin_change(state, balancer.id())?;
        balancer.set(STATUS, "PENDING_UPDATE");
        Ok(())
    },
    delete: Some(delete),
    present: |state, balancer, _| {
        for (kind, key) in [(Kind::Listener, "listeners"), (Kind::Pool, "pools")] {
            balancer.set(
                key,
                references(&state.having(kind, BALANCER, balancer.id())),
            );
        }
    },
    ..Rules::READ_ONLY
};

pub(super) const PROVIDER: Rules = Rules {
    service: Service::LoadBalancer,
    path: "lbaas/providers",
    plural: "providers",
    label: "Provider",
    paged: false,
    defaults: || json!({"name": "", "description": ""}),
    ..Rules::READ_ONLY
};

pub(super) const FLAVOR: Rules = Rules {
    service: Service::LoadBalancer,
    path: "lbaas/flavors",
    singular: "flavor",
    plural: "flavors",
    label: "Flavor",
    defaults: || json!({"name": "", "description": "", "enabled": true}),
    ..Rules::READ_ONLY
};

pub(super) const ZONE: Rules = Rules {
    path: "lbaas/availabilityzones",
    singular: "availability_zone",
    plural: "availability_zones",
    label: "Availability Zone",
    ..FLAVOR
};

fn references(items: &[Item]) -> Value {
    items.iter().map(|item| json!({"id": item.id()})).collect()
}

fn validation_failure(detail: &str) -> Refusal {
    Refusal::invalid(format!("Validation failure: {detail}"))
}

/// Something of Neutron's that a request names.
fn neutron_resource(state: &State, kind: Kind, id: &str) -> Answer<Item> {
    let missing = || Refusal::invalid(format!("{} {id} not found.", kind.rules().label));
    state.find(kind, id).ok_or_else(missing)
}

fn create(state: &mut State, balancer: &mut Value, _: &Request) -> Answer {
    let provider = balancer.text("provider");
    if state
        .first(Kind::BalancerProvider, "name", provider)
        .is_none()
    {
        return Err(Refusal::invalid(format!(
            "Provider '{provider}' is not enabled."
        )));
    }
    let choices = [
        ("flavor_id", Kind::BalancerFlavor, "id"),
        ("availability_zone", Kind::BalancerZone, "name"),
    ];
    for (field, kind, key) in choices {
        let choice = balancer[field].as_str();
        if choice.is_some_and(|choice| state.first(kind, key, choice).is_none()) {
            return Err(validation_failure(&format!("Invalid {field}.")));
        }
    }
    let subnet_id = balancer.text("vip_subnet_id");
    let network_id = match (subnet_id, balancer.text("vip_network_id")) {
        ("", "") => {
            let detail = "VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.";
            return Err(validation_failure(detail));
        }
        (_, "") => neutron_resource(state, Kind::Subnet, subnet_id)?["network_id"].clone(),
        (_, id) => neutron_resource(state, Kind::Network, id)?["id"].clone(),
    };
    let id = balancer.id().to_owned();
    let port = json!({
        "name": format!("octavia-lb-{id}"), "device_id": format!("lb-{id}"),
        "device_owner": "Octavia", "network_id": network_id, "security_groups": [],
        "fixed_ips": [{"subnet_id": subnet_id, "ip_address": balancer["vip_address"]}],
    });
    let port = state.create(Kind::Port, port)?;
    let vip = &port["fixed_ips"][0];
    balancer.merge(json!({
        "vip_port_id": port.id(), "vip_network_id": network_id,
        "vip_subnet_id": vip["subnet_id"], "vip_address": vip["ip_address"],
        STATUS: "PENDING_CREATE", "operating_status": "OFFLINE",
    }));
    match state.dice.breaks_load_balancers() {
        true => state.after(state.options.pace.load_balancer, move |state| {
            state.set(Kind::LoadBalancer, &id, json!({STATUS: "ERROR"}));
        }),
        false => finish_later(state, id),
    }
    Ok(())
}

fn delete(state: &mut State, balancer: &Value, request: &Request) -> Answer {
    let id = balancer.id().to_owned();
    let has_parts = PARTS
        .iter()
        .any(|&kind| state.first(kind, BALANCER, &id).is_some());
    if has_parts && !request.is_set("cascade") {
        let detail = format!("Cannot delete Load Balancer {id} - it has children");
        return Err(validation_failure(&detail));
    }
    let status = balancer.text(STATUS);
    if !matches!(status, "ACTIVE" | "ERROR") {
        let message = format!("Invalid state {status} of loadbalancer resource {id}");
        return Err(Refusal::conflict(message));
    }
    state.set(Kind::LoadBalancer, &id, json!({STATUS: "PENDING_DELETE"}));
    let port = balancer.text("vip_port_id").to_owned();
    state.after(state.options.pace.load_balancer, move |state| {
        for kind in PARTS {
            state.remove_having(kind, BALANCER, &id);
        }
        ports::remove(state, &port);
        state.remove(Kind::LoadBalancer, &id);
    });
    Ok(())
}

/// Makes the load balancer pending, unless it already is.
fn begin_change(state: &mut State, id: &str) -> Answer {
    if state.get(Kind::LoadBalancer, id)?[STATUS] != "ACTIVE" {
        let message = format!("Load Balancer {id} is immutable and cannot be updated.");
        return Err(Refusal::conflict(message));
    }
    state.set(Kind::LoadBalancer, id, json!({STATUS: "PENDING_UPDATE"}));
    finish_later(state, id.to_owned());
    Ok(())
}

fn finish_later(state: &mut State, id: String) {
    state.after(state.options.pace.load_balancer, move |state| {
        let done = json!({STATUS: "ACTIVE", "operating_status": "ONLINE"});
        for kind in PARTS {
            for part in state.having(kind, BALANCER, &id) {
                match part.text(STATUS) {
                    "PENDING_DELETE" => parts::remove(state, kind, &part),
                    _ => state.set(kind, part.id(), done.clone()),
                }
            }
        }
        state.set(Kind::LoadBalancer, &id, done);
    });
}
