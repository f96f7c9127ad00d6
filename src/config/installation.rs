//! What capo-boot adds to the user's objects: the ID, floating IPs, and what the CNI needs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::Fault;
use crate::addons::Needs;
use crate::class::SPEC_POINTER;
use crate::cluster::Cluster;
use crate::document::Document;
use crate::tree::{Content, Tree};

const PODS: &str = "spec.clusterNetwork.pods.cidrBlocks";
const RULES: &str = "managedSecurityGroups.allNodesSecurityGroupRules";
const API_ADDRESS: &str = "apiServerFloatingIP";
const BASTION_ADDRESS: &str = "bastion.floatingIP";
const SKIPPED_PHASES: &str = "spec.kubeadmConfigSpec.initConfiguration.skipPhases";
const KUBE_PROXY_PHASE: &str = "addon/kube-proxy";
const FLAVOR: &str = "spec.template.spec.flavor";

/// The variables that carry one cluster's values through a ClusterClass that others may share.
const ID_VARIABLE: &str = "capoBootID";
const API_VARIABLE: &str = "capoBootAPIFloatingIP";
const BASTION_VARIABLE: &str = "capoBootBastionFloatingIP";

/// What `up` decides once for a cluster.
#[derive(Clone, Debug)]
pub struct Installation {
    pub id: String,
    pub api_floating_ip: Option<String>,
    pub bastion_floating_ip: Option<String>,
    /// Those of the plan's flavors that the cloud knows as IDs and not as names.
    pub flavor_ids: BTreeSet<String>,
    /// Whether its nodes get images only from bundles.
    pub is_sealed: bool,
}

