//! The listener for the machine config server, on the load balancer that CAPO made for the API.
//!
//! Whoever reaches it gets the pull secret and a node's credentials. CAPO could restrict it only
//! together with the API's, so it is ours.

use serde_json::{Value, json};

use super::Estate;
use crate::ensure::Wanted;
use crate::{Error, Service};

const PORT: u16 = 22623;

pub struct Member {
    pub name: String,
    pub address: String,
}

impl Estate<'_> {
    /// Ends with exactly these members. Returns the ID of the load balancer's own port.
    pub async fn serve_machine_configs(
        self,
        nodes: &[String],
        members: &[Member],
    ) -> Result<String, Error> {
        let balancer = self.cloud.api_load_balancer(self.id).await?;
        let balancer = balancer.ok_or(Error::NoBalancer)?.fields;
        // OVN has no such list. It keeps a client's address, so the masters' security group applies.
        let is_ovn = balancer["provider"] == "ovn";
        let listener = json!({
            "loadbalancer_id": balancer["id"], "protocol": "TCP", "protocol_port": PORT,
            "allowed_cidrs": (!is_ovn).then_some(nodes),
        });
        let listener = self.part("listeners", "listener", listener).await?;
        let algorithm = if is_ovn {
            "SOURCE_IP_PORT"
        } else {
            "ROUND_ROBIN"
        };
        let pool =
            json!({"listener_id": listener["id"], "protocol": "TCP", "lb_algorithm": algorithm});
        let pool = self.part("pools", "pool", pool).await?;
        let monitor = json!({
            "pool_id": pool["id"], "type": "TCP", "delay": 10, "timeout": 5, "max_retries": 2,
        });
        self.part("healthmonitors", "healthmonitor", monitor)
            .await?;
        self.enlist(pool["id"].as_str().unwrap_or_default(), members)
            .await?;
        Ok(balancer["vip_port_id"]
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    async fn part(self, collection: &str, key: &str, mut fields: Value) -> Result<Value, Error> {
        fields["name"] = format!("{}-machine-config", self.id).into();
        let wanted = Wanted {
            service: Service::LoadBalancer,
            path: format!("lbaas/{collection}"),
            key,
            fields,
            identity: &["name"],
        };
        self.cloud.ensure(&wanted).await
    }

    async fn enlist(self, pool_id: &str, members: &[Member]) -> Result<(), Error> {
        let (service, path) = (
            Service::LoadBalancer,
            format!("lbaas/pools/{pool_id}/members"),
        );
        let request = self.cloud.request(service, &path, &[])?;
        for present in self.cloud.list::<Value>(request, "members").await? {
            let is_it =
                |it: &Member| present["name"] == it.name && present["address"] == it.address;
            if !members.iter().any(is_it) {
                self.cloud.remove(service, &path, &present).await?;
            }
        }
        for Member { name, address } in members {
            let wanted = Wanted {
                service,
                path: path.clone(),
                key: "member",
                fields: json!({"name": name, "address": address, "protocol_port": PORT}),
                identity: &["name", "address"],
            };
            self.cloud.ensure(&wanted).await?;
        }
        Ok(())
    }
}
