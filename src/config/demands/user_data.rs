//! Estimates the user data that Cluster API will write for a kubeadm spec. It errs on the low side.

use super::{Place, Role, Wish};
use crate::document::{self, Document};
use crate::secret;
use crate::tree::Tree;

/// In bytes: the cloud-config's own lines, and the least that kubeadm's configuration has.
const FRAME: usize = 900;
/// The cluster's three CAs and its service account key, which every control-plane machine gets.
const RSA_KEYS: usize = 11_900;
const ECDSA_KEYS: usize = 3_500;
const INDENT: usize = 6;
/// Around a file's path and content.
const FILE_FRAME: usize = 26;

/// The place is that of the largest part.
pub(super) fn estimate(spec: &Tree, role: Role, documents: &[Document]) -> Wish<u64> {
    let files = spec.items_at("files").iter();
    let mut parts: Vec<(usize, &Tree)> = files.map(|it| (file(it, documents), it)).collect();
    // A machine gets only one of the two.
    let configurations = ["initConfiguration", "joinConfiguration"];
    let (one_of, others): (Vec<_>, Vec<_>) = (spec.entries())
        .filter(|(key, _)| *key != "files")
        .partition(|(key, _)| configurations.contains(key));
    let sized = |(_, tree)| (words(tree), tree);
    parts.extend(others.into_iter().map(sized));
    parts.extend(one_of.into_iter().map(sized).max_by_key(|(size, _)| *size));

    let algorithm = spec.text_at("clusterConfiguration.encryptionAlgorithm");
    let keys = match role {
        Role::ControlPlane if algorithm.is_some_and(|it| it.starts_with("ECDSA")) => ECDSA_KEYS,
        Role::ControlPlane => RSA_KEYS,
        _ => 0,
    };
    let bytes = FRAME + keys + parts.iter().map(|(size, _)| size).sum::<usize>();
    let largest = parts.iter().max_by_key(|(size, _)| size);
    Wish {
        value: 4 * bytes.div_ceil(3) as u64,
        place: Place::from(&largest.map_or(spec, |(_, tree)| tree).origin),
    }
}

fn file(file: &Tree, documents: &[Document]) -> usize {
    let from_secret = || {
        let source = file.get("contentFrom.secret")?;
        let secret = document::find(documents, "Secret", source.text_at("name")?)?;
        secret::text(secret, source.text_at("key")?).ok()?
    };
    let written = file.text_at("content").map(str::to_owned);
    let content = written.or_else(from_secret).unwrap_or_default();
    let path = file.text_at("path").unwrap_or_default();
    FILE_FRAME
        + path.len()
        + content
            .split('\n')
            .map(|line| INDENT + line.len() + 1)
            .sum::<usize>()
}

/// Commands, users and settings take at least their own text, with quotes or a key around it.
fn words(tree: &Tree) -> usize {
    let children = tree.items().iter().chain(tree.entries().map(|(_, it)| it));
    let own = tree.scalar().map_or(0, |it| it.to_string().len() + 4);
    own + children.map(words).sum::<usize>()
}
