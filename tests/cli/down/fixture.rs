//! Resources with the names and marks that CAPO, the cloud controller and CSI give them.

use serde_json::{Value, json};

use super::project::{Project, id_of};
use crate::support::Dir;

pub(super) const ID: &str = "capo-boot-0123456789ab";
pub(super) const OTHER_ID: &str = "capo-boot-ba9876543210";
pub(super) const NETWORK: &str = "k8s-clusterapi-cluster-default-demo";
pub(super) const BY_CAPO: &str = "Created by cluster-api-provider-openstack cluster";
pub(super) const LONG_AGO: &str = "2020-01-01T00:00:00Z";
pub(super) const DOWN: [&str; 4] = ["down", "--yes", "-o", "json"];

pub(super) struct Cluster {
    pub(super) network: String,
    pub(super) subnet: String,
    pub(super) router: String,
    pub(super) group: String,
    pub(super) machines: Vec<Machine>,
}

pub(super) struct Machine {
    pub(super) server: String,
    pub(super) port: String,
    pub(super) disk: String,
}

impl Project {
    /// The cluster `demo` with a Service's load balancer, and its directory.
    pub(super) async fn demo(&self) -> (Cluster, Dir) {
        let cluster = self.cluster("demo", ID).await;
        self.service(ID, &cluster.subnet).await;
        (cluster, self.recorded(ID, LONG_AGO).await)
    }

    pub(super) async fn cluster(&self, name: &str, id: &str) -> Cluster {
        let full = format!("k8s-clusterapi-cluster-default-{name}");
        let description = format!("{BY_CAPO} default-{name}");
        let network = self
            .create_tagged("networks", json!({"name": full}), id)
            .await;
        let subnet = json!({"name": full, "description": description, "network_id": network, "cidr": "10.6.0.0/24", "ip_version": 4});
        let subnet = self.create_tagged("subnets", subnet, id).await;
        let router = self.router(&full, &subnet).await;
        self.tag("routers", &router, &[id]).await;
        let group = json!({"name": format!("k8s-cluster-default-{name}-secgroup-worker")});
        let group = self.create_tagged("security-groups", group, id).await;
        let (_, vip) = self
            .balancer(&format!("{full}-kubeapi"), &subnet, &[id])
            .await;
        self.floating_ip(&format!("{id} api default/{name}"), Some(&vip))
            .await;

        let mut machines = Vec::new();
        // The last group was added after the pivot, so the claim does not know it.
        for suffix in [
            "control-plane-x7k2p",
            "md-0-x7k2p-bq9zt",
            "later-x7k2p-bq9zt",
        ] {
            let server = format!("{name}-{suffix}");
            let description = format!("{BY_CAPO} {name}");
            let port = json!({"name": format!("{server}-0"), "description": description, "network_id": network, "security_groups": [group]});
            let port = self.create_tagged("ports", port, id).await;
            let trunk = json!({"name": format!("{server}-0"), "port_id": port});
            self.create_tagged("trunks", trunk, id).await;
            let disk = self.disk(&server).await;
            let server = self.server(&server, &port, &disk, &[id]).await;
            machines.push(Machine { server, port, disk });
        }
        Cluster {
            network,
            subnet,
            router,
            group,
            machines,
        }
    }

    /// What the cloud controller makes for a Service.
    pub(super) async fn service(&self, id: &str, subnet: &str) {
        let name = format!("kube_service_{id}_web_front");
        let (balancer, vip) = self.balancer(&name, subnet, &[&name]).await;
        self.listener(&balancer, 80, &name).await;
        let address =
            format!("Floating IP for Kubernetes external service web/front from cluster {id}");
        self.floating_ip(&address, Some(&vip)).await;
        let group = format!("Security Group for web/front Service LoadBalancer in cluster {id}");
        let group = json!({"name": "lb-sg-1-web-front", "description": group});
        self.create("security-groups", group).await;
    }

