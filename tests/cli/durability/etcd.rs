//! `store:` and `serve --etcd`, on a real etcd.

use std::fs;
use std::process::Command;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rehearsal::cloud::{Fault, Kind};
use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use super::etcd_server::EtcdServer;
use super::{kills, serve, served};
use crate::support::{Dir, Objects, Site, small_values, stderr};

fn start() -> (EtcdServer, TempDir) {
    let scratch = TempDir::new().unwrap();
    (EtcdServer::start(scratch.path(), &[]), scratch)
}

/// Saves the wait for a killed run's lease.
fn revoke_leases(etcd: &EtcdServer) {
    for lease in etcd.control(&["lease", "list"]).lines().skip(1) {
        etcd.control(&["lease", "revoke", lease]);
    }
}

fn keys(etcd: &EtcdServer) -> Vec<String> {
    let listed = etcd.control(&["get", "--prefix", "--keys-only", "/"]);
    listed.split_whitespace().map(str::to_owned).collect()
}

/// A copy of `source`, in which capo-boot has never run.
fn checkout(source: &Dir, name: &str) -> Dir {
    let dir = Dir::named(name, &[]);
    let mut copy = Command::new("cp");
    copy.arg("-r").arg(source.path()).arg(dir.path());
    assert!(copy.status().unwrap().success());
    dir
}

/// A cloud, a directory for it, and its settings without `store:`.
async fn site() -> (Site, Dir, String) {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let settings = fs::read_to_string(dir.path().join("capo-boot.yaml"));
    (site, dir, settings.unwrap())
}

fn with_store(settings: &str, url: &str, prefix: &str) -> String {
    format!("{settings}store: {{endpoints: ['{url}'], prefix: {prefix}}}\n")
}

#[tokio::test]
async fn an_up_that_is_killed_finishes_from_fresh_copies_of_the_files() {
    let (etcd, _scratch) = start();
    let (site, source, settings) = site().await;
    source.write("capo-boot.yaml", &with_store(&settings, &etcd.url(), "/ci"));
    let fresh = || checkout(&source, "demo");

    let first = fresh();
    let mut running = site.start(&first, &["up"]);
    running.until("applied").await;
    let holder = format!("process {}", running.pid);
    let (rival, remover) = (fresh(), fresh());
    let (up, down) = (
        site.run(&rival, &["up"]),
        site.run(&remover, &["down", "--yes"]),
    );
    for refused in futures::future::join_all([up, down]).await {
        refused.assert(2, &["another capo-boot holds /ci in etcd", &holder]);
    }
    let rendered = json!(rival.render()).to_string();
    running.end(Signal::KILL).await;

    let mut last = first;
    for moment in [
        "the cluster's API answers",
        "pausing the local controllers",
        "copied",
        "manages itself",
    ] {
        last = fresh();
        let mut running = site.start(&last, &["up"]);
        running.until(moment).await;
        running.end(Signal::KILL).await;
        revoke_leases(&etcd);
    }
    let auth = |dir: &Dir| {
        ["auth/kubeconfig", "auth/recovery.yaml"].map(|it| fs::read(dir.path().join(it)).ok())
    };
    // The first may still have to wipe, and the second starts after that.
    let dirs = [fresh(), fresh()];
    dirs[1].write("auth/kubeconfig", "an earlier cluster's");
    for dir in &dirs {
        let finished = site.run(dir, &["up", "-o", "json"]).await.assert(0, &[]);
        let cluster = &finished.json()["cluster"];
        assert_eq!(cluster["pivoted"], true);
        assert!(rendered.contains(cluster["id"].as_str().unwrap()));
        assert!(auth(dir) == auth(&last) && auth(dir).iter().all(Option::is_some));
        assert!(!dir.path().join(".capo-boot/store").exists());
    }
    let calls = site.cloud().calls().into_iter();
    let created = calls.filter(|call| call.method == "POST" && call.path.ends_with("/servers"));
    assert_eq!(
        (created.count(), site.names(Kind::FloatingIp).len()),
        (2, 1)
    );
    let kept = ["entries/auth/kubeconfig", "entries/auth/recovery.yaml"];
    let kept = kept.iter().chain(&["entries/record", "head"]);
    assert_eq!(
        keys(&etcd),
        Vec::from_iter(kept.map(|key| format!("/ci/{key}")))
    );

    let stranger = checkout(&source, "other");
    for command in [&["up"][..], &["down", "--yes"]] {
        let refused = site.run(&stranger, command).await;
        refused.assert(2, &["belongs to the cluster name \"demo\""]);
    }
    assert_eq!(auth(&stranger), [None, None]);
    assert!(!stranger.path().join(".capo-boot/etcd").exists());

    // A `down` that has lost its lease stops deleting.
    let held = fresh();
    let hang = Fault::Slow(Duration::from_secs(600));
    site.cloud().fail_next("/remove_router_interface", hang);
    let mut running = site.start(&held, &["down", "--yes"]);
    while !site.names(Kind::Server).is_empty() && running.line().await.is_some() {}
    revoke_leases(&etcd);
    running.finish().await.assert(1, &["the lease was lost"]);
    assert!(!site.names(Kind::Network).is_empty());

    site.assert_down_leaves_nothing(&fresh()).await;
    assert_eq!(keys(&etcd), ["/ci/head"]);
}

