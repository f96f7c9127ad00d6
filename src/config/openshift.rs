//! OpenShift and OKD: `install-config.yaml`, and what its installer makes of it.

mod assets;
mod demands;
mod endpoint;
mod install_config;
mod network;
mod notes;
mod objects;
mod platform;
mod pool;
mod rules;
mod shim;
mod site;

use std::collections::BTreeMap;
use std::path::PathBuf;

use openstack::image::Source;
use openstack::{Credentials, Search};
use secrecy::SecretString;
use serde_json::{Value, json};

pub use self::assets::{Assets, Metadata};
pub use self::endpoint::{Address, DnsRecord, Endpoint};
use self::install_config::InstallConfig;
pub use self::platform::Download;
use self::platform::Image;
use self::site::Options;
use crate::addons::Selection;
use crate::cluster::Cluster;
use crate::digest::sha256;
use crate::directory::Directory;
use crate::installation::Additions;
use crate::premises::{NodeEdits, Premises};
use crate::settings::Settings;
use crate::{Error, Fault, Origin, Plan, Request, error};

/// Where the installer keeps its own Cluster API objects.
pub const NAMESPACE: &str = "openshift-cluster-api-guests";
pub const FILE: &str = "install-config.yaml";
const INSTALLER: &str = "openshift-install";

#[derive(Clone)]
pub struct OpenShift {
    /// Its last five characters are a placeholder until the installer has run.
    pub infra_id: String,
    /// Once the installer has run.
    pub assets: Option<Assets>,
    /// Whether the user ran it, and put them into DIR.
    pub is_brought: bool,
    pub installer: PathBuf,
    /// The config that it is to get, with the site's proxy and CAs.
    pub copy: SecretString,
    /// Those of `manifests/`, by their paths.
    pub manifests: BTreeMap<String, String>,
    /// Of all that an installation cannot be given later.
    pub digest: String,
    config: InstallConfig,
    options: Options,
}

impl OpenShift {
    /// The installer deletes the config that it has read.
    pub(crate) fn is_in(directory: &Directory) -> bool {
        directory.has(FILE)
            || directory.has("install-config.yml")
            || (directory.has(assets::METADATA) && !directory.has("cluster.yaml"))
    }

    pub(crate) fn load(
        directory: &Directory,
        request: &Request,
        settings: Settings,
    ) -> Result<Plan, Error> {
        site::refuse_others(directory, request, &settings)?;
        let mut notes =
            vec!["OpenShift is experimental: capo-boot has not met the real installer".to_owned()];
        let assets = Assets::brought(directory)?;
        let source = match (directory.file("install-config")?, &assets) {
            (Some(source), _) => source,
            (None, Some(assets)) => assets.install_config()?,
            (None, None) => return Err(assets::only_metadata().into()),
        };
        let written = source.document()?;
        let (tree, copy) = site::complete(&written, source.text, &settings.premises.route)?;
        let config = InstallConfig::read(&tree, assets.is_some())?;
        let options = Options::read(settings.openshift.as_ref())?;
        let mut manifests = BTreeMap::new();
        for source in directory.folder("manifests", &mut notes)? {
            source.documents()?;
            manifests.insert(source.origin.to_string(), source.text);
        }

        let named = request.environment.get("OPENSHIFT_INSTALL");
        let named = named.filter(|path| !path.is_empty());
        let mut openshift = Self {
            infra_id: format!(
                "{}-xxxxx",
                format!("{:.21}", config.name).trim_end_matches('-')
            ),
            is_brought: assets.is_some(),
            assets: None,
            installer: named.map_or(INSTALLER, String::as_str).into(),
            copy,
            digest: sha256(
                json!([written.to_value(), manifests, options.octavia.is_some()]).to_string(),
            ),
            manifests,
            config,
            options,
        };
        if let Some(assets) = assets {
            openshift.infra_id = assets.metadata.infra_id_for(openshift.name())?;
            openshift.assets = Some(assets);
        }
        error::report([openshift.endpoint_faults(), openshift.source_faults()].concat())?;
        let credentials = openshift
            .credentials(request, &mut notes)?
            .by(settings.premises.route.clone());
        notes.extend(openshift.notes(&credentials));
        let mut plan = openshift.plan(credentials, settings.premises)?;
        (plan.timeout, plan.notes) = (settings.timeout, notes);
        Ok(plan)
    }

