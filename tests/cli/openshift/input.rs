//! `install-config.yaml`, offline.

use std::fs;

use serde_json::{Value, json};

use crate::support::openshift::{Mode, PULL_SECRET_LOGIN, config, directory, edited};
use crate::support::{CLOUDS, Dir, stderr};

fn with(change: Value) -> Dir {
    let dir = directory(&edited(config(Mode::VirtualAddresses), change));
    dir.write("clouds.yaml", CLOUDS);
    dir
}

fn platform(fields: Value) -> Value {
    json!({"platform": {"openstack": fields}})
}

#[track_caller]
fn assert_refused(dir: &Dir, words: &str) {
    let output = dir.run(&["render"]);
    let said = stderr(&output);
    assert!(
        output.status.code() == Some(2) && said.contains(words),
        "no {words:?}: {said}"
    );
    assert!(!said.contains(PULL_SECRET_LOGIN), "{said}");
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let masters = |fields| json!({"controlPlane": {"platform": {"openstack": fields}}});
    let networks = json!([{"cidr": "10.0.0.0/16"}, {"cidr": "fd00::/64"}]);
    for (change, words) in [
        (
            json!({"platform": {"openstack": null, "aws": {"region": "x"}}}),
            "platform.aws: capo-boot installs only on OpenStack",
        ),
        (json!({"platform": null}), "platform.openstack: is required"),
        (
            json!({"networking": {"networkType": "Kuryr"}}),
            "networking.networkType: capo-boot cannot honour",
        ),
        (
            json!({"networking": {"machineNetwork": networks}}),
            "machineNetwork[1].cidr: capo-boot cannot honour",
        ),
        (
            json!({"bootstrapInPlace": {"installationDisk": "/dev/vda"}}),
            "bootstrapInPlace: capo-boot cannot honour",
        ),
        (
            json!({"arbiter": {"replicas": 1}}),
            "arbiter: capo-boot cannot honour",
        ),
        (
            json!({"controlPlane": {"replicas": 2_000_000_000}}),
            "controlPlane.replicas: must be from 1 to 9",
        ),
        (
            json!({"pullSecret": format!("{{\"auths\": {PULL_SECRET_LOGIN}")}),
            "pullSecret: must be JSON",
        ),
        (
            json!({"imageDigestSources": [{"source": "quay.io"}]}),
            "needs platform.openstack.clusterOSImage",
        ),
        (
            platform(json!({"externalNetwrok": "public"})),
            "did you mean externalNetwork?",
        ),
        (
            platform(json!({"externalNetwork": null})),
            "apiFloatingIP: capo-boot cannot honour this: a floating IP needs",
        ),
        (
            platform(json!({"apiVIPs": ["10.1.0.5"]})),
            "apiVIPs[0]: must be in the machine network",
        ),
        (
            platform(json!({"loadBalancer": {"type": "UserManaged"}})),
            "needs apiVIPs and ingressVIPs",
        ),
        (
            platform(json!({
                "loadBalancer": {"type": "UserManaged"},
                "apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"],
            })),
            "ingressFloatingIP: capo-boot cannot honour",
        ),
        (
            platform(json!({"defaultMachinePlatform": null})),
            "needs a flavor",
        ),
        (
            masters(json!({"failureDomains": []})),
            "controlPlane.platform.openstack.failureDomains: unknown key",
        ),
        (
            masters(
                json!({"zones": ["a", "b"], "rootVolume": {"size": 9, "zones": ["a", "b", "c"]}}),
            ),
            "equally many",
        ),
    ] {
        assert_refused(&with(change), words);
    }
}

#[test]
fn other_files_that_would_have_no_effect_are_named() {
    for (file, content, words) in [
        (
            "capo-boot.yaml",
            "mirror: {url: registry.example.org}",
            "set imageDigestSources",
        ),
        (
            "capo-boot.yaml",
            "openshift: {loadBalancer: octavia}",
            "loadBalancer.type: UserManaged",
        ),
        (
            "capo-boot.yaml",
            "openshift: {bootstrapUrl: 'https://a.example.org/b'}",
            "published already",
        ),
        ("addons/cni.yaml", "", "put its files into manifests/"),
        ("cluster.yaml", "", "a directory describes one cluster"),
        ("bootstrap.ign", "{}", "worker.ign"),
    ] {
        let dir = with(json!({}));
        dir.write(file, content);
        assert_refused(&dir, words);
    }
}

#[test]
fn the_installers_own_keys_old_spellings_and_windows_files_change_nothing() {
    let objects = with(json!({})).render();
    let old = platform(json!({
        "apiFloatingIP": null, "lbFloatingIP": "198.51.100.20", "apiVIP": "10.0.0.5", "region": "x",
        "defaultMachinePlatform": {"type": null, "zones": [""]}, "computeFlavor": "m1.xlarge",
    }));
    assert_eq!(with(old).render(), objects);
    assert_eq!(
        with(json!({"fips": true, "aKeyOfALaterRelease": {"a": 1}})).render(),
        objects
    );

    let dir = with(json!({}));
    let text = fs::read_to_string(dir.path().join("install-config.yaml")).unwrap();
    dir.write(
        "install-config.yaml",
        &format!("\u{feff}---\r\n{}", text.replace('\n', "\r\n")),
    );
    assert_eq!(dir.render(), objects);
}

#[test]
fn no_port_can_be_given_a_virtual_address() {
    let addresses = platform(json!({"apiVIPs": ["10.0.0.10"], "ingressVIPs": ["10.0.1.0"]}));
    let objects = with(addresses).render();
    let cluster = objects.iter().find(|it| it["kind"] == "OpenStackCluster");
    assert_eq!(
        cluster.unwrap()["spec"]["managedSubnets"][0]["allocationPools"],
        json!([{"start": "10.0.0.11", "end": "10.0.0.255"}, {"start": "10.0.1.1", "end": "10.0.255.254"}])
    );
}
