//! Things in the cloud that have an ID and a name.

use std::fmt;

use crate::Service;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub kind: ResourceKind,
    pub id: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Network,
    Subnet,
    Router,
    SecurityGroup,
    LoadBalancer,
    Server,
}

impl ResourceKind {
    /// The service, the path and the answer's key.
    pub(crate) fn collection(self) -> (Service, &'static str, &'static str) {
        match self {
            Self::Network => (Service::Network, "networks", "networks"),
            Self::Subnet => (Service::Network, "subnets", "subnets"),
            Self::Router => (Service::Network, "routers", "routers"),
            Self::SecurityGroup => (Service::Network, "security-groups", "security_groups"),
            Self::LoadBalancer => (
                Service::LoadBalancer,
                "lbaas/loadbalancers",
                "loadbalancers",
            ),
            Self::Server => (Service::Compute, "servers", "servers"),
        }
    }
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Network => "network",
            Self::Subnet => "subnet",
            Self::Router => "router",
            Self::SecurityGroup => "security group",
            Self::LoadBalancer => "load balancer",
            Self::Server => "server",
        })
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} ({})", self.kind, self.name, self.id)
    }
}
