//! Decides which add-ons a directory gets, and later fits them to the cloud.

use ipnet::IpNet;
use openstack::Credentials;
use serde_json::{Value, json};

use super::catalogue::{self, Entry, PodNetwork};
use super::overrides::{Reader, Wanted};
use super::{Addon, Chart, Release, Site, Stage, cloud_config, fingerprint};
use crate::cluster::{self, Cluster};
use crate::directory::Directory;
use crate::document::{self, Document};
use crate::input::Input;
use crate::settings::Settings;
use crate::tree::{Lists, Tree};
use crate::{Error, Fault, error, fields, secret, validate};

/// What the chosen add-ons ask of the management objects.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// For a Cluster that names none.
    pub(crate) pod_network: Option<String>,
    pub(crate) security_rules: Vec<Value>,
    /// The CNI does the work of kube-proxy.
    pub(crate) skips_kube_proxy: bool,
}

pub(crate) struct Selection {
    /// The objects of `addons/`.
    own: Vec<Document>,
    /// Each with all of its values but the ID.
    chosen: Vec<(Wanted, Tree)>,
    needs: Needs,
}

impl Selection {
    pub(crate) fn choose(
        directory: &Directory,
        input: &Input,
        settings: &Settings,
        cluster: &Cluster,
        notes: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let mut written = Tree::empty_map(&catalogue::origin());
        for layer in input.addons.iter().chain(&settings.addons) {
            written.merge(layer.clone(), Lists::Replace);
        }
        let reader = Reader {
            entries: catalogue::entries()?,
            dir: &directory.path,
            minor: cluster
                .version
                .as_ref()
                .and_then(|version| version.split('.').nth(1)?.parse().ok()),
        };
        let all = fields::read(&written, |fields| reader.read(fields, "", None))?;

        let own = own_objects(directory, notes)?;
        let displaced_by = match input.is_values {
            true => None,
            false => own_addons(&own, &input.documents),
        };
        let is_on = |wanted: &Wanted| wanted.enabled.unwrap_or(displaced_by.is_none());
        let (on, off): (Vec<_>, Vec<_>) = all.into_iter().partition(is_on);
        describe(&on, &off, displaced_by, notes);
        if !own.is_empty() {
            notes.push(format!(
                "Objects from addons/ to apply to the cluster: {}",
                own.len()
            ));
        }

        let mut needs = Needs::default();
        let mut chosen = Vec::new();
        for wanted in on {
            notes.extend(version_warning(&wanted, reader.minor));
            needs
                .security_rules
                .extend(wanted.entry.security_rules.clone());
            let values = values(&wanted, cluster, &mut needs)?;
            chosen.push((wanted, values));
        }
        Ok(Self { own, chosen, needs })
    }

    pub(crate) fn needs(&self) -> Needs {
        self.needs.clone()
    }

    /// By release name.
    pub(crate) fn charts_mut(&mut self) -> impl Iterator<Item = (&str, &mut Chart)> {
        let chosen = self.chosen.iter_mut();
        chosen.map(|(wanted, _)| (wanted.entry.name.as_str(), &mut wanted.chart))
    }

    pub(crate) fn for_site(
        &self,
        site: &Site,
        credentials: &Credentials,
    ) -> Result<Vec<Addon>, Fault> {
        let mut addons = Vec::new();
        if !self.own.is_empty() {
            addons.push(Addon {
                name: "addons/".to_owned(),
                stage: Stage::First,
                after: Vec::new(),
                objects: self
                    .own
                    .iter()
                    .map(|document| document.tree.to_value())
                    .collect(),
                release: None,
            });
        }
        for (wanted, values) in &self.chosen {
            let entry = wanted.entry;
            if entry.default_storage_class.is_some() && !site.has_volumes {
                continue;
            }
            let mut objects: Vec<Value> = namespace(entry).into_iter().collect();
            let mut values = values.clone();
            if !entry.cloud_config.is_empty() {
                let secret = cloud_config::secret(&entry.namespace, site, credentials);
                let checksum = fingerprint::sha256(secret["data"].to_string());
                for path in &entry.cloud_config {
                    values.put(&format!("{path}.checksum/cloud-config"), checksum.as_str());
                }
                objects.push(secret);
            }
            if let Some(class) = &wanted.storage_class {
                objects.push(class.for_site(site)?);
            }
            if let Some(path) = &entry.id_value {
                values.put(path, site.id.as_str());
            }
            addons.push(Addon {
                name: entry.name.clone(),
                stage: if entry.first {
                    Stage::First
                } else {
                    Stage::Later
                },
                after: Vec::new(),
                objects,
                release: Some(Release {
                    name: entry.name.clone(),
                    namespace: entry.namespace.clone(),
                    chart: wanted.chart.clone(),
                    values: values.to_value(),
                    adopts: false,
                }),
            });
        }
        Ok(addons)
    }
}

