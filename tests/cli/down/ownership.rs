//! Only ours goes, and all of it.

use std::collections::BTreeSet;

use rehearsal::cloud::Service;
use serde_json::json;

use super::fixture::{BY_CAPO, DOWN, ID, LONG_AGO, NETWORK, OTHER_ID};
use super::project::{Project, exits, json_of, listed, set};
use crate::support::Served;

#[tokio::test(flavor = "multi_thread")]
async fn all_of_ours_goes_servers_first_and_a_neighbour_with_a_longer_name_stays() {
    let project = Project::start().await;
    let neighbour = project.cluster("demo-md-0", OTHER_ID).await;
    project.service(OTHER_ID, &neighbour.subnet).await;
    project.service(&format!("{ID}0"), &neighbour.subnet).await;
    project.disk("demo-2-control-plane-x7k2p").await;
    let theirs = project.contents();
    let (_, dir) = project.demo().await;

    let report = json_of(0, dir.run(&DOWN));
    assert_eq!(project.contents(), theirs);
    assert_eq!(report["id"], ID);
    assert_eq!(listed(&report, "left"), BTreeSet::new());
    let writes = project.our_writes();
    let (first, rest) = writes.split_at(3);
    assert!(first.iter().all(|call| call.service == Service::Compute));
    assert!(
        rest.iter()
            .all(|call| call.service != Service::Compute && call.status != 409)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_look_alike_stays_even_once_ours_is_gone() {
    let project = Project::start().await;
    let (_, dir) = project.demo().await;
    let twin = project.create("networks", json!({"name": NETWORK})).await;
    let report = json_of(0, dir.run(&DOWN));
    assert_eq!(project.contents(), set([&twin]));
    assert_eq!(listed(&report, "kept"), set([&twin]));
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_on_our_network_are_named_and_keep_it_until_they_leave() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let port = json!({"network_id": ours.network, "security_groups": [ours.group]});
    let stranger = project.stranger("demo-database", port).await;
    let (balancer, _) = project.balancer("theirs", &ours.subnet, &[]).await;

    let output = dir.run(&DOWN);
    let text = exits(1, output.clone());
    assert!(text.contains("server demo-database") && text.contains("load balancer theirs"));
    let held = set([&ours.network, &ours.subnet, &ours.router, &ours.group]);
    assert_eq!(listed(&json_of(1, output), "left"), held);
    let contents = project.contents();
    assert!(contents.is_superset(&set([&stranger.server, &stranger.disk, &balancer])));
    assert!(contents.is_superset(&held));
    assert!(
        ours.machines
            .iter()
            .all(|machine| !contents.contains(&machine.port))
    );
    assert!(exits(2, dir.run(&["up"])).contains("run it again to finish"));
    let served = Served::start(&dir).await;
    assert!(served.children().is_empty());
    drop(served);

    project.delete("servers", &stranger.server).await;
    project.delete("ports", &stranger.port).await;
    project.delete("lbaas/loadbalancers", &balancer).await;
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_users_network_router_and_floating_ip_are_only_detached() {
    let project = Project::start().await;
    let (_, subnet) = project.own_network().await;
    let gateway = project.create("routers", json!({"name": "mine"})).await;
    let address = project.floating_ip("mine", None).await;
    let theirs = project.contents();

    let (ours, dir) = project.demo().await;
    project.join(&ours.router, &subnet).await;
    let second = json!({"network_id": ours.network, "cidr": "10.8.0.0/24", "ip_version": 4});
    let second = project.create_tagged("subnets", second, ID).await;
    project.join(&gateway, &second).await;
    let bound = json!({"floatingip": {"port_id": ours.machines[0].port}});
    project
        .call("PUT", &format!("floatingips/{address}"), bound)
        .await;

    let report = json_of(0, dir.run(&DOWN));
    assert_eq!(project.contents(), theirs);
    assert_eq!(listed(&report, "detached"), set([&gateway, &address]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_users_port_that_capo_took_is_given_back() {
    let project = Project::start().await;
    let (network, _) = project.own_network().await;
    let port = json!({"name": "demo-bastion-0", "network_id": network});
    let port = project.create("ports", port).await;
    let plain = json!({"network_id": network, "security_groups": []});
    let plain = project.create("ports", plain).await;
    let theirs = project.contents();
    // The cloud's clock must show that the port is older than the cluster.
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;

    let ours = project.cluster("demo", ID).await;
    project.tag("ports", &port, &[ID, "dmz"]).await;
    let grouped = json!({"port": {"security_groups": [ours.group]}});
    project.call("PUT", &format!("ports/{port}"), grouped).await;
    let disk = project.disk("demo-bastion").await;
    project.server("demo-bastion", &port, &disk, &[ID]).await;
    let disk = project.disk("demo-control-plane-zzzzz").await;
    project
        .server("demo-control-plane-zzzzz", &plain, &disk, &[ID])
        .await;
    let first = project.get(&format!("networks/{}", ours.network)).await;
    let dir = project
        .recorded(ID, first["created_at"].as_str().unwrap())
        .await;

    let by_id = project.run_elsewhere(&["down", "--id", ID, "--dry-run", "-o", "json"]);
    assert_eq!(listed(&json_of(0, by_id), "detach"), set([&port, &plain]));
    assert_eq!(
        listed(&json_of(0, dir.run(&DOWN)), "detached"),
        set([&port, &plain])
    );
    assert_eq!(project.contents(), theirs);
    let port = project.get(&format!("ports/{port}")).await;
    assert_eq!(
        (&port["tags"], &port["security_groups"]),
        (&json!(["dmz"]), &json!([]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_users_load_balancer_loses_only_our_services() {
    let project = Project::start().await;
    let (_, subnet) = project.own_network().await;
    let tag = format!("kube_service_{ID}_web_shared");
    let (balancer, _) = project.balancer("mine", &subnet, &["team", &tag]).await;
    project.listener(&balancer, 443, "team").await;
    let theirs = project.contents();
    project.listener(&balancer, 80, &tag).await;

    let (_, dir) = project.demo().await;
    assert_eq!(
        listed(&json_of(0, dir.run(&DOWN)), "detached"),
        set([&balancer])
    );
    assert_eq!(project.contents(), theirs);
    let balancer = project
        .get(&format!("lbaas/loadbalancers/{balancer}"))
        .await;
    assert_eq!(balancer["tags"], json!(["team"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_another_cluster_shares_is_left_and_named() {
    let project = Project::start().await;
    let (_, subnet) = project.own_network().await;
    let name = format!("kube_service_{ID}_web_front");
    let tags = [name.as_str(), "kube_service_kubernetes_shop_front"];
    let (balancer, _) = project.balancer(&name, &subnet, &tags).await;
    let network = project.create("networks", json!({})).await;
    project.tag("networks", &network, &[ID, OTHER_ID]).await;

    let report = json_of(1, project.recorded(ID, LONG_AGO).await.run(&DOWN));
    assert_eq!(listed(&report, "left"), set([&balancer, &network]));
    assert_eq!(project.our_writes(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_machine_caught_before_its_server_is_found_by_the_claim_or_its_port() {
    let project = Project::start().await;
    let (network, _) = project.own_network().await;
    let vip = json!({"name": "demo-control-plane-vip", "network_id": network});
    project.create("ports", vip).await;
    project
        .volume(json!({"name": "demo-md-0-data", "size": 1}))
        .await;
    let theirs = project.contents();

    let (ours, dir) = project.demo().await;
    let description = format!("{BY_CAPO} demo");
    let port = |server, network| json!({"name": format!("{server}-0"), "description": description, "network_id": network});
    project
        .create("ports", port("demo-md-0-x7k2p-zzzzz", &network))
        .await;
    project
        .create("ports", port("demo-later-x7k2p-zzzzz", &ours.network))
        .await;
    project.disk("demo-control-plane-zzzzz").await;
    let tagged = port("demo-later-x7k2p-ccccc", &network);
    let tagged = project.create_tagged("ports", tagged, ID).await;
    let trunk = json!({"name": "demo-later-x7k2p-ccccc-0", "port_id": tagged});
    project.create("trunks", trunk).await;
    project.disk("demo-later-x7k2p-ccccc").await;

    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), theirs);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_claim_proves_nothing_once_another_has_built_on_its_names() {
    let project = Project::start().await;
    let dir = project.recorded(ID, LONG_AGO).await;
    let rival = project.cluster("demo", OTHER_ID).await;
    let port = json!({"name": "demo-md-0-x7k2p-zzzzz-0", "description": format!("{BY_CAPO} demo"), "network_id": rival.network});
    project.create("ports", port).await;
    project.disk("demo-md-0-x7k2p-zzzzz").await;
    assert!(exits(2, dir.run(&["down"])).contains("nothing proves it ours"));
    exits(0, dir.run(&DOWN));
    assert_eq!(project.our_writes(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_the_directory_list_finds_the_id_and_that_alone_is_proof() {
    let project = Project::start().await;
    project.cluster("other", OTHER_ID).await;
    project.disk("demo-control-plane-zzzzz").await;
    let unproven = project.contents();
    project.demo().await;

    let listing = json_of(0, project.run_elsewhere(&["list", "-o", "json"]));
    let installations = listing["installations"].as_array().unwrap();
    let ours = installations.iter().find(|it| it["id"] == ID).unwrap();
    assert_eq!(
        (installations.len(), &ours["cluster"]),
        (2, &json!("default/demo"))
    );
    assert_eq!(
        (
            &ours["resources"]["server"],
            &ours["resources"]["loadBalancer"]
        ),
        (&json!(3), &json!(2))
    );
    assert!(exits(0, project.run_elsewhere(&["list"])).contains(&format!("{ID}  default/demo ")));

    for id in ["", "demo", "capo-boot-0123"] {
        assert!(
            exits(2, project.run_elsewhere(&["down", "--yes", "--id", id]))
                .contains("no installation's ID")
        );
    }
    let text = exits(0, project.run_elsewhere(&["down", "--yes", "--id", ID]));
    assert!(text.contains("cannot tell whether the cluster manages"));
    assert_eq!(project.contents(), unproven);
    exits(0, project.run_elsewhere(&["down", "--id", ID]));
}
