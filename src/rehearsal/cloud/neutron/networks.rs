//! Networks and subnets.

use std::net::IpAddr;

use ipnet::{IpAdd, IpNet, IpSub};
use serde_json::{Value, json};

use super::addresses::{self, is_on_subnet, range_of, usable};
use super::invalid_input;
use crate::cloud::fields::Fields;
use crate::cloud::kind::Rules;
use crate::cloud::message::Request;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::State;
use crate::cloud::{Kind, Service};

pub(in crate::cloud) const NETWORK: Rules = Rules {
    service: Service::Network,
    path: "networks",
    singular: "network",
    plural: "networks",
    label: "Network",
    defaults: || {
        json!({
            "name": "", "admin_state_up": true, "port_security_enabled": true, "mtu": 1450,
        })
    },
    updatable: "name admin_state_up port_security_enabled mtu",
    filters: "status shared router:external",
    create: Some(|_, network, _| {
        let is_external = network.flag("router:external");
        network.merge(json!({"status": "ACTIVE", "shared": false, "router:external": is_external}));
        Ok(())
    }),
    delete: Some(delete_network),
    present: |state, network, _| {
        let subnets = state.having(Kind::Subnet, "network_id", network.id());
        network.set(
            "subnets",
            Value::from_iter(subnets.iter().map(|subnet| subnet.id())),
        );
    },
    ..Rules::READ_ONLY
};

pub(in crate::cloud) const SUBNET: Rules = Rules {
    service: Service::Network,
    path: "subnets",
    singular: "subnet",
    plural: "subnets",
    label: "Subnet",
    defaults: || {
        json!({
            "name": "", "network_id": "", "ip_version": 4, "cidr": "", "gateway_ip": "",
            "allocation_pools": [], "dns_nameservers": [], "host_routes": [], "enable_dhcp": true,
            "ipv6_address_mode": null, "ipv6_ra_mode": null,
        })
    },
    required: "network_id ip_version cidr",
    updatable: "name dns_nameservers host_routes enable_dhcp",
    create: Some(create_subnet),
    delete: Some(delete_subnet),
    ..Rules::READ_ONLY
};

fn delete_network(state: &mut State, network: &Value, _: &Request) -> Answer {
    let id = network.id();
    let ports = state.having(Kind::Port, "network_id", id);
    if !ports.is_empty() {
        let ports = Vec::from_iter(ports.iter().map(|port| port.id())).join(",");
        let message = format!(
            "Unable to complete operation on network {id}. There are one or more ports still in \
             use on the network, id for these ports is: {ports}."
        );
        return Err(Refusal::conflict(message).class("NetworkInUse"));
    }
    state.remove_having(Kind::Subnet, "network_id", id);
    state.remove(Kind::Network, id);
    Ok(())
}

fn create_subnet(state: &mut State, subnet: &mut Value, _: &Request) -> Answer {
    let network = state.get(Kind::Network, subnet.text("network_id"))?;
    let cidr = subnet.text("cidr");
    let invalid = || invalid_input(&format!("'{cidr}' is not a valid IP subnet"));
    let range = range_of(subnet).ok_or_else(invalid)?.trunc();
    let version = if range.addr().is_ipv4() { 4 } else { 6 };
    if subnet["ip_version"] != version {
        let reason = format!("cidr '{cidr}' does not match the ip_version");
        return Err(invalid_input(&reason));
    }
    let siblings = state.having(Kind::Subnet, "network_id", network.id());
    let mut others = siblings.iter().filter_map(|sibling| range_of(sibling));
    if others.any(|other| other.contains(&range) || range.contains(&other)) {
        return Err(invalid_input(&format!(
            "Requested subnet with cidr: {cidr} for network: {} overlaps with another subnet",
            network.id()
        )));
    }
    for server in subnet.texts("dns_nameservers") {
        addresses::parse(server)?;
    }
    let gateway = match subnet["gateway_ip"].as_str() {
        None => None,
        Some("") => usable(range).next(),
        Some(text) => Some(addresses::parse(text)?),
    };
    let pools = match subnet.list("allocation_pools") {
        [] => default_pools(range, gateway),
        pools => check_pools(pools, range, gateway).map(|()| pools.to_vec())?,
    };
    subnet.merge(json!({
        "cidr": range.to_string(), "gateway_ip": gateway, "allocation_pools": pools,
    }));
    Ok(())
}

/// Every usable address but the gateway.
fn default_pools(range: IpNet, gateway: Option<IpAddr>) -> Vec<Value> {
    let Some((first, last)) = usable(range).next().zip(usable(range).next_back()) else {
        return Vec::new();
    };
    let pools = match gateway.filter(|gateway| range.contains(gateway)) {
        None => vec![(first, last)],
        Some(IpAddr::V4(ip)) => vec![
            (first, ip.saturating_sub(1).into()),
            (ip.saturating_add(1).into(), last),
        ],
        Some(IpAddr::V6(ip)) => vec![
            (first, ip.saturating_sub(1).into()),
            (ip.saturating_add(1).into(), last),
        ],
    };
    let pools = pools.into_iter().filter(|(start, end)| start <= end);
    pools
        .map(|(start, end)| json!({"start": start, "end": end}))
        .collect()
}

fn check_pools(pools: &[Value], range: IpNet, gateway: Option<IpAddr>) -> Answer {
    for pool in pools {
        let start = addresses::parse(pool.text("start"))?;
        let end = addresses::parse(pool.text("end"))?;
        if start > end || !range.contains(&start) || !range.contains(&end) {
            let message =
                format!("The allocation pool {start}-{end} spans beyond the subnet cidr {range}.");
            return Err(Refusal::invalid(message).class("OutOfBoundsAllocationPool"));
        }
        if let Some(gateway) = gateway.filter(|gateway| (start..=end).contains(gateway)) {
            let message =
                format!("Gateway ip {gateway} conflicts with allocation pool {start}-{end}.");
            return Err(Refusal::conflict(message).class("GatewayConflictWithAllocationPools"));
        }
    }
    Ok(())
}

fn delete_subnet(state: &mut State, subnet: &Value, _: &Request) -> Answer {
    let id = subnet.id();
    if state.all(Kind::Port).any(|port| is_on_subnet(port, id)) {
        let message = format!(
            "Unable to complete operation on subnet {id}: \
             One or more ports have an IP allocation from this subnet."
        );
        return Err(Refusal::conflict(message).class("SubnetInUse"));
    }
    state.remove(Kind::Subnet, id);
    Ok(())
}
