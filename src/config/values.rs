//! The values of the `openstack-cluster` chart, read into parts of Cluster API's objects.
//!
//! Each module reads some keys and says where they land. `objects` assembles the parts.

mod api_server;
mod assignment;
mod credentials;
mod etcd;
pub(crate) mod etcd_key;
mod filter;
mod health;
mod kubeadm;
mod labels;
mod machine;
mod network;
mod node;
mod objects;
mod pool;
#[cfg(test)]
pub(crate) mod schema;
pub(crate) mod sources;
mod user_text;
mod webhook;

use std::sync::LazyLock;

use machinery::yaml;
use serde_json::Value;

use self::api_server::ApiServer;
pub(crate) use self::credentials::Credentials;
use self::etcd::Etcd;
use self::node::Node;
use self::pool::{Inherited, Pool};
use self::webhook::Webhook;
use crate::document::Document;
use crate::fields::{self, Fields};
use crate::scalars::{self, entries_of, text, traced};
use crate::tree::{Content, Lists, Tree};
use crate::{Error, Fault, Origin, directory};

pub(crate) const DEFAULTS: &str = include_str!("../../manifests/values.yaml");

pub(crate) struct Rendered {
    pub(crate) documents: Vec<Document>,
    pub(crate) addons: Option<Tree>,
    pub(crate) autoscaler: Option<Tree>,
    pub(crate) keystone_webhook: Option<Origin>,
    pub(crate) credentials: Credentials,
    pub(crate) etcd_key: Option<etcd_key::Demand>,
}

struct Values {
    /// That of what no one key gives.
    origin: Origin,
    label_prefix: String,
    annotations: Option<Tree>,
    credentials_secret: Option<Tree>,
    credentials: Credentials,
    /// Part of the Cluster's spec.
    cluster: Tree,
    /// Part of the OpenStackCluster's spec.
    infrastructure: Tree,
    api_server: ApiServer,
    /// A layer of the control plane's kubeadm spec.
    oidc: Tree,
    webhook: Webhook,
    etcd: Etcd,
    node: Node,
    control_plane: Pool,
    groups: Vec<(String, Pool)>,
    addons: Option<Tree>,
    autoscaler: Option<Tree>,
}

/// The objects of the cluster `name`. Defaults are attributed to `file`.
pub(crate) fn render(
    written: Tree,
    name: &str,
    file: &Origin,
    notes: &mut Vec<String>,
) -> Result<Rendered, Error> {
    let mut merged = directory::built_in(DEFAULTS, file)?;
    if written.text_at("osDistro") == Some(node::FLATCAR) {
        merged.merge(fixed("flatcarDefaults", file), Lists::Replace);
    }
    let mut lost = lost_defaults(&merged, &written);
    merged.merge(written, Lists::Replace);
    if let Some(defaults) = merged.get("nodeGroupDefaults") {
        let groups = merged.items_at("nodeGroups").iter();
        lost.extend(groups.flat_map(|group| lost_defaults(defaults, group)));
    }
    notes.extend(lost.iter().map(|it| it.origin.warning(&it.message)));
    let values = match fields::read_noting(&merged, notes, |fields| Values::read(fields, name)) {
        // A failed run shows no notes, and these may be the cause.
        Err(Error::Invalid(faults)) => return Err(Error::Invalid([lost, faults].concat())),
        result => result?,
    };
    Ok(Rendered {
        documents: objects::render(&values, name, notes)?,
        addons: values.addons,
        autoscaler: values.autoscaler,
        keystone_webhook: values.webhook.keystone,
        credentials: values.credentials,
        etcd_key: values.etcd.key,
    })
}

/// A section whose lines are all commented out is null, and few expect what Helm makes of that.
fn lost_defaults(defaults: &Tree, written: &Tree) -> Vec<Fault> {
    let message = "is null, which removes its defaults; delete the line to keep them";
    let mut lost = Vec::new();
    for (key, tree) in written.entries() {
        match defaults.entry(key).filter(|it| it.map().is_some()) {
            Some(_) if tree.is_null() => lost.push(tree.fault(message)),
            Some(default) => lost.extend(lost_defaults(default, tree)),
            None => {}
        }
    }
    lost
}

impl Values {
    fn read(fields: &mut Fields, name: &str) -> Self {
        fields.replaced("global", "the same keys at the top level");
        let node = Node::read(fields, name);
        let etcd = fields.section("etcd", |fields| Etcd::read(fields, name, node.os));
        let mut infrastructure = fields.section("controlPlaneEndpoint", network::endpoint);
        let api_server = fields.section("apiServer", |fields| {
            ApiServer::read(fields, &mut infrastructure)
        });
        fields.section("clusterNetworking", |fields| {
            network::cluster_networking(fields, &api_server, &mut infrastructure);
        });
        let inherited = Inherited::read(fields, node.os);
        let control_plane = fields.section("controlPlane", |fields| {
            network::control_plane_zones(fields, &mut infrastructure);
            Pool::control_plane(fields, &inherited, &api_server, &etcd)
        });
        Self {
            origin: fields.origin().clone(),
            label_prefix: fields.required("projectPrefix", labels::prefix),
            annotations: fields.optional("clusterAnnotations", texts),
            credentials_secret: fields.traced("cloudCredentialsSecretName", text),
            credentials: Credentials::read(fields),
            cluster: fields.section("kubeNetwork", network::kube_network),
            oidc: fields.section("oidc", |fields| api_server::oidc(fields, node.os)),
            webhook: Webhook::read(fields),
            groups: pool::groups(fields, &inherited, name),
            addons: fields.optional("addons", scalars::map),
            autoscaler: fields.optional("autoscaler", scalars::map),
            infrastructure,
            api_server,
            etcd,
            node,
            control_plane,
        }
    }
}

/// A part of `manifests/fixed.yaml`, on account of the key at `origin`.
fn fixed(name: &str, origin: &Origin) -> Tree {
    static FIXED: LazyLock<Value> = LazyLock::new(|| {
        yaml::from_str(include_str!("../../manifests/fixed.yaml")).unwrap_or_default()
    });
    Tree::new(FIXED[name].clone(), origin)
}

/// A map whose values are text. Nulls stay, so that it can still be merged over another.
fn texts(tree: &Tree) -> Result<Tree, Fault> {
    let entries = entries_of(traced(text))(tree)?;
    let mut map = tree.clone();
    for (key, entry) in entries {
        map.insert(&key, entry);
    }
    Ok(map)
}

/// A map that a CRD or a program on the node checks, without its nulls.
fn raw_map(tree: &Tree) -> Result<Tree, Fault> {
    let mut map = scalars::map(tree)?;
    map.prune(&|_, entry| entry.is_null());
    Ok(map)
}

/// Puts the items, if there are any, at `path` of `target`.
fn set_list(target: &mut Tree, path: &str, items: Vec<Tree>) {
    if let Some(first) = items.first() {
        let origin = first.origin.clone();
        target.set(path, Tree::of(Content::List(items), &origin));
    }
}
