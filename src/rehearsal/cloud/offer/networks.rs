//! The offer's networks, with addresses made up for them and routed to the outside.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use serde_json::{Value, json};

use super::seed::{create, ensure, existing, extend};
use super::{NetworkWish, Offer};
use crate::cloud::Kind;
use crate::cloud::fields::Fields;
use crate::cloud::keystone::OPERATOR_ID;
use crate::cloud::neutron::{addresses, routers};
use crate::cloud::refusal::Answer;
use crate::cloud::state::{Item, State};

const EXTERNAL: &str = "router:external";

pub(super) fn add(state: &mut State, offer: &Offer) -> Answer {
    let mut wishes = offer.networks.clone();
    for wish in &mut wishes {
        wish.subnets.retain(|subnet| !offer.is_made_by_capo(subnet));
    }
    wishes.retain(|wish| match &wish.network {
        Some(network) => !offer.is_made_by_capo(network),
        None => !wish.subnets.is_empty(),
    });
    if !wishes.iter().any(|wish| wish.is_external) {
        wishes.push(NetworkWish {
            network: Some(json!({"name": "public"})),
            is_external: true,
            ..NetworkWish::default()
        });
    }
    // What is named comes before the filters that may fit it.
    wishes.sort_by_key(|wish| {
        let is_nameless = wish.network.as_ref().map(|fields| fields["name"].is_null());
        (is_nameless.is_none(), is_nameless)
    });
    let mut placed = Vec::new();
    for wish in &wishes {
        let network = add_network(state, wish)?;
        for subnet in &wish.subnets {
            add_subnet(state, &network, subnet, &wish.addresses)?;
        }
        placed.push((network, &wish.addresses));
    }
    for (network, addresses) in placed {
        let has_subnet = state
            .first(Kind::Subnet, "network_id", network.id())
            .is_some();
        if !has_subnet {
            add_subnet(state, &network, &json!({}), addresses)?;
        }
    }

    let external = state
        .all(Kind::Network)
        .find(|network| network.flag(EXTERNAL));
    let external = external.cloned().unwrap_or_default();
    for &address in &offer.floating_ips {
        add_floating_ip(state, &external, address)?;
    }
    connect(state, &external)
}

fn add_network(state: &mut State, wish: &NetworkWish) -> Answer<Item> {
    let mut known = wish
        .subnets
        .iter()
        .filter_map(|subnet| existing(state.all(Kind::Subnet), subnet));
    let mut fields = match (&wish.network, known.next()) {
        (Some(fields), _) => fields.clone(),
        (None, Some(subnet)) => json!({"id": subnet["network_id"]}),
        (None, None) if wish.is_external => json!({EXTERNAL: true}),
        (None, None) => return create(state, Kind::Network, json!({})),
    };
    let network = ensure(state, Kind::Network, &fields)?;
    if wish.is_external {
        let owner = fields["project_id"].as_str().unwrap_or(OPERATOR_ID);
        fields = json!({EXTERNAL: true, "project_id": owner});
    }
    Ok(extend(state, Kind::Network, &network, &fields))
}

fn add_subnet(state: &mut State, network: &Value, wish: &Value, addresses: &[IpAddr]) -> Answer {
    let siblings = state.having(Kind::Subnet, "network_id", network.id());
    if let Some(subnet) = existing(siblings.iter(), wish) {
        extend(state, Kind::Subnet, &subnet, wish);
        return Ok(());
    }
    let is_ipv6 = wish["ip_version"] == 6 || !wish["ipv6_address_mode"].is_null();
    let is_unplaced = |address: &IpAddr| {
        !siblings
            .iter()
            .any(|own| addresses::contains(own, *address))
    };
    let gateway = wish.text("gateway_ip").parse().ok();
    let named = gateway.or_else(|| addresses.iter().copied().find(is_unplaced));
    let range = match wish.text("cidr").parse() {
        Ok(range) => range,
        Err(_) => around(named.unwrap_or_else(|| made_up(state, network, is_ipv6))),
    };
    let mut subnet = json!({
        "network_id": network.id(), "project_id": network["project_id"],
        "cidr": range.to_string(), "ip_version": if range.addr().is_ipv4() { 4 } else { 6 },
    });
    subnet.merge(wish.clone());
    create(state, Kind::Subnet, subnet).map(drop)
}

/// An address in a range that no other made-up subnet has. External ones are reserved for tests.
fn made_up(state: &State, network: &Value, is_ipv6: bool) -> IpAddr {
    let serial = state.all(Kind::Subnet).count() as u8;
    match (is_ipv6, network.flag(EXTERNAL)) {
        (true, _) => Ipv6Addr::new(0xfd00, serial.into(), 0, 0, 0, 0, 0, 0).into(),
        (false, true) => Ipv4Addr::new(198, 18, serial, 0).into(),
        (false, false) => Ipv4Addr::new(10, 250, serial, 0).into(),
    }
}

fn around(address: IpAddr) -> IpNet {
    IpNet::new_assert(address, if address.is_ipv4() { 24 } else { 64 }).trunc()
}

fn add_floating_ip(state: &mut State, external: &Value, address: IpAddr) -> Answer {
    let subnets = state.having(Kind::Subnet, "network_id", external.id());
    if !subnets
        .iter()
        .any(|subnet| addresses::contains(subnet, address))
    {
        let range = json!({"cidr": around(address).to_string()});
        add_subnet(state, external, &range, &[])?;
    }
    let fields = json!({"floating_network_id": external.id(), "floating_ip_address": address});
    if existing(state.all(Kind::FloatingIp), &fields).is_none() {
        state.create(Kind::FloatingIp, fields)?;
    }
    Ok(())
}

/// Gives every router a gateway, and every private subnet a router of its own.
fn connect(state: &mut State, external: &Value) -> Answer {
    for subnet in Vec::from_iter(state.all(Kind::Subnet).cloned()) {
        if !state
            .get(Kind::Network, subnet.text("network_id"))?
            .flag(EXTERNAL)
        {
            let router = create(state, Kind::Router, json!({}))?;
            routers::add_interface(state, router.id(), &json!({"subnet_id": subnet.id()}))?;
        }
    }
    for old in Vec::from_iter(state.all(Kind::Router).cloned()) {
        let mut router = Value::clone(&old);
        router.set(
            "external_gateway_info",
            json!({"network_id": external.id()}),
        );
        (routers::ROUTER.update)(state, &old, &mut router)?;
        state.set(Kind::Router, old.id(), router);
    }
    Ok(())
}
