//! Which servers a connection would reach. Security groups and allowed CIDRs are not enforced.

use std::net::SocketAddr;

use serde_json::Value;

use super::fields::Fields;
use super::state::{Item, State};
use super::{Kind, Route};

pub(super) fn follow(state: &State, target: SocketAddr) -> Route {
    let address = target.ip().to_string();
    let ports = match state.first(Kind::FloatingIp, "floating_ip_address", &address) {
        Some(floating) => Vec::from_iter(state.find(Kind::Port, floating.text("port_id"))),
        None => match holders(state, &address) {
            ports if ports.is_empty() => return Route::Unknown,
            ports => ports,
        },
    };
    let behind = |port: &Item| match state.first(Kind::LoadBalancer, "vip_port_id", port.id()) {
        Some(balancer) => members(state, &balancer, target.port()),
        None => {
            let ports = sharers(state, port).into_iter().chain([port.clone()]);
            Vec::from_iter(ports.filter_map(|it| running_server(state, &it, target.port())))
        }
    };
    Route::Servers(ports.iter().flat_map(behind).collect())
}

/// The ports that have the address, or may take it as a virtual one.
fn holders(state: &State, address: &str) -> Vec<Item> {
    let holds = |port: &&Item| {
        let pairs = port.list("allowed_address_pairs");
        let mut entries = port.list("fixed_ips").iter().chain(pairs);
        entries.any(|entry| entry.text("ip_address").split('/').next() == Some(address))
    };
    state.all(Kind::Port).filter(holds).cloned().collect()
}

/// Where a port only reserves a virtual address, the ports on its network that may take it.
fn sharers(state: &State, port: &Value) -> Vec<Item> {
    let reserved = port
        .list("fixed_ips")
        .first()
        .filter(|_| port.text("device_id").is_empty());
    let mut ports = reserved.map_or(Vec::new(), |it| holders(state, it.text("ip_address")));
    ports.retain(|other| other["network_id"] == port["network_id"]);
    ports
}

fn running_server(state: &State, port: &Value, number: u16) -> Option<(String, u16)> {
    let server = state.find(Kind::Server, port.text("device_id"))?;
    (server.text("status") == "ACTIVE").then(|| (server.id().to_owned(), number))
}

fn members(state: &State, balancer: &Value, number: u16) -> Vec<(String, u16)> {
    let listeners = state.having(Kind::Listener, "loadbalancer_id", balancer.id());
    let listener = listeners.iter().find(|own| own["protocol_port"] == number);
    let pool = listener.map_or("", |listener| listener.text("default_pool_id"));
    let reach = |member: &Item| {
        // Clusters in one project often have the same addresses on networks of their own.
        let subnet = state.find(Kind::Subnet, member.text("subnet_id"));
        let network = match &subnet {
            Some(subnet) => subnet.text("network_id"),
            None => balancer.text("vip_network_id"),
        };
        let ports = holders(state, member.text("address"));
        let port = ports.iter().find(|port| port["network_id"] == network)?;
        running_server(state, port, member.number("protocol_port").try_into().ok()?)
    };
    let members = state.having(Kind::Member, "_pool_id", pool);
    members.iter().filter_map(reach).collect()
}
