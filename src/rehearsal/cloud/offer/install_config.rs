//! What an OpenShift `install-config.yaml` names.

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use super::{NetworkWish, Offer, address, children};
use crate::cloud::Kind;
use crate::cloud::fields::{Fields, entries};

/// The hosts before it are left for virtual addresses.
const FIRST_POOLED_HOST: usize = 10;

impl Offer {
    pub fn from_install_config(config: &Value) -> Self {
        let (mut offer, platform) = (Self::default(), &config["platform"]["openstack"]);
        let pools = config
            .list("compute")
            .iter()
            .chain([&config["controlPlane"]]);
        let pools = pools.map(|pool| &pool["platform"]["openstack"]);
        for pool in pools.chain([&platform["defaultMachinePlatform"]]) {
            offer.read_pool(pool);
        }
        offer.add(Kind::Flavor, "name", &platform["computeFlavor"]);
        if !platform.text("clusterOSImage").contains("://") {
            offer.add(Kind::Image, "name", &platform["clusterOSImage"]);
        }
        let floating_ips = ["apiFloatingIP", "lbFloatingIP", "ingressFloatingIP"];
        offer.floating_ips.extend(
            floating_ips
                .iter()
                .filter_map(|key| address(&platform[key])),
        );
        if let Some(network) = named(&json!({"name": platform["externalNetwork"]})) {
            offer.networks.push(NetworkWish {
                network: Some(network),
                is_external: true,
                ..NetworkWish::default()
            });
        }
        let port = &platform["controlPlanePort"];
        let subnet = named(&port["fixedIPs"][0]["subnet"]);
        if let Some(mut subnet) = subnet.or(named(&json!({"id": platform["machinesSubnet"]}))) {
            subnet.merge(range(config).unwrap_or(json!({})));
            offer.networks.push(NetworkWish {
                network: named(&port["network"]),
                subnets: vec![subnet],
                ..NetworkWish::default()
            });
        }
        offer
    }

    fn read_pool(&mut self, pool: &Value) {
        let volume = &pool["rootVolume"];
        self.add(Kind::Flavor, "name", &pool["type"]);
        self.add(Kind::VolumeType, "name", &volume["type"]);
        for (kind, key, list) in [
            (Kind::Zone, "name", &pool["zones"]),
            (
                Kind::SecurityGroup,
                "id",
                &pool["additionalSecurityGroupIDs"],
            ),
            (Kind::VolumeType, "name", &volume["types"]),
            (Kind::VolumeZone, "name", &volume["zones"]),
        ] {
            children(list).for_each(|item| self.add(kind, key, item));
        }
        self.networks
            .extend(pool.texts("additionalNetworkIDs").map(|id| NetworkWish {
                network: Some(json!({"id": id})),
                ..NetworkWish::default()
            }));
    }
}

/// Its `id` and `name`, if it has either.
fn named(reference: &Value) -> Option<Value> {
    let given =
        entries(reference).filter(|(_, text)| text.as_str().is_some_and(|it| !it.is_empty()));
    let fields = serde_json::Map::from_iter(given.map(|(key, text)| (key.clone(), text.clone())));
    (!fields.is_empty()).then_some(fields.into())
}

fn range(config: &Value) -> Option<Value> {
    let written = config["networking"]["machineNetwork"][0]["cidr"].as_str();
    let range: Ipv4Net = written.unwrap_or("10.0.0.0/16").parse().ok()?;
    let start = range.hosts().nth(FIRST_POOLED_HOST - 1)?;
    let pool = json!({"start": start, "end": range.hosts().next_back()?});
    Some(json!({"cidr": range.to_string(), "allocation_pools": [pool]}))
}
