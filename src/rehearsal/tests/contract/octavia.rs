use serde_json::{Value, json};

use crate::client::text;
use crate::fixtures::MISSING;
use crate::session::{Made, Session, contract};

const STATUS: &str = "provisioning_status";
const FAULT: &str = "/faultstring";

async fn new_balancer(cloud: &Session, subnet: &Made) -> Made {
    let fields = json!({"name": cloud.name, "vip_subnet_id": subnet.id, "tags": [cloud.name]});
    cloud.create("octavia/loadbalancers", fields).await
}

fn listener_on(balancer: &Made) -> Value {
    json!({"loadbalancer_id": balancer.id, "protocol": "TCP", "protocol_port": 6443})
}

#[tokio::test]
async fn a_pending_load_balancer_is_immutable() {
    contract(async |cloud| {
        let (_, subnet) = cloud.network("10.71.8.0/24").await;
        let balancer = new_balancer(cloud, &subnet).await;
        assert_eq!(balancer.fields[STATUS], "PENDING_CREATE");
        let addition = cloud
            .attempt("octavia/listeners", listener_on(&balancer))
            .await;
        let deletion = cloud.delete(&balancer.path).await;
        // A quick cloud may have finished before these requests.
        if cloud.get(&balancer.path).await.body["loadbalancer"][STATUS] == "PENDING_CREATE" {
            addition.refused(409, FAULT, "is immutable and cannot be updated");
            deletion.refused(409, FAULT, "Invalid state PENDING_CREATE");
        }
    })
    .await;
}

#[tokio::test]
async fn a_load_balancer_is_built_in_steps_and_deleted_whole() {
    contract(async |cloud| {
        let (network, subnet) = cloud.network("10.71.9.0/24").await;
        let balancer = new_balancer(cloud, &subnet).await;
        let settled = async || cloud.wait_for(&balancer.path, STATUS, "ACTIVE").await;
        let port = format!("neutron/ports/{}", text(&settled().await["vip_port_id"]));
        let vip = cloud.read(&port).await;
        assert_eq!(vip["name"], format!("octavia-lb-{}", balancer.id));
        assert_eq!(
            vip["fixed_ips"][0]["ip_address"],
            balancer.fields["vip_address"]
        );
        cloud
            .delete(&network.path)
            .await
            .refused_by_neutron(409, "NetworkInUse");

        let add_once = async |collection: &str, fields: Value, duplicate: &str| {
            let part = cloud.create(collection, fields.clone()).await;
            assert_eq!(part.fields[STATUS], "PENDING_CREATE");
            settled().await;
            cloud
                .attempt(collection, fields)
                .await
                .refused(409, FAULT, duplicate);
            part
        };
        let listener = add_once(
            "octavia/listeners",
            listener_on(&balancer),
            "Another Listener",
        )
        .await;
        let fields =
            json!({"listener_id": listener.id, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"});
        let pool = add_once("octavia/pools", fields, "already has a default pool").await;
        let fields =
            json!({"pool_id": pool.id, "type": "TCP", "delay": 10, "timeout": 5, "max_retries": 5});
        let monitor = add_once(
            "octavia/healthmonitors",
            fields,
            "already has a health monitor",
        )
        .await;
        let members = format!("{}/members", pool.path);
        let fields = json!({"name": "one", "address": "10.71.9.20", "protocol_port": 6443});
        let member = add_once(&members, fields, "Another member").await;
        assert_eq!(cloud.ids(&format!("{members}?name=one")).await, [member.id]);
        let tagged = format!("octavia/loadbalancers?tags={}", cloud.name);
        assert_eq!(cloud.ids(&tagged).await, [balancer.id.as_str()]);

        cloud.delete(&member.path).await.expect(204);
        assert_eq!(settled().await["pools"], json!([{"id": pool.id}]));
        cloud.get(&member.path).await.expect(404);
        cloud
            .delete(&balancer.path)
            .await
            .refused(400, FAULT, "it has children");
        cloud
            .delete(&format!("{}?cascade=true", balancer.path))
            .await
            .expect(204);
        for path in [
            &balancer.path,
            &listener.path,
            &pool.path,
            &monitor.path,
            &port,
        ] {
            cloud.wait_until_gone(path).await;
        }
    })
    .await;
}

#[tokio::test]
async fn what_is_unknown_is_refused() {
    contract(async |cloud| {
        let reply = cloud.get("octavia/loadbalancers?colour=red").await;
        reply.refused(400, FAULT, "duplicate or invalid");
        let reply = cloud.get(&format!("octavia/loadbalancers/{MISSING}")).await;
        reply.refused(404, FAULT, &format!("Load Balancer {MISSING} not found"));
        let reply = cloud
            .attempt("octavia/loadbalancers", json!({"vip_subnet_id": MISSING}))
            .await;
        reply.refused(400, FAULT, &format!("Subnet {MISSING} not found"));
    })
    .await;
}
