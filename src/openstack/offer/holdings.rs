//! What an installation has already, of what its plan asks for.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Amounts;
use super::quota::number;
use crate::item::Item;
use crate::{Cloud, Error, Names, ResourceKind, Service, mark};

/// The first version of Nova's API that shows a server's size, even if its flavor is gone.
const SIZE_MICROVERSION: &str = "2.47";
const KINDS: [ResourceKind; 9] = [
    ResourceKind::LoadBalancer,
    ResourceKind::FloatingIp,
    ResourceKind::Trunk,
    ResourceKind::Port,
    ResourceKind::SecurityGroup,
    ResourceKind::Router,
    ResourceKind::Subnet,
    ResourceKind::Network,
    ResourceKind::Volume,
];

/// It leaves out what the cluster's workloads have made: Services' load balancers and data volumes.
#[derive(Debug, Default)]
pub struct Holdings {
    /// Its ports are only those of the servers.
    pub amounts: Amounts,
    /// Those that have not failed.
    servers: Vec<Server>,
    port_ids: BTreeSet<String>,
}

#[derive(Debug)]
struct Server {
    name: String,
    vcpus: u64,
    ram_mib: u64,
}

impl Holdings {
    /// How many servers are named after this object.
    pub fn servers_of(&self, owner: &str) -> u64 {
        self.named_after(owner).count() as u64
    }

    /// The fewest vCPUs and MiB of RAM among them.
    pub fn smallest_of(&self, owner: &str) -> Option<(u64, u64)> {
        let sizes = self.named_after(owner).map(|it| (it.vcpus, it.ram_mib));
        sizes.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
    }

    fn named_after(&self, owner: &str) -> impl Iterator<Item = &Server> {
        let names = Names {
            namespace: String::new(),
            cluster: String::new(),
            server_prefixes: vec![owner.to_owned()],
        };
        let servers = self.servers.iter();
        servers.filter(move |server| names.cover_server(&server.name))
    }

    pub fn has_servers(&self) -> bool {
        !self.servers.is_empty()
    }

    /// A server's port, or the load balancer's.
    pub fn has_port(&self, id: &str) -> bool {
        self.port_ids.contains(id)
    }

    fn add(&mut self, item: &Item, pools: &[Value]) {
        let mut add = |name, amount| self.amounts.add(item.kind.service(), name, amount);
        match item.kind {
            ResourceKind::Server => {
                let server = Server {
                    name: item.name().to_owned(),
                    vcpus: number(&item.fields["flavor"]["vcpus"]),
                    ram_mib: number(&item.fields["flavor"]["ram"]),
                };
                add("instances", 1);
                add("cores", server.vcpus);
                add("ram", server.ram_mib);
                self.servers
                    .extend((item.status() != "ERROR").then_some(server));
            }
            ResourceKind::LoadBalancer => {
                self.amounts.add_balancer(item, pools);
                self.port_ids.insert(item.text("vip_port_id").to_owned());
            }
            ResourceKind::Volume => {
                let size = number(&item.fields["size"]);
                let volume_type = item.fields["volume_type"].as_str();
                self.amounts.add_volumes(1, size, volume_type);
            }
            ResourceKind::Port => {
                add("port", 1);
                self.port_ids.insert(item.id().to_owned());
            }
            ResourceKind::SecurityGroup => {
                add("security_group", 1);
                let rules = item.list("security_group_rules").count();
                add("security_group_rule", rules as u64);
            }
            // Neutron's other quotas are named as its resources are.
            kind => add(kind.collection().1, 1),
        }
    }
}

impl Cloud {
    /// Goes by the names alone if the installation's ID cannot be had. This proves no ownership.
    pub async fn holdings(&self, names: &Names, id: Option<&str>) -> Result<Holdings, Error> {
        let own = id.map(mark::tag);
        let servers = async {
            let tag = own.as_deref().map(|tag| ("tags", tag));
            let mut request = self.request(Service::Compute, "servers/detail", tag.as_slice())?;
            request.microversion = Some(SIZE_MICROVERSION);
            self.list::<Value>(request, "servers").await
        };
        let (servers, mut project) = tokio::try_join!(servers, self.project(&KINDS))?;
        let kind = ResourceKind::Server;
        project.add(servers.into_iter().map(|fields| Item { kind, fields }));

        let is_tagged = |item: &Item| item.texts("tags").any(|tag| Some(tag) == own.as_deref());
        let is_anothers =
            |item: &Item| id.is_some() && mark::ids(item).iter().any(|it| Some(*it) != id);
        let has_our_name = |item: &Item| match item.kind {
            ResourceKind::Port | ResourceKind::Trunk => {
                mark::capo_cluster(item) == Some(&names.cluster)
            }
            ResourceKind::Volume => {
                mark::server_of_disk(item).is_some_and(|server| names.cover_server(server))
            }
            _ => names.cover(item),
        };
        let is_held = |item: &&Item| is_tagged(item) || (has_our_name(item) && !is_anothers(item));

        let balancers = project.all(ResourceKind::LoadBalancer).filter(is_held);
        let balancers: Vec<Item> = balancers.cloned().collect();
        let pools = self.pools_of(&balancers).await?;
        let mut holdings = Holdings::default();
        for item in project.items().filter(is_held) {
            holdings.add(item, &pools);
        }
        Ok(holdings)
    }
}
