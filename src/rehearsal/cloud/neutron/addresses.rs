//! The allocation of IP addresses.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange};
use serde_json::{Value, json};

use super::invalid_input;
use crate::cloud::Kind;
use crate::cloud::fields::Fields;
use crate::cloud::refusal::{Answer, Refusal};
use crate::cloud::state::{Item, State};

pub(super) fn parse(text: &str) -> Answer<IpAddr> {
    let invalid = |_| invalid_input(&format!("'{text}' is not a valid IP address"));
    text.parse().map_err(invalid)
}

pub(super) fn range_of(subnet: &Value) -> Option<IpNet> {
    subnet.text("cidr").parse().ok()
}

/// The addresses that a port may have: neither the network's own nor the broadcast.
pub(super) fn usable(range: IpNet) -> impl DoubleEndedIterator<Item = IpAddr> + Clone {
    range.hosts().filter(move |host| *host != range.network())
}

pub(in crate::cloud) fn contains(subnet: &Value, address: IpAddr) -> bool {
    range_of(subnet).is_some_and(|range| range.contains(&address))
}

pub(super) fn is_on_subnet(port: &Value, subnet_id: &str) -> bool {
    let mut fixed = port.list("fixed_ips").iter();
    fixed.any(|fixed| fixed["subnet_id"] == subnet_id)
}

/// A port's `fixed_ips`, from what it asks for. By default it gets one address of each family.
pub(super) fn allocate(state: &State, port: &Value) -> Answer<Vec<Value>> {
    let network_id = port.text("network_id");
    let subnets = state.having(Kind::Subnet, "network_id", network_id);
    let neighbours = state.having(Kind::Port, "network_id", network_id);
    let mut taken: BTreeSet<IpAddr> = neighbours
        .iter()
        .filter(|neighbour| neighbour.id() != port.id())
        .flat_map(|neighbour| neighbour.list("fixed_ips"))
        .filter_map(|fixed| fixed.text("ip_address").parse().ok())
        .collect();

    let mut allocated = Vec::new();
    let mut take = |candidates: &[Item], wanted: &str| {
        let (subnet, address) = match wanted {
            "" => first_free(candidates, &taken, network_id)?,
            wanted => exactly(candidates, &taken, parse(wanted)?)?,
        };
        taken.insert(address);
        allocated.push(json!({"subnet_id": subnet.id(), "ip_address": address.to_string()}));
        Answer::Ok(())
    };
    if port["fixed_ips"].is_null() {
        for version in [4, 6] {
            let mut family = subnets.clone();
            family.retain(|subnet| subnet["ip_version"] == version);
            if !family.is_empty() {
                take(&family, "")?;
            }
        }
    }
    for wish in port.list("fixed_ips") {
        let candidates = match wish.text("subnet_id") {
            "" => subnets.clone(),
            id if state.get(Kind::Subnet, id)?["network_id"] != network_id => {
                return Err(invalid_input(&format!(
                    "Failed to create port on network {network_id}, \
                     because fixed_ips included invalid subnet {id}"
                )));
            }
            id => state.having(Kind::Subnet, "id", id),
        };
        take(&candidates, wish.text("ip_address"))?;
    }
    Ok(allocated)
}

fn pool_range(pool: &Value) -> Option<IpAddrRange> {
    let end = |key| pool.text(key).parse::<IpAddr>().ok();
    match (end("start")?, end("end")?) {
        (IpAddr::V4(start), IpAddr::V4(end)) => Some(Ipv4AddrRange::new(start, end).into()),
        (IpAddr::V6(start), IpAddr::V6(end)) => Some(Ipv6AddrRange::new(start, end).into()),
        _ => None,
    }
}

/// The free address farthest from the start, since users tend to name low ones.
fn first_free(
    subnets: &[Item],
    taken: &BTreeSet<IpAddr>,
    network_id: &str,
) -> Answer<(Item, IpAddr)> {
    let free = subnets.iter().find_map(|subnet| {
        let pools = subnet.list("allocation_pools").iter();
        let mut addresses = pools.filter_map(pool_range).flatten();
        Some((subnet.clone(), addresses.rfind(|ip| !taken.contains(ip))?))
    });
    free.ok_or_else(|| {
        let message = format!("No more IP addresses available on network {network_id}.");
        Refusal::conflict(message).class("IpAddressGenerationFailure")
    })
}

fn exactly(subnets: &[Item], taken: &BTreeSet<IpAddr>, address: IpAddr) -> Answer<(Item, IpAddr)> {
    let Some(subnet) = subnets.iter().find(|subnet| contains(subnet, address)) else {
        let message = format!(
            "IP address {address} is not a valid IP for any of the subnets on the specified network."
        );
        return Err(Refusal::invalid(message).class("InvalidIpForNetwork"));
    };
    if taken.contains(&address) {
        let id = subnet.id();
        let message = format!("IP address {address} already allocated in subnet {id}");
        return Err(Refusal::conflict(message).class("IpAddressAlreadyAllocated"));
    }
    Ok((subnet.clone(), address))
}
