//! What the cloud knows of why a server or load balancer is not working.

use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use crate::item::Item;
use crate::{Cloud, Error, Resource, ResourceKind, Service, mark};

/// A resource that bears an installation's ID.
#[derive(Clone, Debug, Serialize)]
pub struct Holding {
    #[serde(flatten)]
    pub resource: Resource,
    /// The service's word, such as `ACTIVE`. Some kinds have none.
    pub status: String,
    /// Why Nova could not build it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// All that the service says of it.
    #[serde(skip)]
    pub fields: Value,
}

impl From<&Item> for Holding {
    fn from(item: &Item) -> Self {
        Self {
            resource: item.resource(),
            status: item.status().to_owned(),
            fault: item.fields["fault"]["message"].as_str().map(Into::into),
            fields: item.fields.clone(),
        }
    }
}

impl Cloud {
    /// All that bears the ID, by kind and name.
    pub async fn bearing(&self, id: &str) -> Result<Vec<Holding>, Error> {
        let project = self.project(&ResourceKind::ALL).await?;
        let ours = project.items().filter(|item| mark::ids(item).contains(id));
        let mut holdings = Vec::from_iter(ours.map(Holding::from));
        holdings.sort_by(|one, other| one.resource.cmp(&other.resource));
        Ok(holdings)
    }

    /// The one that CAPO made for the installation's API. CAPO itself notes it only once it works.
    pub async fn api_load_balancer(&self, id: &str) -> Result<Option<Holding>, Error> {
        let query = [("project_id", self.identity().project_id.as_str())];
        let balancers = self.items(ResourceKind::LoadBalancer, &query).await?;
        let is_it = |it: &&Item| it.name().ends_with("-kubeapi") && mark::ids(it).contains(id);
        Ok(balancers.iter().find(is_it).map(Holding::from))
    }

    /// `None` once the server is gone.
    pub async fn server_state(&self, server_id: &str) -> Result<Option<Holding>, Error> {
        let server = self.item(ResourceKind::Server, server_id).await?;
        Ok(server.as_ref().map(Holding::from))
    }

    /// The last lines of a server's serial console.
    pub async fn console_log(&self, server_id: &str, lines: u16) -> Result<String, Error> {
        let request = self.request(
            Service::Compute,
            &format!("servers/{server_id}/action"),
            &[],
        )?;
        let body = json!({"os-getConsoleOutput": {"length": lines}});
        let request = request.with(Method::POST, Some(body));
        let output: Option<String> = self.fetch(&request, "output").await?;
        Ok(output.unwrap_or_default())
    }
}
