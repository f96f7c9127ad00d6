//! Neutron: finding what one of CAPO's parameters names.

use serde_json::Value;

use crate::item::Item;
use crate::{Cloud, Error, Resource, ResourceKind};

/// The fields of CAPO's filters, and what Neutron calls them.
const FILTERS: [(&str, &str); 12] = [
    ("name", "name"),
    ("description", "description"),
    ("projectID", "project_id"),
    ("tags", "tags"),
    ("tagsAny", "tags-any"),
    ("notTags", "not-tags"),
    ("notTagsAny", "not-tags-any"),
    ("cidr", "cidr"),
    ("gatewayIP", "gateway_ip"),
    ("ipVersion", "ip_version"),
    ("ipv6AddressMode", "ipv6_address_mode"),
    ("ipv6RAMode", "ipv6_ra_mode"),
];

impl Cloud {
    pub async fn external_networks(&self) -> Result<Vec<Resource>, Error> {
        let query = [("router:external", "true")];
        let items = self.items(ResourceKind::Network, &query).await?;
        Ok(items.iter().map(Item::resource).collect())
    }

    /// The networks that match CAPO's `NetworkParam`: `{id}` or `{filter}`.
    pub async fn find_networks(&self, param: &Value) -> Result<Vec<Resource>, Error> {
        let items = self.matching(ResourceKind::Network, Some(param), &[]);
        Ok(items.await?.iter().map(Item::resource).collect())
    }

    /// Those that match the parameter, if there is one, and Neutron's filters in `more`.
    pub(crate) async fn matching(
        &self,
        kind: ResourceKind,
        param: Option<&Value>,
        more: &[(&str, &str)],
    ) -> Result<Vec<Item>, Error> {
        let conditions = param.map(conditions).transpose()?.unwrap_or_default();
        let query = conditions.iter().map(|(key, value)| (*key, value.as_str()));
        let query: Vec<_> = query.chain(more.iter().copied()).collect();
        self.items(kind, &query).await
    }
}

fn conditions(param: &Value) -> Result<Vec<(&'static str, String)>, Error> {
    let mut conditions = Vec::new();
    if let Some(id) = param.get("id").filter(|id| !id.is_null()) {
        conditions.push(("id", text(id)));
    } else {
        for (key, value) in param["filter"].as_object().into_iter().flatten() {
            let known = FILTERS.iter().find(|(capos, _)| capos == key);
            let unknown = || Error::NetworkParam(format!("there is no filter `{key}`"));
            conditions.push((known.ok_or_else(unknown)?.1, text(value)));
        }
    }
    conditions.retain(|(_, value)| !value.is_empty());
    match conditions.is_empty() {
        true => Err(Error::NetworkParam("both are empty".to_owned())),
        false => Ok(conditions),
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(text)).join(","),
        other => other.to_string(),
    }
}