    /// A user's network and its subnet.
    pub(super) async fn own_network(&self) -> (String, String) {
        let network = self.create("networks", json!({"name": "mine"})).await;
        let subnet = json!({"network_id": network, "cidr": "10.7.0.0/24", "ip_version": 4});
        (network, self.create("subnets", subnet).await)
    }

    pub(super) async fn router(&self, name: &str, subnet: &str) -> String {
        let gateway = json!({"network_id": self.external_network().await});
        let router = json!({"name": name, "external_gateway_info": gateway});
        let router = self.create("routers", router).await;
        self.join(&router, subnet).await;
        router
    }

    pub(super) async fn join(&self, router: &str, subnet: &str) {
        let path = format!("routers/{router}/add_router_interface");
        self.call("PUT", &path, json!({"subnet_id": subnet})).await;
    }

    /// The load balancer and its port.
    pub(super) async fn balancer(
        &self,
        name: &str,
        subnet: &str,
        tags: &[&str],
    ) -> (String, String) {
        let balancer =
            json!({"loadbalancer": {"name": name, "vip_subnet_id": subnet, "tags": tags}});
        let made = self.call("POST", "lbaas/loadbalancers", balancer).await;
        (
            id_of(&made),
            made["vip_port_id"].as_str().unwrap().to_owned(),
        )
    }

    /// With a pool.
    pub(super) async fn listener(&self, balancer: &str, port: u16, tag: &str) {
        let listener = json!({"loadbalancer_id": balancer, "protocol": "TCP", "protocol_port": port, "tags": [tag]});
        self.until_active(balancer).await;
        let listener = self.create("lbaas/listeners", listener).await;
        self.until_active(balancer).await;
        let pool =
            json!({"listener_id": listener, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"});
        self.create("lbaas/pools", pool).await;
    }

    pub(super) async fn floating_ip(&self, description: &str, port: Option<&str>) -> String {
        let network = self.external_network().await;
        let ip =
            json!({"floating_network_id": network, "description": description, "port_id": port});
        self.create("floatingips", ip).await
    }

    pub(super) async fn disk(&self, server: &str) -> String {
        let description = format!("Root volume for {server}");
        let image = id_of(&self.get("images").await[0]);
        let disk = json!({"name": format!("{server}-root"), "description": description, "size": 10, "imageRef": image});
        self.volume(disk).await
    }

    pub(super) async fn volume(&self, fields: Value) -> String {
        let volume = self.create("volumes", fields).await;
        self.until(&format!("volumes/{volume}"), "status", "available")
            .await;
        volume
    }

    pub(super) async fn server(&self, name: &str, port: &str, disk: &str, tags: &[&str]) -> String {
        let root = json!({"uuid": disk, "source_type": "volume", "destination_type": "volume", "boot_index": 0, "delete_on_termination": true});
        let flavor = id_of(&self.get("flavors").await[0]);
        let server = json!({"name": name, "flavorRef": flavor, "networks": [{"port": port}], "block_device_mapping_v2": [root], "tags": tags});
        self.create("servers", server).await
    }

    /// An untagged server, with a port of these fields.
    pub(super) async fn stranger(&self, name: &str, port: Value) -> Machine {
        let port = self.create("ports", port).await;
        let disk = self.disk(name).await;
        let server = self.server(name, &port, &disk, &[]).await;
        Machine { server, port, disk }
    }

    async fn external_network(&self) -> String {
        id_of(&self.get("networks?router:external=true").await[0])
    }

    async fn until_active(&self, balancer: &str) {
        let path = format!("lbaas/loadbalancers/{balancer}");
        self.until(&path, "provisioning_status", "ACTIVE").await;
    }

    async fn until(&self, path: &str, field: &str, value: &str) {
        let holds = async || (self.get(path).await[field] == value).then_some(());
        crate::support::eventually(value, holds).await;
    }
}
