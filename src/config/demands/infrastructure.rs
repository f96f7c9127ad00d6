//! What the OpenStackCluster asks for: networks, addresses, security groups and a load balancer.

use std::net::IpAddr;

use ipnet::IpNet;

use super::reader::{self, Reader, Source};
use super::{Param, Place, Wish};
use crate::tree::Tree;

#[derive(Clone, Debug)]
pub struct Infrastructure {
    pub external: External,
    pub managed_subnet: Option<ManagedSubnet>,
    /// These two only without a managed subnet.
    pub network: Option<Param>,
    pub subnets: Vec<Param>,
    pub router: Option<Param>,
    pub pods: Vec<Wish<IpNet>>,
    pub services: Vec<Wish<IpNet>>,
    /// The floating IPs that the user named.
    pub floating_ips: Vec<Wish>,
    /// How many more are to be allocated.
    pub new_floating_ips: u64,
    pub balancer: Option<Balancer>,
    pub security_groups: u64,
    pub security_group_rules: u64,
}

#[derive(Clone, Debug)]
pub enum External {
    /// Turned off, or left to a patch.
    None,
    /// The cloud's only one, if it has any. The place is where one would be named.
    Any(Place),
    Named(Param),
}

#[derive(Clone, Debug)]
pub struct ManagedSubnet {
    pub cidr: Wish<IpNet>,
    /// The first and last address of each. With none, the whole range is used.
    pub pools: Vec<(IpAddr, IpAddr)>,
    pub name_servers: Vec<IpAddr>,
}

#[derive(Clone, Debug)]
pub struct Balancer {
    /// Where it is turned on.
    pub place: Place,
    pub provider: Option<Wish>,
    pub flavor: Option<Wish>,
    pub zone: Option<Wish>,
    pub allowed_cidrs: Vec<Wish>,
    pub listeners: u64,
    /// Its own, if it is not on the machines'.
    pub network: Option<Param>,
    pub fixed_ip: Option<Wish>,
}

impl Infrastructure {
    pub(super) fn read(source: &Source) -> Self {
        let spec = source.reader(&source.cluster.spec, "");
        let external = external(source, spec);
        let managed_subnet = spec.items("managedSubnets").first().and_then(managed);
        let is_existing = managed_subnet.is_none() && spec.is_foreseen("managedSubnets");
        let subnets = spec.items("subnets").iter().filter(|_| is_existing);
        let ranges = |kind: &str| {
            let path = format!("spec.clusterNetwork.{kind}.cidrBlocks");
            let blocks = source.cluster.document.tree.items_at(&path);
            blocks.iter().filter_map(reader::range).collect()
        };
        let balancer = balancer(source, spec);
        let has_bastion = has_bastion(spec);
        let (security_groups, security_group_rules) =
            security_groups(&source.cluster.spec.tree, balancer.as_ref(), has_bastion);

        // With a load balancer, CAPO takes the endpoint's address for its floating IP.
        let endpoint = spec.text("controlPlaneEndpoint.host");
        let endpoint =
            endpoint.filter(|host| balancer.is_some() && host.value.parse::<IpAddr>().is_ok());
        let api = spec.text("apiServerFloatingIP").or(endpoint);
        let floating_ips = [
            api.filter(|_| !spec.is_on("disableAPIServerFloatingIP")),
            spec.text("bastion.floatingIP").filter(|_| has_bastion),
        ];
        let floating_ips = floating_ips.into_iter().flatten();
        let is_external = !matches!(external, External::None);
        let allocated = source.plan.floating_ips();
        Self {
            external,
            managed_subnet,
            network: spec.param("network").filter(|_| is_existing),
            subnets: subnets.map(reader::param).collect(),
            router: spec.param("router"),
            pods: ranges("pods"),
            services: ranges("services"),
            floating_ips: floating_ips.filter(|_| is_external).collect(),
            new_floating_ips: u64::from(allocated.api) + u64::from(allocated.bastion),
            balancer,
            security_groups,
            security_group_rules,
        }
    }

