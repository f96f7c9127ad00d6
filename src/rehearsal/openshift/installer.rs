//! The three commands of `openshift-install` that capo-boot runs. It reads and writes the same
//! files, and of the real one's checks it makes a few.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use machinery::yaml;
use openstack::{Cloud, Credentials, Search};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime};

use super::ignition::{self, Files};
use super::{coreos, manifests};
use crate::json::text;

pub(super) const ROOT: &str = "/opt/openshift";
const STATE: &str = ".openshift_install_state.json";
/// Makes the certificates this many hours old.
const AGE_VARIABLE: &str = "STAND_IN_AGE_HOURS";
/// For what a real bootstrap.ign has beyond the stand-in's files.
const PADDING_BYTES: usize = 220_000;
const ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";

type Environment = BTreeMap<String, String>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("failed to fetch Master Machines: invalid \"install-config.yaml\" file: {0}")]
    Config(String),
    #[error("this is capo-boot's stand-in, which has no such command")]
    Usage,
    #[error(transparent)]
    File(#[from] io::Error),
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    #[error(transparent)]
    Certificate(#[from] rcgen::Error),
    #[error(transparent)]
    Kubeconfig(#[from] capi::kubeconfig::Error),
}

impl Error {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Config(_) => 3,
            _ => 1,
        }
    }
}

/// Returns what is to be printed.
pub async fn run(
    program: &Path,
    arguments: &[&str],
    environment: &Environment,
) -> Result<String, Error> {
    match arguments {
        ["create", "manifests", "--dir", dir] => {
            create_manifests(Path::new(dir), environment).await?
        }
        ["create", "ignition-configs", "--dir", dir] => {
            let dir = Path::new(dir);
            if !dir.join(STATE).exists() {
                create_manifests(dir, environment).await?;
            }
            let age = environment
                .get(AGE_VARIABLE)
                .and_then(|hours| hours.parse().ok());
            create_ignition_configs(dir, Duration::hours(age.unwrap_or(0)))?;
        }
        ["coreos", "print-stream-json"] => {
            return Ok(coreos::stream(&home(program, environment))?.to_string());
        }
        _ => return Err(Error::Usage),
    }
    Ok(String::new())
}

async fn create_manifests(dir: &Path, environment: &Environment) -> Result<(), Error> {
    let path = dir.join("install-config.yaml");
    let written = yaml::from_str(&yaml::read_file(&path)?)?;
    let config = manifests::with_defaults(&written);
    let mut config = config.ok_or_else(|| Error::Config("platform: Invalid value".to_owned()))?;
    let cloud = &mut config["platform"]["openstack"]["cloud"];
    if cloud.is_null() {
        *cloud = environment
            .get("OS_CLOUD")
            .map_or("openstack", String::as_str)
            .into();
    }
    check(&config, environment).await.map_err(Error::Config)?;

    let letters = (0..5).filter_map(|_| fastrand::choice(ALPHABET.as_bytes()));
    let random = String::from_iter(letters.map(|letter| char::from(*letter)));
    let id = format!("{:.21}-{random}", text(&config, "/metadata/name"));
    for folder in ["manifests", "openshift"] {
        fs::create_dir_all(dir.join(folder))?;
    }
    for (path, manifest) in manifests::all(&config, &id)? {
        fs::write(dir.join(path), yaml::to_string(&manifest)?)?;
    }
    fs::write(
        dir.join(STATE),
        json!({"id": id, "config": config}).to_string(),
    )?;
    Ok(fs::remove_file(path)?)
}

/// As the real one does, it quotes what it refuses.
async fn check(config: &Value, environment: &Environment) -> Result<(), String> {
    if config["apiVersion"] != "v1" {
        return Err("apiVersion: Required value: install-config version required".to_owned());
    }
    let secret = text(config, "/pullSecret");
    let logins: Value = serde_json::from_str(secret).unwrap_or_default();
    let mut logins = logins["auths"].as_object().into_iter().flatten();
    if logins.any(|(_, login)| login["auth"].is_null()) {
        return Err(format!(
            "pullSecret: Invalid value: {secret:?}: each entry needs auth"
        ));
    }
    let flavors = flavor_names(config, environment).await;
    let flavors = flavors.map_err(|error| error.to_string())?;
    let wanted = &manifests::shape(config, &config["controlPlane"])["type"];
    if !flavors.iter().any(|name| wanted == name) {
        return Err(format!(
            "controlPlane.platform.openstack.type: Not found: {wanted}"
        ));
    }
    Ok(())
}

