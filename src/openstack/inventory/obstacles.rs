//! Why something of ours is not deleted: it holds data, or someone else uses it.

use std::collections::BTreeSet;

use super::planner::Planner;
use crate::ResourceKind::{
    Backup, FloatingIp, Image, LoadBalancer, Network, Port, Router, SecurityGroup, Server,
    ServerGroup, Snapshot, Subnet, Volume,
};
use crate::item::Item;
use crate::{image, mark};

/// The property by which users of the `openstack-cluster` chart protect a volume.
const KEEP_PROPERTY: &str = "janitor.capi.azimuth-cloud.com/keep";

impl<'a> Planner<'a> {
    pub(super) fn reason_to_keep(&self, item: &Item) -> Option<String> {
        // OpenShift's images are named after their one cluster.
        let is_shared = !image::is_unfinished(item) && !mark::is_infra_id(&self.target.id);
        if item.kind == Image && is_shared {
            return Some("`up` uploaded it, and other clusters may use it".to_owned());
        }
        if !matches!(item.kind, Volume | Snapshot | Backup) {
            return None;
        }
        let keep = item.metadata(KEEP_PROPERTY);
        let mut snapshots = self.project.referring(Snapshot, "volume_id", item);
        if item.kind == Backup {
            Some("backups are always kept".to_owned())
        } else if keep.is_some_and(|value| value.trim().eq_ignore_ascii_case("true")) {
            Some(format!("it has {KEEP_PROPERTY}=true"))
        } else if self.ownership.bears_id(item) && !self.target.delete_volumes {
            Some("it is the cluster's data; --delete-volumes deletes it".to_owned())
        } else if let Some(server) = item.servers().find(|id| self.is_strangers_server(id)) {
            Some(format!("it is attached to the server {server}"))
        } else {
            let snapshot = snapshots.find(|snapshot| !self.is_to_go(snapshot))?;
            Some(format!("the {} depends on it", snapshot.resource()))
        }
    }

    pub(super) fn is_to_go(&self, item: &Item) -> bool {
        self.ownership.has(item.id()) && self.reason_to_keep(item).is_none()
    }

    pub(super) fn obstacle(&self, item: &Item) -> Option<String> {
        let services = item.texts("tags").filter_map(mark::service_owner);
        let mut owners = mark::ids(item).into_iter().chain(services);
        if let Some(other) = owners.find(|owner| *owner != self.target.id) {
            return Some(format!("it is also marked as {other}'s"));
        }
        if item.kind == Server && item.fields["locked"] == true {
            return Some("it is locked".to_owned());
        }
        let strangers = self.strangers_using(item).into_iter();
        let strangers: BTreeSet<_> = strangers.map(|it| it.resource().to_string()).collect();
        let strangers = Vec::from_iter(strangers).join(", ");
        match item.kind {
            _ if !strangers.is_empty() => Some(format!("in use by what is not ours: {strangers}")),
            FloatingIp => self.obstacle_behind(item),
            _ => None,
        }
    }

    /// What stays keeps its address.
    fn obstacle_behind(&self, address: &Item) -> Option<String> {
        let id = Some(address.text("port_id")).filter(|id| !id.is_empty())?;
        let port = self.project.find(id);
        let mut balancers = self.project.all(LoadBalancer);
        let balancer = balancers.find(|it| it.text("vip_port_id") == id);
        let device = balancer.or_else(|| self.device_of(port?));
        if port.or(device).is_none() {
            return Some(format!("it leads to the port {id}, outside the project"));
        }
        device.into_iter().chain(port).find_map(|it| {
            let obstacle = match self.ownership.has(it.id()) {
                true => self.obstacle(it)?,
                false if it.kind == Port => return None,
                false => "it is not ours".to_owned(),
            };
            Some(format!(
                "it leads to the {}, which stays: {obstacle}",
                it.resource()
            ))
        })
    }

