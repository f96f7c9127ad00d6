//! An installation's ID, and the ways in which a resource bears it.

use std::collections::BTreeSet;

use crate::ResourceKind;
use crate::item::Item;

const ID_PREFIX: &str = "capo-boot-";
const ID_DIGITS: usize = 12;

const CSI_CLUSTER: &str = "cinder.csi.openstack.org/cluster";
const CAPO_DESCRIPTION: &str = "Created by cluster-api-provider-openstack cluster ";
const ROOT_DISK: &str = "Root volume for ";

/// With an infrastructure ID, OpenShift's tag and its servers' metadata.
pub const OPENSHIFT_KEY: &str = "openshiftClusterID";
const OPENSHIFT_DESCRIPTION: &str = "Created by capo-boot for the OpenShift cluster ";
/// Machine API runs CAPO's code, with this before the infrastructure ID as the cluster's name.
const MACHINE_API: &str = "openshift-machine-api-";

pub fn mint_id() -> String {
    // A version 4 UUID begins with twelve random digits.
    let random = uuid::Uuid::new_v4().simple().to_string();
    format!("{ID_PREFIX}{random:.ID_DIGITS$}")
}

/// Whether the text is `capo-boot-` and twelve hex digits.
pub fn is_id(text: &str) -> bool {
    text.strip_prefix(ID_PREFIX).is_some_and(|digits| {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        digits.len() == ID_DIGITS && digits.bytes().all(is_digit)
    })
}

/// Whether the text is a name and five random characters, which is an OpenShift installation's ID.
pub fn is_infra_id(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    let parts = text.rsplit_once('-');
    text.bytes().all(is_plain)
        && parts.is_some_and(|(name, random)| (1..=21).contains(&name.len()) && random.len() == 5)
}

fn is_any_id(text: &str) -> bool {
    is_id(text) || is_infra_id(text)
}

/// The tag of all that the installation owns.
pub fn tag(id: &str) -> String {
    match is_infra_id(id) {
        true => format!("{OPENSHIFT_KEY}={id}"),
        false => id.to_owned(),
    }
}

/// The OpenShift installations whose tag the item has.
pub(crate) fn infra_ids(item: &Item) -> impl Iterator<Item = &str> {
    let tags = item.texts("tags");
    tags.filter_map(|tag| tag.strip_prefix(OPENSHIFT_KEY)?.strip_prefix('='))
}

/// Neutron stores it in the request that creates a resource, and tags only in a later one.
pub(crate) fn openshift_description(id: &str) -> String {
    format!("{OPENSHIFT_DESCRIPTION}{id}")
}

/// Where OpenShift's resources have the ID, apart from the tag.
fn written_for_openshift(item: &Item) -> Option<&str> {
    let (name, described) = (item.name(), item.description());
    match item.kind {
        ResourceKind::Server | ResourceKind::Container => item.metadata(OPENSHIFT_KEY),
        // They have nothing but a name.
        ResourceKind::ServerGroup => {
            let in_zone = || name.rsplit_once("-worker-").map(|(id, _)| id);
            let plain = name.strip_suffix("-master");
            plain.or(name.strip_suffix("-worker")).or_else(in_zone)
        }
        ResourceKind::Port | ResourceKind::Trunk | ResourceKind::SecurityGroup => described
            .strip_prefix(OPENSHIFT_DESCRIPTION)
            .or_else(|| capo_cluster(item)?.strip_prefix(MACHINE_API)),
        _ => None,
    }
}

/// What a floating IP of ours is for. It is written into the description, which Neutron stores
/// together with the address, so no kill can leave one unmarked.
#[derive(Clone, Copy, Debug)]
pub struct FloatingIpLabel<'a> {
    pub id: &'a str,
    /// One word, such as `api`.
    pub purpose: &'a str,
    pub namespace: &'a str,
    pub cluster: &'a str,
}

impl<'a> FloatingIpLabel<'a> {
    pub(crate) fn description(&self) -> String {
        let (id, purpose) = (self.id, self.purpose);
        format!("{id} {purpose} {}/{}", self.namespace, self.cluster)
    }

    fn of(item: &'a Item) -> Option<Self> {
        let [id, purpose, name] = item.description().split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (namespace, cluster) = name.split_once('/')?;
        (item.kind == ResourceKind::FloatingIp && is_any_id(id)).then_some(Self {
            id,
            purpose,
            namespace,
            cluster,
        })
    }
}

/// The namespace and name of the cluster that we allocated this floating IP for.
pub(crate) fn cluster_of(item: &Item) -> Option<(&str, &str)> {
    FloatingIpLabel::of(item).map(|label| (label.namespace, label.cluster))
}

