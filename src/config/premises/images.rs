//! Images' names: reading them, finding them in objects, and replacing them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use crate::Fault;
use crate::addons;
use crate::scalars::{self, text};
use crate::tree::Tree;

const KUBEADM_REGISTRY: &str = "registry.k8s.io";
/// kubeadm's images whose tag is the version of Kubernetes.
const VERSIONED: [&str; 4] = [
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kube-proxy",
];
const UNVERSIONED: [&str; 3] = ["coredns/coredns", "etcd", "pause"];

/// An image's name with its registry, and its tag, digest or both, each with its sign.
fn split(written: &str) -> Option<(String, &str)> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let host =
            r"(?:((?:[a-zA-Z0-9-]+\.[a-zA-Z0-9.-]+|localhost)(?::\d+)?|[a-zA-Z0-9-]+:\d+)/)?";
        let version = r"((?::[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127})?(?:@sha256:[0-9a-f]{64})?)";
        Regex::new(&format!("^{host}([a-z0-9][a-z0-9._/-]*){version}$")).ok()
    });
    let parts = PATTERN.as_ref()?.captures(written)?;
    let host = parts.get(1).map_or("docker.io", |it| it.as_str());
    let (path, version) = (parts.get(2)?.as_str(), parts.get(3)?.as_str());
    let is_official = host == "docker.io" && !path.contains('/');
    let library = if is_official { "library/" } else { "" };
    Some((format!("{host}/{library}{path}"), version))
}

/// The whole reference, as containerd completes it.
pub fn complete(written: &str) -> Option<String> {
    let (name, version) = split(written)?;
    Some(
        name + if version.is_empty() {
            ":latest"
        } else {
            version
        },
    )
}

pub(super) fn read(tree: &Tree) -> Result<String, Fault> {
    complete(&text(tree)?)
        .ok_or_else(|| tree.fault("must be an image, such as quay.io/team/app:v1"))
}

/// Those that are known without asking kubeadm.
pub fn of_kubernetes(version: &str) -> Vec<String> {
    Vec::from(VERSIONED.map(|name| format!("{KUBEADM_REGISTRY}/{name}:{version}")))
}

/// One of kubeadm's default images, as a ClusterConfiguration has it.
pub(crate) fn configured(image: &str, configuration: &Tree) -> String {
    let Some((name, tag)) = image
        .rsplit_once('/')
        .and_then(|(_, last)| last.split_once(':'))
    else {
        return image.to_owned();
    };
    let own = |key| match name {
        "etcd" => configuration.text_at(&format!("etcd.local.{key}")),
        "coredns" => configuration.text_at(&format!("dns.{key}")),
        _ => None,
    };
    let tag = own("imageTag").unwrap_or(tag);
    match own("imageRepository").or(configuration.text_at("imageRepository")) {
        Some(repository) if repository != KUBEADM_REGISTRY => format!("{repository}/{name}:{tag}"),
        _ => format!(
            "{}:{tag}",
            image.rsplit_once(':').map_or(image, |(name, _)| name)
        ),
    }
}

/// Every image that an object names: in containers, and in the fields, arguments and variables by
/// which an operator is told what to run.
pub fn named_in(object: &Value, found: &mut BTreeSet<String>) {
    if object["kind"] == "CustomResourceDefinition" {
        return;
    }
    visit(&mut object.clone(), false, &mut |image| {
        found.extend(complete(image));
        None
    });
}

/// Calls `replace` on each image. Outside a container, only what looks whole counts as one.
fn visit(value: &mut Value, is_container: bool, replace: &mut impl FnMut(&str) -> Option<String>) {
    let is_whole =
        |it: &str| it.contains('/') && split(it).is_some_and(|(_, version)| !version.is_empty());
    let tells_of_one = |name: &str| {
        ["image", "reloader"]
            .iter()
            .any(|it| name.to_lowercase().contains(it))
    };
    let is_variable = value["name"].as_str().is_some_and(tells_of_one);
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| visit(it, is_container, replace)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let is_image = |text: &str| match key.as_str() {
                    "image" => is_container || is_whole(text),
                    "value" => is_variable && is_whole(text),
                    _ => false,
                };
                match field.as_str().filter(|it| is_image(it)).map(&mut *replace) {
                    Some(Some(other)) => *field = other.into(),
                    Some(None) => {}
                    None => visit(
                        field,
                        matches!(key.as_str(), "containers" | "initContainers"),
                        replace,
                    ),
                }
            }
        }
        Value::String(argument) => {
            if let Some((flag, image)) = argument.split_once('=')
                && flag.starts_with("--")
                && tells_of_one(flag)
                && is_whole(image)
                && let Some(other) = replace(image)
            {
                *argument = format!("{flag}={other}");
            }
        }
        _ => {}
    }
}

/// `images`: whole references, by a name that may have a tag.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Replacements(BTreeMap<String, String>);

impl Replacements {
    pub(super) fn read(tree: &Tree) -> Result<Self, Fault> {
        let entry = |(key, tree): (&str, &Tree)| {
            let (name, version) =
                split(key).ok_or_else(|| tree.fault("this key must be an image's name"))?;
            if version.is_empty() && is_picked_on_nodes(&name) {
                return Err(tree.fault(format!(
                    "no object names this image, so the key needs its tag: {key}:TAG"
                )));
            }
            let written = text(tree)?;
            let whole = match written.starts_with([':', '@']) {
                true => complete(&format!("{name}{written}")),
                false => split(&written)
                    .filter(|(_, it)| !it.is_empty())
                    .map(|(name, it)| name + it),
            };
            let message = "must be an image with its tag or digest, or only :TAG or @sha256:DIGEST";
            Ok((name + version, whole.ok_or_else(|| tree.fault(message))?))
        };
        scalars::map(tree)?
            .entries()
            .map(entry)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// The key that applies to `image`, and its replacement.
    pub fn find(&self, image: &str) -> Option<(&String, &String)> {
        let (name, version) = split(image)?;
        let tag = version.split('@').next().unwrap_or_default();
        let keys = [version, tag, ""].map(|version| format!("{name}{version}"));
        keys.iter().find_map(|key| self.0.get_key_value(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter()
    }

    /// Those that can only be made on a node, each as the original and its replacement.
    pub fn on_nodes(&self) -> impl Iterator<Item = (&String, &String)> {
        let all = self.0.iter();
        all.filter(|(key, _)| split(key).is_some_and(|(name, _)| is_picked_on_nodes(&name)))
    }

    pub(super) fn apply(&self, object: &mut Value) {
        visit(object, false, &mut |image| {
            Some(self.find(image)?.1.clone())
        });
    }
}

fn is_picked_on_nodes(name: &str) -> bool {
    let mut kubeadms = VERSIONED.iter().chain(&UNVERSIONED);
    kubeadms.any(|it| name == format!("{KUBEADM_REGISTRY}/{it}"))
        || addons::is_picked_by_an_operator(name)
}
