use std::mem;

use jiff::{SignedDuration, Timestamp};
use rehearsal::cloud::{Faults, Kind, Quotas};
use serde_json::{Value, json};

use super::fixture::Case;
use crate::support::{Dir, small_values};

fn limits(limit: impl Fn(&str) -> u64) -> Quotas {
    Quotas {
        servers: Some(limit("instances")),
        cores: Some(limit("cores")),
        ram_mib: Some(limit("ram")),
        volumes: Some(limit("volumes")),
        volume_gib: Some(limit("gigabytes")),
        networks: Some(limit("network")),
        subnets: Some(limit("subnet")),
        routers: Some(limit("router")),
        ports: Some(limit("port")),
        floating_ips: Some(limit("floatingip")),
        security_groups: Some(limit("security_group")),
        security_group_rules: Some(limit("security_group_rule")),
        load_balancers: Some(limit("load_balancer")),
    }
}

/// What is used and what is needed, by quota, as a project with no quota at all is told.
async fn shortfalls(case: &Case) -> Value {
    case.cloud().set_quotas(limits(|_| 0));
    let report = case.check().await.finished.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let quotas = findings.map(|finding| &finding["quota"]);
    quotas
        .map(|it| (it["resource"].as_str().unwrap(), it.clone()))
        .collect()
}

#[tokio::test]
async fn three_servers_are_refused_on_a_quota_of_two() {
    let case = Case::small().await;
    case.edit("cluster.yaml", |text| {
        text.replace("    machineCount: 1", "    machineCount: 2")
    });
    case.cloud().set_quotas(Quotas {
        servers: Some(2),
        ..Quotas::default()
    });
    let words = [
        "nodeGroups[0].machineCount",
        "Nova's quota of instances",
        "needed 3, used 0, limit 2",
    ];
    case.run(&["up"]).await.assert(2, &words);
}

/// The real controllers show that the needs are neither too high nor too low.
#[tokio::test]
async fn what_is_needed_is_what_the_cluster_takes_and_a_resumed_run_needs_no_more() {
    let more = "    machineRootVolume: {diskSize: 30}\napiServer: {floatingIP: 198.18.0.50}\n";
    let values = small_values() + more;
    let mut case = Case::of(&[("cluster.yaml", &values)]).await;
    let before = shortfalls(&case).await;
    let number = |quota: &Value, key| quota[key].as_u64().unwrap();
    let exact = |name: &str| match before.get(name) {
        Some(quota) => number(quota, "used") + number(quota, "needed"),
        None => 1,
    };
    assert_eq!(
        before.as_object().unwrap().len(),
        12,
        "all but floating IPs: {before}"
    );
    assert_eq!(["instances", "cores", "gigabytes"].map(exact), [2, 4, 30]);
    case.cloud().set_quotas(limits(exact));

    case.cloud().set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    case.site
        .run(&case.dir, &["up"])
        .await
        .assert(1, &["No valid host"]);
    case.cloud().set_faults(Faults::default());
    case.site.run(&case.dir, &["up"]).await.assert(0, &[]);
    case.check().await.assert(&[]);

    a_second_cluster_finds_everything_taken(&mut case, &values).await;
    a_change_needs_only_what_it_adds(&case).await;
}

async fn a_second_cluster_finds_everything_taken(case: &mut Case, values: &str) {
    let second = Dir::named("second", &[("cluster.yaml", values)]);
    case.site.prepare(&second);
    let first = mem::replace(&mut case.dir, second);
    let finished = case.check().await.finished;
    let report = finished.assert(2, &["198.18.0.50 is in use"]).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 13);
    for quota in findings[1..].iter().map(|finding| &finding["quota"]) {
        assert!(
            quota["used"].is_u64() && quota["used"] == quota["limit"],
            "{quota}"
        );
    }
    case.dir = first;
}

async fn a_change_needs_only_what_it_adds(case: &Case) {
    case.cloud().set_quotas(Quotas {
        servers: Some(2),
        ..Quotas::default()
    });
    case.cloud().withdraw(Kind::Image, "node");
    let unchanged = case.site.run(&case.dir, &["up"]).await;
    unchanged.assert(0, &["no image named"]);

    case.provide(Kind::Image, json!({"name": "newer"}));
    case.edit("cluster.yaml", |text| {
        text.replace("Image: node", "Image: newer")
    });
    case.edit("clouds.yaml", |text| {
        let (_, ca) = text.split_once("    cacert").unwrap();
        case.cloud().clouds_yaml_with_application_credential() + "    cacert" + ca
    });
    let expiry = Timestamp::now() + SignedDuration::from_hours(72);
    case.cloud().set_credential_expiry(expiry);
    // Only the control plane surges.
    let rolling = case.site.run(&case.dir, &["up", "--yes"]).await;
    rolling.assert(2, &["needed 1, used 2, limit 2", "expires on"]);

    case.edit("cluster.yaml", |text| {
        text.replace("    machineCount: 1", "    machineCount: 3")
    });
    let checked = case.check().await.assert(&[
        ("error quota nodeGroups[0].machineCount", &[]),
        ("warning credentials", &["expires on"]),
    ]);
    let expected =
        json!({"service": "compute", "resource": "instances", "needed": 2, "used": 2, "limit": 2});
    assert_eq!(checked.finished.json()["findings"][0]["quota"], expected);

    // The machine that leaves is charged at its own size, 2 cores, and not at 8.
    case.provide(
        Kind::Flavor,
        json!({"name": "large", "vcpus": 8, "ram": 8192, "disk": 40}),
    );
    case.edit("cluster.yaml", |text| {
        text.replace("    machineCount: 3", "    machineCount: 1")
    });
    case.cloud().set_quotas(Quotas {
        cores: Some(4),
        ..Quotas::default()
    });
    let larger = ["up", "--yes", "--set", "controlPlane.machineFlavor=large"];
    case.site
        .run(&case.dir, &larger)
        .await
        .assert(2, &["needed 8, used 4, limit 4"]);
}
