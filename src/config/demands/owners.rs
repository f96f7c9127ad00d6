//! Finds the pools: by the objects that own machines, by a topology, and the bastion.

use super::pool::pool;
use super::reader::{self, Source};
use super::{Place, Pool, Role, Wish, infrastructure};
use crate::class::{self, Class, Spec};
use crate::cluster::AUTOSCALER_MINIMUM;
use crate::document::{self, Document};
use crate::tree::Tree;

/// What the object that owns the machines says of them.
pub(super) struct Owner {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) count: Wish<u64>,
    pub(super) surge: u64,
    pub(super) version: Option<Wish>,
    pub(super) zones: Vec<Wish>,
    pub(super) kubeadm: Option<Tree>,
}

impl Owner {
    /// `spec` is a KubeadmControlPlane's, a MachineDeployment's, a Machine's or a topology's part.
    fn new(source: &Source, name: &str, role: Role, spec: &Tree, annotated: &Tree) -> Self {
        let either = |path: &str| {
            spec.get(path)
                .or(spec.get(&format!("template.spec.{path}")))
        };
        let minimum = annotated.get("metadata.annotations");
        let minimum = minimum.and_then(|all| reader::text(all.entry(AUTOSCALER_MINIMUM)?));
        let unwritten = || {
            let count = minimum.and_then(|it| it.value.parse().ok());
            reader::wish(spec, count.unwrap_or(1))
        };
        let count = spec.get("replicas").and_then(reader::number);
        let strategies = ["rollout.strategy", "rolloutStrategy", "strategy"];
        let surge = |strategy: &&str| spec.get(&format!("{strategy}.rollingUpdate.maxSurge"));
        let surge = strategies.iter().find_map(surge).and_then(reader::number);
        let cluster = source.reader(&source.cluster.spec, "");
        Self {
            name: name.to_owned(),
            role,
            count: count.unwrap_or_else(unwritten),
            surge: surge.map_or(1, |surge| surge.value),
            version: either("version").and_then(reader::text),
            zones: match role {
                Role::ControlPlane => cluster.texts("controlPlaneAvailabilityZones"),
                _ => Vec::from_iter(either("failureDomain").and_then(reader::text)),
            },
            kubeadm: None,
        }
    }
}

pub(super) fn pools(source: &Source) -> Vec<Pool> {
    let cluster = source.cluster;
    let topology = cluster.document.tree.get("spec.topology");
    let of_class = topology.and_then(|topology| of_class(source, topology));
    let mut pools = of_class.unwrap_or_default();
    let documents = source.documents.iter();
    pools.extend(documents.filter_map(|document| of_object(source, document)));

    let spec = source.reader(&cluster.spec, "");
    if infrastructure::has_bastion(spec) {
        let owner = Owner {
            name: format!("{}-bastion", source.plan.name),
            role: Role::Bastion,
            count: Wish {
                value: 1,
                place: source.setting("bastion", "bastion"),
            },
            surge: 0,
            version: None,
            zones: Vec::from_iter(spec.text("bastion.availabilityZone")),
            kubeadm: None,
        };
        let machine = source.reader(&cluster.spec, "bastion.spec.");
        pools.push(pool(source, owner, machine));
    }
    pools
}

/// The object that the first present one of `paths` refers to.
fn referred<'a>(source: &Source<'a>, owner: &Tree, paths: &[&str]) -> Option<&'a Document> {
    let reference = paths.iter().find_map(|path| owner.get(path))?;
    let (kind, name) = (reference.text_at("kind")?, reference.text_at("name")?);
    document::find(source.documents, kind, name)
}

/// The spec of an object, or the one that a template gives its objects.
fn spec_of(document: &Document) -> Spec {
    match document.kind.ends_with("Template") {
        true => Spec::written(document, "spec.template.spec"),
        false => Spec::written(document, "spec"),
    }
}

