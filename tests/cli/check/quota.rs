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
    let case = Case::of(&[("cluster.yaml", &values)]).await;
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

    let second = Dir::named("second", &[("cluster.yaml", &values)]);
    case.site.prepare(&second);
    let second = Case {
        dir: second,
        site: case.site,
    };
    let report = second.check().await.finished.json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings[0]["check"], "floating-ip");
    assert!(
        findings[0]["problem"]
            .as_str()
            .unwrap()
            .contains("is in use")
    );
    assert_eq!(findings.len(), 13);
    for quota in findings[1..].iter().map(|finding| &finding["quota"]) {
        assert_eq!(quota["used"], quota["limit"], "{quota}");
    }

    // Of a running cluster, only what is added counts.
    let case = Case {
        dir: case.dir,
        site: second.site,
    };
    case.edit("cluster.yaml", |text| {
        text.replace("    machineCount: 1", "    machineCount: 3")
    });
    case.cloud().set_quotas(Quotas {
        servers: Some(3),
        ..Quotas::default()
    });
    case.cloud().withdraw(Kind::Image, "node");
    let checked = case.check().await.assert(&[
        ("error image machineImage", &[]),
        ("error quota nodeGroups[0].machineCount", &[]),
    ]);
    let expected =
        json!({"service": "compute", "resource": "instances", "needed": 2, "used": 2, "limit": 3});
    assert_eq!(checked.finished.json()["findings"][1]["quota"], expected);
}
