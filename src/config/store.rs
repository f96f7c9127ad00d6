//! `store:` in `capo-boot.yaml`: the etcd that keeps the state in place of DIR.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::directory::Directory;
use crate::fields::{self, Fields};
use crate::tree::Tree;
use crate::{Error, Fault, Origin, scalars};

const DEFAULT_PREFIX: &str = "/capo-boot";
const HTTPS: &str = "https://";
const ENDPOINT_RULE: &str = "must be a URL such as https://etcd.example.org:2379";

/// Its paths are relative to DIR, and are used only with `https` endpoints.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Etcd {
    pub endpoints: Vec<String>,
    /// Without a final slash.
    pub prefix: String,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
}

/// What a directory says of its store.
pub enum Choice {
    File,
    Etcd(Etcd),
    /// `capo-boot.yaml` cannot be parsed.
    Unknown(Error),
}

/// Reads `store:` alone, so that no fault elsewhere in DIR hides the state. `endpoints`, if there
/// are any, come from `--etcd` and replace those of the file.
pub fn choice(dir: &Path, endpoints: &[String]) -> Result<Choice, Error> {
    let section = match section(dir) {
        Ok(section) => section,
        Err(error) if endpoints.is_empty() => return Ok(Choice::Unknown(error)),
        Err(error) => return Err(error),
    };
    let flag = Origin::file("--etcd");
    let mut section = match section {
        Some(section) => section,
        None if endpoints.is_empty() => return Ok(Choice::File),
        None => Tree::empty_map(&flag),
    };
    if !endpoints.is_empty() {
        section.insert("endpoints", Tree::new(endpoints, &flag));
    }
    fields::read(&section, etcd).map(Choice::Etcd)
}

fn section(dir: &Path) -> Result<Option<Tree>, Error> {
    let Some(source) = Directory::open(dir)?.file("capo-boot")? else {
        return Ok(None);
    };
    let settings = scalars::map(&source.document()?)?;
    Ok(settings.entry("store").cloned())
}

/// Reports its faults along with those of the other settings.
pub(crate) fn read(fields: &mut Fields) {
    if let Some(section) = fields.raw("store") {
        fields.nested(section, etcd);
    }
}

fn etcd(fields: &mut Fields) -> Etcd {
    let path = |tree: &Tree| scalars::text(tree).map(PathBuf::from);
    let etcd = Etcd {
        endpoints: fields.required("endpoints", endpoints),
        prefix: (fields.optional("prefix", prefix)).unwrap_or_else(|| DEFAULT_PREFIX.to_owned()),
        ca_file: fields.optional("caFile", path),
        cert_file: fields.optional("certFile", path),
        key_file: fields.optional("keyFile", path),
    };
    let (is_secure, is_plain) = match etcd.endpoints.first() {
        Some(first) => (first.starts_with(HTTPS), !first.starts_with(HTTPS)),
        None => (false, false),
    };
    let origin = fields.origin();
    let mut refuse_if = |is_wrong: bool, key: &str, message: &str| {
        if is_wrong {
            fields.refuse(origin.field(key).fault(message));
        }
    };
    let [has_ca, has_cert, has_key] =
        [&etcd.ca_file, &etcd.cert_file, &etcd.key_file].map(Option::is_some);
    let needs_ca = "is required for https, under store in capo-boot.yaml";
    refuse_if(is_secure && !has_ca, "caFile", needs_ca);
    refuse_if(has_key && !has_cert, "certFile", "is required with keyFile");
    refuse_if(has_cert && !has_key, "keyFile", "is required with certFile");
    let needs_https = "must start with https://, or the TLS files would not be used";
    refuse_if(is_plain && (has_ca || has_cert), "endpoints", needs_https);
    etcd
}

fn endpoints(tree: &Tree) -> Result<Vec<String>, Fault> {
    let endpoints = scalars::list_of(endpoint)(tree)?;
    let secure = endpoints.iter().filter(|url| url.starts_with(HTTPS));
    match secure.count() {
        _ if endpoints.is_empty() => Err(tree.fault("must name at least one URL")),
        count if count == 0 || count == endpoints.len() => Ok(endpoints),
        _ => Err(tree.fault("must be all https or all http")),
    }
}

fn endpoint(tree: &Tree) -> Result<String, Fault> {
    let url = Url::parse(&scalars::text(tree)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| tree.fault(ENDPOINT_RULE))?;
    let origin = url.origin().ascii_serialization();
    match url.as_str().strip_suffix('/') == Some(&origin) {
        true => Ok(origin),
        false => Err(tree.fault(format!("{ENDPOINT_RULE}, with no user, password or path"))),
    }
}

fn prefix(tree: &Tree) -> Result<String, Fault> {
    match scalars::text(tree)?.trim_end_matches('/') {
        "" => Err(tree.fault("must have a name, such as /capo-boot/demo")),
        prefix => Ok(prefix.to_owned()),
    }
}
