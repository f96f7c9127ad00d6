//! The machines' subnet: that it can be found, its way out and its free addresses.

use std::net::IpAddr;

use config::demands::{ManagedSubnet, Param, Place};
use ipnet::IpNet;
use openstack::ResourceKind;
use openstack::offer::{Connection, Named, Subnet};

use super::finding::{Findings, labelled};
use super::inspection::{Inspection, Outcome, require_one};
use super::{Check, Finding};

impl Inspection<'_> {
    /// The existing subnets that the cluster would use, and what is wrong with how they are named.
    pub(super) async fn existing_subnets(&self) -> Outcome<&(Vec<Subnet>, Vec<Finding>)> {
        let look_up = async || {
            let mut found = Findings::of(Check::Subnet);
            Outcome::Ok((find_subnets(self, &mut found).await?, found.all))
        };
        self.subnets.get_or_try_init(look_up).await
    }
}

pub(super) async fn check(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let infrastructure = &inspection.demands.infrastructure;
    let balancer = infrastructure.balancer.as_ref();
    let others = [
        (
            ResourceKind::Router,
            "router",
            infrastructure.router.as_ref(),
        ),
        (
            ResourceKind::Network,
            "network",
            balancer.and_then(|it| it.network.as_ref()),
        ),
    ];
    for (kind, noun, param) in others {
        if let Some(param) = param {
            only(inspection, found, kind, (noun, param)).await?;
        }
    }
    if let Some(subnet) = &infrastructure.managed_subnet {
        let place = &subnet.cidr.place;
        room(
            inspection,
            found,
            place,
            subnet.cidr.value,
            capacity(subnet),
            &[],
        );
    }

    let (subnets, mistakes) = inspection.existing_subnets().await?;
    found.all.extend_from_slice(mistakes);
    let named_by = infrastructure
        .subnets
        .first()
        .or(infrastructure.network.as_ref());
    let subnet = subnets.iter().min_by_key(|it| it.cidr.addr().is_ipv6());
    if let (Some(Param { place, .. }), Some(subnet)) = (named_by, subnet) {
        let taken = inspection.cloud.connections(subnet).await?;
        let is_pooled =
            |address| (subnet.pools.iter()).any(|&(first, last)| (first..=last).contains(&address));
        let is_others = |it: &&Connection| !inspection.holdings.has_port(&it.port_id);
        let others = Vec::from_iter(taken.iter().filter(is_others).map(|it| it.address));
        let used = others.iter().filter(|address| is_pooled(**address)).count();
        let free = size(&subnet.pools).saturating_sub(used as u128);
        room(inspection, found, place, subnet.cidr, free, &others);
        way_out(inspection, found, place, subnet, &taken).await?;
    }
    Ok(())
}

async fn only(
    inspection: &Inspection<'_>,
    found: &mut Findings,
    kind: ResourceKind,
    (noun, param): (&str, &Param),
) -> Outcome<Option<Named>> {
    let mut matches = inspection.cloud.named(kind, Some(&param.value)).await?;
    let all = inspection.cloud.named(kind, None);
    let mistake = require_one(found, (noun, param), &matches, all).await;
    Ok(matches.pop().filter(|_| mistake.is_none()))
}

