//! How `capo-boot.yaml` and the command line bear on an OpenShift installation.

use machinery::yaml;
use openstack::Route;
use secrecy::SecretString;
use serde_json::json;
use url::Url;

use super::FILE;
use crate::demands::{Place, Wish};
use crate::directory::Directory;
use crate::settings::Settings;
use crate::tree::Tree;
use crate::{Error, Fault, Origin, Request, error, fields, machine_image, scalars};

/// The settings that OpenShift has no use for, and what to write in their place.
const REPLACED: [(&str, &str); 9] = [
    ("addons", "put manifests into manifests/"),
    ("addonsCloud", "it uses one set of credentials"),
    ("extraImages", "set imageDigestSources"),
    ("images", "set imageDigestSources"),
    ("machineImage", "set platform.openstack.clusterOSImage"),
    ("mirror", "set imageDigestSources and additionalTrustBundle"),
    ("name", "set metadata.name"),
    ("namespace", "its objects are never handed over"),
    ("variables", "nothing is substituted"),
];

/// `openshift` in `capo-boot.yaml`.
#[derive(Clone, Default)]
pub(super) struct Options {
    pub(super) octavia: Option<Place>,
    pub(super) bootstrap_url: Option<Wish<Url>>,
}

impl Options {
    pub(super) fn read(tree: Option<&Tree>) -> Result<Self, Error> {
        let Some(tree) = tree else {
            return Ok(Self::default());
        };
        fields::read(tree, |fields| {
            let octavia = fields.optional("loadBalancer", Wish::by(scalars::one_of(&["octavia"])));
            Self {
                octavia: octavia.map(|it| it.place),
                bootstrap_url: fields.optional("bootstrapUrl", Wish::by(machine_image::url)),
            }
        })
    }
}

pub(super) fn refuse_others(
    directory: &Directory,
    request: &Request,
    settings: &Settings,
) -> Result<(), Error> {
    let unused = |origin: &Origin, advice: &str| {
        origin.fault(format!("has no effect on OpenShift; {advice}"))
    };
    let written = |key| {
        settings
            .written
            .as_ref()?
            .entry(key)
            .filter(|it| !it.is_empty())
    };
    let settings = REPLACED
        .iter()
        .filter_map(|(key, advice)| Some(unused(&written(key)?.origin, advice)));
    let mut faults = Vec::from_iter(settings);
    let edit = format!("edit {FILE}");
    for (name, is_given, advice) in [
        ("-f", !request.values_files.is_empty(), &*edit),
        ("--set", !request.assignments.is_empty(), &edit),
        ("--set-string", !request.text_assignments.is_empty(), &edit),
        ("--name", request.name.is_some(), &edit),
        (
            "addons",
            directory.has("addons"),
            "put its files into manifests/",
        ),
    ] {
        faults.extend(is_given.then(|| unused(&Origin::file(name), advice)));
    }
    if directory.has("cluster.yaml") {
        let message = format!("a directory describes one cluster, and this one has {FILE} too");
        faults.push(Origin::file("cluster.yaml").fault(message));
    }
    error::report(faults)
}

/// The config with the site's proxy and CAs, as a tree and as the installer is to get it.
pub(super) fn complete(
    written: &Tree,
    text: String,
    route: &Route,
) -> Result<(Tree, SecretString), Fault> {
    let mut tree = scalars::map(written)?;
    if let (Some(proxy), None) = (&route.proxy, tree.get("proxy")) {
        let (http, https, exempt) = (&proxy.http, &proxy.https, &proxy.no_proxy);
        tree.put(
            "proxy",
            json!({"httpProxy": http, "httpsProxy": https, "noProxy": exempt}),
        );
    }
    let bundle = tree.text_at("additionalTrustBundle").unwrap_or_default();
    if !bundle.contains(&route.ca_pem) {
        let bundle = format!("{}\n{}", bundle.trim_end(), route.ca_pem);
        tree.put("additionalTrustBundle", bundle.trim_start());
        if tree.get("additionalTrustBundlePolicy").is_none() {
            tree.put("additionalTrustBundlePolicy", "Always");
        }
    }
    let value = tree.to_value();
    let copy = match value == written.to_value() {
        true => text,
        false => yaml::to_string(&value).map_err(|error| tree.fault(error.to_string()))?,
    };
    Ok((tree, copy.into()))
}
