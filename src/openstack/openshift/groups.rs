//! Security groups.

use futures::future::try_join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::{BOOTSTRAP, BOOTSTRAP_TAG, Estate};
use crate::{Error, ResourceKind, Service};

/// Lets something in over IPv4.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub protocol: &'static str,
    /// The first and the last.
    pub ports: Option<(u16, u16)>,
    /// `None` for anywhere.
    pub from: Option<String>,
}

impl Estate<'_> {
    /// The group `ID-ROLE`, with at least these rules. Returns its ID.
    pub async fn security_group(self, role: &str, rules: &[Rule]) -> Result<String, Error> {
        let fields = json!({"name": format!("{}-{role}", self.id)});
        let more = (role == BOOTSTRAP).then_some(BOOTSTRAP_TAG);
        let group = self.described(ResourceKind::SecurityGroup, fields, more);
        let group = group.await?;
        let wanted = rules.iter().map(|rule| rule.fields(group.id()));
        let is_present = |fields: &Value| {
            let mut present = group.list("security_group_rules");
            present.any(|rule| {
                fields
                    .as_object()
                    .into_iter()
                    .flatten()
                    .all(|(key, it)| rule[key] == *it)
            })
        };
        let missing = wanted.filter(|fields| !is_present(fields));
        try_join_all(missing.map(|fields| self.add_rule(fields))).await?;
        Ok(group.id().to_owned())
    }

    /// Neutron refuses a rule twice, so the request can be repeated.
    async fn add_rule(self, fields: Value) -> Result<(), Error> {
        let request = self
            .cloud
            .request(Service::Network, "security-group-rules", &[])?;
        let request = request.with(Method::POST, Some(json!({"security_group_rule": fields})));
        match self.cloud.send(&request).await {
            // A full quota has the same status.
            Err(Error::Status {
                status: 409,
                message: Some(message),
                ..
            }) if message.contains("already exists") => Ok(()),
            sent => sent.map(drop),
        }
    }
}

impl Rule {
    fn fields(&self, group_id: &str) -> Value {
        let (first, last) = self.ports.unzip();
        json!({
            "security_group_id": group_id, "direction": "ingress", "ethertype": "IPv4",
            "protocol": self.protocol, "port_range_min": first, "port_range_max": last,
            "remote_ip_prefix": self.from.as_deref().unwrap_or("0.0.0.0/0"),
        })
    }
}
