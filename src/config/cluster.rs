//! The one Cluster among the documents, and what they say about it, with or without a ClusterClass.

use ipnet::IpNet;

use crate::class::{Class, Role, Spec};
use crate::document::{self, Document};
use crate::tree::Tree;
use crate::{Fault, Origin};

pub(crate) const AUTOSCALER_MINIMUM: &str =
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";

pub(crate) struct Cluster {
    pub(crate) document: Document,
    /// The OpenStackCluster or, with a class, its template.
    pub(crate) infrastructure: Document,
    pub(crate) class: Option<Document>,
    /// What the OpenStackCluster's spec is, or will be.
    pub(crate) spec: Spec,
    /// What the specs of the OpenStackMachines will be.
    pub(crate) machines: Vec<Spec>,
    pub(crate) version: Option<String>,
    pub(crate) has_workers: bool,
    /// The names that machines' names start with.
    pub(crate) machine_owners: Vec<String>,
}

impl Cluster {
    pub(crate) fn find(documents: &[Document]) -> Result<Self, Fault> {
        let mut clusters = documents
            .iter()
            .filter(|document| document.kind == "Cluster");
        let missing = || Origin::file("cluster.yaml").fault("there is no Cluster");
        let document = clusters.next().ok_or_else(missing)?;
        if let Some(second) = clusters.next() {
            let first = &document.tree.origin;
            let message = format!("a directory holds one Cluster, and that comes from {first}");
            return Err(second.tree.fault(message));
        }
        if document.tree.flag_at("spec.paused") == Some(true) {
            let origin = document.origin_of("spec.paused");
            return Err(origin.fault("a paused Cluster would never come up"));
        }
        let mut cluster = match document.tree.get("spec.topology") {
            Some(topology) => Self::of_class(document, topology, documents)?,
            None => Self::of_objects(document, documents)?,
        };
        documents
            .iter()
            .for_each(|document| cluster.count_machines(document));
        cluster.check_networks()?;
        Ok(cluster)
    }

    /// One whose machines are all written out, and which has no control plane object.
    pub(crate) fn of_machines(
        cluster: &Document,
        infrastructure: &Document,
        names: Vec<String>,
    ) -> Self {
        Self {
            document: cluster.clone(),
            infrastructure: infrastructure.clone(),
            class: None,
            spec: Spec::written(infrastructure, "spec"),
            machines: Vec::new(),
            version: None,
            has_workers: false,
            machine_owners: names,
        }
    }

    pub(crate) fn pod_networks(&self) -> &[Tree] {
        self.document
            .tree
            .items_at("spec.clusterNetwork.pods.cidrBlocks")
    }

    fn of_objects(cluster: &Document, documents: &[Document]) -> Result<Self, Fault> {
        let target = |path, kind| referred(&cluster.tree, &[path], kind, documents);
        let infrastructure = target("spec.infrastructureRef", "OpenStackCluster")?;
        let control_plane = target("spec.controlPlaneRef", "KubeadmControlPlane")?;
        check_size(control_plane)?;
        let machines = documents
            .iter()
            .filter_map(|document| match document.kind.as_str() {
                "OpenStackMachineTemplate" => Some(Spec::written(document, "spec.template.spec")),
                "OpenStackMachine" => Some(Spec::written(document, "spec")),
                _ => None,
            });
        Ok(Self {
            document: cluster.clone(),
            infrastructure: infrastructure.clone(),
            class: None,
            spec: Spec::written(infrastructure, "spec"),
            machines: machines.collect(),
            version: control_plane.tree.text_at("spec.version").map(with_v),
            has_workers: false,
            machine_owners: vec![control_plane.name.clone()],
        })
    }

