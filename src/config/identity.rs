//! The credentials Secret. Whoever supplies it, the plan's credentials are the ones that CAPO gets.

use std::iter;

use openstack::{Credentials, Route};
use secrecy::ExposeSecret;

use crate::class::Spec;
use crate::cluster::Cluster;
use crate::document::{self, Document};
use crate::fields::NOT_SUPPORTED;
use crate::input::Input;
use crate::tree::Tree;
use crate::{Error, Fault, Request, secret};

pub(crate) const DEFAULT_CLOUD: &str = "openstack";
const CLOUDS_KEY: &str = "clouds.yaml";
const CA_KEY: &str = "cacert";

/// The manifests say which credentials are wanted, so until they are read, marks stand in.
const CLOUDS_MARK: &str = "CapoBootCloudsYamlMark00";
const CA_MARK: &str = "CapoBootCloudCaCertMark0";
pub(crate) const FILLED_IN: [(&str, &str); 3] = [
    ("OPENSTACK_CLOUD", DEFAULT_CLOUD),
    ("OPENSTACK_CLOUD_YAML_B64", CLOUDS_MARK),
    ("OPENSTACK_CLOUD_CACERT_B64", CA_MARK),
];

/// Finds the credentials, and makes or completes the Secret that `identityRef` names.
pub(crate) fn provide(
    input: &mut Input,
    cluster: &Cluster,
    request: &Request,
    route: &Route,
    notes: &mut Vec<String>,
) -> Result<Credentials, Error> {
    let mut identity = Identity::of(cluster)?;
    if request.credentials.is_some() {
        forget_credentials(&mut input.documents, identity.secret);
        identity.regions.clear();
    }
    let written = document::find(&input.documents, "Secret", identity.secret);
    let is_marked = |secret: &Document| secret.tree.get("data").is_some_and(has_clouds_mark);
    let brought = written.filter(|secret| !is_marked(secret));
    let credentials = match (&request.credentials, brought) {
        (Some(given), _) => given.clone(),
        (None, Some(secret)) => {
            notes.extend(input.credentials.unused(identity.secret));
            identity
                .read_secret(secret, request, notes)?
                .by(route.clone())
        }
        (None, None) => {
            let found = input.credentials.search(request, identity.cloud, notes)?;
            notes.push(format!("Credentials: {}", found.source()));
            found.by(route.clone())
        }
    };
    identity.check_region(&credentials)?;

    let is_brought = brought.is_some();
    let clouds = credentials.clouds_yaml(identity.cloud);
    if written.is_none() {
        let entries = [(CLOUDS_KEY, clouds.expose_secret())];
        let mut document = secret::new(identity.secret, entries, &identity.tree.origin);
        document
            .tree
            .put("metadata.namespace", input.namespace.as_str());
        input.documents.push(document);
    }
    let clouds = secret::encode(clouds.expose_secret());
    let ca = secret::encode(credentials.ca_pem().unwrap_or_default());
    for document in &mut input.documents {
        let is_secret = document.kind == "Secret";
        replace_marks(&mut document.tree, is_secret.then_some(&clouds), &ca)?;
        if is_secret && document.name == identity.secret {
            settle_ca(document, (!is_brought && !ca.is_empty()).then_some(&ca))?;
        }
    }
    Ok(credentials)
}

/// An `identityRef`.
struct Identity<'a> {
    tree: &'a Tree,
    secret: &'a str,
    cloud: &'a str,
    /// Every `region` that a reference has.
    regions: Vec<&'a Tree>,
}

impl<'a> Identity<'a> {
    /// The OpenStackCluster's, which the machines' and the bastion's must repeat.
    fn of(cluster: &'a Cluster) -> Result<Self, Fault> {
        let specs = || iter::once(&cluster.spec).chain(&cluster.machines);
        if let Some(patch) = specs().find_map(|spec: &Spec| spec.unforeseen("identityRef")) {
            return Err(patch.fault(
                "capo-boot cannot tell which credentials this patch selects; \
                 set identityRef by a value or a variable, under a plain condition",
            ));
        }
        let spec = &cluster.spec.tree;
        let tree = spec.get("identityRef");
        let tree = tree.ok_or_else(|| spec.origin.field("identityRef").fault("is required"))?;
        let part = |key| {
            let origin = tree.origin.field(key);
            tree.text_at(key)
                .ok_or_else(|| origin.fault("is required, as text"))
        };
        let (secret, cloud) = (part("name")?, part("cloudName")?);

        let all = specs().filter_map(|spec| spec.tree.get("identityRef"));
        let mut regions = Vec::new();
        for other in all.chain(spec.get("bastion.spec.identityRef")) {
            if other.text_at("type").is_some_and(|kind| kind != "Secret") {
                return Err(other.fault(format!("a type other than Secret is {NOT_SUPPORTED}")));
            }
            if (other.text_at("name"), other.text_at("cloudName")) != (Some(secret), Some(cloud)) {
                return Err(other.fault(format!(
                    "must name the same Secret and cloud as the cluster does: {secret}, {cloud}"
                )));
            }
            regions.extend(other.get("region").filter(|region| !region.is_empty()));
        }
        Ok(Self {
            tree,
            secret,
            cloud,
            regions,
        })
    }

