//! The floating IPs that we allocate ourselves.

use reqwest::Method;
use serde_json::json;

use crate::item::Item;
use crate::transport::{Retries, Setback};
use crate::{Cloud, Error, FloatingIpLabel, ResourceKind, Service};

impl Cloud {
    /// The address of the project's floating IP with this label, allocated if there is none.
    pub async fn ensure_floating_ip(
        &self,
        network_id: &str,
        label: FloatingIpLabel<'_>,
    ) -> Result<String, Error> {
        let description = label.description();
        let body = json!({
            "floatingip": {"floating_network_id": network_id, "description": description},
        });
        let request = self.request(Service::Network, "floatingips", &[])?;
        let mut request = request.with(Method::POST, Some(body));
        request.is_repeatable = false;

        let mut retries = Retries::new();
        loop {
            if let Some(address) = self.only_floating_ip(&description).await? {
                return Ok(address);
            }
            match self.send(&request).await {
                // An earlier request, given up for lost, may have been carried out since.
                Ok(_) => break,
                Err(error) if may_have_worked(&error) && retries.remain() => {
                    retries.pause(None).await;
                }
                Err(error) => return Err(error),
            }
        }
        let address = self.only_floating_ip(&description).await?;
        address.ok_or_else(|| request.malformed("the new floating IP is not listed"))
    }

    /// Of several with the description, keeps the one in use or else the oldest.
    async fn only_floating_ip(&self, description: &str) -> Result<Option<String>, Error> {
        let query = [
            ("description", description),
            ("project_id", &self.identity().project_id),
        ];
        let mut ours = self.items(ResourceKind::FloatingIp, &query).await?;
        // Neutron's database may match without regard to case.
        ours.retain(|ip| ip.description() == description);
        let is_idle = |ip: &Item| ip.text("port_id").is_empty();
        ours.sort_by_key(|ip| (is_idle(ip), ip.created(), ip.name().to_owned()));
        for surplus in ours.iter().skip(1).filter(|ip| is_idle(ip)) {
            let request = self.request_to(surplus, Method::DELETE, "", None)?;
            match self.send(&request).await {
                Ok(_) | Err(Error::Status { status: 404, .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ours.first().map(|ip| ip.name().to_owned()))
    }
}

fn may_have_worked(error: &Error) -> bool {
    match error.status() {
        Some(status) => Setback::of_status(status, false) == Setback::Uncertain,
        None => matches!(error, Error::Unreachable { .. }),
    }
}