async fn flavor_names(
    config: &Value,
    environment: &Environment,
) -> Result<Vec<String>, Box<dyn std::error::Error + Send + Sync>> {
    let mut without_an_openrc = environment.clone();
    without_an_openrc.retain(|name, _| {
        !name.starts_with("OS_") || matches!(&**name, "OS_CLOUD" | "OS_CLIENT_CONFIG_FILE")
    });
    let credentials = Credentials::resolve(&Search {
        dir: Path::new("."),
        cloud: config
            .pointer("/platform/openstack/cloud")
            .and_then(Value::as_str),
        environment: &without_an_openrc,
    })?;
    let flavors = Cloud::connect(&credentials).await?.flavors().await?;
    Ok(flavors.into_iter().map(|flavor| flavor.name).collect())
}

fn create_ignition_configs(dir: &Path, age: Duration) -> Result<(), Error> {
    let state = yaml::from_str(&fs::read_to_string(dir.join(STATE))?)?;
    let (id, config) = (text(&state, "/id"), &state["config"]);
    let name = text(config, "/metadata/name");
    let (root, key) = authority("root-ca", age, Duration::days(3650))?;
    let (short_lived, _) = authority("kubelet-signer", age, Duration::hours(24))?;
    let server = format!("https://api.{name}.{}:6443", text(config, "/baseDomain"));
    let kubeconfig = capi::kubeconfig::issue(name, &server, root.as_bytes(), key.as_bytes())?;

    let mut files = Files::from([
        (format!("{ROOT}/tls/root-ca.crt"), root.clone()),
        (format!("{ROOT}/tls/root-ca.key"), key),
        (format!("{ROOT}/tls/kubelet-signer.crt"), short_lived),
        (
            format!("{ROOT}/auth/kubeconfig"),
            kubeconfig.replace("https://api.", "https://api-int."),
        ),
        (
            "/root/.docker/config.json".to_owned(),
            text(config, "/pullSecret").to_owned(),
        ),
        (
            "/usr/local/bin/bootkube.sh".to_owned(),
            "#".repeat(PADDING_BYTES),
        ),
    ]);
    for folder in ["manifests", "openshift"] {
        for entry in fs::read_dir(dir.join(folder))? {
            let entry = entry?;
            let path = format!("{ROOT}/{folder}/{}", entry.file_name().display());
            files.insert(path, fs::read_to_string(entry.path())?);
        }
        fs::remove_dir_all(dir.join(folder))?;
    }
    let platform = &config["platform"]["openstack"];
    let metadata = json!({
        "clusterName": name, "clusterID": uuid::Uuid::new_v4().to_string(), "infraID": id,
        "openstack": {"cloud": platform["cloud"], "identifier": {"openshiftClusterID": id}},
    });
    let pointer = |role| ignition::pointing(text(platform, "/apiVIPs/0"), role, &root);
    fs::create_dir_all(dir.join("auth"))?;
    for (path, content) in [
        ("bootstrap.ign", ignition::with_files(&files)),
        ("master.ign", pointer("master")),
        ("worker.ign", pointer("worker")),
        ("metadata.json", metadata.to_string()),
        ("auth/kubeconfig", kubeconfig),
        (
            "auth/kubeadmin-password",
            uuid::Uuid::new_v4().simple().to_string(),
        ),
    ] {
        fs::write(dir.join(path), content)?;
    }
    Ok(())
}

/// A CA's certificate and key.
fn authority(name: &str, age: Duration, life: Duration) -> Result<(String, String), rcgen::Error> {
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate()?);
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.not_before = OffsetDateTime::now_utc() - age;
    params.not_after = params.not_before + life;
    Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
}

/// The folder in which the program was found.
fn home(program: &Path, environment: &Environment) -> PathBuf {
    let mut on_path = env::split_paths(environment.get("PATH").map_or("", String::as_str));
    let found = on_path
        .find(|folder| folder.join(program).exists())
        .unwrap_or_default();
    found.join(program).with_file_name("")
}
