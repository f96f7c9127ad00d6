//! A Kubernetes object from the directory, or made from its values.

use std::collections::HashMap;

use serde_json::json;

use crate::tree::Tree;
use crate::{Fault, Origin, scalars};

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) tree: Tree,
}

impl Document {
    pub(crate) fn new(api_version: &str, kind: &str, name: &str, origin: &Origin) -> Self {
        let head = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            tree: Tree::new(head, origin),
        }
    }

    /// The objects among a file's documents, with each `List` replaced by its items.
    pub(crate) fn all(trees: Vec<Tree>) -> Result<Vec<Self>, Fault> {
        let mut documents = Vec::new();
        for tree in trees {
            if tree.map().is_none() {
                return Err(tree.fault("must be a Kubernetes object, with apiVersion and kind"));
            }
            let kind = string(&tree, "kind")?;
            if kind == "List" || (kind.ends_with("List") && tree.get("items").is_some()) {
                let items = tree.get("items").map(scalars::list_of(scalars::map));
                documents.extend(Self::all(items.transpose()?.unwrap_or_default())?);
            } else {
                documents.push(Self {
                    api_version: string(&tree, "apiVersion")?,
                    name: string(&tree, "metadata.name")?,
                    kind,
                    tree,
                });
            }
        }
        Ok(documents)
    }

    pub(crate) fn group(&self) -> &str {
        let parts = self.api_version.split_once('/');
        parts.map_or("", |(group, _)| group)
    }

    /// The origin of what is at a dotted path, or of the object if nothing is.
    pub(crate) fn origin_of(&self, path: &str) -> &Origin {
        &self.tree.get(path).unwrap_or(&self.tree).origin
    }

    /// Lower goes first: whatever a webhook or controller looks up precedes what names it.
    pub(crate) fn rank(&self) -> u8 {
        match self.kind.as_str() {
            "Secret" | "ConfigMap" => 0,
            kind if kind.ends_with("Template") => 1,
            "ClusterClass" => 2,
            "OpenStackCluster" => 3,
            "KubeadmControlPlane" => 4,
            "Cluster" => 6,
            _ => 5,
        }
    }
}

pub(crate) fn find<'a>(documents: &'a [Document], kind: &str, name: &str) -> Option<&'a Document> {
    let mut documents = documents.iter();
    documents.find(|document| document.kind == kind && document.name == name)
}

/// The object that `reference` names, under `name` or as its whole text.
pub(crate) fn require<'a>(
    documents: &'a [Document],
    kind: &str,
    reference: &Tree,
) -> Result<&'a Document, Fault> {
    let name = scalars::text(reference.get("name").unwrap_or(reference))
        .map_err(|_| reference.origin.field("name").fault("is required"))?;
    let message = || format!("there is no {kind} {name} in cluster.yaml or manifests/");
    find(documents, kind, &name).ok_or_else(|| reference.fault(message()))
}

pub(crate) fn duplicates(documents: &[Document]) -> Vec<Fault> {
    let mut seen = HashMap::new();
    let mut faults = Vec::new();
    for document in documents {
        let Document {
            kind, name, tree, ..
        } = document;
        let identity = (
            document.group(),
            kind,
            tree.text_at("metadata.namespace"),
            name,
        );
        if let Some(first) = seen.insert(identity, &tree.origin) {
            faults.push(tree.fault(format!("{kind} {name} already comes from {first}")));
        }
    }
    faults
}

fn string(tree: &Tree, path: &str) -> Result<String, Fault> {
    match (tree.text_at(path), tree.get(path)) {
        (Some(text), _) => Ok(text.to_owned()),
        (None, Some(other)) if !other.is_empty() => Err(other.fault("must be text, in quotes")),
        (None, _) => Err(tree.origin.field(path).fault("is required")),
    }
}
