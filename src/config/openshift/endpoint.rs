//! The addresses of the API and of ingress, and what answers there.

use serde::Serialize;

use super::{OpenShift, cannot_honour};
use crate::Fault;
use crate::demands::Place;

/// What answers at the API's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// The nodes pass the addresses among themselves.
    VirtualAddresses,
    Octavia,
    UsersOwn,
}

#[derive(Clone, Debug, Serialize)]
pub struct DnsRecord {
    pub name: String,
    pub address: String,
}

/// An address on the machines' network, and the floating IP that is to lead there.
pub struct Address {
    pub fixed: String,
    pub floating: Option<String>,
}

impl Address {
    pub fn outermost(self) -> String {
        self.floating.unwrap_or(self.fixed)
    }
}

impl OpenShift {
    pub fn endpoint(&self) -> Endpoint {
        match (&self.options.octavia, &self.config.platform.users_balancer) {
            (Some(_), _) => Endpoint::Octavia,
            (None, Some(_)) => Endpoint::UsersOwn,
            (None, None) => Endpoint::VirtualAddresses,
        }
    }

    pub fn api(&self) -> Address {
        let floating = self.config.platform.api_floating_ip.as_ref();
        Address {
            fixed: self.config.network.api.value.to_string(),
            floating: floating.map(|it| it.value.clone()),
        }
    }

    pub fn ingress(&self) -> Address {
        let floating = self.config.platform.ingress_floating_ip.as_ref();
        Address {
            fixed: self.config.network.ingress.value.to_string(),
            floating: floating.map(|it| it.value.clone()),
        }
    }

    pub fn api_name(&self) -> String {
        format!("api.{}", self.config.domain)
    }

    /// Those that the user must have.
    pub fn dns_records(&self) -> Vec<DnsRecord> {
        let mut records = vec![
            ("api", self.api().outermost()),
            ("*.apps", self.ingress().outermost()),
        ];
        if self.config.platform.has_external_dns {
            records.push(("api-int", self.api().fixed));
        }
        let record = |(host, address)| DnsRecord {
            name: format!("{host}.{}", self.config.domain),
            address,
        };
        records.into_iter().map(record).collect()
    }

    pub(super) fn endpoint_faults(&self) -> Vec<Fault> {
        let platform = &self.config.platform;
        let mut faults = Vec::new();
        let mut refuse = |place: Option<&Place>, reason: &str| {
            faults.extend(place.map(|place| cannot_honour(&place.origin(), reason)));
        };
        let [api, ingress] = [&platform.api_floating_ip, &platform.ingress_floating_ip]
            .map(|it| it.as_ref().map(|it| &it.place));
        if platform.users_balancer.is_none() {
            let reason = "the nodes would take the address themselves; set \
                          platform.openstack.loadBalancer.type: UserManaged";
            refuse(self.options.octavia.as_ref(), reason);
        } else {
            refuse(
                ingress,
                "ingress is behind your own load balancer; give that the address",
            );
        }
        let network = &self.config.network;
        if self.options.octavia.is_some() && !network.primary.value.contains(&network.api.value) {
            let reason = "Octavia's address must be in the machine network";
            refuse(Some(&network.api.place), reason);
        }
        if self.endpoint() == Endpoint::UsersOwn {
            refuse(
                api,
                "the API is behind your own load balancer; give that the address",
            );
        }
        if platform.external_network.is_none() {
            refuse(api.or(ingress), "a floating IP needs externalNetwork");
        }
        faults
    }
}
