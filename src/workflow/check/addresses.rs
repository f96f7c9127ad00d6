//! Ranges that would hide what the cluster must reach, and the floating IPs that the user named.

use config::demands::Wish;
use ipnet::IpNet;
use openstack::offer::FloatingIp;

use super::finding::Findings;
use super::inspection::{Inspection, Outcome};

#[derive(Clone, Copy, PartialEq)]
enum Range {
    Nodes,
    Pods,
    Services,
}

/// Addresses outside the cluster that it needs.
struct Neighbour {
    range: IpNet,
    description: String,
    /// The ranges that break the cluster by overlapping it. Others only hide some addresses.
    fatal: &'static [Range],
}

/// Overlaps among the files' own ranges are refused when those are read.
pub(super) async fn cidrs(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let infrastructure = &inspection.demands.infrastructure;
    let nodes = infrastructure.managed_subnet.iter();
    let nodes = nodes.map(|subnet| (Range::Nodes, "nodes", &subnet.cidr));
    let pods = infrastructure
        .pods
        .iter()
        .map(|it| (Range::Pods, "pods", it));
    let services = infrastructure.services.iter();
    let services = services.map(|it| (Range::Services, "services", it));

    let neighbours = neighbours(inspection).await?;
    for (kind, name, Wish { value, place }) in nodes.chain(pods).chain(services) {
        let overlaps = |it: &&Neighbour| it.range.contains(value) || value.contains(&it.range);
        for neighbour in neighbours.iter().filter(overlaps) {
            let description = &neighbour.description;
            found
                .error(format!(
                    "the {name}' network {value} overlaps {description}"
                ))
                .at(place)
                .fix(format!("give the {name} a range that is used nowhere else"))
                .warning_if(!neighbour.fatal.contains(&kind));
        }
    }
    Ok(())
}

async fn neighbours(inspection: &Inspection<'_>) -> Outcome<Vec<Neighbour>> {
    let cloud = inspection.cloud;
    let external = async {
        match inspection.external_network().await? {
            Some(network) => cloud.subnets(None, Some(&network.id)).await,
            None => Ok(Vec::new()),
        }
    };
    let (existing, external, keystone) = tokio::join!(
        inspection.existing_subnets(),
        external,
        cloud.keystone_address()
    );
    let existing = existing?.0.iter().map(|subnet| Neighbour {
        range: subnet.cidr,
        description: format!("the nodes' subnet {:?}, {}", subnet.named.name, subnet.cidr),
        fatal: &[Range::Pods, Range::Services],
    });
    let external = external?.into_iter().map(|subnet| Neighbour {
        range: subnet.cidr,
        description: format!("the external network's subnet {}", subnet.cidr),
        fatal: &[Range::Nodes],
    });
    let keystone = keystone.map(|address| Neighbour {
        range: address.ip().into(),
        description: format!("Keystone's address {}", address.ip()),
        fatal: &[Range::Nodes, Range::Pods],
    });
    let managed = inspection.demands.infrastructure.managed_subnet.iter();
    let resolvers = managed.flat_map(|subnet| {
        let outside = subnet.name_servers.iter();
        outside.filter(|address| !subnet.cidr.value.contains(*address))
    });
    let resolvers = resolvers.map(|&address| Neighbour {
        range: address.into(),
        description: format!("the name server {address}"),
        fatal: &[],
    });
    Ok(existing
        .chain(external)
        .chain(keystone)
        .chain(resolvers)
        .collect())
}

pub(super) async fn floating_ips(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let named = &inspection.demands.infrastructure.floating_ips;
    if named.is_empty() {
        return Ok(());
    }
    let (all, external) = tokio::try_join!(
        inspection.cloud.floating_ips(),
        inspection.external_network()
    )?;
    let is_elsewhere = |ip: &FloatingIp| external.as_ref().is_some_and(|it| it.id != ip.network_id);
    let free = all
        .iter()
        .filter(|ip| ip.port_id.is_none() && !is_elsewhere(ip));
    let is_admin = inspection.cloud.roles().iter().any(|role| role == "admin");

    for Wish { value, place } in named {
        let problem = match all.iter().find(|ip| ip.address == *value) {
            // CAPO would ask for this very address, which by default only an administrator may.
            None if is_admin => continue,
            None => "is not allocated to the project".to_owned(),
            Some(ip) => match &ip.port_id {
                Some(port) if inspection.holdings.has_port(port) => continue,
                Some(port) => format!("is in use by the port {port}"),
                None if is_elsewhere(ip) => "is not of the cluster's external network".to_owned(),
                None => continue,
            },
        };
        found
            .error(format!("the floating IP {value} {problem}"))
            .at(place)
            .offering(free.clone().map(|ip| ip.address.clone()))
            .fix(match inspection.subject.plan.openshift {
                Some(_) => {
                    "name a free one of the project's; `openstack floating ip create` makes one"
                }
                None => "name a free one of the project's, or remove the key to have one allocated",
            });
    }
    Ok(())
}
