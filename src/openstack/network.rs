//! Neutron: networks and floating IPs.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cloud, Error, Resource, ResourceKind, Service};

/// CAPO's `NetworkParam`.
#[derive(Deserialize)]
struct NetworkParam {
    id: Option<String>,
    #[serde(default)]
    filter: NetworkFilter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct NetworkFilter {
    name: String,
    description: String,
    #[serde(rename = "projectID")]
    project_id: String,
    tags: Vec<String>,
    tags_any: Vec<String>,
    not_tags: Vec<String>,
    not_tags_any: Vec<String>,
}

#[derive(Deserialize)]
struct FloatingIp {
    floating_ip_address: String,
    description: Option<String>,
}

impl Cloud {
    pub async fn external_networks(&self) -> Result<Vec<Resource>, Error> {
        self.resources(ResourceKind::Network, &[("router:external", "true")])
            .await
    }

    /// The networks that match CAPO's `NetworkParam`: `{id}` or `{filter}`.
    pub async fn find_networks(&self, param: &Value) -> Result<Vec<Resource>, Error> {
        let NetworkParam { id, filter } = NetworkParam::deserialize(param)
            .map_err(|error| Error::NetworkParam(error.to_string()))?;
        let conditions = match id {
            Some(id) => vec![("id", id)],
            None => vec![
                ("name", filter.name),
                ("description", filter.description),
                ("project_id", filter.project_id),
                ("tags", filter.tags.join(",")),
                ("tags-any", filter.tags_any.join(",")),
                ("not-tags", filter.not_tags.join(",")),
                ("not-tags-any", filter.not_tags_any.join(",")),
            ],
        };
        let query = conditions.iter().map(|(key, value)| (*key, value.as_str()));
        let query: Vec<_> = query.filter(|(_, value)| !value.is_empty()).collect();
        if query.is_empty() {
            return Err(Error::NetworkParam("both are empty".to_owned()));
        }
        self.resources(ResourceKind::Network, &query).await
    }

    /// The address of the project's floating IP with this description, allocated if there is none.
    pub async fn ensure_floating_ip(
        &self,
        network_id: &str,
        description: &str,
    ) -> Result<String, Error> {
        let query = [
            ("description", description),
            ("project_id", &self.identity().project_id),
        ];
        let request = self.request(Service::Network, "floatingips", &query)?;
        let existing: Vec<FloatingIp> = self.list(request, "floatingips").await?;
        // Neutron's database may match without regard to case.
        let ours = existing
            .into_iter()
            .filter(|ip| ip.description.as_deref() == Some(description));
        if let Some(address) = ours.map(|ip| ip.floating_ip_address).min() {
            return Ok(address);
        }

        let mut request = self.request(Service::Network, "floatingips", &[])?;
        request.body = Some(json!({
            "floatingip": {"floating_network_id": network_id, "description": description},
        }));
        let created: FloatingIp = self.fetch(&request, "floatingip").await?;
        Ok(created.floating_ip_address)
    }
}
