//! The values of the `openstack-cluster` chart, read into parts of Cluster API's objects.
//!
//! To implement a key, take it off its `not_supported` list and say where it lands.

mod kubeadm;
mod objects;
mod pool;

use serde_json::json;

use self::pool::{Inherited, Pool};
use crate::document::Document;
use crate::fields::{self, Fields};
use crate::scalars::{self, address, cidr, list_of, text};
use crate::tree::{Content, Lists, Tree};
use crate::{Error, Origin, directory};

const DEFAULTS: &str = include_str!("../../manifests/values.yaml");
const FIXED: &str = include_str!("../../manifests/fixed.yaml");

pub(crate) struct Rendered {
    pub(crate) documents: Vec<Document>,
    pub(crate) addons: Option<Tree>,
}

struct Values {
    label_prefix: String,
    /// Part of the Cluster's spec.
    cluster: Tree,
    /// Part of the OpenStackCluster's spec.
    infrastructure: Tree,
    /// Layers of the control plane's kubeadm spec.
    etcd: Tree,
    log_level: Tree,
    control_plane: Pool,
    groups: Vec<(String, Pool)>,
    addons: Option<Tree>,
}

/// The objects of the cluster `name`. Defaults are attributed to `file`.
pub(crate) fn render(
    written: Tree,
    name: &str,
    file: &Origin,
    notes: &mut Vec<String>,
) -> Result<Rendered, Error> {
    let mut merged = directory::built_in(DEFAULTS, file)?;
    note_lost_defaults(&merged, &written, notes);
    merged.merge(written, Lists::Replace);
    let values = fields::read(&merged, |fields| Values::read(fields, name))?;
    let fixed = directory::built_in(FIXED, file)?;
    Ok(Rendered {
        documents: objects::render(&values, &fixed, name, notes)?,
        addons: values.addons,
    })
}

/// A section whose lines are all commented out is null, and few expect what Helm makes of that.
fn note_lost_defaults(defaults: &Tree, written: &Tree, notes: &mut Vec<String>) {
    for (key, tree) in written.entries() {
        match defaults
            .entry(key)
            .filter(|default| default.map().is_some())
        {
            Some(_) if tree.is_null() => notes.push(tree.origin.warning(
                "is null, which removes its defaults as in Helm; delete the line to keep them",
            )),
            Some(default) => note_lost_defaults(default, tree, notes),
            None => {}
        }
    }
}

impl Values {
    fn read(fields: &mut Fields, name: &str) -> Self {
        fields.not_supported(&[
            "additionalPackages",
            "authWebhook",
            "autoscaler",
            "azimuthAuthorizationWebhook",
            "cloudCACert",
            "cloudCredentialsSecretName",
            "cloudName",
            "clouds",
            "clusterAnnotations",
            "controlPlaneEndpoint",
            "machineMetadata",
            "oidc",
            "openstack-cluster",
            "osDistro",
            "registryAuth",
            "registryMirrors",
            "trustedCAs",
        ]);
        fields.replaced("global", "the same keys at the top level");
        let inherited = Inherited::read(fields);
        Self {
            label_prefix: fields.required("projectPrefix", text),
            cluster: fields.section("kubeNetwork", kube_network),
            infrastructure: fields.section("clusterNetworking", cluster_networking),
            etcd: fields.section("etcd", etcd),
            log_level: fields.section("apiServer", api_server),
            control_plane: fields.section("controlPlane", |fields| {
                Pool::control_plane(fields, &inherited)
            }),
            groups: groups(fields, &inherited, name),
            addons: fields.optional("addons", scalars::map),
        }
    }
}

fn kube_network(fields: &mut Fields) -> Tree {
    let mut spec = Tree::empty_map(fields.origin());
    for key in ["pods", "services"] {
        let path = format!("clusterNetwork.{key}.cidrBlocks");
        fields.section(key, |fields| {
            fields.copy("cidrBlocks", list_of(cidr), &mut spec, &path);
        });
    }
    fields.copy(
        "serviceDomain",
        text,
        &mut spec,
        "clusterNetwork.serviceDomain",
    );
    spec
}

fn cluster_networking(fields: &mut Fields) -> Tree {
    fields.not_supported(&[
        "allowAllInClusterTraffic",
        "controlPlaneNodesSecurityGroupRules",
        "disableExternalNetwork",
        "manageSecurityGroups",
        "workerNodesSecurityGroupRules",
    ]);
    fields.replaced(
        "workerNodeSecurityGroupRules",
        "workerNodesSecurityGroupRules",
    );
    let mut spec = Tree::empty_map(fields.origin());
    let mut subnet = Tree::empty_map(fields.origin());
    fields.copy("externalNetworkId", text, &mut spec, "externalNetwork.id");
    fields.copy(
        "dnsNameservers",
        list_of(address),
        &mut subnet,
        "dnsNameservers",
    );
    fields.section("internalNetwork", |fields| {
        fields.not_supported(&["networkFilter", "subnetFilter"]);
        fields.require("nodeCidr");
        fields.copy("nodeCidr", cidr, &mut subnet, "cidr");
        fields.copy(
            "dnsNameservers",
            list_of(address),
            &mut subnet,
            "dnsNameservers",
        );
    });
    let subnets = Tree::of(Content::List(vec![subnet]), fields.origin());
    spec.set("managedSubnets", subnets);
    spec
}

fn etcd(fields: &mut Fields) -> Tree {
    fields.not_supported(&["blockDevice", "encryption"]);
    let mut layer = Tree::empty_map(fields.origin());
    fields.copy(
        "dataDir",
        text,
        &mut layer,
        "clusterConfiguration.etcd.local.dataDir",
    );
    if let Some(arguments) = fields.optional("extraArgs", scalars::map) {
        layer.set("clusterConfiguration.etcd.local.extraArgs", arguments);
    }
    layer
}

fn api_server(fields: &mut Fields) -> Tree {
    fields.not_supported(&[
        "admissionConfiguration",
        "allowedCIDRs",
        "associateFloatingIP",
        "enableLoadBalancer",
        "fixedIP",
        "floatingIP",
        "loadBalancerProvider",
        "port",
    ]);
    fields.replaced("allowedCidrs", "allowedCIDRs");
    let mut layer = Tree::empty_map(fields.origin());
    fields.copy("logLevel", scalars::count, &mut layer, kubeadm::LOG_LEVEL);
    layer
}

fn groups(fields: &mut Fields, inherited: &Inherited, cluster: &str) -> Vec<(String, Pool)> {
    let defaults = fields.optional("nodeGroupDefaults", scalars::map);
    let listed = fields.list("nodeGroups");
    let read = |fields: &mut Fields, group: Tree| {
        let origin = group.origin.clone();
        let mut merged = defaults.clone().unwrap_or_else(|| Tree::empty_map(&origin));
        merged.merge(group, Lists::Replace);
        merged.origin = origin;
        fields.nested(&merged, |fields| {
            let name = fields.required("name", |tree| pool::group_name(tree, cluster));
            (name, Pool::group(fields, inherited))
        })
    };
    if listed.is_empty() {
        // No group uses the defaults, but a mistake in them is still one.
        let complete = json!({"machineCount": 0, "machineFlavor": "-", "machineImage": "-"});
        let mut merged = defaults
            .clone()
            .unwrap_or_else(|| Tree::empty_map(fields.origin()));
        merged.merge(Tree::new(complete, &merged.origin), Lists::Replace);
        fields.nested(&merged, |fields| Pool::group(fields, inherited));
    }
    listed
        .into_iter()
        .map(|group| read(fields, group))
        .collect()
}
