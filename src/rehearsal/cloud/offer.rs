//! What the cloud has from the start: whatever a cluster's objects name.

mod class;
mod flavor;
mod install_config;
mod networks;
mod operator;
mod seed;
mod template;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use serde_json::{Value, json};

pub(super) use self::seed::seed;
use super::Kind;
use super::fields::{Fields, entries};

/// Reserved for documentation.
const NAMED_ENDPOINT: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);

/// The fields of CAPO's filters, and what Neutron calls them.
const FILTER_FIELDS: [(&str, &str); 8] = [
    ("name", "name"),
    ("description", "description"),
    ("projectID", "project_id"),
    ("cidr", "cidr"),
    ("gatewayIP", "gateway_ip"),
    ("ipVersion", "ip_version"),
    ("ipv6AddressMode", "ipv6_address_mode"),
    ("ipv6RAMode", "ipv6_ra_mode"),
];

/// Every cloud also has an external network, a zone, a volume type, the `amphora` provider and
/// the `default` security group.
///
/// A resource that is named once by ID and once by name is taken for two.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// Each with the fields that it must have.
    resources: Vec<(Kind, Value)>,
    networks: Vec<NetworkWish>,
    floating_ips: Vec<IpAddr>,
    region: Option<String>,
    endpoint: Option<IpAddr>,
    /// The names and CIDRs of what CAPO itself will make, which objects may refer to.
    made_by_capo: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct NetworkWish {
    /// `None` if only its subnets are named.
    network: Option<Value>,
    is_external: bool,
    subnets: Vec<Value>,
    /// Fixed addresses that its subnets must contain.
    addresses: Vec<IpAddr>,
}

impl Offer {
    /// Reads Cluster API's and CAPO's objects, and what ClusterClasses would patch into them.
    pub fn from_objects(objects: &[Value]) -> Self {
        let mut offer = Self::default();
        for object in objects {
            let kind = object.text("kind");
            if kind == "Cluster" {
                offer.note_cluster(&object["metadata"]);
            }
            if kind == "Cluster" || kind.starts_with("Machine") {
                offer.read_zones(&object["spec"]);
            } else if kind.starts_with("OpenStack") {
                offer.read(&object["spec"]);
            }
        }
        for patched in class::patched_values(objects) {
            offer.read(&patched);
        }
        offer
    }

    /// What the name of the API endpoint, if it has one, should resolve to.
    pub(crate) fn endpoint_address(&self) -> Ipv4Addr {
        match self.endpoint {
            Some(IpAddr::V4(address)) => address,
            _ => NAMED_ENDPOINT,
        }
    }

    pub(super) fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    fn note_cluster(&mut self, metadata: &Value) {
        let namespace = metadata["namespace"].as_str().unwrap_or("default");
        let cluster = format!("{namespace}-{}", metadata.text("name"));
        self.made_by_capo
            .push(format!("k8s-clusterapi-cluster-{cluster}"));
        let roles = ["controlplane", "worker", "bastion"];
        let groups = roles.map(|role| format!("k8s-cluster-{cluster}-secgroup-{role}"));
        self.made_by_capo.extend(groups);
    }

    fn is_made_by_capo(&self, fields: &Value) -> bool {
        let mut marks = self.made_by_capo.iter();
        marks.any(|mark| fields["name"] == *mark || fields["cidr"] == *mark)
    }

    fn add(&mut self, kind: Kind, key: &str, value: &Value) {
        if value.as_str().is_some_and(|text| !text.is_empty()) {
            self.resources.push((kind, json!({key: value})));
        }
    }

    fn add_parameter(&mut self, kind: Kind, parameter: &Value) {
        self.resources
            .extend(fields_of(parameter).map(|fields| (kind, fields)));
    }

    fn read_zones(&mut self, value: &Value) {
        self.add(Kind::Zone, "name", &value["failureDomain"]);
        for zone in value.list("failureDomains") {
            self.add(Kind::Zone, "name", zone);
        }
        children(value).for_each(|child| self.read_zones(child));
    }

