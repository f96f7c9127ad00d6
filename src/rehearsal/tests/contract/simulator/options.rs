use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use openstack::{Credentials, Search, Service};
use rehearsal::cloud::{Options, Pace, Quotas};
use serde_json::json;

use super::{lone_port, start};
use crate::session::basic_options;

#[tokio::test]
async fn each_service_refuses_beyond_its_quota_and_keeps_nothing() {
    let quotas = Quotas {
        cores: Some(1),
        ports: Some(2),
        volume_gib: Some(10),
        load_balancers: Some(0),
        ..Quotas::default()
    };
    let (session, cloud) = start(Options {
        quotas,
        ..basic_options()
    })
    .await;
    let (network, subnet) = session.network("10.0.0.0/24").await;
    let mut fields = session.server_fields(&session.port(&network).await).await;
    session.active_server(fields.clone()).await;
    session.create("cinder/volumes", json!({"size": 10})).await;
    let before = cloud.inventory();

    fields["networks"] = json!([{"uuid": network.id}]);
    let words = "Quota exceeded for cores: Requested 1, but already used 1 of 1 cores";
    session
        .attempt("nova/servers", fields)
        .await
        .refused(403, "/forbidden/message", words);
    let reply = session.attempt("cinder/volumes", json!({"size": 1})).await;
    reply.refused(
        413,
        "/overLimit/message",
        "quota is 10G and 10G has been consumed",
    );
    let reply = session
        .attempt("octavia/loadbalancers", json!({"vip_subnet_id": subnet.id}))
        .await;
    reply.refused(403, "/faultstring", "Quota has been met");
    assert_eq!(cloud.inventory(), before);

    session.port(&network).await;
    let reply = session
        .attempt("neutron/ports", json!({"network_id": network.id}))
        .await;
    reply.refused_by_neutron(409, "OverQuota");
    let details = session
        .read(&format!("neutron/quotas/{}/details", session.project_id))
        .await;
    assert_eq!(
        details["port"],
        json!({"limit": 2, "used": 2, "reserved": 0})
    );
    assert_eq!(details["router"]["limit"], -1);
}

#[tokio::test]
async fn what_is_pending_refuses_changes() {
    let pace = Pace::uniform(Duration::from_secs(3600));
    let (session, _cloud) = start(Options {
        pace,
        ..basic_options()
    })
    .await;
    let (network, subnet) = session.network("10.0.0.0/24").await;
    let balancer = session
        .create("octavia/loadbalancers", json!({"vip_subnet_id": subnet.id}))
        .await;
    let listener = json!({"loadbalancer_id": balancer.id, "protocol": "TCP", "protocol_port": 1});
    session
        .attempt("octavia/listeners", listener)
        .await
        .refused(409, "/faultstring", "is immutable");
    session.delete(&balancer.path).await.refused(
        409,
        "/faultstring",
        "Invalid state PENDING_CREATE",
    );

    let volume = session.create("cinder/volumes", json!({"size": 1})).await;
    session
        .delete(&volume.path)
        .await
        .refused(400, "/badRequest/message", "must be available");
    let fields = session.server_fields(&session.port(&network).await).await;
    let server = session.create("nova/servers", fields).await;
    let reply = session
        .post(&format!("{}/action", server.path), json!({"os-stop": null}))
        .await;
    reply.refused(409, "/conflictingRequest/message", "vm_state building");
}

#[tokio::test]
async fn a_soft_deleted_server_is_unlisted_and_keeps_its_port() {
    let (session, _cloud) = start(Options {
        soft_delete: true,
        ..basic_options()
    })
    .await;
    let port = lone_port(&session).await;
    let server = session
        .active_server(session.server_fields(&port).await)
        .await;
    session.delete(&server.path).await.expect(204);
    assert_eq!(session.read(&server.path).await["status"], "SOFT_DELETED");
    assert_eq!(session.read("nova/servers").await, json!([]));
    assert_eq!(session.read(&port.path).await["device_id"], server.id);

    session
        .post(
            &format!("{}/action", server.path),
            json!({"forceDelete": null}),
        )
        .await
        .expect(202);
    session.get(&server.path).await.expect(404);
    assert_eq!(session.read(&port.path).await["device_id"], "");
}

#[tokio::test]
async fn a_token_ends_with_its_lifetime() {
    let (session, _cloud) = start(Options {
        token_lifetime: Duration::ZERO,
        ..basic_options()
    })
    .await;
    session.get("neutron/networks").await.expect(401);
}

#[tokio::test]
async fn our_client_logs_in_either_way_and_reads_every_page() {
    let options = Options {
        page_size: 1,
        has_octavia: false,
        has_cinder: false,
        ..basic_options()
    };
    let (session, cloud) = start(options).await;
    for _ in 0..3 {
        session
            .active_server(session.server_fields(&lone_port(&session).await).await)
            .await;
    }
    for yaml in [
        cloud.clouds_yaml(),
        cloud.clouds_yaml_with_application_credential(),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let ca_file = dir.path().join("ca.pem");
        fs::write(&ca_file, cloud.ca_pem()).unwrap();
        let yaml = format!("{yaml}    cacert: {}\n", json!(ca_file));
        fs::write(dir.path().join("clouds.yaml"), yaml).unwrap();
        let search = Search {
            dir: dir.path(),
            cloud: Some("openstack"),
            environment: &BTreeMap::new(),
        };
        let client = openstack::Cloud::connect(&Credentials::resolve(&search).unwrap())
            .await
            .unwrap();
        assert!(!client.offers(Service::LoadBalancer) && !client.offers(Service::Volume));
        assert_eq!(client.servers_tagged(&session.name).await.unwrap().len(), 3);
    }
    assert!(
        cloud
            .calls()
            .iter()
            .any(|call| call.is_ours() && call.query_keys == ["tags", "marker"])
    );
}
