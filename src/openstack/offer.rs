//! What the cloud offers a project, and how much of it is left. Nothing here writes.

mod account;
mod holdings;
mod machines;
mod networks;
mod quota;

use serde::Deserialize;
use serde_json::Value;

pub use self::holdings::Holdings;
pub use self::machines::{Flavor, Image};
pub use self::networks::{Connection, FloatingIp, Router, Subnet};
pub use self::quota::{Amounts, Quota};
use crate::{Cloud, Error, Resource, Service};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Named {
    pub id: String,
    pub name: String,
}

impl From<Resource> for Named {
    fn from(Resource { id, name, .. }: Resource) -> Self {
        Self { id, name }
    }
}

impl Cloud {
    /// The user's, for Nova does not share them within a project.
    pub async fn key_pairs(&self) -> Result<Vec<String>, Error> {
        let request = self.request(Service::Compute, "os-keypairs", &[])?;
        let entries: Vec<Value> = self.fetch(&request, "keypairs").await?;
        Ok(names(entries.iter().map(|entry| &entry["keypair"])))
    }

    pub async fn server_groups(&self) -> Result<Vec<Named>, Error> {
        let request = self.request(Service::Compute, "os-server-groups", &[])?;
        self.list(request, "server_groups").await
    }

    pub async fn volume_types(&self) -> Result<Vec<Named>, Error> {
        let request = self.request(Service::Volume, "types", &[])?;
        self.list(request, "volume_types").await
    }

    pub async fn balancer_providers(&self) -> Result<Vec<String>, Error> {
        self.enabled_in_octavia("providers", "providers").await
    }

    pub async fn balancer_flavors(&self) -> Result<Vec<String>, Error> {
        self.enabled_in_octavia("flavors", "flavors").await
    }

    pub async fn balancer_zones(&self) -> Result<Vec<String>, Error> {
        self.enabled_in_octavia("availabilityzones", "availability_zones")
            .await
    }

    async fn enabled_in_octavia(&self, path: &str, key: &str) -> Result<Vec<String>, Error> {
        let request = self.request(Service::LoadBalancer, &format!("lbaas/{path}"), &[])?;
        let all: Vec<Value> = self.list(request, key).await?;
        Ok(names(all.iter().filter(|item| item["enabled"] != false)))
    }
}

fn names<'a>(items: impl Iterator<Item = &'a Value>) -> Vec<String> {
    let names = items.filter_map(|item| item["name"].as_str());
    let mut names: Vec<String> = names.map(str::to_owned).collect();
    names.sort();
    names
}
