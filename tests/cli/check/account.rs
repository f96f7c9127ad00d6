use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use rehearsal::cloud::{Kind, Service};
use serde_json::json;

use super::fixture::Case;

#[tokio::test]
async fn a_login_that_fails_is_a_finding() {
    let case = Case::small().await;
    case.edit("clouds.yaml", |text| {
        text.replace("password: sim", "password: canary")
    });
    let checked = case
        .check()
        .await
        .assert(&[("error login", &["rejected the credentials"])]);
    assert!(!(checked.finished.stdout + &checked.finished.stderr).contains("canary"));

    let other_ca = rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap();
    case.dir.write("simulated-ca.pem", &other_ca.cert.pem());
    case.check()
        .await
        .assert(&[("error login", &["cannot trust", "cacert"])]);
}

#[tokio::test]
async fn what_the_credentials_lack_is_named() {
    let case = Case::small().await;
    case.add("    machineRootVolume: {diskSize: 20}\n");
    case.cloud()
        .set_closed(&[Service::LoadBalancer, Service::Volume]);
    case.cloud().set_role("reader");
    case.cloud().set_clock_skew(SignedDuration::from_mins(-20));
    let namesake = json!({"name": "k8s-clusterapi-cluster-default-demo"});
    let namesake = case.provide(Kind::Network, namesake);
    let checked = case
        .check_with(&["--skip-check", "quota,load-balancer"])
        .await;
    checked.assert(&[
        ("error name", &[&namesake, "--kubeconfig"]),
        ("error clock", &["20 min ahead of"]),
        (
            "error service apiServer.enableLoadBalancer",
            &["Octavia", "403"],
        ),
        (
            "error service nodeGroups[0].machineRootVolume.diskSize",
            &["Cinder", "403"],
        ),
        ("error role", &["'reader'", "member"]),
    ]);
}

#[tokio::test]
async fn what_does_not_stop_a_cluster_is_a_warning() {
    let case = Case::small().await;
    let clouds = case.cloud().clouds_yaml_with_application_credential() + "    verify: false\n";
    case.dir.write("clouds.yaml", &clouds);
    let expiry = Timestamp::now() + SignedDuration::from_hours(72);
    case.cloud().set_credential_expiry(expiry);
    case.cloud().set_clock_skew(SignedDuration::from_mins(3));
    case.cloud().hide_quotas();
    // The cluster has no volume.
    case.cloud().set_closed(&[Service::Volume]);

    let mut git = Command::new("git");
    git.env_clear()
        .args(["init", "--quiet"])
        .arg(case.dir.path());
    assert!(git.status().unwrap().success());
    case.dir.write(".gitignore", "secure.yaml\n");
    case.dir
        .write("secure.yaml", "clouds: {other: {auth: {password: a}}}\n");
    case.dir.write(
        "openrc",
        "# password: none\nexport OS_PASSWORD=$OS_PASSWORD_INPUT\n",
    );

    let day = expiry.strftime("%Y-%m-%d").to_string();
    case.check().await.assert(&[
        ("warning clock", &["3 min behind"]),
        ("warning credentials", &["expires on", &day]),
        ("warning credentials", &["verification of TLS"]),
        ("warning quota", &["not checked: Nova answered 403"]),
        ("warning quota", &["not checked: Neutron answered 403"]),
        ("warning quota", &["not checked: Octavia answered 403"]),
        ("warning git", &[r#""file":"clouds.yaml""#, r#""line":6"#]),
    ]);
}

#[tokio::test]
async fn the_add_ons_own_credentials_must_log_in() {
    let case = Case::small().await;
    case.edit("clouds.yaml", |text| {
        let entry = text.replace("clouds:\n  openstack:", "  inside:");
        text + &entry.replace("password: sim", "password: wrong")
    });
    case.edit("capo-boot.yaml", |text| text + "addonsCloud: inside\n");
    case.check()
        .await
        .assert(&[("error credentials", &["cloud inside", "rejected"])]);
}