    /// What would keep the machines from getting their config or their image.
    fn source_faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        if !self.is_brought
            && let Some(url) = &self.options.bootstrap_url
        {
            let reason = "it needs a bootstrap.ign that is published already; run \
                          `openshift-install create ignition-configs`, and put what that writes \
                          into the directory";
            faults.push(cannot_honour(&url.place.origin(), reason));
        }
        if let (Image::OfRelease, Some(mirrors)) =
            (&self.config.platform.image, &self.config.mirrors)
        {
            let reason = "a disconnected installation needs platform.openstack.clusterOSImage";
            faults.push(cannot_honour(&mirrors.origin(), reason));
        }
        faults
    }

    fn credentials(
        &self,
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Credentials, Error> {
        if let Some(given) = &request.credentials {
            return Ok(given.clone());
        }
        let found = Credentials::resolve(&Search {
            dir: &request.dir,
            cloud: request.cloud.as_deref().or(self.cloud()),
            environment: &request.environment,
        })?;
        notes.push(format!("Credentials: {}", found.source()));
        Ok(found)
    }

    fn plan(self, credentials: Credentials, premises: Premises) -> Result<Plan, Error> {
        self.check_shim(&credentials)?;
        let (cluster, infrastructure) = (self.cluster(), self.infrastructure());
        let cluster = Cluster::of_machines(&cluster, &infrastructure, self.machine_names());
        Ok(Plan {
            name: self.infra_id.clone(),
            namespace: NAMESPACE.to_owned(),
            documents: self.documents(&credentials),
            credentials,
            addon_credentials: None,
            kubernetes_version: None,
            timeout: None,
            notes: Vec::new(),
            machine_image: None,
            nodes: NodeEdits::new(&Premises::default(), &cluster, None),
            premises,
            to_generate: Vec::new(),
            additions: Additions::new(&cluster, Default::default(), &mut Vec::new())?,
            cluster,
            addons: Selection::default(),
            openshift: Some(self),
        })
    }

    /// The same plan, for the installation that the installer has named.
    pub fn installed_as(
        &self,
        plan: &Plan,
        infra_id: &str,
        assets: Option<Assets>,
    ) -> Result<Plan, Error> {
        let named = Self {
            infra_id: infra_id.to_owned(),
            assets,
            ..self.clone()
        };
        named.plan(plan.credentials.clone(), plan.premises.clone())
    }

    /// Has this program make everything, the machines' image included.
    pub fn stand_in(&mut self, installer: PathBuf) {
        self.installer = installer;
        (self.assets, self.is_brought, self.options.bootstrap_url) = (None, false, None);
        if !matches!(self.config.platform.image, Image::InGlance(_)) {
            self.config.platform.image = Image::OfRelease;
        }
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    /// The entry of `clouds.yaml` that the config names.
    pub fn cloud(&self) -> Option<&str> {
        self.config.platform.cloud.as_deref()
    }

    pub fn machine_networks(&self) -> Vec<String> {
        let networks = self.config.network.machines.iter();
        networks.map(|it| it.value.to_string()).collect()
    }

    /// Each with its policy. Machine API looks for the workers' by these names.
    pub fn server_groups(&self) -> BTreeMap<String, &str> {
        let (id, workers) = (&self.infra_id, &self.config.workers);
        let in_zones = workers
            .zones
            .iter()
            .map(|zone| format!("{id}-worker-{}", zone.value));
        let plain = workers.zones.is_empty().then(|| format!("{id}-worker"));
        let of_workers = in_zones.chain(plain).map(|name| (name, workers.policy()));
        of_workers
            .chain([(format!("{id}-master"), self.config.masters.policy())])
            .collect()
    }

    /// The name of the machines' image, unless that is one of the user's in Glance.
    pub fn image_to_upload(&self) -> Option<String> {
        let is_users = matches!(self.config.platform.image, Image::InGlance(_));
        (!is_users).then(|| format!("{}-rhcos", self.infra_id))
    }

    pub fn image_properties(&self) -> &BTreeMap<String, Value> {
        &self.config.platform.image_properties
    }

    /// Where `clusterOSImage` says that the image is.
    pub fn named_download(&self) -> Option<&Download> {
        match &self.config.platform.image {
            Image::At(download) => Some(download),
            _ => None,
        }
    }

    /// The release's image, from the installer's `coreos print-stream-json`.
    pub fn download_in(&self, stream: &[u8]) -> Option<Download> {
        let stream: Value = serde_json::from_slice(stream).ok()?;
        let artifacts = &stream["architectures"][self.config.architecture]["artifacts"];
        let disk = &artifacts["openstack"]["formats"]
            .as_object()?
            .values()
            .next()?["disk"];
        Some(Download {
            source: Source::unpacking(&disk["location"].as_str()?.parse().ok()?)?,
            sha256: Some(
                disk["uncompressed-sha256"]
                    .as_str()
                    .or(disk["sha256"].as_str())?
                    .to_owned(),
            ),
        })
    }

    /// Whether the bootstrap machine's config goes into Glance.
    pub fn uses_glance(&self) -> bool {
        self.options.bootstrap_url.is_none()
    }

    /// Values that must never be shown.
    pub fn secrets(&self) -> Vec<String> {
        let pull_secret: Value = serde_json::from_str(&self.config.pull_secret).unwrap_or_default();
        let logins = pull_secret["auths"].as_object().into_iter().flatten();
        let logins = logins.filter_map(|(_, login)| login["auth"].as_str());
        let signature = self
            .options
            .bootstrap_url
            .as_ref()
            .and_then(|url| url.value.query());
        let password = self.assets.as_ref().and_then(|it| it.password.as_deref());
        logins
            .chain(signature)
            .chain(password)
            .map(str::to_owned)
            .collect()
    }
}

fn origin() -> Origin {
    Origin::file(FILE)
}

fn cannot_honour(origin: &Origin, reason: &str) -> Fault {
    origin.fault(format!("capo-boot cannot honour this: {reason}"))
}
