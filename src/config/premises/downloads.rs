//! What the kubeadm specs would have a node fetch.

use super::images;
use super::nodes::kubeadm_spec;
use crate::Plan;
use crate::demands::Place;
use crate::tree::Tree;

const COMMANDS: [&str; 3] = ["bootCommands", "preKubeadmCommands", "postKubeadmCommands"];
const FETCHERS: [&str; 9] = [
    "apt", "apt-get", "curl", "dnf", "pip", "snap", "wget", "yum", "zypper",
];

/// A setting that makes a node download something other than an image.
pub struct Download {
    pub place: Place,
    /// False for the user's own command, which may well ask a server of the site.
    pub is_certain: bool,
}

impl Plan {
    pub fn downloads(&self) -> Vec<Download> {
        let fetches = |tree: &&Tree| {
            let text = tree.scalar().and_then(|it| it.as_str()).unwrap_or_default();
            let mut words = text.split(|it: char| it.is_whitespace() || "/(;|&`".contains(it));
            words.any(|word| FETCHERS.contains(&word))
                || text.contains("url: http")
                || text.contains("source: http")
        };
        let mut found: Vec<Download> = Vec::new();
        for spec in self.kubeadm_specs() {
            let commands = COMMANDS.iter().flat_map(|list| spec.items_at(list));
            let ignition = spec.get("ignition.containerLinuxConfig.additionalConfig");
            for tree in commands.chain(ignition).filter(fetches) {
                let place = Place::from(&tree.origin);
                if found.iter().all(|it| it.place != place) {
                    let is_certain = tree.origin.with_key().ends_with("additionalPackages");
                    found.push(Download { place, is_certain });
                }
            }
        }
        found
    }

    /// What becomes of kubeadm's default images under this cluster's settings.
    pub fn kubeadm_images(&self, defaults: &[String]) -> Vec<String> {
        let configuration = self
            .kubeadm_specs()
            .find_map(|spec| spec.get("clusterConfiguration"));
        let configured = |image: &String| match configuration {
            Some(configuration) => images::configured(image, configuration),
            None => image.clone(),
        };
        defaults.iter().map(configured).collect()
    }

    /// The control plane's comes first.
    fn kubeadm_specs(&self) -> impl Iterator<Item = &Tree> {
        let mut documents = Vec::from_iter(&self.documents);
        documents.sort_by_key(|it| !it.kind.starts_with("KubeadmControlPlane"));
        documents
            .into_iter()
            .filter_map(|it| it.tree.get(kubeadm_spec(it)?))
    }
}
