//! Namesakes, and what the claim proves.

use serde_json::{Value, json};

use super::mock::{FLOATING_IPS, Mock, SERVERS};
use super::{CORE, NETWORKS, demo, names};
use crate::{Claim, Mended, ResourceKind};

const ID: &str = "capo-boot-0123456789ab";
const OTHER_ID: &str = "capo-boot-ba9876543210";
const NAME: &str = "k8s-clusterapi-cluster-default-demo";
const BALANCERS: &str = "/load-balancer/v2.0/lbaas/loadbalancers";
const GROUPS: &str = "/network/v2.0/security-groups";
const ROUTERS: &str = "/network/v2.0/routers";
const SUBNETS: &str = "/network/v2.0/subnets";

fn claim(cluster_spec: Option<Value>) -> Claim {
    Claim {
        names: demo(),
        proven_at: "2026-01-02T03:04:05.9Z".parse().unwrap(),
        cluster_spec,
    }
}

fn managed() -> Option<Value> {
    Some(json!({"managedSubnets": [{}], "tags": ["mine", ID]}))
}

/// A network, subnet and router as a kill leaves them, with `network`'s fields changed.
async fn bare_cloud(network: Value) -> Mock {
    let mock = Mock::start(&CORE).await;
    let description = "Created by cluster-api-provider-openstack cluster default-demo";
    let mut made = json!({"name": NAME, "created_at": "2026-01-02T03:04:05Z"});
    for (key, value) in network.as_object().unwrap() {
        made[key] = value.clone();
    }
    mock.add(NETWORKS, made);
    for path in [SUBNETS, ROUTERS] {
        mock.add(path, json!({"name": NAME, "description": description}));
    }
    mock
}

/// The kinds of what was tagged, and of the strangers.
async fn mend(mock: &Mock, spec: Option<Value>) -> [Vec<ResourceKind>; 2] {
    let mended = mock.connect().await.mend(&claim(spec), ID).await.unwrap();
    let requests = &mock.contents().requests;
    let writes = requests.iter().filter(|line| line.starts_with("PUT"));
    assert_eq!(writes.count(), mended.tagged.len());
    [mended.tagged, mended.strangers].map(|all| all.iter().map(|one| one.kind).collect())
}

#[tokio::test]
async fn namesakes_are_ours_by_project_and_whole_name() {
    let mock = Mock::start(&["compute", "network", "load-balancer"]).await;
    let named = [
        (SERVERS, "demo-bastion"),
        (SERVERS, "demo-control-plane-x7k2p"),
        (SERVERS, "demo-md-0-x7k2p-bq9zt"),
        (BALANCERS, "k8s-clusterapi-cluster-default-demo-kubeapi"),
        (GROUPS, "k8s-cluster-default-demo-secgroup-controlplane"),
        (GROUPS, "k8s-cluster-default-demo-secgroup-worker"),
        (GROUPS, "k8s-cluster-default-demo-secgroup-bastion"),
        (ROUTERS, NAME),
        (SUBNETS, NAME),
        (NETWORKS, NAME),
    ];
    for (path, name) in named {
        mock.add(path, json!({"name": name.replace("demo", "demo-2")}));
        if path != SERVERS {
            mock.add(path, json!({"name": name, "project_id": "theirs"}));
        }
    }
    let cloud = mock.connect().await;
    assert_eq!(cloud.namesakes(&demo()).await.unwrap(), []);
    for (path, name) in named {
        mock.add(path, json!({"name": name}));
    }
    let namesakes = cloud.namesakes(&demo()).await.unwrap();
    assert_eq!(names(namesakes), named.map(|(_, name)| name));
}

#[tokio::test]
async fn an_installation_with_only_a_floating_ip_is_a_namesake() {
    let mock = Mock::start(&CORE).await;
    for (address, cluster) in [("192.0.2.1", "demo-2"), ("192.0.2.2", "demo")] {
        let description = format!("{OTHER_ID} api default/{cluster}");
        let ip = json!({"description": description, "floating_ip_address": address});
        mock.add(FLOATING_IPS, ip);
    }
    let namesakes = mock.connect().await.namesakes(&demo()).await.unwrap();
    assert_eq!(names(namesakes), ["192.0.2.2"]);
}

#[tokio::test]
async fn the_claim_is_dated_by_the_clouds_clock() {
    let now = Mock::start(&CORE).await.connect().await.now();
    assert!(now.to_string().starts_with("2026-01-02T03:"), "{now}");
}

#[tokio::test]
async fn bare_parts_get_the_tags_of_a_clean_run_once() {
    use ResourceKind::{Network, Router, Subnet};
    let mock = bare_cloud(json!({})).await;
    let mended = mend(&mock, managed()).await;
    assert_eq!(mended, [vec![Router, Subnet, Network], vec![]]);
    let tags = mock.contents().lists[NETWORKS][0]["tags"].clone();
    assert_eq!(tags, json!([ID, "mine"]));
    let again = mock.connect().await.mend(&claim(managed()), ID).await;
    assert_eq!(again.unwrap(), Mended::default());
}

#[tokio::test]
async fn a_network_that_capo_cannot_have_left_is_a_stranger() {
    for fields in [
        json!({"tags": [OTHER_ID]}),
        json!({"tags": ["terraform"]}),
        json!({"description": "mine"}),
        json!({"created_at": "2026-01-02T03:04:00Z"}),
    ] {
        let mended = mend(&bare_cloud(fields.clone()).await, managed()).await;
        assert_eq!(mended, [vec![], vec![ResourceKind::Network]], "{fields}");
    }
}

#[tokio::test]
async fn a_twin_or_an_untagged_server_is_a_stranger() {
    for (path, name, kind) in [
        (NETWORKS, NAME, ResourceKind::Network),
        (SERVERS, "demo-control-plane-x7k2p", ResourceKind::Server),
    ] {
        let mock = bare_cloud(json!({"tags": [ID]})).await;
        mock.add(path, json!({"name": name}));
        assert_eq!(mend(&mock, managed()).await, [vec![], vec![kind]]);
    }
}

#[tokio::test]
async fn only_what_capo_was_asked_to_build_is_ours() {
    use ResourceKind::{Network, Router, Subnet};
    let own_router = json!({"managedSubnets": [{}], "router": {"id": "id0"}});
    for (spec, expected) in [
        (Some(json!({"network": {"id": "id0"}})), [vec![], vec![]]),
        (Some(own_router), [vec![Subnet, Network], vec![]]),
        (None, [vec![], vec![Router, Subnet, Network]]),
    ] {
        assert_eq!(mend(&bare_cloud(json!({})).await, spec).await, expected);
    }
}
