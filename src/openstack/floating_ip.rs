//! The floating IPs that we allocate ourselves.

use serde_json::json;

use crate::ensure::Wanted;
use crate::item::Item;
use crate::{Cloud, Error, FloatingIpLabel, ResourceKind};

impl Cloud {
    /// The address of the project's floating IP with this label, allocated if there is none.
    pub async fn ensure_floating_ip(
        &self,
        network_id: &str,
        label: FloatingIpLabel<'_>,
    ) -> Result<String, Error> {
        let address = self.labelled_floating_ip(network_id, label).await?;
        Ok(address.name().to_owned())
    }

    pub(crate) async fn labelled_floating_ip(
        &self,
        network_id: &str,
        label: FloatingIpLabel<'_>,
    ) -> Result<Item, Error> {
        let description = label.description();
        let fields = json!({"floating_network_id": network_id, "description": description});
        let kind = ResourceKind::FloatingIp;
        let wanted = Wanted::of(kind, fields, &["description"]);
        let fields = self.ensure(&wanted).await?;
        Ok(Item { kind, fields })
    }
}
