//! Things in the cloud that have an ID and a name.

use std::fmt;

use serde::Serialize;

use crate::Service;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Resource {
    pub kind: ResourceKind,
    /// For a floating IP, its address.
    pub name: String,
    pub id: String,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ResourceKind {
    Server,
    ServerGroup,
    LoadBalancer,
    FloatingIp,
    Trunk,
    Port,
    SecurityGroup,
    Router,
    Subnet,
    Network,
    Volume,
    Snapshot,
    Backup,
    Image,
    Container,
}

impl ResourceKind {
    /// Few installations have images, server groups or containers, which are listed apart.
    pub(crate) const ALL: [Self; 12] = [
        Self::Server,
        Self::LoadBalancer,
        Self::FloatingIp,
        Self::Trunk,
        Self::Port,
        Self::SecurityGroup,
        Self::Router,
        Self::Subnet,
        Self::Network,
        Self::Volume,
        Self::Snapshot,
        Self::Backup,
    ];

    /// Those by which a cluster's name is taken.
    pub(crate) const NAMED: [Self; 7] = [
        Self::Server,
        Self::LoadBalancer,
        Self::FloatingIp,
        Self::SecurityGroup,
        Self::Router,
        Self::Subnet,
        Self::Network,
    ];

    pub(crate) fn service(self) -> Service {
        match self {
            Self::Server | Self::ServerGroup => Service::Compute,
            Self::LoadBalancer => Service::LoadBalancer,
            Self::Volume | Self::Snapshot | Self::Backup => Service::Volume,
            Self::Image => Service::Image,
            Self::Container => Service::ObjectStore,
            _ => Service::Network,
        }
    }

    /// The collection's path, and the key of one item in a request or an answer.
    pub(crate) fn collection(self) -> (&'static str, &'static str) {
        match self {
            Self::Server => ("servers", "server"),
            Self::ServerGroup => ("os-server-groups", "server_group"),
            Self::LoadBalancer => ("lbaas/loadbalancers", "loadbalancer"),
            Self::FloatingIp => ("floatingips", "floatingip"),
            Self::Trunk => ("trunks", "trunk"),
            Self::Port => ("ports", "port"),
            Self::SecurityGroup => ("security-groups", "security_group"),
            Self::Router => ("routers", "router"),
            Self::Subnet => ("subnets", "subnet"),
            Self::Network => ("networks", "network"),
            Self::Volume => ("volumes", "volume"),
            Self::Snapshot => ("snapshots", "snapshot"),
            Self::Backup => ("backups", "backup"),
            Self::Image => ("images", "image"),
            Self::Container => ("", "container"),
        }
    }
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Server => "server",
            Self::ServerGroup => "server group",
            Self::LoadBalancer => "load balancer",
            Self::FloatingIp => "floating IP",
            Self::Trunk => "trunk",
            Self::Port => "port",
            Self::SecurityGroup => "security group",
            Self::Router => "router",
            Self::Subnet => "subnet",
            Self::Network => "network",
            Self::Volume => "volume",
            Self::Snapshot => "snapshot",
            Self::Backup => "backup",
            Self::Image => "image",
            Self::Container => "container",
        })
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Anyone in the project can choose a name, and a line break in one could forge a line.
        match self.name.replace(char::is_control, " ").as_str() {
            "" => write!(formatter, "{} {}", self.kind, self.id),
            name => write!(formatter, "{} {name} ({})", self.kind, self.id),
        }
    }
}
