//! What `capo-boot.yaml` says of the site: its proxy, CAs, mirror, jump host and images.

mod downloads;
pub mod images;
mod nodes;
mod pods;

use std::path::Path;

use machinery::yaml;
use openstack::{Credentials, Proxy, Route, Search};
use secrecy::SecretString;
use url::Url;

pub use self::downloads::Download;
use self::images::Replacements;
pub use self::nodes::NO_REGISTRY;
pub(crate) use self::nodes::NodeEdits;
pub use self::pods::PodEdits;
use crate::directory::Directory;
use crate::fields::{self, Fields};
use crate::identity::DEFAULT_CLOUD;
use crate::openshift::Metadata;
use crate::scalars::{self, list_of, text};
use crate::tree::Tree;
use crate::{Error, Fault, Request};

const KEYS: [&str; 4] = ["jumpHost", "mirror", "proxy", "trustedCAs"];
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.0/8", "::1"];

#[derive(Clone, Default)]
pub struct Premises {
    pub route: Route,
    pub mirror: Option<Mirror>,
    /// As `ssh://[USER@]HOST[:PORT]`.
    pub jump_host: Option<String>,
    pub images: Replacements,
    pub extra_images: Vec<String>,
}

#[derive(Clone)]
pub struct Mirror {
    pub url: Url,
    pub ca_pem: Option<String>,
    pub login: Option<(String, SecretString)>,
}

/// For a command that has no plan, with the site's way to the cloud.
pub fn credentials(search: &Search<'_>) -> Result<Credentials, Error> {
    let route = Premises::of_directory(search.dir).unwrap_or_default().route;
    Ok(Credentials::resolve(search)?.by(route))
}

/// For a directory whose plan cannot be had. OpenShift's metadata still names its cloud.
pub fn credentials_without_a_plan(request: &Request) -> Result<Credentials, Error> {
    let metadata = Metadata::in_directory(&request.dir).ok().flatten();
    let of_cloud = |cloud| {
        credentials(&Search {
            dir: &request.dir,
            cloud,
            environment: &request.environment,
        })
    };
    match (&request.cloud, metadata.as_ref().and_then(Metadata::cloud)) {
        // That name also stands for an openrc.
        (None, Some(DEFAULT_CLOUD)) => of_cloud(Some(DEFAULT_CLOUD)).or_else(|_| of_cloud(None)),
        (given, recorded) => of_cloud(given.as_deref().or(recorded)),
    }
}

impl Premises {
    /// Reads only the ways in and out, so that no fault elsewhere in DIR bars them.
    pub fn of_directory(dir: &Path) -> Result<Self, Error> {
        let Some(source) = Directory::open(dir)?.file("capo-boot")? else {
            return Ok(Self::default());
        };
        let settings = scalars::map(&source.document()?)?;
        let mut own = Tree::empty_map(&settings.origin);
        for (key, tree) in settings.entries().filter(|(key, _)| KEYS.contains(key)) {
            own.insert(key, tree.clone());
        }
        fields::read(&own, |fields| Self::read(fields, dir, false))
    }

    /// Away from the site, as in a rehearsal, the mirror's password need not be at hand.
    pub(crate) fn read(fields: &mut Fields, dir: &Path, is_away: bool) -> Self {
        let authorities = fields.optional("trustedCAs", list_of(|it| certificates(it, dir)));
        Self {
            route: Route {
                proxy: fields.raw("proxy").and_then(|it| fields.nested(it, proxy)),
                ca_pem: authorities.unwrap_or_default().concat(),
            },
            mirror: fields
                .raw("mirror")
                .and_then(|it| fields.nested(it, |fields| mirror(fields, dir, is_away))),
            jump_host: fields.optional("jumpHost", jump_host),
            images: fields
                .optional("images", Replacements::read)
                .unwrap_or_default(),
            extra_images: fields
                .optional("extraImages", list_of(images::read))
                .unwrap_or_default(),
        }
    }
}

fn proxy(fields: &mut Fields) -> Option<Proxy> {
    if fields.raw("http").or(fields.raw("https")).is_none() {
        fields.refuse(fields.origin().fault("needs http or https"));
    }
    let (http, https) = (
        fields.optional("http", proxy_url),
        fields.optional("https", proxy_url),
    );
    let mut exempt = fields.optional("noProxy", exemptions).unwrap_or_default();
    exempt.extend(LOOPBACK.map(String::from));
    Some(Proxy {
        http: http.clone().or(https.clone())?,
        https: https.or(http)?,
        no_proxy: exempt.join(","),
    })
}

