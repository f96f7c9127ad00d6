//! What the API's load balancer asks of Octavia, and whom it lets in.

use std::net::IpAddr;

use config::demands::{Balancer, Wish};
use ipnet::IpNet;
use openstack::Service;

use super::finding::{Findings, nearest};
use super::inspection::{Inspection, Outcome};

const OVN: &str = "ovn";

impl Inspection<'_> {
    /// `None` also without Octavia, which the check of the services tells.
    fn balancer(&self) -> Option<&Balancer> {
        let balancer = self.demands.infrastructure.balancer.as_ref();
        balancer.filter(|_| self.cloud.offers(Service::LoadBalancer))
    }

    async fn providers(&self) -> Outcome<&[String]> {
        let providers = (self.providers).get_or_try_init(|| self.cloud.balancer_providers());
        Ok(providers.await?)
    }

    fn provider_key(&self) -> &'static str {
        self.key(
            "apiServer.loadBalancerProvider",
            "apiServerLoadBalancer.provider",
        )
    }
}

pub(super) async fn offer(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let (cloud, Some(balancer)) = (inspection.cloud, inspection.balancer()) else {
        return Ok(());
    };
    let providers = inspection.providers().await?;
    match &balancer.provider {
        Some(provider) => require(found, "provider", provider, providers),
        None if providers == [OVN] => {
            found
                .warning("Octavia offers only ovn, for which Services' node ports must be open")
                .at(&balancer.place)
                .fix(format!("set {}: ovn", inspection.provider_key()));
        }
        None => {}
    }
    if let Some(flavor) = &balancer.flavor {
        require(found, "flavor", flavor, &cloud.balancer_flavors().await?);
    }
    if let Some(zone) = &balancer.zone {
        require(found, "zone", zone, &cloud.balancer_zones().await?);
    }
    Ok(())
}

fn require(found: &mut Findings, noun: &str, Wish { value, place }: &Wish, offered: &[String]) {
    if !offered.contains(value) {
        found
            .error(format!("Octavia has no {noun} {value:?}"))
            .at(place)
            .offering(nearest(value, offered.to_vec()))
            .fix("name another, or remove the key for Octavia's default");
    }
}

pub(super) async fn allowed_cidrs(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let Some(balancer) = inspection.balancer() else {
        return Ok(());
    };
    let Some(Wish { place, .. }) = balancer.allowed_cidrs.first() else {
        return Ok(());
    };
    let is_ovn = match &balancer.provider {
        Some(provider) => provider.value == OVN,
        None => inspection.providers().await? == [OVN],
    };
    if is_ovn {
        found
            .error("the ovn provider has no allowedCIDRs, and CAPO would leave the API open to all")
            .at(place)
            .fix(format!(
                "remove the list, or name another provider with {}",
                inspection.provider_key()
            ));
        return Ok(());
    }

    let range =
        |it: &Wish| (it.value.parse().ok()).or(it.value.parse::<IpAddr>().ok().map(IpNet::from));
    let mut allowed: Vec<IpNet> = balancer.allowed_cidrs.iter().filter_map(range).collect();
    allowed.retain(|range| range.addr().is_ipv4());
    let own = inspection.cloud.own_address().await;
    let admits =
        |range: &IpNet| range.prefix_len() == 0 || own.is_some_and(|it| range.contains(&it));
    if !allowed.iter().any(admits) {
        let problem = match own {
            Some(own) => format!("allowedCIDRs leaves out this host's address, {own}"),
            None => "not checked: whether allowedCIDRs has this host's address".to_owned(),
        };
        let fix = "see that it has the address that the cloud sees, after any NAT or proxy; \
                   otherwise `up` cannot reach the cluster";
        found.warning(problem).at(place).fix(fix);
    }
    Ok(())
}