/// The objects of `addons/`, as written, with those first that others live in or are defined by.
fn own_objects(directory: &Directory, notes: &mut Vec<String>) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    for source in directory.folder("addons", notes)? {
        documents.extend(Document::all(source.documents()?)?);
    }
    error::report(document::duplicates(&documents))?;
    // The cluster's own refusal would quote the value.
    let mut built_in = documents.iter().filter(|it| validate::is_built_in(it));
    built_in.try_for_each(secret::check)?;
    documents.sort_by_key(|document| {
        !matches!(&*document.kind, "Namespace" | "CustomResourceDefinition")
    });
    Ok(documents)
}

fn own_addons(own: &[Document], documents: &[Document]) -> Option<&'static str> {
    if !own.is_empty() {
        return Some("addons/");
    }
    let has_set = documents
        .iter()
        .any(|document| document.kind == "ClusterResourceSet");
    has_set.then_some("a ClusterResourceSet")
}

fn describe(on: &[Wanted], off: &[Wanted], displaced_by: Option<&str>, notes: &mut Vec<String>) {
    let mut list = |heading: &str, addons: Vec<&Wanted>| {
        let names: Vec<&str> = addons
            .iter()
            .map(|wanted| wanted.entry.name.as_str())
            .collect();
        if !names.is_empty() {
            notes.push(format!("{heading}: {}", names.join(", ")));
        }
    };
    let (turned_off, displaced) = off.iter().partition(|wanted| wanted.enabled.is_some());
    list("Default add-ons to install", on.iter().collect());
    list("Default add-ons turned off by `addons`", turned_off);
    if let Some(own) = displaced_by {
        list(
            &format!("Default add-ons left out, because the directory has {own}"),
            displaced,
        );
    }
}

fn version_warning(wanted: &Wanted, minor: Option<u64>) -> Option<String> {
    let (entry, minor) = (wanted.entry, minor?);
    let version = entry.version(Some(minor));
    let is_guessed = !entry.versions.is_empty() && !entry.versions.contains_key(&minor);
    (is_guessed && wanted.chart.version == version).then(|| {
        format!(
            "Warning: the catalogue has no {} for Kubernetes 1.{minor}, so it takes {}; \
             addons.{}.chart.version chooses another",
            entry.name,
            version.unwrap_or_default(),
            entry.key
        )
    })
}

/// The user's values over the catalogue's. A null stays, for Helm to remove the chart's default.
fn values(wanted: &Wanted, cluster: &Cluster, needs: &mut Needs) -> Result<Tree, Fault> {
    let (entry, origin) = (wanted.entry, catalogue::origin());
    let mut values = Tree::new(entry.values.clone(), &origin);
    if let Some(more) = entry
        .values_without_workers
        .clone()
        .filter(|_| !cluster.has_workers)
    {
        values.merge(Tree::new(more, &origin), Lists::Replace);
    }
    let written = wanted
        .values
        .clone()
        .unwrap_or_else(|| Tree::empty_map(&origin));
    if let Some(pods) = &entry.pod_network {
        if cluster.pod_networks().is_empty() {
            needs.pod_network = Some(pods.default.clone());
        }
        if written.get(&pods.pools_value).is_none() {
            values.put(&pods.pools_value, pools(pods, cluster)?);
        }
    }
    values.merge(written, Lists::Replace);
    Ok(values)
}

fn pools(pods: &PodNetwork, cluster: &Cluster) -> Result<Value, Fault> {
    let cidr = match cluster.pod_networks() {
        [] => pods.default.as_str().into(),
        [only] if matches!(cluster::network(only), Some(IpNet::V4(_))) => only.to_value(),
        [.., last] => {
            return Err(last.fault(format!(
                "the default CNI takes one IPv4 network; for others, set {} in its values",
                pods.pools_value
            )));
        }
    };
    let mut pool = Tree::new(pods.pool.clone(), &catalogue::origin());
    pool.put("cidr", cidr);
    Ok(json!([pool.to_value()]))
}

/// The add-on's own namespace. These pods need the host's network or devices.
fn namespace(entry: &Entry) -> Option<Value> {
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    let metadata = json!({"name": entry.namespace, "labels": labels});
    (entry.namespace != "kube-system")
        .then(|| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
}
