//! What the user data asks of kubeadm, in its v1beta3 or v1beta4 configuration.

use std::collections::BTreeMap;

use machinery::yaml;
use serde_json::{Value, json};

use super::user_data::UserData;
use crate::json::{items, text, texts};

pub(crate) const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";
const DEFAULT_API_PORT: u16 = 6443;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Error {
    #[error("its user data runs neither `kubeadm init` nor `kubeadm join` with `--config`")]
    NoCommand,
    #[error("its user data does not write {0}")]
    NoFile(String),
    #[error("{0} is not YAML ({1})")]
    Yaml(String, yaml::Error),
    #[error("{0} has no {1}")]
    NoDocument(String, &'static str),
    #[error("only joining with a bootstrap token is simulated")]
    NoToken,
}

pub(super) struct Kubeadm {
    pub action: Action,
    pub registration: Registration,
}

pub(super) enum Action {
    Init {
        /// The ClusterConfiguration.
        cluster: Value,
        has_kube_proxy: bool,
    },
    Join(Discovery),
}

pub(super) struct Discovery {
    pub endpoint: String,
    pub token: String,
    /// Such as `sha256:1a2b…`. `None` if verification is turned off.
    pub ca_hashes: Option<Vec<String>>,
}

/// What the kubelet registers its Node with.
pub(crate) struct Registration {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Value>,
    pub provider_id: Option<String>,
    pub needs_cloud_controller: bool,
    /// Only a control plane has one.
    pub api_port: Option<u16>,
}

impl Kubeadm {
    pub(super) fn read(data: &UserData, hostname: &str) -> Result<Self, Error> {
        let (verb, path) = data
            .script
            .lines()
            .find_map(command)
            .ok_or(Error::NoCommand)?;
        let source = data.file(path).ok_or_else(|| Error::NoFile(path.into()))?;
        let documents = yaml::documents(source).map_err(|error| Error::Yaml(path.into(), error))?;
        let document = |kind| {
            let found = documents.iter().find(|document| document["kind"] == kind);
            found.ok_or_else(|| Error::NoDocument(path.into(), kind))
        };
        if verb == "init" {
            let init = document("InitConfiguration")?;
            let mut skipped = texts(init, "/skipPhases");
            return Ok(Self {
                action: Action::Init {
                    cluster: document("ClusterConfiguration")?.clone(),
                    has_kube_proxy: !skipped
                        .any(|phase| matches!(phase, "addon" | "addon/kube-proxy")),
                },
                registration: Registration::read(init, Some(init), hostname),
            });
        }
        let join = document("JoinConfiguration")?;
        let token = join
            .pointer("/discovery/bootstrapToken")
            .ok_or(Error::NoToken)?;
        let hashes = Vec::from_iter(texts(token, "/caCertHashes").map(str::to_ascii_lowercase));
        let is_unverified = hashes.is_empty() && token["unsafeSkipCAVerification"] == true;
        let control_plane = join.get("controlPlane").filter(|part| part.is_object());
        Ok(Self {
            action: Action::Join(Discovery {
                endpoint: with_port(text(token, "/apiServerEndpoint")),
                token: text(token, "/token").to_owned(),
                ca_hashes: (!is_unverified).then_some(hashes),
            }),
            registration: Registration::read(join, control_plane, hostname),
        })
    }
}

/// The verb and the configuration file, if this line of shell runs kubeadm.
fn command(line: &str) -> Option<(&str, &str)> {
    let words = line.split([' ', '\t', '=']).filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| word.rsplit('/').next() != Some("kubeadm"));
    let verb = words
        .nth(1)
        .filter(|verb| matches!(*verb, "init" | "join"))?;
    let mut words = words.peekable();
    words.next_if_eq(&"phase").is_none().then_some(())?;
    let path = words.skip_while(|word| *word != "--config").nth(1)?;
    Some((verb, path))
}

pub(crate) fn with_port(endpoint: &str) -> String {
    match endpoint.rsplit_once(':') {
        Some((_, port)) if port.parse::<u16>().is_ok() => endpoint.to_owned(),
        _ => format!("{endpoint}:{DEFAULT_API_PORT}"),
    }
}

impl Registration {
    /// `control_plane` is the part that has `localAPIEndpoint`.
    fn read(config: &Value, control_plane: Option<&Value>, hostname: &str) -> Self {
        let node = &config["nodeRegistration"];
        let flag = |name| kubelet_flag(&node["kubeletExtraArgs"], name);
        let configured = Some(text(node, "/name")).filter(|name| !name.is_empty());
        let name =
            flag("hostname-override").unwrap_or_else(|| configured.unwrap_or(hostname).into());

        let labels = flag("node-labels").unwrap_or_default();
        let labels = labels.split(',').filter_map(|label| label.split_once('='));
        let mut labels = BTreeMap::from_iter(labels.map(|(key, value)| (key.into(), value.into())));
        let mut taints = items(node, "/taints").to_vec();
        if control_plane.is_some() {
            labels.insert(CONTROL_PLANE_ROLE.to_owned(), String::new());
            if node["taints"].is_null() {
                taints.push(json!({"key": CONTROL_PLANE_ROLE, "effect": "NoSchedule"}));
            }
        }
        let port = |part: &Value| {
            let port = part["localAPIEndpoint"]["bindPort"].as_u64();
            port.and_then(|port| port.try_into().ok())
                .unwrap_or(DEFAULT_API_PORT)
        };
        Self {
            name: name.to_ascii_lowercase(),
            labels,
            taints,
            provider_id: flag("provider-id"),
            needs_cloud_controller: flag("cloud-provider").as_deref() == Some("external"),
            api_port: control_plane.map(port),
        }
    }
}

/// The flags are a map in v1beta3 and a list in v1beta4.
fn kubelet_flag(flags: &Value, name: &str) -> Option<String> {
    let listed = items(flags, "").iter().rfind(|flag| flag["name"] == name);
    let value = listed
        .map_or(&flags[name], |flag| &flag["value"])
        .as_str()?;
    // systemd takes the quotes off, and the stock templates rely on that.
    Some(value.replace(['\'', '"'], ""))
}
