//! Whether the project has room for what the cluster still lacks.

use std::collections::BTreeSet;

use config::demands::{External, Place, Pool, Role};
use futures::future::join_all;
use openstack::Service::{self, Compute, LoadBalancer, Network, Volume};
use openstack::offer::{Amounts, Flavor, Quota};

use super::finding::Findings;
use super::inspection::{Inspection, Occasion, Outcome};
use super::{Rollout, Shortfall};

pub(super) async fn check(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let cloud = inspection.cloud;
    // Flavors decide how much is needed of Nova, but not which services are.
    let services = BTreeSet::from_iter(total(inspection, &[]).iter().map(|(service, ..)| service));
    let services = Vec::from_iter(services.into_iter().filter(|it| cloud.offers(*it)));
    let quotas = join_all(services.iter().map(|service| cloud.quotas(*service)));
    let (flavors, quotas) = tokio::join!(inspection.flavors(), quotas);
    let total = total(inspection, found.if_answered(flavors)?.unwrap_or_default());

    for (service, quotas) in services.into_iter().zip(quotas) {
        let quotas = found.if_answered(quotas)?.unwrap_or_default();
        for (_, resource, amount) in total.iter().filter(|(own, ..)| *own == service) {
            let needed = amount.saturating_sub(inspection.holdings.amounts.get(service, resource));
            let exceeded = quotas.get(resource).filter(|it| !it.has_room_for(needed));
            if let Some(&Quota {
                used,
                limit: Some(limit),
            }) = exceeded
            {
                let resource = resource.to_owned();
                let shortfall = Shortfall {
                    service,
                    resource,
                    needed,
                    used,
                    limit,
                };
                report(inspection, found, shortfall);
            }
        }
    }
    Ok(())
}

fn report(inspection: &Inspection, found: &mut Findings, shortfall: Shortfall) {
    let Shortfall {
        service,
        resource,
        needed,
        used,
        limit,
    } = &shortfall;
    let unit = if resource == "ram" { " (MiB)" } else { "" };
    let finding = found.error(format!(
        "{service}'s quota of {resource}{unit} is too small: needed {needed}, used {used}, limit {limit}"
    ));
    finding.fix(format!(
        "ask for less, free some, or have the limit raised to {}",
        used.saturating_add(*needed)
    ));
    finding.place = cause(inspection, *service, resource).cloned();
    finding.quota = Some(shortfall);
}

/// The key that asks for the most of it.
fn cause<'a>(inspection: &'a Inspection, service: Service, resource: &str) -> Option<&'a Place> {
    let (pools, infrastructure) = (
        inspection.demands.pools.iter(),
        &inspection.demands.infrastructure,
    );
    let lacking = |pool: &&Pool| {
        (inspection.peak(pool)).saturating_sub(inspection.holdings.servers_of(&pool.name))
    };
    match (service, resource) {
        (Compute, _) | (Network, "port" | "trunk") => Some(&pools.max_by_key(lacking)?.count.place),
        (Volume, _) => {
            let sizes = pools.flat_map(Pool::all_volumes).map(|it| &it.size_gib);
            Some(&sizes.max_by_key(|size| size.value)?.place)
        }
        (LoadBalancer, _) => Some(&infrastructure.balancer.as_ref()?.place),
        (Network, "network" | "subnet" | "router") => {
            Some(&infrastructure.managed_subnet.as_ref()?.cidr.place)
        }
        _ => None,
    }
}

/// All that the cluster will hold at its peak, except what only the cloud knows of, such as DHCP's
/// ports.
fn total(inspection: &Inspection, flavors: &[Flavor]) -> Amounts {
    let machines = |is_rolling: fn(&Pool) -> bool| {
        let mut total = Amounts::default();
        for pool in &inspection.demands.pools {
            let count = match is_rolling(pool) {
                true => inspection.peak(pool),
                false => inspection.at_rest(pool),
            };
            add_machines(inspection, pool, count, flavors, &mut total);
        }
        total
    };
    let mut total = match inspection.occasion {
        Occasion::Change(Rollout {
            is_in_turn: true, ..
        }) => {
            let first = machines(|pool| pool.role == Role::ControlPlane);
            first.max(machines(|pool| pool.role != Role::ControlPlane))
        }
        _ => machines(|_| true),
    };
    if inspection.occasion.builds_infrastructure() {
        add_infrastructure(inspection, &mut total);
    }
    total
}

/// Those beyond the pool's count are on their way out, and may be of a smaller flavor.
fn add_machines(
    inspection: &Inspection,
    pool: &Pool,
    count: u64,
    flavors: &[Flavor],
    total: &mut Amounts,
) {
    let flavor = inspection.flavor_of(pool, flavors);
    let new = flavor.map_or((0, 0), |it| (it.vcpus, it.ram_mib));
    let old = inspection.holdings.smallest_of(&pool.name).unwrap_or(new);
    let (staying, leaving) = (pool.count.value, count.saturating_sub(pool.count.value));
    for (service, resource, new, old) in [
        (Compute, "instances", 1, 1),
        (Compute, "cores", new.0, old.0),
        (Compute, "ram", new.1, old.1),
        (Network, "port", pool.ports, pool.ports),
        (Network, "trunk", pool.trunks, pool.trunks),
    ] {
        total.add(service, resource, staying.saturating_mul(new));
        total.add(service, resource, leaving.saturating_mul(old.min(new)));
    }
    for volume in pool.all_volumes() {
        let volume_type = volume.volume_type.as_ref().map(|it| it.value.as_str());
        total.add_volumes(count, volume.size_gib.value, volume_type);
    }
}

fn add_infrastructure(inspection: &Inspection, total: &mut Amounts) {
    let infrastructure = &inspection.demands.infrastructure;
    let networks = u64::from(infrastructure.managed_subnet.is_some());
    let is_routed = match infrastructure.external {
        External::None => false,
        // It is made only if the cloud has an external network.
        External::Any(_) => infrastructure.has_floating_ips(),
        External::Named(_) => true,
    };
    let routers = networks * u64::from(is_routed && infrastructure.router.is_none());
    let balancers = u64::from(infrastructure.balancer.is_some());
    let listeners = infrastructure
        .balancer
        .as_ref()
        .map_or(0, |it| it.listeners);
    let control_planes = inspection
        .demands
        .pools
        .iter()
        .filter(|it| it.role == Role::ControlPlane);
    let control_planes = control_planes.map(|pool| pool.count.value).max();
    let rules = infrastructure.security_group_rules;

    // Each has a port, which is not among the holdings.
    let held = &inspection.holdings.amounts;
    let ports = routers.saturating_sub(held.get(Network, "router"))
        + balancers.saturating_sub(held.get(LoadBalancer, "load_balancer"));
    for (service, resource, amount) in [
        (Network, "network", networks),
        (Network, "subnet", networks),
        (Network, "router", routers),
        (Network, "port", ports),
        (Network, "floatingip", infrastructure.new_floating_ips),
        (Network, "security_group", infrastructure.security_groups),
        (Network, "security_group_rule", rules),
        (LoadBalancer, "load_balancer", balancers),
        (LoadBalancer, "listener", listeners),
        (LoadBalancer, "pool", listeners),
        (LoadBalancer, "health_monitor", listeners),
        (
            LoadBalancer,
            "member",
            listeners.saturating_mul(control_planes.unwrap_or(0)),
        ),
    ] {
        total.add(service, resource, amount);
    }
}
