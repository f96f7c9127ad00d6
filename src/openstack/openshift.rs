//! What OpenShift needs of the cloud, and CAPO does not make. Each call may be repeated, or dropped
//! at any time.

mod balancer;
mod groups;
mod token;

use reqwest::Method;
use serde_json::json;

pub use self::balancer::Member;
pub use self::groups::Rule;
pub use self::token::Token;
use crate::ResourceKind::{FloatingIp, Port, SecurityGroup, ServerGroup};
use crate::ensure::Wanted;
use crate::item::Item;
use crate::{Cloud, Error, FloatingIpLabel, ResourceKind, Service, mark};

/// With the ID's tag, it marks what goes with the bootstrap machine.
const BOOTSTRAP_TAG: &str = "openshiftRole=bootstrap";
const BOOTSTRAP: &str = "bootstrap";

/// One installation's part of a project.
#[derive(Clone, Copy)]
pub struct Estate<'a> {
    pub cloud: &'a Cloud,
    /// The infrastructure ID.
    pub id: &'a str,
}

/// Where the machines are.
#[derive(Clone, Copy)]
pub struct Subnet<'a> {
    pub network_id: &'a str,
    pub id: &'a str,
}

impl Estate<'_> {
    pub async fn server_group(self, name: &str, policy: &str) -> Result<(), Error> {
        let fields = json!({"name": name, "policies": [policy]});
        let wanted = Wanted::of(ServerGroup, fields, &["name"]);
        self.cloud.ensure(&wanted).await.map(drop)
    }

    /// Reserves a virtual address, as `ID-PURPOSE-port`. Returns the port's ID.
    pub async fn virtual_address(
        self,
        purpose: &str,
        (subnet, address): (Subnet<'_>, &str),
        security_group_id: &str,
    ) -> Result<String, Error> {
        let fields = json!({
            "name": format!("{}-{purpose}-port", self.id),
            "network_id": subnet.network_id,
            "fixed_ips": [{"subnet_id": subnet.id, "ip_address": address}],
            "security_groups": [security_group_id],
        });
        Ok(self.described(Port, fields, None).await?.id().to_owned())
    }

    /// Leads one of the user's floating IPs to a port. It gets no tag, and so outlives the cluster.
    pub async fn lead(self, address: &str, port_id: &str) -> Result<(), Error> {
        let query = [("floating_ip_address", address)];
        let found = self.cloud.items(FloatingIp, &query).await?;
        let is_free = |it: &&Item| ["", port_id].contains(&it.text("port_id"));
        match found.iter().find(is_free) {
            Some(floating_ip) => self.associate(floating_ip, port_id).await,
            None => Err(Error::FloatingIpTaken(address.to_owned())),
        }
    }

    /// The ID and address of the port that CAPO made for a machine on this subnet.
    pub async fn port_of(
        self,
        machine: &str,
        subnet: Subnet<'_>,
    ) -> Result<Option<(String, String)>, Error> {
        let name = format!("{machine}-0");
        let query = [("name", &*name), ("network_id", subnet.network_id)];
        let ports = self.cloud.items(Port, &query).await?;
        Ok(ports.iter().find_map(|port| {
            let own = port
                .list("fixed_ips")
                .find(|it| it["subnet_id"] == subnet.id)?;
            Some((port.id().to_owned(), own["ip_address"].as_str()?.to_owned()))
        }))
    }

    /// Gives the bootstrap machine's port a floating IP, for SSH. Returns the address.
    pub async fn expose_bootstrap(
        self,
        namespace: &str,
        external_network_id: &str,
        port_id: &str,
    ) -> Result<String, Error> {
        let label = FloatingIpLabel {
            id: self.id,
            purpose: BOOTSTRAP,
            namespace,
            cluster: self.id,
        };
        let floating_ip = self.cloud.labelled_floating_ip(external_network_id, label);
        let floating_ip = floating_ip.await?;
        self.tag(&floating_ip, Some(BOOTSTRAP_TAG)).await?;
        self.associate(&floating_ip, port_id).await?;
        Ok(floating_ip.name().to_owned())
    }

    /// Deletes the bootstrap machine's floating IP and security group, once its port is gone.
    pub async fn clear_bootstrap(self) -> Result<(), Error> {
        let (address, group) = (
            format!("{} {BOOTSTRAP} ", self.id),
            format!("{}-{BOOTSTRAP}", self.id),
        );
        let project = self.cloud.project(&[FloatingIp, SecurityGroup]).await?;
        for item in project.items().filter(|it| mark::ids(it).contains(self.id)) {
            if item.description().starts_with(&address) || item.name() == group {
                let (path, _) = item.kind.collection();
                self.cloud
                    .remove(Service::Network, path, &item.fields)
                    .await?;
            }
        }
        Ok(())
    }

    async fn associate(self, floating_ip: &Item, port_id: &str) -> Result<(), Error> {
        if floating_ip.text("port_id") == port_id {
            return Ok(());
        }
        let body = Some(json!({"floatingip": {"port_id": port_id}}));
        let request = self.cloud.request_to(floating_ip, Method::PUT, "", body)?;
        self.cloud.send(&request).await.map(drop)
    }

    /// A resource of Neutron's that its description proves ours, even before it has its tags.
    async fn described(
        self,
        kind: ResourceKind,
        mut fields: serde_json::Value,
        more: Option<&str>,
    ) -> Result<Item, Error> {
        fields["description"] = mark::openshift_description(self.id).into();
        let wanted = Wanted::of(kind, fields, &["name", "description"]);
        let fields = self.cloud.ensure(&wanted).await?;
        let item = Item { kind, fields };
        self.tag(&item, more).await.map(|()| item)
    }

    async fn tag(self, item: &Item, more: Option<&str>) -> Result<(), Error> {
        let own = mark::tag(self.id);
        if item.texts("tags").any(|tag| tag == own) {
            return Ok(());
        }
        let tags = Vec::from_iter(item.texts("tags").chain([&*own]).chain(more));
        self.cloud.set_tags(item, &tags).await
    }
}
