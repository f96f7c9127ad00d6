use std::net::IpAddr;
use std::sync::Arc;

use rehearsal::cloud::{Faults, Hosts, Instance, Route, Usage};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{lone_port, start};
use crate::client::text;
use crate::session::{Made, Session, basic_options, simulated};

struct Recorder {
    boots: UnboundedSender<Instance>,
    halts: UnboundedSender<(String, bool)>,
}

impl Hosts for Recorder {
    fn boot(&self, instance: Instance) {
        self.boots.send(instance).unwrap();
    }

    fn halt(&self, server_id: &str, deleted: bool) {
        self.halts.send((server_id.to_owned(), deleted)).unwrap();
    }
}

#[tokio::test]
async fn hosts_hear_of_a_servers_life() {
    let ((boots, mut booted), (halts, mut halted)) = (unbounded_channel(), unbounded_channel());
    let (session, cloud) = simulated(basic_options(), Arc::new(Recorder { boots, halts })).await;
    cloud.set_faults(Faults {
        never_joins: 1.0,
        ..Faults::default()
    });
    let mut fields = session.server_fields(&lone_port(&session).await).await;
    fields["user_data"] = json!("aGVsbG8=");
    let server = session.create("nova/servers", fields).await;
    let instance = booted.recv().await.unwrap();
    assert_eq!(instance.user_data, b"hello");
    assert_eq!(instance.addresses, [IpAddr::from([10, 0, 0, 254])]);
    assert_eq!(
        (instance.flavor.as_str(), instance.never_joins),
        ("m1.tiny", true)
    );

    let path = format!("{}/action", server.path);
    instance.console.log("first");
    instance.console.log("last");
    let log = session
        .post(&path, json!({"os-getConsoleOutput": {"length": 1}}))
        .await;
    assert_eq!(log.expect(200)["output"], "last\n");

    session
        .post(&path, json!({"os-stop": null}))
        .await
        .expect(202);
    assert_eq!(halted.recv().await, Some((server.id.clone(), false)));
    session
        .post(&path, json!({"os-start": null}))
        .await
        .expect(202);
    assert_eq!(booted.recv().await.unwrap().id, server.id);
    session.delete(&server.path).await.expect(204);
    assert_eq!(halted.recv().await, Some((server.id, true)));
}

/// A server behind a load balancer, and the floating address in front of that.
async fn balanced_server(session: &Session) -> (Made, IpAddr) {
    let (network, subnet) = session.network("10.0.0.0/24").await;
    session.router(&subnet).await;
    let port = session.port(&network).await;
    let server = session
        .active_server(session.server_fields(&port).await)
        .await;
    let balancer = session
        .create("octavia/loadbalancers", json!({"vip_subnet_id": subnet.id}))
        .await;
    let fields = json!({"loadbalancer_id": balancer.id, "protocol": "TCP", "protocol_port": 443});
    let listener = session.create("octavia/listeners", fields).await;
    let fields =
        json!({"listener_id": listener.id, "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"});
    let pool = session.create("octavia/pools", fields).await;
    let fields =
        json!({"address": port.fields["fixed_ips"][0]["ip_address"], "protocol_port": 6443});
    session
        .create(&format!("{}/members", pool.path), fields)
        .await;
    let floating = session.floating_ip().await;
    let vip = json!({"floatingip": {"port_id": balancer.fields["vip_port_id"]}});
    session.put(&floating.path, vip).await.expect(200);
    (
        server,
        text(&floating.fields["floating_ip_address"])
            .parse()
            .unwrap(),
    )
}

#[tokio::test]
async fn routes_keep_twin_networks_apart() {
    let (session, cloud) = start(basic_options()).await;
    let twins = [
        balanced_server(&session).await,
        balanced_server(&session).await,
    ];
    let usage = Usage {
        servers: 2,
        cores: 2,
        ram_mib: 1024,
        ports: 6,
        floating_ips: 2,
        load_balancers: 2,
        ..Usage::default()
    };
    assert_eq!(cloud.usage(), usage);
    for (server, address) in twins {
        let route = |port| cloud.route((address, port).into());
        assert_eq!(route(443), Route::Servers(vec![(server.id, 6443)]));
        assert_eq!(route(80), Route::Servers(vec![]));
        session
            .post(&format!("{}/action", server.path), json!({"os-stop": null}))
            .await
            .expect(202);
        assert_eq!(route(443), Route::Servers(vec![]));
    }
    assert_eq!(cloud.route(([192, 0, 2, 1], 443).into()), Route::Unknown);
}
