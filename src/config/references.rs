//! Checks that whatever an object refers to is in the directory. The controllers would only wait.

use crate::cluster::Cluster;
use crate::document::{self, Document};
use crate::tree::Tree;
use crate::{Error, Fault, error, secret};

/// Keys whose value has the `kind` and `name` of another object.
const REFERENCES: [&str; 6] = [
    "configRef",
    "controlPlaneRef",
    "infrastructureRef",
    "ref",
    "remediationTemplate",
    "templateRef",
];
/// Keys whose value may have a `secret` with a `name` and `key`.
const SECRET_SOURCES: [&str; 2] = ["contentFrom", "passwdFrom"];
/// Cluster API makes these Secrets itself, named after the cluster.
const GENERATED_SECRETS: [&str; 5] = ["ca", "etcd", "kubeconfig", "proxy", "sa"];
/// Keys that hold a class's free-form data.
const FREE_FORM: [&str; 2] = ["patches", "variables"];
const ORC_GROUP: &str = "openstack.k-orc.cloud";

pub(crate) fn check(documents: &[Document], cluster: &Cluster) -> Result<(), Error> {
    let mut checker = Checker {
        documents,
        cluster,
        faults: Vec::new(),
    };
    for document in documents {
        if let Some(spec) = document.tree.get("spec") {
            checker.walk(spec, document);
        }
        if document.kind == "ClusterResourceSet" {
            for resource in document.tree.items_at("spec.resources") {
                checker.object(resource);
            }
        }
    }
    checker.faults.extend(orc_images(documents, cluster));
    error::report(checker.faults)
}

/// ORC's controller runs on neither side, so a machine would wait for its image for ever.
fn orc_images(documents: &[Document], cluster: &Cluster) -> Vec<Fault> {
    let has_bastion = cluster.spec.tree.flag_at("bastion.enabled") != Some(false);
    let bastion = cluster.spec.surely_has("bastion.spec.image.imageRef");
    let machines = cluster.machines.iter();
    let references = machines
        .filter_map(|spec| spec.surely_has("image.imageRef"))
        .chain(bastion.filter(|_| has_bastion));
    let objects = documents
        .iter()
        .filter(|document| document.group() == ORC_GROUP)
        .map(|document| &document.tree);
    let advice = "capo-boot does not run ORC; in place of `imageRef`, write \
                  `image: {filter: {name: NAME}}` or `image: {id: ID}`, and in place of an Image \
                  that downloads, `machineImage: {url: URL, sha256: DIGEST}` in capo-boot.yaml";
    let faults = references.chain(objects).map(|tree| tree.fault(advice));
    faults.collect()
}

struct Checker<'a> {
    documents: &'a [Document],
    cluster: &'a Cluster,
    faults: Vec<Fault>,
}

impl Checker<'_> {
    fn walk(&mut self, tree: &Tree, owner: &Document) {
        for item in tree.items() {
            self.walk(item, owner);
        }
        for (key, child) in tree.entries() {
            if REFERENCES.contains(&key) {
                self.object(child);
            } else if SECRET_SOURCES.contains(&key) && !self.may_be_patched(owner) {
                let fault = child
                    .get("secret")
                    .and_then(|source| self.secret(source).err());
                self.faults.extend(fault);
            } else if key == "clusterName" && !owner.kind.starts_with("Kubeadm") {
                let name = &self.cluster.document.name;
                if child
                    .to_value()
                    .as_str()
                    .is_some_and(|written| written != name)
                {
                    self.faults
                        .push(child.fault(format!("must be the Cluster's name, {name}")));
                }
            } else if !FREE_FORM.contains(&key) {
                self.walk(child, owner);
            }
        }
    }

    fn object(&mut self, reference: &Tree) {
        if let Some(kind) = reference.text_at("kind") {
            self.faults
                .extend(document::require(self.documents, kind, reference).err());
        }
    }

    fn secret(&self, source: &Tree) -> Result<(), Fault> {
        let name = source.text_at("name").unwrap_or_default();
        let purpose = name.strip_prefix(&format!("{}-", self.cluster.document.name));
        let credentials = self.cluster.spec.tree.text_at("identityRef.name");
        if purpose.is_some_and(|purpose| GENERATED_SECRETS.contains(&purpose))
            || (credentials == Some(name) && source.text_at("key") == Some("clouds.yaml"))
        {
            return Ok(());
        }
        let document = document::require(self.documents, "Secret", source)?;
        match source.text_at("key") {
            Some(key) if secret::entry(document, key).is_none() => {
                Err(source.fault(format!("the Secret {name} has no key {key}")))
            }
            _ => Ok(()),
        }
    }

    /// A class's template may hold a stand-in for a Secret that a patch names.
    fn may_be_patched(&self, template: &Document) -> bool {
        let patches = self
            .cluster
            .class
            .iter()
            .flat_map(|class| class.tree.items_at("spec.patches"));
        patches
            .flat_map(|patch| patch.items_at("definitions"))
            .filter(|definition| definition.text_at("selector.kind") == Some(&template.kind))
            .flat_map(|definition| definition.items_at("jsonPatches"))
            .filter_map(|operation| operation.text_at("path"))
            .any(|path| path.ends_with("/files") || path.ends_with("/users"))
    }
}