    fn of_class(
        cluster: &Document,
        topology: &Tree,
        documents: &[Document],
    ) -> Result<Self, Fault> {
        let class = Class::find(cluster, topology, documents)?;
        let template = |owner: &Tree, part: &str, kind: &str| {
            // v1beta2, then the two places of v1beta1.
            let paths = ["templateRef", "ref"].map(|key| format!("{part}.{key}"));
            let nested = format!("template.{part}.ref");
            referred(owner, &[&paths[0], &paths[1], &nested], kind, documents)
        };
        let tree = &class.document.tree;
        let infrastructure = template(tree, "spec.infrastructure", "OpenStackClusterTemplate")?;
        let part = "spec.controlPlane.machineInfrastructure";
        let control_plane = template(tree, part, "OpenStackMachineTemplate")?;
        let overrides = topology.items_at("controlPlane.variables.overrides");
        let mut machines = vec![class.patched(control_plane, Role::ControlPlane, overrides)];
        let mut machine_owners = vec![cluster.name.clone()];

        let groups = topology.items_at("workers.machineDeployments");
        for group in groups {
            let name = group.text_at("class").unwrap_or_default();
            let mut classes = tree.items_at("spec.workers.machineDeployments").iter();
            let missing = || group.fault(format!("the ClusterClass has no worker class {name}"));
            let workers = classes.find(|workers| workers.text_at("class") == Some(name));
            let workers = workers.ok_or_else(missing)?;
            let machine = template(workers, "infrastructure", "OpenStackMachineTemplate")?;
            let overrides = group.items_at("variables.overrides");
            machines.push(class.patched(machine, Role::Workers(name), overrides));
            let group_name = group.text_at("name").unwrap_or_default();
            machine_owners.push(format!("{}-{group_name}", cluster.name));
        }
        Ok(Self {
            document: cluster.clone(),
            infrastructure: infrastructure.clone(),
            class: Some(class.document.clone()),
            spec: class.patched(infrastructure, Role::Infrastructure, &[]),
            machines,
            version: topology.text_at("version").map(with_v),
            has_workers: groups.iter().any(|group| has_replicas(group, "replicas")),
            machine_owners,
        })
    }

    fn count_machines(&mut self, document: &Document) {
        self.has_workers |= match document.kind.as_str() {
            "MachineDeployment" | "MachineSet" | "MachinePool" => {
                has_replicas(&document.tree, "spec.replicas")
            }
            "Machine" => true,
            "OpenStackMachine" => false,
            _ => return,
        };
        self.machine_owners.push(document.name.clone());
    }

    /// Overlapping ranges give a cluster that comes up, and then loses packets.
    fn check_networks(&self) -> Result<(), Fault> {
        let services = self
            .document
            .tree
            .items_at("spec.clusterNetwork.services.cidrBlocks");
        let subnets = self.spec.tree.items_at("managedSubnets").iter();
        let nodes = subnets.filter_map(|subnet| Some(("nodes", subnet.get("cidr")?)));
        let mut seen: Vec<(&str, IpNet, &Tree)> = Vec::new();
        let pods = self.pod_networks().iter().map(|tree| ("pods", tree));
        for (role, tree) in nodes
            .chain(services.iter().map(|tree| ("services", tree)))
            .chain(pods)
        {
            let Some(network) = network(tree) else {
                continue;
            };
            for (other_role, other, other_tree) in &seen {
                if network.contains(other) || other.contains(&network) {
                    let blamed = if tree.origin.is_written_by_user() {
                        tree
                    } else {
                        other_tree
                    };
                    return Err(blamed.fault(format!(
                        "the {role}' network {network} overlaps the {other_role}' network {other}"
                    )));
                }
            }
            seen.push((role, network, tree));
        }
        Ok(())
    }
}

pub(crate) fn network(tree: &Tree) -> Option<IpNet> {
    tree.scalar()?.as_str()?.parse().ok()
}

/// The object of `kind` that the first present one of `paths` refers to.
fn referred<'a>(
    owner: &Tree,
    paths: &[&str],
    kind: &str,
    documents: &'a [Document],
) -> Result<&'a Document, Fault> {
    let Some(reference) = paths.iter().find_map(|path| owner.get(path)) else {
        let path = paths.first().copied().unwrap_or_default();
        return Err(owner.origin.field(path).fault("is required"));
    };
    if reference.text_at("kind") != Some(kind) {
        return Err(reference.fault(format!("must have the kind {kind}")));
    }
    document::require(documents, kind, reference)
}

/// An absent count means one, or the autoscaler's minimum.
fn has_replicas(pool: &Tree, path: &str) -> bool {
    let annotations = pool.get("metadata.annotations");
    let minimum = annotations.and_then(|it| it.entry(AUTOSCALER_MINIMUM));
    match pool.integer_at(path) {
        Some(count) => count != 0,
        None => minimum.is_none_or(|minimum| minimum.to_value() != "0"),
    }
}

fn check_size(control_plane: &Document) -> Result<(), Fault> {
    let tree = &control_plane.tree;
    let has_own_etcd = tree
        .get("spec.kubeadmConfigSpec.clusterConfiguration.etcd.external")
        .is_none();
    let origin = control_plane.origin_of("spec.replicas");
    match tree.integer_at("spec.replicas") {
        Some(..=0) => Err(origin.fault("the control plane needs at least one machine")),
        Some(count) if count % 2 == 0 && has_own_etcd => {
            Err(origin.fault("must be odd, for etcd's quorum"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn with_v(version: &str) -> String {
    format!("v{}", version.trim_start_matches('v'))
}
