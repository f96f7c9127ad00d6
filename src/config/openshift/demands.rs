//! What the installation asks of the cloud, with the workers that Machine API will make.

use serde_json::json;

use super::OpenShift;
use super::platform::Image;
use super::pool::{self, turn};
use crate::demands::{
    Balancer, Demands, External, Infrastructure, ManagedSubnet, Pool, Role, Volume, Wish,
};

/// Neutron gives every group these, to let everything out.
const EGRESS_RULES: usize = 2;

impl OpenShift {
    pub(crate) fn demands(&self) -> Demands {
        let (masters, workers) = (&self.config.masters, &self.config.workers);
        let mut pools = vec![self.pool(masters, self.bootstrap_name(), 0, 1)];
        let names = self.master_names().into_iter().zip(0..);
        pools.extend(names.map(|(name, index)| self.pool(masters, name, index, 1)));
        // There is a MachineSet for each zone.
        let (sets, total) = (workers.zones.len().max(1) as u64, workers.count.value);
        pools.extend((0..sets.min(total)).map(|index| {
            let name = format!("{}-worker-{index}", self.infra_id);
            self.pool(workers, name, index, (total - index).div_ceil(sets))
        }));
        Demands {
            is_values: false,
            infrastructure: self.demanded_infrastructure(),
            pools,
            unforeseen: Vec::new(),
        }
    }

    fn pool(&self, pool: &pool::Pool, name: String, index: u64, count: u64) -> Pool {
        let by_id = |ids: &[Wish]| {
            ids.iter()
                .map(|it| it.with(json!({"id": it.value})))
                .collect()
        };
        Pool {
            name,
            // The installer has its own minimum for a master's flavor.
            role: Role::Worker,
            count: pool.count.with(count),
            surge: 0,
            version: None,
            image: match &self.config.platform.image {
                Image::InGlance(name) => Some(name.with(json!({"filter": {"name": name.value}}))),
                _ => None,
            },
            flavor: pool.flavor.clone(),
            flavor_is_id: false,
            key_pair: None,
            zones: Vec::from_iter(turn(&pool.zones, index).cloned()),
            server_group: None,
            root_volume: pool.root_volume.as_ref().map(|volume| Volume {
                size_gib: volume.size_gib.clone(),
                volume_type: turn(&volume.types, index).cloned(),
                zones: Vec::from_iter(turn(&volume.zones, index).cloned()),
            }),
            volumes: Vec::new(),
            local_disks: Vec::new(),
            ports: 1 + pool.networks.len() as u64,
            cluster_ports: 1,
            trunks: 0,
            networks: by_id(&pool.networks),
            subnets: Vec::new(),
            security_groups: by_id(&pool.security_groups),
            user_data: None,
            ignored_errors: Vec::new(),
        }
    }

    fn demanded_infrastructure(&self) -> Infrastructure {
        let (platform, network) = (&self.config.platform, &self.config.network);
        let groups = self.security_groups();
        let rules = groups.iter().map(|(_, rules)| rules.len() + EGRESS_RULES);
        let floating_ips = [&platform.api_floating_ip, &platform.ingress_floating_ip];
        Infrastructure {
            external: platform
                .external_network
                .clone()
                .map_or(External::None, External::Named),
            managed_subnet: platform.subnet.is_none().then(|| ManagedSubnet {
                cidr: network.primary.with(network.primary.value.into()),
                pools: network.pools(),
                name_servers: platform.name_servers.clone(),
            }),
            network: platform.network.clone(),
            subnets: Vec::from_iter(platform.subnet.clone()),
            router: None,
            pods: network.pods.clone(),
            services: network.services.clone(),
            floating_ips: floating_ips.into_iter().flatten().cloned().collect(),
            // The bootstrap machine's.
            new_floating_ips: platform.external_network.is_some().into(),
            balancer: self.options.octavia.clone().map(|place| Balancer {
                place,
                provider: None,
                flavor: None,
                zone: None,
                allowed_cidrs: Vec::new(),
                listeners: 2,
                network: None,
                fixed_ip: Some(network.api.with(network.api.value.to_string())),
            }),
            security_groups: groups.len() as u64,
            security_group_rules: rules.sum::<usize>() as u64,
        }
    }
}
