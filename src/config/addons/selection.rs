//! Decides which add-ons a directory gets, and later fits them to the cloud.

use std::collections::BTreeMap;

use machinery::patch;
use openstack::Credentials;
use serde_json::Value;

use super::catalogue::{self, Asker};
use super::chosen::{Chosen, Surroundings};
use super::cloud_config::CloudConfig;
use super::overrides::Reader;
use super::switches::{Circumstances, Switches};
use super::values::Layers;
use super::{Addon, Chart, Site, Stage, autoscaler, custom, notes};
use crate::cluster::Cluster;
use crate::directory::Directory;
use crate::input::Input;
use crate::premises::PodEdits;
use crate::settings::Settings;
use crate::tree::{Lists, Tree};
use crate::{Error, Fault, fields};

/// What the chosen add-ons ask of the management objects.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// For a Cluster that names none.
    pub(crate) pod_network: Option<String>,
    pub(crate) security_rules: Vec<Value>,
    /// The CNI does the work of kube-proxy.
    pub(crate) skips_kube_proxy: bool,
}

#[derive(Default)]
pub(crate) struct Selection {
    chosen: Vec<Chosen>,
    cloud_config: CloudConfig,
    cluster_name: String,
    cluster_namespace: String,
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
        let (written, entries) = (&written, catalogue::entries()?);
        let folder = custom::folder(directory, notes)?;
        let circumstances = circumstances(input, cluster, folder.is_some());
        let switches = &Switches::decide(entries, written, &circumstances);
        let version = cluster.version.as_ref();
        let minor = version.and_then(|version| version.split('.').nth(1)?.parse().ok());
        let reader = Reader {
            entries,
            written,
            switches,
            dir: &directory.path,
            minor,
        };
        let wishes = fields::read_noting(written, notes, |fields| reader.read(fields))?;
        switches.check(written)?;

        let layers = Layers {
            written,
            switches,
            cluster,
            minor,
        };
        let mut chosen = Vec::new();
        for (entry, mut row) in wishes.rows {
            if let (Some(Asker::Autoscale), Some(more)) = (entry.asked_by, &input.autoscaler) {
                row.values = autoscaler::values(more, &row.values)?;
            }
            notes.extend(notes::guessed_version(entry, &row, minor));
            let earlier = entry.needs.iter().chain(&entry.after);
            chosen.push(Chosen {
                entry: Some(entry),
                stage: entry.stage,
                after: earlier.filter(|it| switches.is_on(it)).cloned().collect(),
                values: layers.under(entry, &row.values)?,
                ..row
            });
        }
        add_custom(&mut chosen, wishes.custom);

        let displaced_by = circumstances.displaced_by;
        notes.extend(notes::lists(
            &chosen,
            switches,
            displaced_by,
            input.is_values,
        ));
        notes.extend(switches.warnings(written));
        notes.extend(unanswered(input, cluster, switches));
        if let Some(folder) = folder {
            let count = folder.objects.len();
            notes.push(format!(
                "Objects from addons/ to apply to the cluster: {count}"
            ));
            chosen.insert(0, folder);
        }
        Ok(Self {
            needs: needs(&chosen, cluster, notes),
            chosen,
            cloud_config: wishes.cloud_config,
            cluster_name: input.name.clone(),
            cluster_namespace: input.namespace.clone(),
        })
    }

    pub(crate) fn needs(&self) -> Needs {
        self.needs.clone()
    }

    /// By release name.
    pub(crate) fn charts_mut(&mut self) -> impl Iterator<Item = (&str, &mut Chart)> {
        let chosen = self.chosen.iter_mut();
        chosen.filter_map(|chosen| Some((chosen.name.as_str(), chosen.chart.as_mut()?)))
    }

    pub(crate) fn retain_objects(&mut self, mut is_kept: impl FnMut(&Value) -> bool) {
        for chosen in &mut self.chosen {
            chosen.objects.retain(|object| is_kept(&object.to_value()));
        }
    }

    pub(crate) fn for_site(
        &self,
        site: &Site,
        credentials: &Credentials,
        edits: &dyn Fn(bool) -> PodEdits,
    ) -> Result<Vec<Addon>, Fault> {
        let around = Surroundings {
            site,
            credentials,
            edits,
            cloud_config: &self.cloud_config,
            cluster_name: &self.cluster_name,
            cluster_namespace: &self.cluster_namespace,
        };
        let fitted = self.chosen.iter().map(|chosen| chosen.for_site(&around));
        let fitted: Result<Vec<Addon>, _> = fitted.filter_map(Result::transpose).collect();
        fitted.map(with_namespaces_alike)
    }
}

