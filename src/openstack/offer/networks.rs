//! Networks, subnets, routers and floating IPs that exist already.
//!
//! A `param` is one of CAPO's, `{id}` or `{filter}`. Without one, all are listed.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::Named;
use crate::item::Item;
use crate::{Cloud, Error, ResourceKind};

#[derive(Clone, Debug)]
pub struct Subnet {
    pub named: Named,
    pub network_id: String,
    /// Of another project's subnet, only our own ports can be seen.
    pub is_own: bool,
    pub cidr: IpNet,
    /// The first and last address of each.
    pub pools: Vec<(IpAddr, IpAddr)>,
}

#[derive(Clone, Debug)]
pub struct Router {
    pub named: Named,
    pub external_network_id: Option<String>,
}

/// One address of a port.
#[derive(Clone, Debug)]
pub struct Connection {
    pub port_id: String,
    pub address: IpAddr,
    /// If the port is a router's interface.
    pub router_id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FloatingIp {
    pub address: String,
    pub network_id: String,
    pub port_id: Option<String>,
}

impl Cloud {
    /// For networks and security groups, of which the name is all that matters.
    pub async fn named(
        &self,
        kind: ResourceKind,
        param: Option<&Value>,
    ) -> Result<Vec<Named>, Error> {
        let items = self.matching(kind, param, &[]).await?;
        Ok(items.iter().map(named).collect())
    }

    pub async fn subnets(
        &self,
        param: Option<&Value>,
        network_id: Option<&str>,
    ) -> Result<Vec<Subnet>, Error> {
        let within = network_id.map(|id| ("network_id", id));
        let items = self.matching(ResourceKind::Subnet, param, within.as_slice());
        let pool = |pool: &Value| address(&pool["start"]).zip(address(&pool["end"]));
        let subnet = |item: &Item| {
            Some(Subnet {
                named: named(item),
                network_id: item.text("network_id").to_owned(),
                is_own: item.text("project_id") == self.identity().project_id,
                cidr: item.text("cidr").parse().ok()?,
                pools: item.list("allocation_pools").filter_map(pool).collect(),
            })
        };
        Ok(items.await?.iter().filter_map(subnet).collect())
    }

    pub async fn routers(&self, param: Option<&Value>) -> Result<Vec<Router>, Error> {
        let items = self.matching(ResourceKind::Router, param, &[]).await?;
        let router = |item: &Item| Router {
            named: named(item),
            external_network_id: item.fields["external_gateway_info"]["network_id"]
                .as_str()
                .map(str::to_owned),
        };
        Ok(items.iter().map(router).collect())
    }

    /// The addresses of the subnet that are taken, as far as the project can see.
    pub async fn connections(&self, subnet: &Subnet) -> Result<Vec<Connection>, Error> {
        let query = [("network_id", subnet.network_id.as_str())];
        let mut connections = Vec::new();
        for port in self.items(ResourceKind::Port, &query).await? {
            // Plain, distributed and highly available routers each have their own word.
            let owner = port.text("device_owner");
            let is_router = owner.contains("router") && owner.contains("interface");
            let here = port.list("fixed_ips");
            let here = here.filter(|fixed| fixed["subnet_id"] == subnet.named.id);
            let addresses = here.filter_map(|fixed| address(&fixed["ip_address"]));
            connections.extend(addresses.map(|address| Connection {
                port_id: port.id().to_owned(),
                address,
                router_id: is_router.then(|| port.text("device_id").to_owned()),
            }));
        }
        Ok(connections)
    }

    pub async fn floating_ips(&self) -> Result<Vec<FloatingIp>, Error> {
        let items = self.items(ResourceKind::FloatingIp, &[]).await?;
        let floating_ip = |item: &Item| FloatingIp {
            address: item.name().to_owned(),
            network_id: item.text("floating_network_id").to_owned(),
            port_id: item.fields["port_id"].as_str().map(str::to_owned),
        };
        Ok(items.iter().map(floating_ip).collect())
    }
}

fn named(item: &Item) -> Named {
    Named {
        id: item.id().to_owned(),
        name: item.name().to_owned(),
    }
}

fn address(value: &Value) -> Option<IpAddr> {
    value.as_str()?.parse().ok()
}
