//! How `capo-boot.yaml` and the command line bear on an OpenShift installation.

use machinery::yaml;
use openstack::{Credentials, Route};
use secrecy::SecretString;
use serde_json::json;
use url::Url;

use super::platform::Image;
use super::{Endpoint, FILE, OpenShift, cannot_honour};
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

impl OpenShift {
    pub(super) fn check_endpoint(&self) -> Result<(), Error> {
        let platform = &self.config.platform;
        let mut faults = Vec::new();
        let mut refuse = |place: Option<&Place>, reason: &str| {
            faults.extend(place.map(|place| cannot_honour(&place.origin(), reason)));
        };
        let [api, ingress] = [&platform.api_floating_ip, &platform.ingress_floating_ip]
            .map(|it| it.as_ref().map(|it| &it.place));
        if platform.users_balancer.is_none() {
            let reason = "the nodes would take the address themselves; set \
                          platform.openstack.loadBalancer.type: UserManaged";
            refuse(self.options.octavia.as_ref(), reason);
        } else {
            refuse(
                ingress,
                "ingress is behind your own load balancer; give that the address",
            );
        }
        let network = &self.config.network;
        if self.options.octavia.is_some() && !network.primary.value.contains(&network.api.value) {
            let reason = "Octavia's address must be in the machine network";
            refuse(Some(&network.api.place), reason);
        }
        if self.endpoint() == Endpoint::UsersOwn {
            refuse(
                api,
                "the API is behind your own load balancer; give that the address",
            );
        }
        if platform.external_network.is_none() {
            refuse(api.or(ingress), "a floating IP needs externalNetwork");
        }
        if !self.is_brought {
            let reason = "it needs a bootstrap.ign that is published already; run `openshift-install \
                          create ignition-configs`, and put what that writes into the directory";
            refuse(
                self.options.bootstrap_url.as_ref().map(|it| &it.place),
                reason,
            );
        }
        if matches!(platform.image, Image::OfRelease) {
            let reason = "a disconnected installation needs platform.openstack.clusterOSImage";
            refuse(self.config.mirrors.as_ref(), reason);
        }
        error::report(faults)
    }

    pub(super) fn notes(&self, credentials: &Credentials) -> Vec<String> {
        let (api, ingress) = (self.api().fixed, self.ingress().fixed);
        let of_ingress =
            format!("Your load balancer at {ingress} must pass 80 and 443 to the workers");
        let mut notes = match self.endpoint() {
            Endpoint::VirtualAddresses => vec![format!("The nodes hold the addresses {api} and {ingress} themselves")],
            Endpoint::Octavia => vec![
                format!("Octavia balances 6443 and 22623 at {api}"),
                "Warning: a master that Machine API makes later does not join Octavia's pools; add it yourself".to_owned(),
                format!("Warning: Octavia does not balance ingress. {of_ingress}"),
            ],
            Endpoint::UsersOwn => vec![
                format!(
                    "Your load balancer at {api} must pass 6443, and for the nodes alone 22623, to the \
                     bootstrap machine and the masters"
                ),
                of_ingress,
            ],
        };
        let records = self.dns_records().into_iter();
        notes.extend(
            records.map(|it| format!("You need the DNS record {} A {}", it.name, it.address)),
        );
        if self.is_brought {
            notes.push("The directory's Ignition configs are used as they are".to_owned());
            if !self.manifests.is_empty() {
                notes.push(
                    Origin::file("manifests")
                        .warning("not added: the Ignition configs are made already"),
                );
            }
        }
        if !credentials.verifies_tls() && self.uses_glance() {
            notes.push(
                "Warning: Ignition always verifies Glance's certificate; name its CA with cacert"
                    .to_owned(),
            );
        }
        notes
    }
}