    /// Reads a part of a CAPO spec. Its keys mean the same wherever they are.
    fn read(&mut self, spec: &Value) {
        self.read_networks(spec);
        for (key, value) in entries(spec) {
            match key.as_str() {
                "image" => self.add_parameter(Kind::Image, value),
                "router" => self.add_parameter(Kind::Router, value),
                "serverGroup" => self.add_parameter(Kind::ServerGroup, value),
                "securityGroups" => {
                    children(value)
                        .for_each(|group| self.add_parameter(Kind::SecurityGroup, group));
                }
                "remoteGroupID" => self.add(Kind::SecurityGroup, "id", value),
                "flavor" => self.add(Kind::Flavor, "name", value),
                "flavorID" => self.add(Kind::Flavor, "id", value),
                "sshKeyName" => self.add(Kind::KeyPair, "name", value),
                "availabilityZone" => self.add(Kind::Zone, "name", value),
                "controlPlaneAvailabilityZones" => {
                    children(value).for_each(|zone| self.add(Kind::Zone, "name", zone));
                }
                "rootVolume" | "volume" => {
                    self.add(Kind::VolumeType, "name", &value["type"]);
                    self.add(Kind::VolumeZone, "name", &value["availabilityZone"]["name"]);
                }
                "apiServerLoadBalancer" => {
                    self.add(Kind::BalancerProvider, "name", &value["provider"]);
                    self.add(Kind::BalancerFlavor, "name", &value["flavor"]);
                    self.add(Kind::BalancerZone, "name", &value["availabilityZone"]);
                }
                "identityRef" if !value.text("region").is_empty() => {
                    self.region = Some(value.text("region").to_owned());
                }
                "managedSubnets" => {
                    let ranges = children(value).map(|subnet| subnet.text("cidr").to_owned());
                    self.made_by_capo.extend(ranges);
                }
                "apiServerFloatingIP" | "floatingIP" => self.floating_ips.extend(address(value)),
                "preAllocatedFloatingIPs" => {
                    self.floating_ips
                        .extend(children(value).filter_map(address));
                }
                "controlPlaneEndpoint" => {
                    let endpoint = endpoint_address(spec);
                    self.endpoint = endpoint.or(self.endpoint);
                    if !spec.flag("disableAPIServerFloatingIP") {
                        self.floating_ips.extend(endpoint);
                    }
                }
                _ if value.is_array() => children(value).for_each(|item| self.read(item)),
                _ => self.read(value),
            }
        }
    }

    /// Reads the networks of a cluster, a load balancer, a port or a pool of floating IPs.
    fn read_networks(&mut self, spec: &Value) {
        let external = fields_of(&spec["externalNetwork"]);
        let mut external = NetworkWish {
            network: external.or_else(|| fields_of(&spec["floatingIPNetwork"])),
            is_external: true,
            ..NetworkWish::default()
        };
        external.add_fixed_ips(spec.list("externalRouterIPs"), "fixedIP");

        let mut own = NetworkWish {
            network: fields_of(&spec["network"]),
            subnets: spec.list("subnets").iter().filter_map(fields_of).collect(),
            addresses: Vec::from_iter(address(&spec["apiServerFixedIP"])),
            is_external: false,
        };
        if spec.flag("disableAPIServerFloatingIP") {
            own.addresses.extend(endpoint_address(spec));
        }
        own.add_fixed_ips(spec.list("fixedIPs"), "ipAddress");

        let is_named = |wish: &NetworkWish| wish.network.is_some() || !wish.subnets.is_empty();
        self.networks
            .extend([external, own].into_iter().filter(is_named));
        if let Some(balancer) = spec.get("apiServerLoadBalancer") {
            self.read_networks(balancer);
        }
    }
}

/// The endpoint's own address or, for a name, one that CAPO could give to the load balancer.
fn endpoint_address(spec: &Value) -> Option<IpAddr> {
    let host = &spec["controlPlaneEndpoint"]["host"];
    host.as_str().filter(|host| !host.is_empty())?;
    let in_own_subnet = || {
        let subnet: IpNet = spec["managedSubnets"][0].text("cidr").parse().ok()?;
        subnet
            .hosts()
            .next_back()
            .filter(|_| spec.flag("disableAPIServerFloatingIP"))
    };
    address(host)
        .or_else(in_own_subnet)
        .or(Some(NAMED_ENDPOINT.into()))
}

impl NetworkWish {
    fn add_fixed_ips(&mut self, entries: &[Value], address_key: &str) {
        for entry in entries {
            self.subnets.extend(fields_of(&entry["subnet"]));
            self.addresses.extend(address(&entry[address_key]));
        }
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().into_iter().flatten();
    items.chain(entries(value).map(|(_, child)| child))
}

fn address(value: &Value) -> Option<IpAddr> {
    value.as_str()?.parse().ok()
}

/// The fields of a resource that fits one of CAPO's parameters: `{id}` or `{filter}`.
fn fields_of(parameter: &Value) -> Option<Value> {
    if !parameter.id().is_empty() {
        return Some(json!({"id": parameter.id()}));
    }
    let filter = parameter.get("filter")?;
    let mut fields = json!({});
    for (ours, neutrons) in FILTER_FIELDS {
        if let Some(value) = filter.get(ours).filter(|value| *value != "") {
            fields.set(neutrons, value.clone());
        }
    }
    for tag in filter.texts("tags").chain(filter.texts("tagsAny").take(1)) {
        fields.push("tags", tag);
    }
    Some(fields)
}
