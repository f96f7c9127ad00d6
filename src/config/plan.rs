//! The plan: everything that a directory asks for, read and checked.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use openstack::Credentials;
use serde_json::Value;

use crate::addons::Selection;
use crate::cluster::Cluster;
use crate::directory::Directory;
use crate::document::Document;
use crate::input::Input;
use crate::installation::Additions;
use crate::openshift::OpenShift;
use crate::premises::{NodeEdits, Premises};
use crate::settings::Settings;
use crate::tree::Tree;
use crate::values::etcd_key;
use crate::{
    Addon, Chart, Error, FloatingIpNeeds, Installation, Origin, Site, error, identity, references,
    validate,
};

/// What the command line and the environment say.
#[derive(Clone, Default)]
pub struct Request {
    pub dir: PathBuf,
    /// The `-f` files, of which later ones win.
    pub values_files: Vec<PathBuf>,
    /// The arguments of `--set`, in Helm's syntax. They win over the files.
    pub assignments: Vec<String>,
    /// Those of `--set-string`, which win over `--set`.
    pub text_assignments: Vec<String>,
    pub name: Option<String>,
    /// The entry of `clouds.yaml` to use.
    pub cloud: Option<String>,
    pub environment: BTreeMap<String, String>,
    /// A rehearsal's or a stand-in, in place of any that the directory, its manifests or the
    /// environment hold.
    pub credentials: Option<Credentials>,
}

/// An object for the management side.
#[derive(Clone)]
pub struct Object {
    pub value: Value,
    pub origin: Origin,
    tree: Tree,
}

impl Object {
    /// Where the deepest part of `path` that the object has was written, as `file:line: key`.
    pub fn origin_at(&self, path: &[&str]) -> String {
        let mut tree = &self.tree;
        for key in path {
            let Some(child) = tree.entry(key) else { break };
            tree = child;
        }
        tree.origin.with_key()
    }
}

impl From<Document> for Object {
    fn from(document: Document) -> Self {
        Self {
            value: document.tree.to_value(),
            origin: document.tree.origin.clone(),
            tree: document.tree,
        }
    }
}

pub struct Plan {
    pub name: String,
    pub namespace: String,
    /// Those that CAPO will use.
    pub credentials: Credentials,
    /// Those of the cloud controller and CSI, if they have their own.
    pub addon_credentials: Option<Credentials>,
    /// The control plane's, with a leading `v`.
    pub kubernetes_version: Option<String>,
    /// `timeouts.up` of `capo-boot.yaml`.
    pub timeout: Option<Duration>,
    /// Lines for the user: the kind of input, the add-ons, and warnings.
    pub notes: Vec<String>,
    pub machine_image: Option<crate::machine_image::MachineImage>,
    pub premises: Premises,
    /// With it, the cluster has no add-ons, and its objects are named after its infrastructure ID.
    pub openshift: Option<OpenShift>,
    pub(crate) nodes: NodeEdits,
    pub(crate) documents: Vec<Document>,
    /// Stand-ins for the Secrets that `up` generates.
    pub(crate) to_generate: Vec<Document>,
    pub(crate) cluster: Cluster,
    pub(crate) additions: Additions,
    pub(crate) addons: Selection,
}

impl Plan {
    pub fn load(request: &Request) -> Result<Self, Error> {
        let mut notes = Vec::new();
        let directory = Directory::open(&request.dir)?;
        let settings = Settings::read(&directory, request.credentials.is_some())?;
        if OpenShift::is_in(&directory) {
            return OpenShift::load(&directory, request, settings);
        }
        if let Some(unused) = &settings.openshift {
            return Err(unused.fault("needs an install-config.yaml").into());
        }
        let mut input = Input::read(&directory, request, &settings, &mut notes)?;

        let cluster = Cluster::find(&input.documents)?;
        references::check(&input.documents, &cluster)?;
        let image = settings.machine_image.as_ref();
        let machine_image = image.map(|image| image.for_cluster(&cluster)).transpose()?;
        let addons = Selection::choose(&directory, &input, &settings, &cluster, &mut notes)?;
        let additions = Additions::new(&cluster, addons.needs(), &mut notes)?;
        let credentials = identity::provide(
            &mut input,
            &cluster,
            request,
            &settings.premises.route,
            &mut notes,
        )?;
        // A rehearsal's cloud has one account.
        let addon_credentials = match request.credentials {
            Some(_) => None,
            None => settings.addon_credentials(&credentials, &mut notes)?,
        };
        let nodes = NodeEdits::new(
            &settings.premises,
            &cluster,
            addons.needs().pod_network.as_deref(),
        );
        input.documents.extend(nodes.secret.clone());

        input.documents.sort_by_key(Document::rank);
        let (to_generate, documents) = input.documents.into_iter().partition(etcd_key::is_stand_in);
        let mut shown = HashSet::new();
        notes.retain(|note| shown.insert(note.clone()));
        Ok(Self {
            name: input.name,
            namespace: input.namespace,
            credentials,
            addon_credentials,
            kubernetes_version: cluster.version.clone(),
            timeout: settings.timeout,
            notes,
            machine_image,
            premises: settings.premises,
            openshift: None,
            nodes,
            documents,
            to_generate,
            cluster,
            additions,
            addons,
        })
    }

