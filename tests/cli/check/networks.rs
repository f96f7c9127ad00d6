use rehearsal::cloud::Kind;
use serde_json::json;

use super::fixture::Case;

const SUBNET: &str = "clusterNetworking.internalNetwork.subnetFilter.name";

/// Returns the network's ID.
fn network(case: &Case, name: &str, ranges: &[&str], is_external: bool) -> String {
    let id = case.provide(
        Kind::Network,
        json!({"name": name, "router:external": is_external}),
    );
    for range in ranges {
        let subnet = json!({"name": name, "network_id": id, "cidr": range, "ip_version": 4});
        case.provide(Kind::Subnet, subnet);
    }
    id
}

#[tokio::test]
async fn the_external_network_must_be_known_and_clear_of_the_clusters_ranges() {
    let case = Case::small().await;
    let second = network(&case, "second", &["192.168.3.0/25", "172.24.4.0/24"], true);
    let head = "error external-network clusterNetworking.externalNetworkId";
    case.check()
        .await
        .assert(&[(head, &["several", "public (", &second])]);

    case.add("clusterNetworking: {externalNetworkId: 11111111-2222-4333-8444-555555555555}\n");
    case.check()
        .await
        .assert(&[(head, &["no external network with the ID", &second])]);

    case.add(&format!(
        "clusterNetworking: {{externalNetworkId: {second}}}\n\
         kubeNetwork: {{pods: {{cidrBlocks: [127.0.0.0/16]}}}}\n"
    ));
    case.check().await.assert(&[
        (
            "error cidr clusterNetworking.internalNetwork.nodeCidr",
            &["192.168.3.0/25"],
        ),
        (
            "error cidr kubeNetwork.pods.cidrBlocks",
            &["Keystone's address"],
        ),
        (
            "warning cidr kubeNetwork.services.cidrBlocks",
            &["172.24.4.0/24"],
        ),
    ]);
}

#[tokio::test]
async fn an_existing_subnet_needs_a_router_and_room() {
    let case = Case::small().await;
    let id = network(&case, "lonely", &["172.17.0.0/29"], false);
    for _ in 0..4 {
        case.provide(Kind::Port, json!({"network_id": id}));
    }
    case.add(
        "clusterNetworking: {internalNetwork: {subnetFilter: {name: lonely}}}\n\
         apiServer: {fixedIP: 172.17.0.4}\n",
    );
    case.check().await.assert(&[
        (
            &format!("error subnet {SUBNET}"),
            &["no router", "openstack router add subnet"],
        ),
        (&format!("error subnet {SUBNET}"), &["it has 1,", "needs 2"]),
        ("error subnet apiServer.fixedIP", &["not a free address"]),
        (
            "error cidr kubeNetwork.pods.cidrBlocks",
            &["nodes' subnet 'lonely'"],
        ),
    ]);

    network(&case, "split", &["10.1.0.0/24", "10.2.0.0/24"], false);
    case.add("clusterNetworking: {internalNetwork: {networkFilter: {name: split}}}\n");
    let head = "error subnet clusterNetworking.internalNetwork.networkFilter.name";
    case.check()
        .await
        .assert(&[(head, &["has 2 subnets", "subnetFilter"])]);
}

#[tokio::test]
async fn a_subnet_needs_no_router_without_an_external_network() {
    let case = Case::small().await;
    network(&case, "closed", &["10.1.0.0/24"], false);
    case.cloud().withdraw(Kind::Network, "public");
    let subnet = "clusterNetworking: {internalNetwork: {subnetFilter: {name: closed}}}\n";
    case.add(&format!(
        "{subnet}apiServer: {{associateFloatingIP: false, fixedIP: 10.1.0.9}}\n"
    ));
    case.check().await.assert(&[]);

    case.add(&subnet.replace("closed", "clsoed"));
    case.check().await.assert(&[
        (
            "error external-network clusterNetworking.externalNetworkId",
            &["associateFloatingIP"],
        ),
        (
            &format!("error subnet {SUBNET}"),
            &["no subnet named 'clsoed'", r#"["closed ("#],
        ),
    ]);
}

#[tokio::test]
async fn the_load_balancer_must_be_one_that_octavia_can_make() {
    let case = Case::small().await;
    case.add(
        "apiServer: {loadBalancerProvider: f5, allowedCIDRs: [192.0.2.0/24], floatingIP: 192.0.2.7}\n\
         clusterNetworking: {internalNetwork: {nodeCidr: 10.0.0.0/30}}\n",
    );
    case.check().await.assert(&[
        (
            "error load-balancer apiServer.loadBalancerProvider",
            &["'f5'", "amphora"],
        ),
        (
            "warning allowed-cidrs apiServer.allowedCIDRs",
            &["leaves out", "127.0.0.1"],
        ),
        ("error floating-ip apiServer.floatingIP", &["not allocated"]),
        (
            "error subnet clusterNetworking.internalNetwork.nodeCidr",
            &["needs 3"],
        ),
    ]);

    case.add("apiServer: {allowedCIDRs: [127.0.0.1]}\n");
    case.check().await.assert(&[]);
    case.cloud().withdraw(Kind::BalancerProvider, "amphora");
    case.provide(Kind::BalancerProvider, json!({"name": "ovn"}));
    case.check().await.assert(&[
        (
            "warning load-balancer apiServer.enableLoadBalancer",
            &["loadBalancerProvider: ovn"],
        ),
        (
            "error allowed-cidrs apiServer.allowedCIDRs",
            &["open to all"],
        ),
    ]);
}