impl Installation {
    /// For showing and checking the objects before the first `up`.
    pub fn placeholder() -> Self {
        Self {
            id: "capo-boot-id-to-be-minted".to_owned(),
            api_floating_ip: None,
            bastion_floating_ip: None,
            flavor_ids: BTreeSet::new(),
            is_sealed: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FloatingIpNeeds {
    pub api: bool,
    pub bastion: bool,
    /// CAPO's `NetworkParam`, if the user named the network.
    pub external_network: Option<Value>,
}

pub(crate) struct Additions {
    pub(crate) floating_ips: FloatingIpNeeds,
    pod_network: Option<String>,
    security_rules: Vec<Value>,
    skips_kube_proxy: bool,
    infrastructure: Document,
    class_name: Option<String>,
    has_rules: bool,
}

impl Additions {
    pub(crate) fn new(
        cluster: &Cluster,
        needs: Needs,
        notes: &mut Vec<String>,
    ) -> Result<Self, Fault> {
        let declared = cluster
            .class
            .iter()
            .flat_map(|class| class.tree.items_at("spec.variables"));
        for variable in declared {
            if variable
                .text_at("name")
                .is_some_and(|name| name.starts_with("capoBoot"))
            {
                return Err(variable.fault("names that start with capoBoot are capo-boot's own"));
            }
        }
        if let Some(network) = &needs.pod_network {
            notes.push(format!(
                "The Cluster names no pod network, so it gets {network} for the CNI"
            ));
        }
        Ok(Self {
            floating_ips: floating_ips(cluster, notes),
            pod_network: needs.pod_network,
            skips_kube_proxy: needs.skips_kube_proxy,
            security_rules: missing_rules(cluster, needs.security_rules, notes),
            infrastructure: cluster.infrastructure.clone(),
            class_name: cluster.class.as_ref().map(|class| class.name.clone()),
            has_rules: cluster.spec.tree.get(RULES).is_some(),
        })
    }

    pub(crate) fn apply(&self, document: &mut Document, installation: &Installation) {
        let needs = &self.floating_ips;
        let api = installation
            .api_floating_ip
            .as_deref()
            .filter(|_| needs.api);
        let bastion = installation
            .bastion_floating_ip
            .as_deref()
            .filter(|_| needs.bastion);
        let id = installation.id.as_str();
        let tree = &mut document.tree;
        match document.kind.as_str() {
            "OpenStackCluster" if document.name == self.infrastructure.name => {
                include(tree, "spec.tags", id);
                for (path, address) in [(API_ADDRESS, api), (BASTION_ADDRESS, bastion)] {
                    if let Some(address) = address {
                        tree.put(&format!("spec.{path}"), address);
                    }
                }
                for rule in &self.security_rules {
                    tree.append(&format!("spec.{RULES}"), rule.clone());
                }
            }
            "KubeadmControlPlane" if self.skips_kube_proxy => {
                include(tree, SKIPPED_PHASES, KUBE_PROXY_PHASE);
            }
            "OpenStackMachineTemplate" => {
                let flavor = self.flavor(document);
                if flavor.is_some_and(|flavor| installation.flavor_ids.contains(flavor))
                    && let Some(flavor) = document.tree.take(FLAVOR)
                {
                    document.tree.set("spec.template.spec.flavorID", flavor);
                }
            }
            "ClusterClass" if Some(&document.name) == self.class_name.as_ref() => {
                self.extend_class(tree)
            }
            "Cluster" => {
                if let Some(network) = &self.pod_network {
                    tree.put(PODS, json!([network]));
                }
                let variables = [
                    (ID_VARIABLE, Some(id)),
                    (API_VARIABLE, api),
                    (BASTION_VARIABLE, bastion),
                ];
                for (name, value) in variables {
                    if self.class_name.is_some() && value.is_some() {
                        tree.append(
                            "spec.topology.variables",
                            json!({"name": name, "value": value}),
                        );
                    }
                }
            }
            _ => {}
        }
    }

    /// A machine template's flavor, which CAPO looks up by name only. A class's templates are left
    /// out, since its patches may count on that key.
    pub(crate) fn flavor<'a>(&self, document: &'a Document) -> Option<&'a str> {
        let is_open = document.kind == "OpenStackMachineTemplate"
            && self.class_name.is_none()
            && document.tree.get("spec.template.spec.flavorID").is_none();
        document.tree.text_at(FLAVOR).filter(|_| is_open)
    }

    /// Adds optional variables, and patches that act only on a Cluster that sets them.
    fn extend_class(&self, class: &mut Tree) {
        let rules = self.security_rules.iter();
        let rules: Vec<Value> = match self.has_rules || self.security_rules.is_empty() {
            true => rules
                .map(|rule| add(&format!("{RULES}.-"), "value", rule.clone()))
                .collect(),
            false => vec![add(RULES, "value", rules.cloned().collect())],
        };
        let variables = [
            (ID_VARIABLE, "tags.-", rules),
            (API_VARIABLE, API_ADDRESS, Vec::new()),
            (BASTION_VARIABLE, BASTION_ADDRESS, Vec::new()),
        ];
        for (name, path, mut operations) in variables {
            let schema = json!({"openAPIV3Schema": {"type": "string"}});
            class.append(
                "spec.variables",
                json!({"name": name, "required": false, "schema": schema}),
            );
            operations.push(add(path, "valueFrom", json!({"variable": name})));
            class.append("spec.patches", self.patch(name, name, operations));
        }
        // First, so that the list exists whether or not the class's own patches set it.
        if self
            .infrastructure
            .tree
            .get("spec.template.spec.tags")
            .is_none()
        {
            let patch = self.patch(
                "capoBootTags",
                ID_VARIABLE,
                vec![add("tags", "value", json!([]))],
            );
            let patch = Tree::new(patch, &class.origin);
            if let Some(Content::List(patches)) =
                class.get_mut("spec.patches").map(|list| &mut list.content)
            {
                patches.insert(0, patch);
            }
        }
    }

    fn patch(&self, name: &str, variable: &str, operations: Vec<Value>) -> Value {
        json!({
            "name": name,
            "enabledIf": format!("{{{{ if .{variable} }}}}true{{{{ end }}}}"),
            "definitions": [{
                "selector": {
                    "apiVersion": self.infrastructure.api_version,
                    "kind": self.infrastructure.kind,
                    "matchResources": {"infrastructureCluster": true},
                },
                "jsonPatches": operations,
            }],
        })
    }
}

/// Adds `item` to the list at `path`, unless it is there.
fn include(tree: &mut Tree, path: &str, item: &str) {
    if !tree.items_at(path).iter().any(|it| it.to_value() == item) {
        tree.append(path, item);
    }
}

fn add(path: &str, source: &str, value: Value) -> Value {
    let pointer = format!("{SPEC_POINTER}/{}", path.replace('.', "/"));
    json!({"op": "add", "path": pointer, source: value})
}

fn floating_ips(cluster: &Cluster, notes: &mut Vec<String>) -> FloatingIpNeeds {
    let spec = &cluster.spec.tree;
    let is_on = |path| spec.flag_at(path) == Some(true);
    let has_endpoint = spec.text_at("controlPlaneEndpoint.host").is_some()
        || cluster
            .document
            .tree
            .text_at("spec.controlPlaneEndpoint.host")
            .is_some();
    let api = !is_on("disableAPIServerFloatingIP")
        && !has_endpoint
        && spec.text_at(API_ADDRESS).is_none();
    let bastion = spec.get("bastion").is_some()
        && spec.flag_at("bastion.enabled") != Some(false)
        && spec.text_at(BASTION_ADDRESS).is_none();

    let mut is_foreseen = |deciding: &[&str]| {
        let mut paths = deciding
            .iter()
            .chain(&["externalNetwork", "disableExternalNetwork"]);
        let patch = paths.find_map(|path| cluster.spec.unforeseen(path));
        let message = "capo-boot cannot foresee this patch, so it leaves a floating IP to CAPO";
        notes.extend(patch.map(|patch| patch.warning(message)));
        patch.is_none()
    };
    let is_external = !is_on("disableExternalNetwork");
    let deciding = [
        API_ADDRESS,
        "disableAPIServerFloatingIP",
        "controlPlaneEndpoint",
    ];
    FloatingIpNeeds {
        api: api && is_external && is_foreseen(&deciding),
        bastion: bastion && is_external && is_foreseen(&[BASTION_ADDRESS, "bastion.enabled"]),
        external_network: spec.get("externalNetwork").map(Tree::to_value),
    }
}

/// Those of the CNI's rules that CAPO's security groups lack. Neutron refuses a rule twice.
fn missing_rules(cluster: &Cluster, mut rules: Vec<Value>, notes: &mut Vec<String>) -> Vec<Value> {
    let Some(groups) = cluster.spec.tree.get("managedSecurityGroups") else {
        return Vec::new();
    };
    let lists = groups.entries().flat_map(|(_, list)| list.items());
    let written: Vec<Value> = lists.map(Tree::to_value).collect();
    let same = |a: &Value, b: &Value| {
        ["protocol", "portRangeMin"]
            .iter()
            .all(|key| a[key] == b[key])
    };
    rules.retain(|rule| !written.iter().any(|other| same(rule, other)));
    if rules.is_empty() || groups.flag_at("allowAllInClusterTraffic") == Some(true) {
        return Vec::new();
    }
    let describe = |rule: &Value| {
        format!(
            "{} {}",
            rule["protocol"].as_str().unwrap_or_default(),
            rule["portRangeMin"]
        )
    };
    let ports = rules.iter().map(describe).collect::<Vec<_>>().join(" and ");
    if let Some(patch) = cluster.spec.unforeseen("managedSecurityGroups") {
        notes.push(patch.warning(format!(
            "see that nodes reach each other on {ports}, for the CNI"
        )));
        return Vec::new();
    }
    notes.push(format!(
        "The security groups get rules for the CNI: {ports}, between nodes"
    ));
    rules
}
