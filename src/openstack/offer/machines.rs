//! Flavors and images.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::{Cloud, Error, Service};

/// Where image builders write the version of an image's kubeadm and kubelet.
const VERSION_PROPERTIES: [&str; 4] = [
    "kube_version",
    "kubernetes_version",
    "kubernetes_semver",
    "k8s_version",
];
const VERSION_WORDS: [&str; 4] = ["kube", "kubernetes", "k8s", "capi"];
/// Image builders number their own releases too, and mostly below any Kubernetes still in use.
const LOWEST_UNANNOUNCED_MINOR: u64 = 25;
/// Glance's own page has 25.
const IMAGES_PER_PAGE: &str = "1000";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Flavor {
    pub id: String,
    pub name: String,
    pub vcpus: u64,
    #[serde(rename = "ram")]
    pub ram_mib: u64,
    #[serde(rename = "disk")]
    pub disk_gib: u64,
    #[serde(rename = "OS-FLV-EXT-DATA:ephemeral", default)]
    pub ephemeral_gib: u64,
}

impl fmt::Display for Flavor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, vcpus, .. } = self;
        let (ram, disk) = (self.ram_mib as f64 / 1024.0, self.disk_gib);
        let ram = (ram * 10.0).round() / 10.0;
        write!(f, "{name} ({vcpus} vCPU, {ram} GiB RAM, {disk} GiB disk)")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Image {
    pub id: String,
    #[serde(deserialize_with = "or_empty")]
    pub name: String,
    /// Glance's word, such as `active` or `queued`.
    pub status: String,
    #[serde(flatten)]
    properties: BTreeMap<String, Value>,
}

fn or_empty<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Image {
    pub fn is_active(&self) -> bool {
        self.status == "active"
    }

    pub fn min_ram_mib(&self) -> u64 {
        self.number("min_ram")
    }

    /// The smallest disk that Nova or Cinder would put it on.
    pub fn min_disk_gib(&self) -> u64 {
        let bytes = self.number("size").max(self.number("virtual_size"));
        self.number("min_disk").max(bytes.div_ceil(1 << 30))
    }

    /// The minor version and, if it is told, the patch version, by a property or else by the name.
    pub fn kubernetes_version(&self) -> Option<(u64, Option<u64>)> {
        let property = |key: &&str| self.properties.get(*key)?.as_str();
        let mut written = VERSION_PROPERTIES.iter().filter_map(property);
        let by_property = written.find_map(|text| version_in(&format!("kube-{text}")));
        by_property.or_else(|| version_in(&self.name))
    }

    fn number(&self, key: &str) -> u64 {
        let value = self.properties.get(key);
        value.and_then(Value::as_u64).unwrap_or_default()
    }
}

/// Finds `1.34` after a word for Kubernetes, or else `1.34.3` anywhere.
fn version_in(name: &str) -> Option<(u64, Option<u64>)> {
    let name = name.to_lowercase();
    let is_part = |character: char| character.is_ascii_digit() || character == '.';
    let found = name.match_indices("1.").filter_map(|(at, _)| {
        let (before, rest) = name.split_at(at);
        let number = rest.split(|character| !is_part(character)).next()?;
        let mut parts = number.trim_end_matches('.').split('.').skip(1);
        let minor: u64 = parts
            .next()
            .filter(|minor| minor.len() == 2)?
            .parse()
            .ok()?;
        let patch: Option<u64> = parts.next().and_then(|patch| patch.parse().ok());
        let word = before.trim_end_matches(['v', '-', '_', ' ']);
        let is_announced = VERSION_WORDS.iter().any(|known| word.ends_with(known));
        let is_whole = !before.ends_with(is_part) && parts.next().is_none();
        let is_likely = patch.is_some() && minor >= LOWEST_UNANNOUNCED_MINOR;
        (is_whole && (is_announced || is_likely)).then_some((is_announced, (minor, patch)))
    });
    let best = found.min_by_key(|(is_announced, _)| !is_announced);
    best.map(|(_, version)| version)
}

impl Cloud {
    pub async fn flavors(&self) -> Result<Vec<Flavor>, Error> {
        let request = self.request(Service::Compute, "flavors/detail", &[])?;
        self.list(request, "flavors").await
    }

    /// Those that match Glance's filters, such as `name` and `tag`.
    pub async fn images(&self, filters: &[(&str, &str)]) -> Result<Vec<Image>, Error> {
        let query = [filters, &[("limit", IMAGES_PER_PAGE)]].concat();
        let request = self.request(Service::Image, "images", &query)?;
        self.list(request, "images").await
    }

    /// Also finds a hidden or community image, which no list shows.
    pub async fn image_by_id(&self, id: &str) -> Result<Option<Image>, Error> {
        let mut request = self.request(Service::Image, "images", &[])?;
        if let Ok(mut segments) = request.url.path_segments_mut() {
            segments.push(id);
        }
        match self.send(&request).await {
            Err(Error::Status { status: 404, .. }) => Ok(None),
            reply => request.decode(&reply?).map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_kubernetes_version_is_told_from_other_numbers() {
        for (name, expected) in [
            ("ubuntu-noble-kube-v1.34.3-251120", Some((34, Some(3)))),
            ("ubuntu-capi-image v1.31.2", Some((31, Some(2)))),
            ("Ubuntu 24.04 K8s 1.33", Some((33, None))),
            ("rocky-9.4-1.30.11.qcow2", Some((30, Some(11)))),
            ("build-1.20.0-kube-v1.34.1", Some((34, Some(1)))),
            ("ubuntu-21.10.1", None),
            ("flatcar-4081.20.1", None),
            ("talos-v1.9.2", None),
            ("hardened-ubuntu-v1.12.0", None),
            ("containerd-1.10.2-node-1.34.1", Some((34, Some(1)))),
            ("appliance-1.34", None),
            ("host-1.22.3.4", None),
            ("é1.", None),
        ] {
            assert_eq!(version_in(name), expected, "{name}");
        }
    }

    #[test]
    fn a_property_comes_before_the_name_and_the_largest_size_counts() {
        let image = json!({
            "id": "i", "name": "kube-v1.30.0", "status": "active", "kube_version": "v1.34.3",
            "min_disk": 8, "size": 1_u64 << 30, "virtual_size": (20_u64 << 30) + 1, "min_ram": null,
        });
        let image = Image::deserialize(image).unwrap();
        assert_eq!(image.kubernetes_version(), Some((34, Some(3))));
        assert_eq!((image.min_disk_gib(), image.min_ram_mib()), (21, 0));
    }
}
