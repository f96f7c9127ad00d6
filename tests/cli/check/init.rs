use std::fs;

use rehearsal::cloud::{Kind, Quotas, Service};
use serde_json::{Value, json};

use super::fixture::Case;

async fn vacant() -> Case {
    let case = Case::small().await;
    fs::remove_file(case.dir.path().join("cluster.yaml")).unwrap();
    case
}

fn written(case: &Case) -> Option<Value> {
    let text = fs::read_to_string(case.dir.path().join("cluster.yaml")).ok()?;
    Some(machinery::yaml::from_str(&text).unwrap())
}

#[tokio::test]
async fn the_defaults_fit_the_cloud_and_the_file_is_never_overwritten() {
    let case = vacant().await;
    for name in ["kube-v1.33.9", "kube-v1.34.3"] {
        case.provide(Kind::Image, json!({"name": name}));
    }
    case.provide(
        Kind::Image,
        json!({"name": "kube-v1.35.0", "status": "queued"}),
    );
    case.provide(
        Kind::Flavor,
        json!({"name": "tiny", "vcpus": 1, "ram": 512}),
    );
    case.provide(Kind::KeyPair, json!({"id": "yes", "name": "yes"}));
    case.cloud().withdraw(Kind::BalancerProvider, "amphora");
    case.provide(Kind::BalancerProvider, json!({"name": "ovn"}));
    case.cloud().withdraw(Kind::Network, "public");
    let external = case.provide(
        Kind::Network,
        json!({"name": "x\ny: 1", "router:external": true}),
    );
    case.provide(
        Kind::Subnet,
        json!({"network_id": external, "cidr": "172.24.4.0/24", "ip_version": 4}),
    );
    case.cloud().set_quotas(Quotas {
        servers: Some(4),
        ..Quotas::default()
    });

    let finished = case.run(&["init"]).await.assert(0, &[]);
    assert!(finished.stdout.contains("capo-boot up "));
    let expected = json!({
        "kubernetesVersion": "1.34.3", "machineImage": "kube-v1.34.3", "machineSSHKeyName": "yes",
        "controlPlane": {"machineCount": 3, "machineFlavor": "small"},
        "nodeGroups": [{"name": "md-0", "machineCount": 1, "machineFlavor": "small"}],
        "apiServer": {"loadBalancerProvider": "ovn"},
        "clusterNetworking": {"externalNetworkId": external},
        "kubeNetwork": {"services": {"cidrBlocks": ["10.96.0.0/16"]}},
    });
    assert_eq!(written(&case).unwrap(), expected);
    case.check().await.assert(&[]);

    let again = case.run(&["init", "--workers", "0"]).await;
    again.assert(2, &["never overwrites"]);
    assert_eq!(written(&case).unwrap(), expected);
}

#[tokio::test]
async fn without_a_terminal_it_names_the_flags_that_it_needs() {
    let case = vacant().await;
    let hostile = "evil\u{1b}[2J\nerror: {{ forged }}";
    let image = case.provide(Kind::Image, json!({"name": hostile}));
    let second = case.provide(
        Kind::Network,
        json!({"name": "second", "router:external": true}),
    );
    case.provide(
        Kind::Flavor,
        json!({"name": "diskless", "vcpus": 4, "ram": 8192, "disk": 0}),
    );
    case.cloud().set_closed(&[Service::LoadBalancer]);

    let refused = case
        .run(&["init", "--control-planes", "2", "--worker-flavor", "big"])
        .await;
    let words = [
        "--image: is needed",
        "--external-network: is needed",
        "must be an odd",
        "\"big\"",
    ];
    let refused = refused.assert(2, &words);
    assert!(!refused.stderr.contains(['\u{1b}']) && !refused.stderr.contains("\nerror: {{"));

    let mut flags = vec!["init", "--image", hostile, "--external-network", "second"];
    case.run(&flags)
        .await
        .assert(2, &["--kubernetes-version: is needed"]);
    flags.extend([
        "--kubernetes-version",
        "v1.34.3",
        "--worker-flavor",
        "diskless",
    ]);
    case.cloud().set_role("reader");
    case.run(&flags).await.assert(2, &["[role]"]);
    assert_eq!(written(&case), None);

    case.cloud().set_role("member");
    case.run(&flags).await.assert(0, &[]);
    let workers = json!({
        "name": "md-0", "machineCount": 2, "machineFlavor": "diskless",
        "machineRootVolume": {"diskSize": 40},
    });
    let expected = json!({
        "kubernetesVersion": "1.34.3", "machineImageId": image,
        "controlPlane": {"machineCount": 1, "machineFlavor": "small"},
        "nodeGroups": [workers],
        "apiServer": {"enableLoadBalancer": false},
        "clusterNetworking": {"externalNetworkId": second},
    });
    assert_eq!(written(&case).unwrap(), expected);
}