/// What CAPO's description calls the cluster: `NAMESPACE-NAME`, but only `NAME` on a port or trunk.
pub(crate) fn capo_cluster(item: &Item) -> Option<&str> {
    item.description().strip_prefix(CAPO_DESCRIPTION)
}

/// The server that this volume says CAPO made it for. A copy says the same.
pub(crate) fn server_of_disk(item: &Item) -> Option<&str> {
    let server = [ROOT_DISK, "Additional block device for "]
        .iter()
        .find_map(|opening| item.description().strip_prefix(opening))?;
    let is_named_so = item.name().strip_prefix(server)?.starts_with('-');
    (item.kind == ResourceKind::Volume && is_named_so).then_some(server)
}

/// Whether the name is just what CAPO gives a disk of that description.
pub(crate) fn has_disk_name(item: &Item) -> bool {
    let suffix = server_of_disk(item).and_then(|server| item.name().strip_prefix(server));
    let is_root = item.description().starts_with(ROOT_DISK);
    suffix.is_some_and(|suffix| suffix != "-" && is_root == (suffix == "-root"))
}

/// The installation in a name or tag of the cloud controller's, `kube_service_ID_NAMESPACE_NAME`.
pub(crate) fn service_owner(text: &str) -> Option<&str> {
    Some(text.strip_prefix("kube_service_")?.split_once('_')?.0)
}

/// The IDs that the item bears: as a tag, in our label, or where the cloud controller and CSI
/// write their cluster's name.
pub(crate) fn ids(item: &Item) -> BTreeSet<&str> {
    let described = |opening: &str, joint: &str| {
        let (_, id) = item
            .description()
            .strip_prefix(opening)?
            .rsplit_once(joint)?;
        Some(id)
    };
    let written = match item.kind {
        // The tag alone is no proof: the cloud controller also puts it on the user's.
        ResourceKind::LoadBalancer => service_owner(item.name()),
        ResourceKind::FloatingIp => FloatingIpLabel::of(item)
            .map(|label| label.id)
            .or(described(
                "Floating IP for Kubernetes external service ",
                " from cluster ",
            )),
        ResourceKind::SecurityGroup => {
            described("Security Group for ", " Service LoadBalancer in cluster ")
        }
        ResourceKind::Volume | ResourceKind::Snapshot | ResourceKind::Backup => {
            item.metadata(CSI_CLUSTER)
        }
        _ => None,
    };
    let tagged = item.texts("tags").filter(|text| is_id(text));
    let of_openshift = infra_ids(item).chain(written_for_openshift(item));
    tagged
        .chain(of_openshift.filter(|text| is_infra_id(text)))
        .chain(written.filter(|text| is_any_id(text)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_shape_is_an_id() {
        let id = mint_id();
        assert!(is_id(&id) && id != mint_id());
        for text in [
            "",
            "capo-boot-",
            "capo-boot-0123456789a",
            "capo-boot-0123456789abc",
            "capo-boot-0123456789AB",
            "capo-boot-id-to-be-minted",
            "x-capo-boot-0123456789ab",
        ] {
            assert!(!is_id(text), "{text}");
        }
    }

    #[test]
    fn an_infra_id_counts_only_where_openshift_writes_it() {
        use ResourceKind::{Network, Port, Server, ServerGroup};
        use serde_json::json;
        let of_machine_api = format!("{CAPO_DESCRIPTION}{MACHINE_API}ocp-x7k2p");
        for (kind, fields, is_marked) in [
            (
                Network,
                json!({"tags": ["openshiftClusterID=ocp-x7k2p"]}),
                true,
            ),
            (
                Network,
                json!({"tags": ["ocp-x7k2p"], "name": "ocp-x7k2p-master"}),
                false,
            ),
            (
                Network,
                json!({"tags": ["openshiftClusterID=ocp-x7k2p2"]}),
                false,
            ),
            (
                Server,
                json!({"metadata": {"openshiftClusterID": "ocp-x7k2p"}}),
                true,
            ),
            (Server, json!({"name": "ocp-x7k2p-worker-0-abcde"}), false),
            (ServerGroup, json!({"name": "ocp-x7k2p-master"}), true),
            (ServerGroup, json!({"name": "ocp-x7k2p-worker-az-1"}), true),
            (ServerGroup, json!({"name": "my-ocp-x7k2p-worker"}), false),
            (ServerGroup, json!({"name": "ocp-x7k2p-database"}), false),
            (Port, json!({"description": of_machine_api}), true),
            (Port, json!({"description": "next to ocp-x7k2p"}), false),
        ] {
            let item = Item { kind, fields };
            assert_eq!(ids(&item).contains("ocp-x7k2p"), is_marked, "{item:?}");
        }
    }
}
