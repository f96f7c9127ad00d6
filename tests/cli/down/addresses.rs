//! Floating IPs, and what a load balancer that stays holds back.

use std::collections::BTreeSet;

use serde_json::json;

use super::directory::creates;
use super::faults::kill_at;
use super::fixture::{BY_CAPO, DOWN, ID};
use super::project::{Project, exits, json_of, listed, set};

fn for_a_service() -> String {
    format!("Floating IP for Kubernetes external service web/shop from cluster {ID}")
}

#[tokio::test(flavor = "multi_thread")]
async fn what_stays_keeps_its_address_and_holds_nothing_unrelated() {
    let project = Project::start().await;
    let (network, subnet) = project.own_network().await;
    project.router("mine", &subnet).await;
    let name = format!("kube_service_{ID}_web_shop");
    let tags = [name.as_str(), "kube_service_kubernetes_shop_front"];
    let (balancer, vip) = project.balancer(&name, &subnet, &tags).await;
    let shared = project.floating_ip(&for_a_service(), Some(&vip)).await;
    let port = project
        .create("ports", json!({"network_id": network}))
        .await;
    let moved = project.floating_ip(&for_a_service(), Some(&port)).await;
    let staying = project.contents();

    let (_, dir) = project.demo().await;
    let report = json_of(1, dir.run(&DOWN));
    assert_eq!(listed(&report, "left"), set([&balancer, &shared, &moved]));
    assert_eq!(project.contents(), staying);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shared_load_balancer_holds_the_network_that_it_is_on() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let name = format!("kube_service_{ID}_web_shop");
    let tags = [name.as_str(), "kube_service_kubernetes_shop_front"];
    let (balancer, vip) = project.balancer(&name, &ours.subnet, &tags).await;
    let address = project.floating_ip(&for_a_service(), Some(&vip)).await;
    let held = set([
        &balancer,
        &address,
        &ours.router,
        &ours.network,
        &ours.subnet,
    ]);
    assert_eq!(listed(&json_of(1, dir.run(&DOWN)), "left"), held);
}

#[tokio::test(flavor = "multi_thread")]
async fn our_address_on_the_users_port_goes_with_our_server() {
    let project = Project::start().await;
    let (network, subnet) = project.own_network().await;
    project.router("mine", &subnet).await;
    let port = project
        .create("ports", json!({"network_id": network}))
        .await;
    let theirs = project.contents();
    let (_, dir) = project.demo().await;
    let disk = project.disk("demo-bastion").await;
    project.server("demo-bastion", &port, &disk, &[ID]).await;
    let label = format!("{ID} bastion default/demo");
    project.floating_ip(&label, Some(&port)).await;
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), theirs);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_that_capo_left_bare_goes_by_the_claim() {
    let project = Project::start().await;
    let dir = project.directory();
    let up = ["up", "--timeout", "2m"];
    assert!(kill_at(&project, &dir, &up, creates("networks")).await);
    let ours = project
        .floating_ip(&format!("{BY_CAPO} default-demo"), None)
        .await;
    let theirs = project
        .floating_ip(&format!("{BY_CAPO} default-demo-2"), None)
        .await;
    exits(0, dir.run(&DOWN));
    assert_eq!(
        &project.contents() & &set([&ours, &theirs]),
        BTreeSet::from([theirs])
    );
}