    /// What the user calls the cluster.
    pub fn own_name(&self) -> &str {
        self.openshift.as_ref().map_or(&self.name, OpenShift::name)
    }

    /// The management objects, in an order that the webhooks accept, with the Cluster last.
    pub fn objects(&self, installation: &Installation) -> Result<Vec<Object>, Error> {
        Ok(self.installed(installation).map(Object::from).collect())
    }

    /// Secrets that the objects name, with fresh random content on each call. Each is to be created
    /// only if it does not exist, and never changed.
    pub fn generated_secrets(&self) -> Result<Vec<Object>, Error> {
        let generate = |stand_in| Ok(etcd_key::generate(stand_in)?.into());
        self.to_generate.iter().map(generate).collect()
    }

    /// The same Secrets, for showing. A placeholder stands for their content.
    pub fn generated_secret_placeholders(&self) -> Vec<Object> {
        self.to_generate.iter().cloned().map(Object::from).collect()
    }

    /// The flavors that the user may have given by ID; see [`Installation::flavor_ids`].
    pub fn flavors(&self) -> BTreeSet<String> {
        let documents = self.documents.iter();
        let flavors = documents.filter_map(|document| self.additions.flavor(document));
        flavors.map(str::to_owned).collect()
    }

    /// Checks the objects against these CustomResourceDefinitions.
    pub fn validate(&self, crds: &[Value]) -> Result<(), Error> {
        validate::check(self.installed(&Installation::placeholder()), crds)?;
        let faults = |class| validate::topology::faults(&self.cluster.document, class);
        error::report(self.cluster.class.iter().flat_map(faults).collect())
    }

    /// The floating IPs to allocate, because the user named none.
    pub fn floating_ips(&self) -> FloatingIpNeeds {
        self.additions.floating_ips.clone()
    }

    /// The names of the objects that servers are named after, each with a trailing hyphen.
    pub fn server_prefixes(&self) -> Vec<String> {
        let owners = self.cluster.machine_owners.iter();
        owners.map(|name| format!("{name}-")).collect()
    }

    /// The add-ons to install, fitted to the cloud that the cluster is on.
    pub fn addons(&self, site: &Site) -> Result<Vec<Addon>, Error> {
        let credentials = self.addon_credentials.as_ref().unwrap_or(&self.credentials);
        Ok(self
            .addons
            .for_site(site, credentials, &|calls| self.pod_edits(site, calls))?)
    }

    /// Puts local charts, given by release name, in place of those that would be downloaded.
    /// Returns those releases' names.
    pub fn replace_remote_charts<E>(
        &mut self,
        local: impl Fn(&str) -> Result<PathBuf, E>,
    ) -> Result<Vec<String>, E> {
        let mut replaced = Vec::new();
        for (release, chart) in self.addons.charts_mut() {
            if chart.repository.is_some() {
                *chart = Chart {
                    name: local(release)?.to_string_lossy().into_owned(),
                    ..Chart::default()
                };
                replaced.push(release.to_owned());
            }
        }
        Ok(replaced)
    }

    /// Leaves out those of the add-ons' objects that are not to be kept.
    pub fn retain_addon_objects(&mut self, is_kept: impl FnMut(&Value) -> bool) {
        self.addons.retain_objects(is_kept);
    }

    pub(crate) fn installed(&self, installation: &Installation) -> impl Iterator<Item = Document> {
        self.documents.iter().cloned().map(|mut document| {
            if self.openshift.is_none() {
                self.additions.apply(&mut document, installation);
                self.nodes.apply(&mut document, installation.is_sealed);
            }
            document
        })
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("name", &self.name);
        plan.field("namespace", &self.namespace);
        plan.finish_non_exhaustive()
    }
}
