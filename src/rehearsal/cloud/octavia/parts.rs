//! Listeners, pools, members and health monitors.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{BALANCER, STATUS, begin_change, neutron_resource, references, validation_failure};
use crate::cloud::fields::Fields;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

const PART: Rules = Rules {
    service: Service::LoadBalancer,
    filters: "provisioning_status operating_status load_balancer_id",
    update: |state, _, part| {
        part.set(STATUS, "PENDING_UPDATE");
        begin_change(state, part.text(BALANCER))
    },
    ..Rules::READ_ONLY
};

pub(in crate::cloud) const LISTENER: Rules = Rules {
    path: "lbaas/listeners",
    singular: "listener",
    plural: "listeners",
    label: "Listener",
    defaults: || {
        json!({
            "name": "", "description": "", "tags": [], "admin_state_up": true,
            "loadbalancer_id": "", "protocol": "", "protocol_port": 0, "allowed_cidrs": null,
            "connection_limit": -1, "timeout_client_data": 50_000, "timeout_member_data": 50_000,
        })
    },
    required: "loadbalancer_id protocol protocol_port",
    updatable: "name description tags admin_state_up allowed_cidrs connection_limit \
                timeout_client_data timeout_member_data",
    create: Some(create_listener),
    delete: Some(|state, part, _| begin_deleting(state, Kind::Listener, part)),
    ..PART
};

pub(in crate::cloud) const POOL: Rules = Rules {
    path: "lbaas/pools",
    singular: "pool",
    plural: "pools",
    label: "Pool",
    defaults: || {
        json!({
            "name": "", "description": "", "tags": [], "admin_state_up": true,
            "listener_id": "", "loadbalancer_id": "", "protocol": "", "lb_algorithm": "",
        })
    },
    required: "protocol lb_algorithm",
    updatable: "name description tags admin_state_up lb_algorithm",
    create: Some(create_pool),
    delete: Some(|state, part, _| begin_deleting(state, Kind::Pool, part)),
    present: |state, pool, _| {
        let monitor = state.first(Kind::HealthMonitor, "pool_id", pool.id());
        pool.merge(json!({
            "listeners": references(&state.having(Kind::Listener, "default_pool_id", pool.id())),
            "members": references(&state.having(Kind::Member, "_pool_id", pool.id())),
            "healthmonitor_id": monitor.as_ref().map(|monitor| monitor.id()),
        }));
    },
    ..PART
};

pub(in crate::cloud) const MEMBER: Rules = Rules {
    path: "lbaas/pools/*/members",
    parent: Some((Kind::Pool, "_pool_id")),
    singular: "member",
    plural: "members",
    label: "Member",
    defaults: || {
        json!({
            "name": "", "tags": [], "admin_state_up": true, "address": "", "protocol_port": 0,
            "subnet_id": null, "weight": 1, "backup": false,
        })
    },
    required: "address protocol_port",
    updatable: "name tags admin_state_up weight backup",
    create: Some(create_member),
    delete: Some(|state, part, _| begin_deleting(state, Kind::Member, part)),
    ..PART
};

pub(in crate::cloud) const MONITOR: Rules = Rules {
    path: "lbaas/healthmonitors",
    singular: "healthmonitor",
    plural: "healthmonitors",
    label: "Health Monitor",
    defaults: || {
        json!({
            "name": "", "tags": [], "admin_state_up": true, "pool_id": "", "type": "",
            "delay": 0, "timeout": 0, "max_retries": 0, "max_retries_down": 3,
        })
    },
    required: "pool_id type delay timeout max_retries",
    updatable: "name tags admin_state_up delay timeout max_retries max_retries_down",
    create: Some(create_monitor),
    delete: Some(|state, part, _| begin_deleting(state, Kind::HealthMonitor, part)),
    ..PART
};

fn begin_creating(state: &mut State, part: &mut Value, balancer_id: &str) -> Answer {
    part.merge(
        json!({BALANCER: balancer_id, STATUS: "PENDING_CREATE", "operating_status": "OFFLINE"}),
    );
    begin_change(state, balancer_id)
}

fn begin_deleting(state: &mut State, kind: Kind, part: &Value) -> Answer {
    state.set(kind, part.id(), json!({STATUS: "PENDING_DELETE"}));
    begin_change(state, part.text(BALANCER))
}

