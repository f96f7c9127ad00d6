//! The cluster's ranges, and its two virtual addresses.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};

use super::cannot_honour;
use super::platform::{IPV4_ONLY, Platform};
use crate::demands::{Place, Wish};
use crate::tree::Tree;
use crate::{Fault, scalars};

/// The installer's defaults, as hosts of the machine network.
const API_HOST: usize = 5;
const INGRESS_HOST: usize = 7;
const FIRST_POOLED_HOST: usize = 10;

#[derive(Clone)]
pub(super) struct Network {
    /// The subnet's range.
    pub(super) primary: Wish<Ipv4Net>,
    /// That, and any others in which nodes may be.
    pub(super) machines: Vec<Wish<Ipv4Net>>,
    pub(super) pods: Vec<Wish<IpNet>>,
    pub(super) services: Vec<Wish<IpNet>>,
    pub(super) api: Wish<Ipv4Addr>,
    pub(super) ingress: Wish<Ipv4Addr>,
}

impl Network {
    pub(super) fn read(config: &Tree, platform: &Platform) -> Result<Self, Fault> {
        let ranges = |key: &str, old_key: &str, default: &str| {
            let mut written = Vec::from_iter(config.items_at(&format!("networking.{key}")));
            let unwritten = Tree::new(
                default,
                &config.origin.field("networking").field(key).at_line(None),
            );
            if written.is_empty() {
                written.push(
                    config
                        .get(&format!("networking.{old_key}"))
                        .unwrap_or(&unwritten),
                );
            }
            let ranges = written.into_iter().map(|it| it.get("cidr").unwrap_or(it));
            ranges.map(Wish::by(range)).collect::<Result<Vec<_>, _>>()
        };
        let widened =
            |ranges: Vec<Wish<Ipv4Net>>| ranges.iter().map(|it| it.with(it.value.into())).collect();
        let machines = ranges("machineNetwork", "machineCIDR", "10.0.0.0/16")?;
        let primary = machines[0].clone();
        let address = |written: &Option<Wish<Ipv4Addr>>, host: usize| match written {
            None if let Some(place) = &platform.users_balancer => Err(fault(
                place,
                "needs apiVIPs and ingressVIPs beside loadBalancer".to_owned(),
            )),
            Some(outside)
                if !primary.value.contains(&outside.value) && platform.users_balancer.is_none() =>
            {
                Err(fault(
                    &outside.place,
                    format!("must be in the machine network, {}", primary.value),
                ))
            }
            Some(written) => Ok(written.clone()),
            None => {
                let default = primary
                    .value
                    .hosts()
                    .nth(host - 1)
                    .map(|it| primary.with(it));
                default.ok_or_else(|| fault(&primary.place, "is too small".to_owned()))
            }
        };
        let (api, ingress) = (
            address(&platform.api_address, API_HOST)?,
            address(&platform.ingress_address, INGRESS_HOST)?,
        );
        if api.value == ingress.value && platform.users_balancer.is_none() {
            return Err(fault(
                &ingress.place,
                "must differ from the API's address".to_owned(),
            ));
        }
        Ok(Self {
            pods: widened(ranges("clusterNetwork", "clusterCIDR", "10.128.0.0/14")?),
            services: widened(ranges("serviceNetwork", "serviceCIDR", "172.30.0.0/16")?),
            primary,
            machines,
            api,
            ingress,
        })
    }

    /// What Neutron may give to a port: neither of the virtual addresses.
    pub(super) fn pools(&self) -> Vec<(IpAddr, IpAddr)> {
        let range = self.primary.value;
        let mut next = range
            .network()
            .to_bits()
            .saturating_add(FIRST_POOLED_HOST as u32);
        let end = range.broadcast().to_bits();
        let mut gaps = [self.api.value.to_bits(), self.ingress.value.to_bits(), end];
        gaps.sort_unstable();
        let mut pools = Vec::new();
        for gap in gaps.into_iter().filter(|gap| *gap <= end) {
            if gap > next {
                pools.push((Ipv4Addr::from(next).into(), Ipv4Addr::from(gap - 1).into()));
            }
            next = next.max(gap.saturating_add(1));
        }
        pools
    }
}

fn fault(place: &Place, message: String) -> Fault {
    place.origin().fault(message)
}

fn range(tree: &Tree) -> Result<Ipv4Net, Fault> {
    let parsed = scalars::cidr(tree)?.parse::<Ipv4Net>();
    parsed
        .map(|it| it.trunc())
        .map_err(|_| cannot_honour(&tree.origin, IPV4_ONLY))
}