    pub fn has_floating_ips(&self) -> bool {
        self.new_floating_ips > 0 || !self.floating_ips.is_empty()
    }
}

/// It is on unless it says otherwise.
pub(super) fn has_bastion(spec: Reader) -> bool {
    let is_off = |bastion: &Tree| bastion.flag_at("enabled") == Some(false);
    spec.get("bastion").is_some_and(|bastion| !is_off(bastion))
}

fn external(source: &Source, spec: Reader) -> External {
    let deciding = ["disableExternalNetwork", "externalNetwork"];
    if !deciding.iter().all(|path| spec.is_foreseen(path)) || spec.is_on(deciding[0]) {
        return External::None;
    }
    let unnamed = || source.setting("clusterNetworking.externalNetworkId", "externalNetwork");
    let named = spec.param("externalNetwork");
    named.map_or_else(|| External::Any(unnamed()), External::Named)
}

fn managed(subnet: &Tree) -> Option<ManagedSubnet> {
    let address = |tree: &Tree| tree.scalar()?.as_str()?.parse().ok();
    let pool = |pool: &Tree| address(pool.get("start")?).zip(address(pool.get("end")?));
    let (pools, servers) = (
        subnet.items_at("allocationPools"),
        subnet.items_at("dnsNameservers"),
    );
    Some(ManagedSubnet {
        cidr: reader::range(subnet.get("cidr")?)?,
        pools: pools.iter().filter_map(pool).collect(),
        name_servers: servers.iter().filter_map(address).collect(),
    })
}

fn balancer(source: &Source, cluster: Reader) -> Option<Balancer> {
    const ENABLED: &str = "apiServerLoadBalancer.enabled";
    let written = source.cluster.spec.tree.get("apiServerLoadBalancer")?;
    // It is on unless it says otherwise.
    if !cluster.is_foreseen(ENABLED) || written.flag_at("enabled") == Some(false) {
        return None;
    }
    let spec = source.reader(&source.cluster.spec, "apiServerLoadBalancer.");
    Some(Balancer {
        place: source.setting("apiServer.enableLoadBalancer", ENABLED),
        provider: spec.text("provider"),
        flavor: spec.text("flavor"),
        zone: spec.text("availabilityZone"),
        allowed_cidrs: spec.texts("allowedCIDRs"),
        listeners: 1 + spec.items("additionalPorts").len() as u64,
        network: spec.param("network"),
        fixed_ip: cluster.text("apiServerFixedIP"),
    })
}

/// How many groups and rules CAPO makes. Rules that a patch appends are not counted.
fn security_groups(spec: &Tree, balancer: Option<&Balancer>, has_bastion: bool) -> (u64, u64) {
    const EGRESS: u64 = 2;
    const API: u64 = 1;
    /// For TCP and UDP: from each group, and from the machines' subnet.
    const NODE_PORTS: u64 = 6;
    const ALL_TRAFFIC: u64 = 4;
    const ETCD_AND_KUBELET: u64 = 5;
    const SSH: u64 = 3;

    let Some(managed) = spec.get("managedSecurityGroups") else {
        return (0, 0);
    };
    let written = |list: &str| -> u64 {
        let rules = managed.items_at(list).iter();
        let copies = rules.map(|rule| rule.items_at("remoteManagedGroups").len().max(1));
        copies.sum::<usize>() as u64
    };
    let groups = 2 + u64::from(has_bastion);
    let rules = [
        groups * EGRESS + API + NODE_PORTS,
        match managed.flag_at("allowAllInClusterTraffic") {
            Some(true) => ALL_TRAFFIC,
            _ => ETCD_AND_KUBELET,
        },
        SSH * u64::from(has_bastion),
        balancer.map_or(0, |balancer| balancer.listeners - 1),
        2 * written("allNodesSecurityGroupRules"),
        written("controlPlaneNodesSecurityGroupRules"),
        written("workerNodesSecurityGroupRules"),
    ];
    (groups, rules.iter().sum())
}
