//! What we need of `install-config.yaml`. Keys that do not bear on the infrastructure are the
//! installer's business, so that a new one needs no new capo-boot.

use super::cannot_honour;
use super::network::Network;
use super::platform::Platform;
use super::pool::Pool;
use crate::demands::Place;
use crate::tree::Tree;
use crate::{Error, Fault, error, scalars};

/// As the config and as CoreOS's stream name them.
const ARCHITECTURES: [(&str, &str); 4] = [
    ("amd64", "x86_64"),
    ("arm64", "aarch64"),
    ("ppc64le", "ppc64le"),
    ("s390x", "s390x"),
];
const UNSUPPORTED: [(&str, &str); 3] = [
    ("arbiter", "it makes no arbiter machine"),
    ("bootstrapInPlace", "it always uses a bootstrap machine"),
    ("controlPlane.fencing", "it sets up no fencing"),
];

#[derive(Clone)]
pub(super) struct InstallConfig {
    pub(super) name: String,
    /// The name and the base domain.
    pub(super) domain: String,
    pub(super) architecture: &'static str,
    pub(super) network: Network,
    pub(super) platform: Platform,
    pub(super) masters: Pool,
    pub(super) workers: Pool,
    pub(super) proxy: Option<Tree>,
    pub(super) trust_bundle: Option<Tree>,
    /// Where mirrors of the release are named.
    pub(super) mirrors: Option<Place>,
    pub(super) pull_secret: String,
}

impl InstallConfig {
    /// Ignition configs that are `brought` have the pull secret already.
    pub(super) fn read(tree: &Tree, is_brought: bool) -> Result<Self, Error> {
        let platform = Platform::read(own_platform(tree)?)?;
        refuse_unsupported(tree)?;
        let name = required(tree, "metadata.name", scalars::label)?;
        let base_domain = required(tree, "baseDomain", scalars::text)?;
        let pull_secret = match is_brought {
            true => tree.text_at("pullSecret").unwrap_or_default().to_owned(),
            false => required(tree, "pullSecret", pull_secret)?,
        };
        let mirrors = ["imageDigestSources", "imageContentSources"].into_iter();
        let mut mirrors = mirrors.filter_map(|key| tree.get(key).filter(|it| !it.is_empty()));
        Ok(Self {
            domain: format!("{name}.{}", base_domain.trim_end_matches('.')),
            name,
            architecture: architecture(tree.get("controlPlane.architecture"))?,
            network: Network::read(tree, &platform)?,
            masters: Pool::of_masters(tree, &platform.defaults)?,
            workers: Pool::of_workers(tree, &platform.defaults)?,
            platform,
            proxy: tree.get("proxy").cloned(),
            trust_bundle: tree.get("additionalTrustBundle").cloned(),
            mirrors: mirrors.next().map(|it| Place::from(&it.origin)),
            pull_secret,
        })
    }
}

fn required<T>(
    tree: &Tree,
    path: &str,
    parse: impl Fn(&Tree) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let absent = || {
        path.split('.')
            .fold(tree.origin.clone(), |it, key| it.field(key))
    };
    let found = tree.get(path).filter(|it| !it.is_empty());
    parse(found.ok_or_else(|| absent().fault("is required"))?)
}

fn own_platform(tree: &Tree) -> Result<&Tree, Fault> {
    let mut platforms = tree.get("platform").into_iter().flat_map(Tree::entries);
    if let Some((_, other)) = platforms.find(|(name, _)| *name != "openstack") {
        return Err(other.fault("capo-boot installs only on OpenStack; write platform.openstack"));
    }
    let absent = || {
        tree.origin
            .field("platform")
            .field("openstack")
            .fault("is required")
    };
    tree.get("platform.openstack").ok_or_else(absent)
}

fn refuse_unsupported(tree: &Tree) -> Result<(), Error> {
    let present = UNSUPPORTED
        .iter()
        .filter_map(|(path, reason)| Some(cannot_honour(&tree.get(path)?.origin, reason)));
    let mut faults = Vec::from_iter(present);
    for (path, refused, reason) in [
        (
            "networking.networkType",
            "Kuryr",
            "it does not make Kuryr's networks",
        ),
        (
            "networking.type",
            "Kuryr",
            "it does not make Kuryr's networks",
        ),
        ("publish", "Internal", "leave out the floating IPs instead"),
    ] {
        let found = tree.get(path).filter(|it| it.to_value() == refused);
        faults.extend(found.map(|it| cannot_honour(&it.origin, reason)));
    }
    error::report(faults)
}

fn architecture(tree: Option<&Tree>) -> Result<&'static str, Fault> {
    let written = tree.map(scalars::one_of(&ARCHITECTURES.map(|(name, _)| name)));
    let written = written.transpose()?;
    let mut known = ARCHITECTURES.iter();
    let found = known.find(|(name, _)| written.as_deref() == Some(*name));
    Ok(found.unwrap_or(&ARCHITECTURES[0]).1)
}

/// The installer's own complaint would quote it.
fn pull_secret(tree: &Tree) -> Result<String, Fault> {
    let has_logins = |text: &String| {
        serde_json::from_str::<serde_json::Value>(text).is_ok_and(|it| it["auths"].is_object())
    };
    let text = scalars::text(tree).ok().filter(has_logins);
    text.ok_or_else(|| tree.fault(r#"must be JSON in single quotes: '{"auths": {…}}'"#))
}
