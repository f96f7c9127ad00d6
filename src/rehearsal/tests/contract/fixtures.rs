//! Resources that several tests need.

use serde_json::{Value, json};

use crate::client::{items, text};
use crate::session::{Made, Session};

pub(crate) const MISSING: &str = "00000000-0000-4000-8000-000000000000";

impl Session {
    /// A network and its subnet.
    pub(crate) async fn network(&self, cidr: &str) -> (Made, Made) {
        let network = self
            .create("neutron/networks", json!({"name": self.name}))
            .await;
        let subnet = json!({"network_id": network.id, "ip_version": 4, "cidr": cidr});
        (network, self.create("neutron/subnets", subnet).await)
    }

    pub(crate) async fn port(&self, network: &Made) -> Made {
        self.create("neutron/ports", json!({"network_id": network.id}))
            .await
    }

    pub(crate) async fn external_network(&self) -> String {
        self.ids("neutron/networks?router:external=true")
            .await
            .remove(0)
    }

    /// A router between the subnet and the outside.
    pub(crate) async fn router(&self, subnet: &Made) -> Made {
        let gateway = json!({"network_id": self.external_network().await});
        let router = self
            .create("neutron/routers", json!({"external_gateway_info": gateway}))
            .await;
        let path = format!("{}/add_router_interface", router.path);
        self.put(&path, json!({"subnet_id": subnet.id}))
            .await
            .expect(200);
        router
    }

    pub(crate) async fn floating_ip(&self) -> Made {
        let fields =
            json!({"floating_network_id": self.external_network().await, "description": self.name});
        self.create("neutron/floatingips", fields).await
    }

    pub(crate) async fn image(&self) -> String {
        let images = self.get("glance/images").await.expect(200);
        text(&images["images"][0]["id"]).to_owned()
    }

    /// A request for a server of the smallest flavor.
    pub(crate) async fn server_fields(&self, port: &Made) -> Value {
        let flavors = self.read("nova/flavors/detail").await;
        let flavor = items(&flavors)
            .iter()
            .min_by_key(|flavor| flavor["ram"].as_u64());
        json!({
            "name": self.name, "flavorRef": flavor.unwrap()["id"], "imageRef": self.image().await,
            "networks": [{"port": port.id}], "tags": [self.name],
        })
    }

    pub(crate) async fn active_server(&self, fields: Value) -> Made {
        let mut server = self.create("nova/servers", fields).await;
        server.fields = self.wait_for(&server.path, "status", "ACTIVE").await;
        server
    }

    pub(crate) async fn available(&self, collection: &str, fields: Value) -> Made {
        let mut made = self.create(collection, fields).await;
        made.fields = self.wait_for(&made.path, "status", "available").await;
        made
    }
}