/// As CAPO finds them: those that are named, within the network if that is named; or else all of
/// the network's.
async fn find_subnets(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome<Vec<Subnet>> {
    let (cloud, infrastructure) = (inspection.cloud, &inspection.demands.infrastructure);
    let mut network_id = None;
    if let Some(param) = &infrastructure.network {
        match only(inspection, found, ResourceKind::Network, ("network", param)).await? {
            Some(network) => network_id = Some(network.id),
            None => return Ok(Vec::new()),
        }
    }
    let network_id = network_id.as_deref();
    let names = |subnets: &[Subnet]| Vec::from_iter(subnets.iter().map(|it| it.named.clone()));
    let mut subnets = Vec::new();
    for param in &infrastructure.subnets {
        let matches = cloud.subnets(Some(&param.value), network_id).await?;
        let all = async { Ok(names(&cloud.subnets(None, network_id).await?)) };
        let mistake = require_one(found, ("subnet", param), &names(&matches), all).await;
        subnets.extend(matches.into_iter().filter(|_| mistake.is_none()));
    }
    if let (Some(network), []) = (&infrastructure.network, infrastructure.subnets.as_slice()) {
        subnets = cloud.subnets(None, network_id).await?;
        let count = subnets.len();
        let ipv4 = subnets.iter().filter(|it| it.cidr.addr().is_ipv4()).count();
        if count != 1 && (count, ipv4) != (2, 1) {
            let key = inspection.key("internalNetwork.subnetFilter", "subnets");
            let problem = format!(
                "this network has {count} subnets, and CAPO needs one, or one of each IP version"
            );
            found
                .error(problem)
                .at(&network.place)
                .offering(names(&subnets).iter().map(labelled))
                .fix(format!("name one subnet with {key}"));
            subnets.clear();
        }
    }
    Ok(subnets)
}

/// `taken` are the addresses that others hold.
fn room(
    inspection: &Inspection,
    found: &mut Findings,
    place: &Place,
    range: IpNet,
    free: u128,
    taken: &[IpAddr],
) {
    let balancer = inspection.demands.infrastructure.balancer.as_ref();
    let balancer = balancer.filter(|balancer| balancer.network.is_none());
    let pools = inspection.demands.pools.iter();
    let ports =
        pools.map(|pool| u128::from(inspection.peak(pool)) * u128::from(pool.cluster_ports));
    let needed = ports.sum::<u128>() + u128::from(balancer.is_some_and(|it| it.fixed_ip.is_none()));
    if needed > free {
        found
            .error(format!(
                "the subnet {range} lacks free addresses: it has {free}, and the cluster needs {needed}"
            ))
            .at(place)
            .fix("use a larger subnet, or fewer machines");
    }

    if let Some(fixed) = balancer.and_then(|balancer| balancer.fixed_ip.as_ref())
        && let Ok(address) = fixed.value.parse::<IpAddr>()
        && address.is_ipv4() == range.addr().is_ipv4()
        && (!range.contains(&address) || taken.contains(&address))
    {
        found
            .error(format!(
                "{address} is not a free address of the subnet {range}"
            ))
            .at(&fixed.place)
            .fix("name one that is, or remove the key");
    }
}

/// Neutron binds a floating IP only behind a router whose gateway is on that IP's network.
async fn way_out(
    inspection: &Inspection<'_>,
    found: &mut Findings,
    place: &Place,
    subnet: &Subnet,
    taken: &[Connection],
) -> Outcome {
    let Some(external) = inspection.external_network().await? else {
        return Ok(());
    };
    let attached = Vec::from_iter(taken.iter().filter_map(|it| it.router_id.as_ref()));
    let routers = inspection.cloud.routers(None).await?;
    let leading_out = routers.iter();
    let leading_out =
        leading_out.filter(|it| it.external_network_id.as_ref() == Some(&external.id));
    let leads_out = |id: &&String| {
        let is_unseen = routers.iter().all(|router| router.named.id != **id);
        is_unseen || leading_out.clone().any(|router| router.named.id == **id)
    };
    let infrastructure = &inspection.demands.infrastructure;
    let has_own_network = (infrastructure.balancer.as_ref()).is_some_and(|it| it.network.is_some());
    let is_needed = infrastructure.has_floating_ips() && !has_own_network;
    if attached.iter().any(leads_out) || !(subnet.is_own || is_needed) {
        return Ok(());
    }
    let (Named { id, name }, network) = (&subnet.named, &external.name);
    let problem = match subnet.is_own {
        true => format!("the subnet {name:?} has no router to the external network {network:?}"),
        false => format!("not checked: whether another project's subnet {name:?} has a router"),
    };
    found
        .error(problem)
        .at(place)
        .offering(leading_out.map(|router| labelled(&router.named)))
        .fix(format!(
            "attach one that has its gateway there: `openstack router add subnet ROUTER {id}`"
        ))
        .warning_if(!(subnet.is_own && is_needed));
    Ok(())
}

fn capacity(subnet: &ManagedSubnet) -> u128 {
    /// The network's own address, the gateway's and the broadcast address.
    const RESERVED: u128 = 3;
    let range = subnet.cidr.value;
    match subnet.pools.is_empty() {
        true => size(&[(range.network(), range.broadcast())]).saturating_sub(RESERVED),
        false => size(&subnet.pools),
    }
}

fn size(pools: &[(IpAddr, IpAddr)]) -> u128 {
    let number = |address: IpAddr| match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    };
    let sizes = (pools.iter())
        .map(|&(first, last)| number(last).saturating_sub(number(first)).saturating_add(1));
    sizes.fold(0, u128::saturating_add)
}