#[tokio::test]
async fn a_change_of_store_never_leaves_a_record_behind() {
    let (mut etcd, _scratch) = start();
    let (site, dir, in_file) = site().await;
    let in_etcd = with_store(&in_file, &etcd.url(), "/one");
    let elsewhere = with_store(&in_file, &etcd.url(), "/two");
    for (home, others) in [
        (&in_file, &[&in_etcd][..]),
        (&in_etcd, &[&in_file, &elsewhere]),
    ] {
        dir.write("capo-boot.yaml", home);
        let mut running = site.start(&dir, &["up"]);
        running.until("the installation's ID is").await;
        running.end(Signal::TERM).await;
        let before = site.cloud().inventory();
        for other in others {
            dir.write("capo-boot.yaml", other);
            for command in [&["up"][..], &["down", "--yes"]] {
                let refused = site.run(&dir, command).await;
                refused.assert(2, &["is recorded in", "a record is never moved"]);
            }
        }
        assert_eq!(site.cloud().inventory(), before);

        if home == &in_etcd {
            etcd.kill();
            dir.write("capo-boot.yaml", &in_file);
            site.run(&dir, &["up"])
                .await
                .assert(2, &[".capo-boot/etcd"]);
            dir.write("capo-boot.yaml", &in_etcd);
            let offline = dir.run(&["render"]);
            assert!(offline.status.success() && stderr(&offline).contains("placeholder"));
            etcd.resume();
        }
        dir.write("capo-boot.yaml", "broken: [");
        site.assert_down_leaves_nothing(&dir).await;
    }
    assert_eq!(keys(&etcd), ["/one/head"]);
}

#[tokio::test]
async fn kills_under_concurrent_writers_lose_no_acknowledged_write() {
    let (etcd, _scratch) = start();
    kills::campaign(&["--etcd", &etcd.url()], || revoke_leases(&etcd)).await;
}

#[tokio::test]
async fn too_large_an_object_does_not_end_the_run_but_a_lost_lease_does() {
    let (etcd, _scratch) = start();
    let dir = Dir::with(&[]);
    let (running, kubeconfig) = served(&dir, &["--etcd", &etcd.url()]).await;
    let objects = Objects::connect(&kubeconfig, None).await;
    let leases = objects.of("coordination.k8s.io/v1", "Lease", Some("default"));
    for (size, code) in [(1_600_000, Some(413)), (1_500_000, None)] {
        let spec = json!({"holderIdentity": "x".repeat(size)});
        let lease = serde_json::from_value(json!({"metadata": {"name": "large"}, "spec": spec}));
        let refusal = match leases.create(&Default::default(), &lease.unwrap()).await {
            Err(kube::Error::Api(status)) => Some(status.code),
            created => created.map(|_| None).unwrap(),
        };
        assert_eq!(refusal, code);
    }
    revoke_leases(&etcd);
    running.finish().await.assert(1, &["the lease was lost"]);
}

#[tokio::test]
async fn tls_takes_its_files_from_the_directory_and_names_what_is_wrong() {
    let dir = Dir::with(&[]);
    for folder in ["tls", "foreign"] {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        (authority.distinguished_name).push(DnType::CommonName, folder);
        let ca = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let certificate = leaf.signed_by(&key, &ca).unwrap();
        dir.write(&format!("{folder}/ca"), &ca.pem());
        dir.write(&format!("{folder}/cert"), &certificate.pem());
        dir.write(&format!("{folder}/key"), &key.serialize_pem());
    }
    let options = "--cert-file=tls/cert --key-file=tls/key --trusted-ca-file=tls/ca";
    let options = Vec::from_iter(options.split(' ').chain(["--client-cert-auth"]));
    let etcd = EtcdServer::start(&dir.path(), &options);
    let set = |ca: &str, cert: &str, key: &str| {
        let (url, files) = (etcd.url(), format!("certFile: {cert}, keyFile: {key}"));
        let settings = format!("store: {{endpoints: ['{url}'], caFile: {ca}, {files}}}");
        dir.write("capo-boot.yaml", &settings);
    };
    for (ca, cert, key, code, words) in [
        ("foreign/ca", "tls/cert", "tls/key", 1, "UnknownIssuer"),
        ("tls/ca", "foreign/cert", "foreign/key", 1, "check caFile"),
        ("tls/ca", "tls/cert", "tls/ca", 2, "private key"),
        ("tls/ca", "tls/cert", "absent", 2, "cannot read"),
    ] {
        set(ca, cert, key);
        serve(&dir, &[]).finish().await.assert(code, &[words]);
    }
    set("tls/ca", "tls/cert", "tls/key");
    let (running, _) = served(&dir, &[]).await;
    running.end(Signal::TERM).await.assert(0, &[]);
    assert!(!dir.path().join(".capo-boot/store").exists());
}