fn of_object(source: &Source, document: &Document) -> Option<Pool> {
    let role = match document.kind.as_str() {
        "KubeadmControlPlane" => Role::ControlPlane,
        "MachineDeployment" | "MachineSet" | "Machine" => Role::Worker,
        _ => return None,
    };
    let spec = document.tree.get("spec")?;
    let machine = [
        "machineTemplate.spec.infrastructureRef",
        "machineTemplate.infrastructureRef",
        "template.spec.infrastructureRef",
        "infrastructureRef",
    ];
    let machine = spec_of(referred(source, spec, &machine)?);
    let bootstrap = ["template.spec.bootstrap.configRef", "bootstrap.configRef"];
    let bootstrap = referred(source, spec, &bootstrap).map(|it| spec_of(it).tree);
    let owner = Owner {
        kubeadm: spec.get("kubeadmConfigSpec").cloned().or(bootstrap),
        ..Owner::new(source, &document.name, role, spec, &document.tree)
    };
    Some(pool(source, owner, source.reader(&machine, "")))
}

fn of_class(source: &Source, topology: &Tree) -> Option<Vec<Pool>> {
    let cluster = source.cluster;
    let class = Class::find(&cluster.document, topology, source.documents).ok()?;
    let unwritten = Tree::empty_map(&topology.origin);
    let control_plane = topology.get("controlPlane").unwrap_or(&unwritten);
    let parts =
        std::iter::once(control_plane).chain(topology.items_at("workers.machineDeployments"));

    // The Cluster has its machines' specs in this same order.
    let read = |(part, machine): (&Tree, &Spec)| {
        let (definition, overrides) = (&class.document.tree, part.items_at("variables.overrides"));
        let (name, role, kubeadm) = match part.text_at("class") {
            None => {
                let paths = ["spec.controlPlane.templateRef", "spec.controlPlane.ref"];
                let template = referred(source, definition, &paths);
                let spec =
                    template.map(|it| class.patched(it, class::Role::ControlPlane, overrides));
                let kubeadm = spec.and_then(|spec| spec.tree.get("kubeadmConfigSpec").cloned());
                (cluster.document.name.clone(), Role::ControlPlane, kubeadm)
            }
            Some(name) => {
                let mut all = definition
                    .items_at("spec.workers.machineDeployments")
                    .iter();
                let workers = all.find(|workers| workers.text_at("class") == Some(name));
                let paths = ["bootstrap.templateRef", "template.bootstrap.ref"];
                let template = workers.and_then(|workers| referred(source, workers, &paths));
                let spec =
                    template.map(|it| class.patched(it, class::Role::Workers(name), overrides));
                let group = part.text_at("name").unwrap_or_default();
                let name = format!("{}-{group}", cluster.document.name);
                (name, Role::Worker, spec.map(|spec| spec.tree))
            }
        };
        let owner = Owner {
            kubeadm,
            version: topology.get("version").and_then(reader::text),
            ..Owner::new(source, &name, role, part, part)
        };
        let mut pool = pool(source, owner, source.reader(machine, ""));
        point_at_variables(&mut pool, overrides, topology);
        pool
    };
    Some(parts.zip(&cluster.machines).map(read).collect())
}

/// A name that a patch took from one of the Cluster's variables is to be changed there.
fn point_at_variables(pool: &mut Pool, overrides: &[Tree], topology: &Tree) {
    let point = |name: Option<&str>, place: &mut Place| {
        let variables = overrides.iter().chain(topology.items_at("variables"));
        let mut values = variables.filter_map(|variable| reader::text(variable.get("value")?));
        let is_patched = place
            .key
            .as_ref()
            .is_some_and(|it| it.contains("jsonPatches"));
        if let Some(found) = values.find(|it| is_patched && Some(it.value.as_str()) == name) {
            *place = found.place;
        }
    };
    for wish in pool.flavor.iter_mut().chain(&mut pool.key_pair) {
        point(Some(&wish.value), &mut wish.place);
    }
    if let Some(Wish { value, place }) = &mut pool.image {
        point(
            value["id"].as_str().or(value["filter"]["name"].as_str()),
            place,
        );
    }
}