/// Gives every copy of a Namespace what all of them have. Otherwise applying one would take away
/// the labels of another.
fn with_namespaces_alike(mut addons: Vec<Addon>) -> Vec<Addon> {
    let objects = addons.iter_mut().flat_map(|addon| &mut addon.objects);
    let copies: Vec<_> = objects.filter(|it| it["kind"] == "Namespace").collect();
    let name = |namespace: &Value| namespace["metadata"]["name"].to_string();
    let mut merged = BTreeMap::new();
    // Backwards, so that the one in addons/ has the last word.
    for copy in copies.iter().rev() {
        patch::merge(merged.entry(name(copy)).or_default(), copy);
    }
    for copy in copies {
        *copy = merged.get(&name(copy)).cloned().unwrap_or_default();
    }
    addons
}

fn circumstances(input: &Input, cluster: &Cluster, has_folder: bool) -> Circumstances {
    let autoscale = autoscaler::first_group(&input.documents, cluster).and(Some(Asker::Autoscale));
    let webhook = input
        .keystone_webhook
        .as_ref()
        .and(Some(Asker::AuthWebhook));
    let mut kinds = input.documents.iter().map(|document| &document.kind);
    let set = kinds.any(|kind| kind == "ClusterResourceSet");
    let own = has_folder.then_some("addons/");
    let own = own.or(set.then_some("a ClusterResourceSet"));
    Circumstances {
        askers: autoscale.into_iter().chain(webhook).collect(),
        displaced_by: own.filter(|_| !input.is_values),
    }
}

/// They come after the catalogue's, whose kinds they may use. But where its CNI or its cloud
/// controller is off, one of them may be what the nodes are waiting for.
fn add_custom(chosen: &mut Vec<Chosen>, custom: Vec<Chosen>) {
    let first = || {
        chosen
            .iter()
            .filter(|it| it.stage == Stage::First)
            .filter_map(|it| it.entry)
    };
    let nodes_get_ready = first().any(|entry| entry.cni_type.is_some())
        && first().any(|entry| !entry.cloud_config.is_empty());
    let earlier = chosen.iter().filter(|it| it.stage != Stage::AfterPivot);
    let (stage, after) = match nodes_get_ready {
        true => (Stage::Later, earlier.map(|it| it.name.clone()).collect()),
        false => (Stage::First, Vec::new()),
    };
    chosen.extend(custom.into_iter().map(|own| Chosen {
        stage,
        after: after.clone(),
        ..own
    }));
}

/// Warnings for the keys outside `addons` that count on an add-on which is off.
fn unanswered(input: &Input, cluster: &Cluster, switches: &Switches) -> Vec<String> {
    let is_off = |asker| switches.on().all(|entry| entry.asked_by != Some(asker));
    let mut warnings = Vec::new();
    if is_off(Asker::Autoscale) {
        let settings = input.autoscaler.iter().filter(|it| !it.is_empty());
        let message = "has no effect without a node group that has autoscale, and its add-on";
        warnings.extend(settings.map(|it| it.origin.warning(message)));
        let group = autoscaler::first_group(&input.documents, cluster);
        let message = "addons.clusterAutoscaler is off, so only an autoscaler of yours scales this";
        warnings.extend(group.map(|it| it.origin.warning(message)));
    }
    if let Some(webhook) = input
        .keystone_webhook
        .as_ref()
        .filter(|_| is_off(Asker::AuthWebhook))
    {
        let message = "addons.openstack.k8sKeystoneAuth is off, so nothing answers this webhook";
        warnings.push(webhook.warning(message));
    }
    warnings
}

fn needs(chosen: &[Chosen], cluster: &Cluster, notes: &mut Vec<String>) -> Needs {
    let mut needs = Needs::default();
    for (entry, values) in chosen.iter().filter_map(|it| Some((it.entry?, &it.values))) {
        needs.security_rules.extend(entry.security_rules.clone());
        if let (Some(pods), []) = (&entry.pod_network, cluster.pod_networks()) {
            needs.pod_network = Some(pods.default.clone());
        }
        let switch = entry.replaces_kube_proxy.as_ref();
        let switch = switch.and_then(|path| values.get(path)).map(Tree::to_value);
        needs.skips_kube_proxy |= switch.is_some_and(|it| it == true || it == "true");
    }
    if let Some(class) = cluster.class.as_ref().filter(|_| needs.skips_kube_proxy) {
        notes.push(class.tree.origin.warning(
            "the CNI replaces kube-proxy; see that this class's control plane has \
             addon/kube-proxy in initConfiguration.skipPhases",
        ));
    }
    needs
}