    fn read_secret(
        &self,
        document: &Document,
        request: &Request,
        notes: &mut Vec<String>,
    ) -> Result<Credentials, Error> {
        let (name, cloud, origin) = (self.secret, self.cloud, &document.tree.origin);
        if let Some(chosen) = request.cloud.as_deref().filter(|chosen| *chosen != cloud) {
            let message = format!(
                "CAPO will use the cloud {cloud} of the Secret {name}, not {chosen}; \
                 leave out either --os-cloud or this Secret"
            );
            return Err(origin.fault(message).into());
        }
        let missing = || origin.fault(format!("the Secret {name} has no key {CLOUDS_KEY}"));
        let clouds = secret::text(document, CLOUDS_KEY)?.ok_or_else(missing)?;
        let is_marked = |tree: &Tree| tree.to_value() == CA_MARK;
        let ca = match secret::entry(document, CA_KEY).is_some_and(is_marked) {
            true => None,
            false => secret::text(document, CA_KEY)?,
        };
        let credentials = Credentials::from_secret(&clouds, cloud, ca.as_deref())
            .map_err(|error| origin.fault(error.to_string()))?;
        notes.push(format!(
            "The Secret {name} ({origin}) has the credentials; no clouds.yaml or OS_* variable is used"
        ));
        Ok(credentials)
    }

    fn check_region(&self, credentials: &Credentials) -> Result<(), Fault> {
        let differs = |region: &&&Tree| region.to_value().as_str() != credentials.region();
        match self.regions.iter().find(differs) {
            Some(region) => Err(region.fault(format!(
                "must be the region_name of {}",
                credentials.source()
            ))),
            None => Ok(()),
        }
    }
}

/// Removes what ties the documents to the user's own cloud: their Secret, and its region.
fn forget_credentials(documents: &mut Vec<Document>, secret: &str) {
    fn forget_region(tree: &mut Tree) {
        tree.take("identityRef.region");
        tree.children_mut().into_iter().for_each(forget_region);
    }
    documents.retain(|document| document.kind != "Secret" || document.name != secret);
    for document in documents {
        forget_region(&mut document.tree);
    }
}

fn has_clouds_mark(data: &Tree) -> bool {
    data.entry(CLOUDS_KEY)
        .is_some_and(|tree| tree.to_value() == CLOUDS_MARK)
}

/// `clouds` is None where a password may not go, since only Secrets are hidden from view.
fn replace_marks(tree: &mut Tree, clouds: Option<&String>, ca: &str) -> Result<(), Fault> {
    let text = tree
        .scalar()
        .and_then(|value| value.as_str())
        .unwrap_or_default();
    if text.contains(CLOUDS_MARK) && clouds.is_none() {
        return Err(tree.fault("OPENSTACK_CLOUD_YAML_B64 is filled in only within a Secret"));
    }
    if text.contains(CLOUDS_MARK) || text.contains(CA_MARK) {
        let text = text.replace(CLOUDS_MARK, clouds.map_or("", String::as_str));
        *tree = Tree::new(text.replace(CA_MARK, ca), &tree.origin);
    }
    let mut children = tree.children_mut().into_iter();
    children.try_for_each(|child| replace_marks(child, clouds, ca))
}

/// A blank `cacert` is what templates have for a public CA. It becomes `ca`, or goes.
fn settle_ca(document: &mut Document, ca: Option<&String>) -> Result<(), Fault> {
    if secret::text(document, CA_KEY)?.is_none_or(|text| text.trim().is_empty()) {
        document.tree.take("stringData.cacert");
        document.tree.take("data.cacert");
        if let Some(ca) = ca {
            document.tree.put("data.cacert", ca.as_str());
        }
    }
    Ok(())
}
