//! Installations that stop halfway.

use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use rehearsal::cloud::{Faults, Kind};
use rustix::process::Signal;
use serde_json::json;

use super::{held_at_bootstrap, named, shim, token_in};
use crate::support::openshift::{Mode, PULL_SECRET_LOGIN, config, edited, fresh, infra_id, with};

fn text_of_files(folder: &Path) -> String {
    let texts = fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(|entry| match entry.path() {
            path if path.is_dir() => text_of_files(&path),
            path => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
        });
    texts.collect()
}

#[tokio::test]
async fn the_bootstrap_machine_stays_until_the_signal_and_no_secret_shows() {
    let (site, dir) = fresh(Mode::VirtualAddresses).await;
    let running = held_at_bootstrap(&site, &dir).await;
    let id = infra_id(&dir);
    let first = shim(&site, &id);
    let tags = [
        format!("openshiftClusterID={id}"),
        "openshiftRole=bootstrap".to_owned(),
    ];
    assert_eq!(
        named(&site, Kind::SecurityGroup, "-bootstrap")["tags"],
        json!(tags)
    );
    assert_eq!(site.names(Kind::FloatingIp).len(), 1);
    assert!(named(&site, Kind::Image, "-ignition")["size"].as_u64() > Some(300_000));
    assert!(site.cloud().accepts_token(token_in(&first)));

    let archive = dir.path().with_file_name("support.tar.gz");
    let mut shown = String::new();
    for arguments in [
        &["status"][..],
        &["render"],
        &["gather", "--file", archive.to_str().unwrap()],
    ] {
        let finished = site.run(&dir, arguments).await.assert(0, &[]);
        shown += &(finished.stdout + &finished.stderr);
    }
    assert!(
        shown.contains(&format!("Machine/{id}-bootstrap")),
        "{shown}"
    );
    GzDecoder::new(fs::File::open(archive).unwrap())
        .read_to_string(&mut shown)
        .unwrap();
    shown += &running.end(Signal::KILL).await.stderr;

    // Each machine gets one more try in a later run.
    for server in site.cloud().resources(Kind::Server) {
        let console = site.cloud().console(server["id"].as_str().unwrap());
        console.unwrap().log("Ignition failed: an injected fault");
    }
    let up = site
        .run(&dir, &["up"])
        .await
        .assert(0, &["whose boot had failed"]);
    shown += &(up.stdout + &up.stderr);
    assert!(!site.cloud().accepts_token(token_in(&first)));
    assert_eq!(site.names(Kind::FloatingIp), [""; 0]);

    let password = fs::read_to_string(dir.path().join("auth/kubeadmin-password")).unwrap();
    let kept = text_of_files(&dir.path().join(".capo-boot"));
    for secret in [
        PULL_SECRET_LOGIN,
        "canary-pull-secret",
        token_in(&first),
        &password,
        "bootkube.sh",
    ] {
        assert!(
            !shown.contains(secret) && !kept.contains(secret),
            "{secret}"
        );
    }
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn a_failed_server_is_replaced_but_an_edit_is_refused() {
    let (site, dir) = fresh(Mode::Octavia).await;
    site.cloud().set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    site.run(&dir, &["up"]).await.assert(1, &["No valid host"]);
    site.cloud().set_faults(Faults::default());

    dir.write("manifests/late.yaml", "kind: ConfigMap\n");
    site.run(&dir, &["up"]).await.assert(2, &["undo the edit"]);
    fs::remove_dir_all(dir.path().join("manifests")).unwrap();
    site.run(&dir, &["up"])
        .await
        .assert(0, &["which had failed"]);
    assert_eq!(site.names(Kind::Member).len(), 6);
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn the_sites_proxy_and_cas_and_the_users_manifests_reach_the_machines() {
    let (site, dir) = fresh(Mode::VirtualAddresses).await;
    let ca = rcgen::generate_simple_self_signed(["site".to_owned()])
        .unwrap()
        .cert
        .pem();
    dir.write("site.pem", &ca);
    let proxy = site.simulator.proxy_url();
    let settings = format!(
        "proxy: {{https: '{proxy}', noProxy: [.example.com, localhost]}}\ntrustedCAs: [site.pem]\n"
    );
    dir.write("capo-boot.yaml", &settings);
    dir.write(
        "manifests/cluster-scheduler-02-config.yml",
        "spec: {mastersSchedulable: true}\n",
    );
    let _running = held_at_bootstrap(&site, &dir).await;

    let ignition = shim(&site, &infra_id(&dir))["ignition"].take();
    assert_eq!(ignition["proxy"]["httpsProxy"], proxy);
    let exempt = json!([".example.com", "127.0.0.0/8", "::1", "localhost"]);
    assert_eq!(ignition["proxy"]["noProxy"], exempt);
    assert_eq!(
        ignition["security"]["tls"]["certificateAuthorities"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let masters = named(&site, Kind::SecurityGroup, "-master");
    let mut rules = site.cloud().resources(Kind::SecurityGroupRule).into_iter();
    assert!(
        rules.any(|it| it["security_group_id"] == masters["id"] && it["port_range_min"] == 443)
    );
}

#[tokio::test]
async fn what_the_cloud_or_the_installer_refuses_changes_nothing() {
    let good = config(Mode::VirtualAddresses);
    let (site, _) = with(&good).await;
    let logins =
        json!({"auths": {"a.example.org": {"auth": PULL_SECRET_LOGIN}, "b.example.org": {}}});
    let platform = |fields| json!({"platform": {"openstack": fields}});
    for (change, words) in [
        (
            json!({"pullSecret": logins.to_string()}),
            "each entry needs auth",
        ),
        (
            json!({"compute": [{"platform": {"openstack": {"type": "m1.xlrage"}}}]}),
            "compute[0].platform.openstack.type: Nova has no flavor",
        ),
        (
            platform(json!({"apiFloatingIP": "198.51.100.99"})),
            "apiFloatingIP: the floating IP",
        ),
        (
            platform(json!({"clusterOSImage": "rhcos"})),
            "a URL in clusterOSImage",
        ),
    ] {
        let dir = site.directory_for(&edited(good.clone(), change));
        for command in ["check", "up"] {
            let refused = site.run(&dir, &[command]).await.assert(2, &[words]);
            assert!(
                !refused.stderr.contains(PULL_SECRET_LOGIN),
                "{}",
                refused.stderr
            );
        }
    }
    let dir = site.directory_for(&good);
    site.run(&dir, &["check"]).await.assert(0, &[]);
    site.run(&dir, &["up", "--no-pivot"])
        .await
        .assert(2, &["does not apply to OpenShift"]);
    fs::remove_file(site.installer()).unwrap();
    site.run(&dir, &["up"])
        .await
        .assert(2, &["OPENSHIFT_INSTALL"]);
    assert!(site.cloud().calls().iter().all(|call| !call.is_write()));
}

#[tokio::test]
async fn the_last_masters_console_is_read_and_down_revokes_the_token() {
    let (site, dir) = fresh(Mode::VirtualAddresses).await;
    let running = held_at_bootstrap(&site, &dir).await;
    let first = shim(&site, &infra_id(&dir));
    let server = named(&site, Kind::Server, "-master-2");
    let console = site.cloud().console(server["id"].as_str().unwrap());
    console.unwrap().log("Ignition failed: an injected fault");
    let failed = running.finish().await;
    failed.assert(1, &["-master-2 has failed to boot"]);
    site.assert_down_leaves_nothing(&dir).await;
    assert!(!site.cloud().accepts_token(token_in(&first)));
}

#[tokio::test]
async fn only_behind_octavia_are_machines_labelled_so_that_capo_would_delete_a_floating_ip() {
    for (mode, count) in [(Mode::ProviderNetwork, 0), (Mode::Octavia, 8)] {
        let (_site, dir) = fresh(mode).await;
        let mut labelled = dir.render();
        labelled.retain(|it| it["metadata"]["labels"]["cluster.x-k8s.io/control-plane"] == "");
        assert_eq!(labelled.len(), count);
    }
}

#[tokio::test]
async fn another_clusters_metadata_builds_no_twin() {
    let (site, dir) = fresh(Mode::VirtualAddresses).await;
    let metadata = json!({"clusterName": "ocp", "infraID": "ocp-x7k2p", "openstack": {}});
    dir.write("auth/metadata.json", &metadata.to_string());
    let refused = site.run(&dir, &["up"]).await;
    refused.assert(2, &["ocp-x7k2p", "would build another"]);
    assert_eq!(site.cloud().inventory(), []);
}