/// A pool takes its members and its monitor with it.
pub(super) fn remove(state: &mut State, kind: Kind, part: &Value) {
    let id = part.id();
    if kind == Kind::Pool {
        state.remove_having(Kind::Member, "_pool_id", id);
        state.remove_having(Kind::HealthMonitor, "pool_id", id);
        for listener in state.having(Kind::Listener, "default_pool_id", id) {
            state.set(
                Kind::Listener,
                listener.id(),
                json!({"default_pool_id": null}),
            );
        }
    }
    state.remove(kind, id);
}

fn invalid_field(field: &str) -> Refusal {
    Refusal::invalid(format!("Invalid input for field/attribute {field}."))
}

fn port_number(part: &Value) -> Answer<u64> {
    match part.number("protocol_port") {
        port @ 1..=65535 => Ok(port),
        _ => Err(invalid_field("protocol_port")),
    }
}

fn create_listener(state: &mut State, listener: &mut Value, _: &Request) -> Answer {
    let port = port_number(listener)?;
    let balancer_id = listener.text("loadbalancer_id").to_owned();
    listener.merge(json!({"loadbalancers": [{"id": balancer_id}], "default_pool_id": null}));
    begin_creating(state, listener, &balancer_id)?;
    let protocol = listener.text("protocol");
    let siblings = state.having(Kind::Listener, BALANCER, &balancer_id);
    if siblings
        .iter()
        .any(|other| other["protocol_port"] == port && other["protocol"] == protocol)
    {
        return Err(Refusal::conflict(format!(
            "Another Listener on this Load Balancer is already using protocol {protocol} \
             and protocol_port {port}"
        )));
    }
    Ok(())
}

fn create_pool(state: &mut State, pool: &mut Value, _: &Request) -> Answer {
    let balancer_id = match (pool.text("listener_id"), pool.text("loadbalancer_id")) {
        ("", "") => {
            let detail = "Must provide at least one of: loadbalancer_id, listener_id";
            return Err(validation_failure(detail));
        }
        ("", id) => id.to_owned(),
        (id, _) => {
            let listener = state.get(Kind::Listener, id)?;
            if !listener["default_pool_id"].is_null() {
                return Err(Refusal::conflict(
                    "This listener already has a default pool",
                ));
            }
            state.set(Kind::Listener, id, json!({"default_pool_id": pool.id()}));
            listener.text(BALANCER).to_owned()
        }
    };
    pool.unset("listener_id");
    pool.merge(json!({"loadbalancer_id": balancer_id, "loadbalancers": [{"id": balancer_id}]}));
    begin_creating(state, pool, &balancer_id)
}

fn create_member(state: &mut State, member: &mut Value, _: &Request) -> Answer {
    let port = port_number(member)?;
    let address: IpAddr = member
        .text("address")
        .parse()
        .map_err(|_| invalid_field("address"))?;
    if let Some(subnet) = member["subnet_id"].as_str() {
        neutron_resource(state, Kind::Subnet, subnet)?;
    }
    let pool = state.get(Kind::Pool, member.text("_pool_id"))?;
    begin_creating(state, member, pool.text(BALANCER))?;
    let siblings = state.having(Kind::Member, "_pool_id", pool.id());
    let is_same =
        |other: &Value| other["address"] == member["address"] && other["protocol_port"] == port;
    if siblings.iter().any(|other| is_same(other)) {
        return Err(Refusal::conflict(format!(
            "Another member on this pool is already using ip {address} on protocol_port {port}"
        )));
    }
    Ok(())
}

fn create_monitor(state: &mut State, monitor: &mut Value, _: &Request) -> Answer {
    if !(1..=10).contains(&monitor.number("max_retries")) {
        return Err(invalid_field("max_retries"));
    }
    let pool = state.get(Kind::Pool, monitor.text("pool_id"))?;
    monitor.set("pools", json!([{"id": pool.id()}]));
    begin_creating(state, monitor, pool.text(BALANCER))?;
    match state.first(Kind::HealthMonitor, "pool_id", pool.id()) {
        Some(_) => Err(Refusal::conflict("This pool already has a health monitor")),
        None => Ok(()),
    }
}
