//! etcd's arguments, its own disk, and encryption at rest.

use serde_json::json;

use super::etcd_key::{self, Demand};
use super::{fixed, machine, texts};
use crate::Fault;
use crate::fields::{self, Fields};
use crate::node_files::text::document;
use crate::node_files::{Os, file, file_from_secret};
use crate::scalars::{flag, list_of, one_of, text};
use crate::tree::{Lists, Tree};

/// The block device's name, which is also its tag.
pub(super) const DEVICE: &str = "etcd";
const LOCAL: &str = "clusterConfiguration.etcd.local";

pub(super) struct Etcd {
    /// A layer of the control plane's kubeadm spec.
    pub(super) layer: Tree,
    /// One of the machines' `additionalBlockDevices`, without its name.
    pub(super) device: Option<Tree>,
    pub(super) key: Option<Demand>,
}

impl Etcd {
    pub(super) fn read(fields: &mut Fields, cluster: &str, os: Os) -> Self {
        let mut layer = Tree::empty_map(fields.origin());
        fields.copy("dataDir", folder, &mut layer, &format!("{LOCAL}.dataDir"));
        if let Some(arguments) = fields.optional("extraArgs", texts) {
            layer.set(&format!("{LOCAL}.extraArgs"), arguments);
        }

        let written = fields.optional("blockDevice", fields::map_for(machine::block_device));
        let device = written.filter(|tree| !tree.is_empty()).map(|written| {
            if os == Os::Flatcar {
                fields.refuse(written.fault(
                    "cannot be used with Flatcar, which sets up disks before they can be found by tag",
                ));
            }
            let folder = fields.required("dataDir", folder);
            layer.merge(own_disk(&folder, &written), Lists::Append);
            fields.nested(&written, machine::block_device)
        });

        let key = fields.section("encryption", |fields| {
            encryption(fields, cluster, &mut layer)
        });
        Self { layer, device, key }
    }
}

/// It also goes into fstab, and unquoted into the user data.
fn folder(tree: &Tree) -> Result<String, Fault> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    let path = Some(text(tree)?).filter(|path| path.starts_with('/') && path.bytes().all(is_plain));
    path.ok_or_else(|| tree.fault("must be an absolute path of letters, digits, `.`, `_` and `-`"))
}

fn own_disk(folder: &str, written: &Tree) -> Tree {
    // A new file system has lost+found, and kubeadm wants the folder empty.
    let check = format!("diravailable-{}", folder.replace('/', "-"));
    let waiver = json!({"nodeRegistration": {"ignorePreflightErrors": [check]}});
    let file_system = json!({
        "device": format!("/dev/disk/openstack/by-tag/{DEVICE}"),
        "filesystem": "ext4",
        "label": "etcd_disk",
    });
    let layer = json!({
        "diskSetup": {"filesystems": [file_system]},
        "mounts": [["LABEL=etcd_disk", folder]],
        "initConfiguration": waiver,
        "joinConfiguration": waiver,
    });
    Tree::new(layer, &written.origin)
}

fn encryption(fields: &mut Fields, cluster: &str, layer: &mut Tree) -> Option<Demand> {
    let provider = fields.optional("provider", one_of(&["secretbox", "aescbc", "aesgcm"]));
    let resources = fields.optional("resources", list_of(text));
    if fields.optional("enabled", flag) != Some(true) {
        fields.moot(&["provider", "resources"], "unless enabled is true");
        return None;
    }
    fields.require("provider");
    fields.require("resources");
    if let Some(none) = fields.raw("resources").filter(|list| list.is_empty()) {
        fields.refuse(none.fault("must name a resource, such as secrets"));
    }
    let provider = provider?;
    let demand = Demand::new(cluster, &provider, fields.origin());

    // A command of the fixed layer fills the key in. `identity` reads what was stored before.
    let keys = json!({"keys": [{"name": "key1", "secret": "KEY-FROM-SECRET"}]});
    let configuration = json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{"resources": resources, "providers": [{provider: keys}, {"identity": {}}]}],
    });
    let mut own = fixed("encryption", fields.origin());
    let files = [
        file("/etc/kubernetes/enc/enc.yaml", &document(&configuration)),
        file_from_secret("/etc/kubernetes/enc/key", &demand.secret, etcd_key::AS_TEXT),
    ];
    own.put("files", files.to_vec());
    layer.merge(own, Lists::Append);
    Some(demand)
}