    /// Whether `held`, which stays, really uses what was to go after it. Some of the order is
    /// only a precaution.
    pub(super) fn holds(&self, held: &Item, later: &Item) -> bool {
        let network = match later.kind {
            Subnet => later.text("network_id"),
            _ => later.id(),
        };
        let is_on = |port: &Item, network: &str| port.text("network_id") == network;
        match (held.kind, later.kind) {
            (LoadBalancer, Network | Subnet) => {
                // Nothing says which load balancer a port towards its members serves.
                let mut ports = self.project.all(Port);
                held.text("vip_network_id") == network
                    || ports.any(|port| is_on(port, network) && serves_members(port))
            }
            (LoadBalancer, SecurityGroup) => {
                let port = self.project.find(held.text("vip_port_id"));
                let groups = port.into_iter().flat_map(|it| it.texts("security_groups"));
                let mut groups = groups.chain(held.texts("vip_sg_ids"));
                groups.any(|id| id == later.id())
            }
            (FloatingIp, Router) => {
                let port = self.project.find(held.text("port_id"));
                let is_behind = |port| {
                    let mut interfaces = self.interfaces(later);
                    interfaces.any(|it| is_on(port, it.text("network_id")))
                };
                held.text("router_id") == later.id() || port.is_some_and(is_behind)
            }
            (Router, Network | Subnet) => self.interfaces(held).any(|it| is_on(it, network)),
            (Port, Subnet) => is_on(held, network),
            _ => true,
        }
    }

    fn strangers_using(&self, item: &Item) -> Vec<&'a Item> {
        let project = self.project;
        let on_our_network = |id| {
            let network = project.find(id).filter(|it| self.ownership.has(it.id()));
            network.map_or(Vec::new(), |network| self.strangers_using(network))
        };
        let is_stranger = |it: &&Item| !self.ownership.has(it.id());
        match item.kind {
            Network => {
                let ports = project.referring(Port, "network_id", item);
                let users = ports.filter_map(|port| self.stranger_behind(port));
                let balancers = project.referring(LoadBalancer, "vip_network_id", item);
                let subnets = project.referring(Subnet, "network_id", item);
                users
                    .chain(balancers.chain(subnets).filter(is_stranger))
                    .collect()
            }
            // Whoever is left on the network keeps their addresses and their way out.
            Subnet => on_our_network(item.text("network_id")),
            Router => self
                .interfaces(item)
                .flat_map(|port| on_our_network(port.text("network_id")))
                .collect(),
            SecurityGroup => project
                .all(Port)
                .filter(|port| port.texts("security_groups").any(|id| id == item.id()))
                .filter(|port| !self.is_borrowed(port))
                .filter_map(|port| self.stranger_behind(port))
                .collect(),
            Port => Vec::from_iter(self.device_of(item).filter(is_stranger)),
            ServerGroup => {
                let members = item.texts("members").filter_map(|id| project.find(id));
                members.filter(is_stranger).collect()
            }
            FloatingIp => {
                let port = project.find(item.text("port_id"));
                let port = port.filter(|it| !self.is_borrowed(it) || self.device_of(it).is_some());
                Vec::from_iter(port.and_then(|port| self.stranger_behind(port)))
            }
            _ => Vec::new(),
        }
    }

    /// The port's server or load balancer, or else the port itself, unless that is ours.
    fn stranger_behind(&self, port: &'a Item) -> Option<&'a Item> {
        let user = self.device_of(port).unwrap_or(port);
        // Neutron's own, and those that Octavia removes with the load balancer that they serve.
        let is_plumbing = port.text("device_owner").starts_with("network:")
            || port.name().starts_with("octavia-lb-vrrp-")
            || serves_members(port);
        (!is_plumbing && !self.ownership.has(user.id())).then_some(user)
    }

    pub(super) fn device_of(&self, port: &Item) -> Option<&'a Item> {
        let server = port.servers().find_map(|id| self.project.find(id));
        let mut balancers = self.project.referring(LoadBalancer, "vip_port_id", port);
        server.or_else(|| balancers.next())
    }

    /// Whether it is the user's port, which CAPO has taken or one of our servers has.
    pub(super) fn is_borrowed(&self, port: &Item) -> bool {
        let is_on_our_server = port.servers().any(|id| self.ownership.has(id));
        !self.ownership.has(port.id()) && (self.ownership.bears_id(port) || is_on_our_server)
    }

    /// Cinder may still name a server that is gone, which is nobody's.
    fn is_strangers_server(&self, id: &str) -> bool {
        self.project.find(id).is_some() && !self.ownership.has(id)
    }

    pub(super) fn interfaces(&self, router: &Item) -> impl Iterator<Item = &'a Item> {
        let ports = self.project.referring(Port, "device_id", router);
        ports.filter(|port| {
            matches!(
                port.text("device_owner"),
                "network:router_interface"
                    | "network:router_interface_distributed"
                    | "network:ha_router_replicated_interface"
            )
        })
    }
}

/// Whether Octavia reaches a load balancer's members through this port.
fn serves_members(port: &Item) -> bool {
    port.text("device_owner").starts_with("ovn-lb-hm")
        || port.name().starts_with("octavia-lb-member-")
}
