//! Directories for OpenShift.

use std::fs;
use std::process::Command;

use machinery::{patch, yaml};
use rehearsal::cloud::Offer;
use serde_json::{Value, json};

use super::{Dir, Site};

pub(crate) const PULL_SECRET_LOGIN: &str = "cm9ib3Q6Y2FuYXJ5LXB1bGwtc2VjcmV0";
pub(crate) const API_FLOATING_IP: &str = "198.51.100.20";
pub(crate) const INGRESS_FLOATING_IP: &str = "198.51.100.21";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    VirtualAddresses,
    Octavia,
    UsersOwn,
    ProviderNetwork,
}

/// Three masters and two workers.
pub(crate) fn config(mode: Mode) -> Value {
    let users = json!({"type": "UserManaged"});
    let subnet = json!({"fixedIPs": [{"subnet": {"name": "theirs"}}]});
    let platform = match mode {
        Mode::VirtualAddresses => json!({
            "externalNetwork": "public",
            "apiFloatingIP": API_FLOATING_IP, "ingressFloatingIP": INGRESS_FLOATING_IP,
        }),
        Mode::Octavia => {
            json!({
                "externalNetwork": "public", "apiFloatingIP": API_FLOATING_IP, "loadBalancer": users,
                "apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.7"],
            })
        }
        Mode::UsersOwn => json!({
            "externalNetwork": "public", "loadBalancer": users, "controlPlanePort": subnet,
            "apiVIPs": ["192.0.2.80"], "ingressVIPs": ["192.0.2.80"],
        }),
        Mode::ProviderNetwork => json!({"controlPlanePort": subnet}),
    };
    let config = json!({
        "apiVersion": "v1",
        "baseDomain": "example.org",
        "metadata": {"name": "ocp"},
        "compute": [{"name": "worker", "replicas": 2}],
        "platform": {"openstack": {"cloud": "openstack", "defaultMachinePlatform": {"type": "m1.xlarge"}}},
        "pullSecret": json!({"auths": {"quay.example.org": {"auth": PULL_SECRET_LOGIN}}}).to_string(),
    });
    edited(config, json!({"platform": {"openstack": platform}}))
}

pub(crate) fn edited(mut config: Value, change: Value) -> Value {
    patch::merge(&mut config, &change);
    config
}

pub(crate) fn directory(config: &Value) -> Dir {
    Dir::with(&[("install-config.yaml", &yaml::to_string(config).unwrap())])
}

pub(crate) async fn fresh(mode: Mode) -> (Site, Dir) {
    let (site, dir) = with(&config(mode)).await;
    if mode == Mode::Octavia {
        dir.write("capo-boot.yaml", "openshift: {loadBalancer: octavia}\n");
    }
    (site, dir)
}

pub(crate) async fn with(config: &Value) -> (Site, Dir) {
    let site = Site::offering(Offer::from_install_config(config)).await;
    let dir = site.directory_for(config);
    (site, dir)
}

impl Site {
    pub(crate) fn directory_for(&self, config: &Value) -> Dir {
        let dir = directory(config);
        self.cloud()
            .write_clouds_yaml(&dir.path().join("clouds.yaml"))
            .unwrap();
        dir
    }

    /// As a user would, with certificates of this age. It takes the config away.
    pub(crate) async fn run_installer(&self, dir: &Dir, age_in_hours: u32) {
        let mut command = Command::new(self.installer());
        command
            .env_clear()
            .env("STAND_IN_AGE_HOURS", age_in_hours.to_string());
        command
            .args(["create", "ignition-configs", "--dir", "."])
            .current_dir(dir.path());
        super::Running::start(command).finish().await.assert(0, &[]);
    }
}

pub(crate) fn infra_id(dir: &Dir) -> String {
    let paths = ["metadata.json", "auth/metadata.json"].map(|name| dir.path().join(name));
    let text = paths
        .iter()
        .find_map(|path| fs::read_to_string(path).ok())
        .unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["infraID"]
        .as_str()
        .unwrap()
        .to_owned()
}
