//! Neutron: finding networks.

use serde::Deserialize;
use serde_json::Value;

use crate::item::Item;
use crate::{Cloud, Error, Resource, ResourceKind};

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

impl Cloud {
    pub async fn external_networks(&self) -> Result<Vec<Resource>, Error> {
        self.networks(&[("router:external", "true")]).await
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
        self.networks(&query).await
    }

    async fn networks(&self, query: &[(&str, &str)]) -> Result<Vec<Resource>, Error> {
        let items = self.items(ResourceKind::Network, query).await?;
        Ok(items.iter().map(Item::resource).collect())
    }
}
