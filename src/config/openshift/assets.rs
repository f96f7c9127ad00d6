//! What `openshift-install create ignition-configs` writes.

use std::fs;
use std::path::Path;

use data_url::DataUrl;
use machinery::yaml;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::FILE;
use crate::directory::{Directory, Source};
use crate::{Error, Fault, Origin};

pub(super) const METADATA: &str = "metadata.json";
const BOOTSTRAP: &str = "bootstrap.ign";
const CONFIGS: [&str; 3] = [BOOTSTRAP, "master.ign", "worker.ign"];
/// A real bootstrap.ign has a third of a megabyte, and etcd takes one and a half.
const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Assets {
    pub metadata: Metadata,
    pub bootstrap: String,
    pub master: String,
    pub kubeconfig: Option<String>,
    pub password: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    cluster_name: String,
    #[serde(rename = "infraID")]
    pub infra_id: String,
    /// All else, as the installer wrote it.
    #[serde(flatten)]
    rest: serde_json::Map<String, Value>,
}

impl Metadata {
    /// That of DIR, if it has any: the user's, or else the copy that `up` has left in `auth/`.
    pub fn in_directory(dir: &Path) -> Result<Option<Self>, Error> {
        let names = [METADATA.to_owned(), format!("auth/{METADATA}")];
        let name = names
            .iter()
            .find(|name| dir.join(name).exists() && !dir.join("cluster.yaml").exists());
        name.map(|name| Self::read(dir, name)).transpose()
    }

    fn read(dir: &Path, name: &str) -> Result<Self, Error> {
        let Source { origin, text } = Source::read(&dir.join(name), name)?;
        let parsed = serde_json::from_str::<Self>(&text);
        let metadata =
            parsed.map_err(|error| origin.fault(format!("is not the installer's: {error}")))?;
        if !metadata.rest.contains_key("openstack") {
            return Err(origin
                .fault("is of a cluster on another platform than OpenStack")
                .into());
        }
        if !openstack::is_infra_id(&metadata.infra_id) {
            let message = "must be a name, a hyphen and five random characters";
            return Err(origin.field("infraID").fault(message).into());
        }
        Ok(metadata)
    }

    /// The entry of `clouds.yaml` that the cluster was made with.
    pub fn cloud(&self) -> Option<&str> {
        self.rest.get("openstack")?["cloud"]
            .as_str()
            .filter(|name| !name.is_empty())
    }

    pub(super) fn infra_id_for(&self, name: &str) -> Result<String, Fault> {
        let own = &self.cluster_name;
        let fault = || {
            Origin::file(METADATA)
                .fault(format!("is of the cluster {own}, but {FILE} names {name}"))
        };
        (own == name)
            .then(|| self.infra_id.clone())
            .ok_or_else(fault)
    }
}

pub(super) fn only_metadata() -> Fault {
    let message =
        format!("is enough for `down`; anything else needs {FILE}, or the three .ign files");
    Origin::file(METADATA).fault(message)
}

impl Assets {
    pub(super) fn brought(directory: &Directory) -> Result<Option<Self>, Error> {
        match CONFIGS.iter().any(|name| directory.has(name)) {
            true => Self::read(&directory.path).map(Some),
            false => Ok(None),
        }
    }

    /// From the installer's directory.
    pub fn read(dir: &Path) -> Result<Self, Error> {
        let [bootstrap, master, worker] = CONFIGS.map(|name| ignition(dir, name));
        let optional = |name: &str| {
            let path = dir.join(name);
            let source = path.exists().then(|| Source::read(&path, name));
            Ok::<_, Error>(source.transpose()?.map(|source| source.text))
        };
        worker?;
        let mut assets = Self {
            metadata: Metadata::read(dir, METADATA)?,
            bootstrap: bootstrap?,
            master: master?,
            kubeconfig: None,
            password: optional("auth/kubeadmin-password")?,
        };
        // The machine's own copy has a name that only the nodes resolve.
        let carried = assets.file("/opt/openshift/auth/kubeconfig");
        let carried = carried.map(|text| text.replace("https://api-int.", "https://api."));
        assets.kubeconfig = optional("auth/kubeconfig")?.or(carried);
        Ok(assets)
    }

    /// The text of each of the bootstrap machine's files whose path is wanted.
    fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let config: Value = serde_json::from_str(&self.bootstrap).unwrap_or_default();
        let files = config["storage"]["files"].as_array().into_iter().flatten();
        let wanted = files.filter(|file| file["path"].as_str().is_some_and(&is_wanted));
        let texts = wanted.filter_map(|file| {
            let url = DataUrl::process(file["contents"]["source"].as_str()?).ok()?;
            String::from_utf8(url.decode_to_vec().ok()?.0).ok()
        });
        texts.collect()
    }

    fn file(&self, path: &str) -> Option<String> {
        self.files(|it| it == path).pop()
    }

    /// Each in PEM form.
    pub fn certificates(&self) -> Vec<String> {
        self.files(|path| path.starts_with("/opt/openshift/tls/") && path.ends_with(".crt"))
    }

    pub(super) fn are_masters_schedulable(&self) -> Option<bool> {
        let scheduler = self.file("/opt/openshift/manifests/cluster-scheduler-02-config.yml")?;
        yaml::from_str(&scheduler).ok()?["spec"]["mastersSchedulable"].as_bool()
    }

    /// The installer's own copy, with its defaults and without the pull secret.
    pub(super) fn install_config(&self) -> Result<Source, Fault> {
        let manifest = self.file("/opt/openshift/manifests/cluster-config.yaml");
        let manifest = manifest
            .and_then(|text| yaml::from_str(&text).ok())
            .unwrap_or_default();
        let fault =
            || Origin::file(BOOTSTRAP).fault(format!("has no copy of {FILE}; put yours beside it"));
        Ok(Source {
            origin: Origin::file(&format!("{BOOTSTRAP} ({FILE})")),
            text: manifest["data"]["install-config"]
                .as_str()
                .ok_or_else(fault)?
                .to_owned(),
        })
    }
}

/// Byte for byte, since its hash may be checked. No message quotes it.
fn ignition(dir: &Path, name: &str) -> Result<String, Error> {
    let (path, origin) = (dir.join(name), Origin::file(name));
    if path.metadata().is_ok_and(|it| it.len() > MOST_BYTES) {
        return Err(origin
            .fault(format!("is over the limit of {} MiB", MOST_BYTES >> 20))
            .into());
    }
    let text = fs::read_to_string(&path).map_err(|reason| Error::Unreadable { path, reason })?;
    match serde_json::from_str::<Value>(&text) {
        Ok(config) if config["ignition"]["version"].is_string() => Ok(text),
        _ => Err(origin
            .fault("is no Ignition config; copy it as the installer wrote it")
            .into()),
    }
}