/// In a form that an environment file, apt and Jinja all leave alone.
fn proxy_url(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    let scheme = if written.contains("://") {
        ""
    } else {
        "http://"
    };
    let url = Url::parse(&format!("{scheme}{written}")).ok();
    let url = url.filter(|url| {
        url.scheme() == "http"
            && url.path() == "/"
            && url.fragment().is_none()
            && url.query().is_none()
    });
    let url = url.ok_or_else(|| {
        tree.fault(
            "must be like http://proxy.example.org:3128; percent-encode a password's / ? and #",
        )
    })?;
    Ok(url
        .as_str()
        .trim_end_matches('/')
        .replace('\'', "%27")
        .replace('$', "%24"))
}

/// A list, or the text of `NO_PROXY`.
fn exemptions(tree: &Tree) -> Result<Vec<String>, Fault> {
    let written = match tree.scalar() {
        Some(_) => text(tree)?,
        None => list_of(text)(tree)?.join(","),
    };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:/*[]".contains(&byte);
    let entries = written.split([',', ' ']).filter(|it| !it.is_empty());
    let checked = entries.map(|entry| match entry.bytes().all(is_plain) {
        // Only Go reads the star.
        true => Ok(entry
            .strip_prefix("*.")
            .map_or(entry.to_owned(), |domain| format!(".{domain}"))),
        false => Err(tree.fault(format!("{entry:?} is no host, domain, address or CIDR"))),
    });
    checked.collect()
}

fn mirror(fields: &mut Fields, dir: &Path, is_away: bool) -> Option<Mirror> {
    fields.require("url");
    let url = fields.optional("url", mirror_url);
    let ca_pem = fields.optional("caFile", |it| certificates(it, dir));
    let passwords = ["password", "passwordFile"].map(|key| fields.raw(key));
    if passwords.iter().flatten().count() != usize::from(fields.raw("username").is_some()) {
        let message = "a login needs username, and one of password and passwordFile";
        fields.refuse(fields.origin().fault(message));
    }
    let from_file = |tree: &Tree| match is_away {
        true => text(tree),
        false => Ok(file(tree, dir)?.trim_end_matches(['\r', '\n']).to_owned()),
    };
    let password = fields
        .optional("password", text)
        .or(fields.optional("passwordFile", from_file));
    let login = fields
        .optional("username", text)
        .zip(password.map(SecretString::from));
    Some(Mirror {
        url: url?,
        ca_pem,
        login,
    })
}

fn mirror_url(tree: &Tree) -> Result<Url, Fault> {
    let written = text(tree)?;
    let scheme = if written.contains("://") {
        ""
    } else {
        "https://"
    };
    let url = Url::parse(&format!("{scheme}{}", written.trim_end_matches('/'))).ok();
    let is_plain =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/._-".contains(&byte);
    let is_usable = |url: &Url| {
        let bare = url.origin().ascii_serialization() + url.path();
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == bare
            && url.path().bytes().all(is_plain)
    };
    url.filter(is_usable).ok_or_else(|| {
        tree.fault(
            "must be like https://registry.example.org/k8s, in lower case and with no password",
        )
    })
}

fn jump_host(tree: &Tree) -> Result<String, Fault> {
    let written = text(tree)?;
    let place = written.trim_start_matches("ssh://");
    let url = Url::parse(&format!("ssh://{place}")).ok();
    let is_usable = |url: &Url| {
        url.host_str().is_some_and(|it| !it.starts_with('-'))
            && url.password().is_none()
            && url.path().is_empty()
    };
    match url.filter(is_usable) {
        Some(_) => Ok(format!("ssh://{place}")),
        None => {
            Err(tree
                .fault("must be [USER@]HOST[:PORT]; anything more goes in your ssh configuration"))
        }
    }
}

/// The certificates of a file, without whatever else it holds, such as a key.
fn certificates(tree: &Tree, dir: &Path) -> Result<String, Fault> {
    let found = openstack::certificates_in(&file(tree, dir)?);
    found.ok_or_else(|| tree.fault("the file holds no certificate in PEM form"))
}

fn file(tree: &Tree, dir: &Path) -> Result<String, Fault> {
    let path = dir.join(text(tree)?);
    let unreadable = |error| tree.fault(format!("cannot read {}: {error}", path.display()));
    yaml::read_file(&path).map_err(unreadable)
}
