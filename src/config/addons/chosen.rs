//! An add-on that is on, and how it is fitted to the cloud once that is known.

use openstack::Credentials;
use serde_json::{Value, json};

use super::catalogue::{self, Entry, Service};
use super::cloud_config::CloudConfig;
use super::{Addon, Chart, Release, Site, Stage, manila, storage};
use crate::Fault;
use crate::digest::sha256;
use crate::premises::PodEdits;
use crate::tree::Tree;

pub(super) struct Chosen {
    pub(super) name: String,
    /// None for the user's own.
    pub(super) entry: Option<&'static Entry>,
    pub(super) stage: Stage,
    pub(super) after: Vec<String>,
    pub(super) namespace: String,
    pub(super) objects: Vec<Tree>,
    pub(super) chart: Option<Chart>,
    pub(super) values: Tree,
}

pub(super) struct Surroundings<'a> {
    pub(super) site: &'a Site,
    pub(super) credentials: &'a Credentials,
    pub(super) cloud_config: &'a CloudConfig,
    pub(super) cluster_name: &'a str,
    pub(super) cluster_namespace: &'a str,
    /// By whether the pods call the cloud.
    pub(super) edits: &'a dyn Fn(bool) -> PodEdits,
}

impl Chosen {
    pub(super) fn new(name: &str, namespace: &str) -> Self {
        Self {
            name: name.to_owned(),
            entry: None,
            stage: Stage::Later,
            after: Vec::new(),
            namespace: namespace.to_owned(),
            objects: Vec::new(),
            chart: None,
            values: Tree::empty_map(&catalogue::origin()),
        }
    }

    /// None if the cloud lacks the service that it is for.
    pub(super) fn for_site(&self, around: &Surroundings) -> Result<Option<Addon>, Fault> {
        let Surroundings {
            site, credentials, ..
        } = *around;
        let (host, port) = site.api_endpoint.clone().unzip();
        let facts = json!({
            "$apiHost": host,
            "$apiPort": port,
            "$clusterName": around.cluster_name,
            "$clusterNamespace": around.cluster_namespace,
            "$keystoneUrl": site.keystone_url,
            "$namespace": self.namespace,
            "$projectId": site.project_id,
        });
        let (mut values, mut own) = (self.values.clone(), self.objects.clone());
        let mut objects = Vec::new();
        if let Some(entry) = self.entry {
            for tree in own.iter_mut().chain([&mut values]) {
                fill_in(tree, &facts);
            }
            if entry.privileged && self.namespace != "kube-system" {
                objects.push(privileged_namespace(&self.namespace));
            }
            match entry.service() {
                Some(Service::Cinder) if !site.has_volumes => return Ok(None),
                Some(Service::Cinder) => storage::fit_zones(&mut own, site)?,
                Some(Service::Manila) => {
                    objects.push(manila::secret(&self.namespace, site, credentials)?);
                }
                None => {}
            }
            if !entry.cloud_config.is_empty() {
                let secret = around
                    .cloud_config
                    .secret(&self.namespace, site, credentials);
                let checksum = sha256(secret["data"].to_string());
                for path in &entry.cloud_config {
                    values.put(&format!("{path}.checksum/cloud-config"), checksum.as_str());
                }
                objects.push(secret);
            }
            if let Some(path) = &entry.id_value {
                values.put(path, site.id.as_str());
            }
        }
        let calls_cloud = |entry: &Entry| entry.calls_cloud || !entry.cloud_config.is_empty();
        let edits = (around.edits)(self.entry.is_some_and(calls_cloud));
        objects.extend(edits.secret(&self.namespace));
        objects.extend(own.iter().map(Tree::to_value));
        objects.iter_mut().for_each(|object| edits.apply(object));
        Ok(Some(Addon {
            later_images: self.later_images(),
            name: self.name.clone(),
            stage: self.stage,
            after: self.after.clone(),
            objects,
            release: self.chart.clone().map(|chart| Release {
                name: self.name.clone(),
                namespace: self.namespace.clone(),
                chart,
                values: values.to_value(),
                edits,
            }),
        }))
    }

    fn later_images(&self) -> Vec<String> {
        let version = self.chart.as_ref().and_then(|it| it.version.as_ref());
        let lists = self.entry.iter().flat_map(|it| &it.later_images);
        let wanted = lists.filter(|(switch, _)| self.values.flag_at(switch) != Some(false));
        let names = wanted.flat_map(|(_, names)| names);
        names
            .filter_map(|name| Some(format!("{name}:{}", version?)))
            .collect()
    }
}

/// Only the catalogue's own text is replaced, never the user's.
fn fill_in(tree: &mut Tree, facts: &Value) {
    let text = tree.scalar().and_then(Value::as_str);
    let fact = text.and_then(|text| facts.get(text));
    if let Some(fact) = fact.filter(|_| tree.origin == catalogue::origin()) {
        *tree = catalogue::tree(fact);
    }
    for child in tree.children_mut() {
        fill_in(child, facts);
    }
}

fn privileged_namespace(name: &str) -> Value {
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    let metadata = json!({"name": name, "labels": labels});
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
}
