//! Where a KubeadmControlPlane says how etcd is encrypted, in v1beta1 and v1beta2 alike.

use serde_json::Value;

use crate::object::{items, text};

pub(super) const FLAG: &str = "encryption-provider-config";
const FLAGS: &str = "/spec/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs";

/// Its path on the machines.
pub(super) fn file(control_plane: &Value) -> Option<&str> {
    let mut listed = items(control_plane, FLAGS).iter();
    match listed.find(|flag| flag["name"] == FLAG) {
        Some(flag) => flag["value"].as_str(),
        None => control_plane.pointer(FLAGS)?[FLAG].as_str(),
    }
}

/// The Secret and the key from which that file is written.
pub(super) fn source(control_plane: &Value) -> Option<(String, String)> {
    let path = file(control_plane)?;
    let mut files = items(control_plane, "/spec/kubeadmConfigSpec/files").iter();
    let secret = &files.find(|file| file["path"] == path)?["contentFrom"]["secret"];
    Some((text(secret, "/name")?.into(), text(secret, "/key")?.into()))
}
