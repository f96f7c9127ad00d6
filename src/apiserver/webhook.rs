//! Calls to admission and conversion webhooks.

pub(crate) mod admission;
mod client;
pub(crate) mod configuration;
mod verdict;

use std::collections::HashSet;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::BoxFuture;
use machinery::field::{Error, ErrorKind, Path};
use machinery::schema::NameRule;
use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

pub(crate) use client::Client;

use crate::object::text;
use crate::status::{Result, Status};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const REVIEW_VERSIONS: [&str; 2] = ["v1", "v1beta1"];
const HTTPS_PORT: u16 = 443;
const PLAIN_URL: &str = "url must be https, with no user, query or fragment";
const ONE_WAY: &str = "exactly one of url or service is required";

/// The way to a webhook that names a Service.
pub trait Services: Send + Sync {
    /// Where the Service listens now. This is asked before every call, and may wait for a program
    /// that is starting: the webhook's timeout bounds it. The certificate found there must be valid
    /// for `NAME.NAMESPACE.svc`.
    fn address(
        &self,
        namespace: &str,
        name: &str,
        port: u16,
    ) -> BoxFuture<'_, io::Result<SocketAddr>>;

    /// Whether to call a webhook whose Service is in `namespace`, or, with `None`, one that has a
    /// URL. An admission webhook out of reach is passed over, and a conversion by one fails.
    fn is_in_reach(&self, _namespace: Option<&str>) -> bool {
        true
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClientConfig {
    url: Option<String>,
    service: Option<ServiceReference>,
    #[serde(default)]
    ca_bundle: String,
}

#[derive(Deserialize)]
struct ServiceReference {
    namespace: String,
    name: String,
    port: u16,
    #[serde(default)]
    path: String,
}

pub(crate) struct Endpoint {
    peer: Peer,
    path: String,
    review_version: &'static str,
    timeout: Duration,
}

/// Endpoints with the same peer share connections.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Peer {
    /// What its certificate must be valid for.
    host: String,
    port: u16,
    /// Namespace and name. Without it, `host` is dialled.
    service: Option<(String, String)>,
    ca_pem: Vec<u8>,
}

impl Endpoint {
    pub(crate) fn new(
        config: ClientConfig,
        review_versions: &[String],
        timeout: Duration,
    ) -> Result<Self> {
        let (peer, path) = config.locate().map_err(Status::internal)?;
        let review_version = choose_review_version(review_versions.iter().map(String::as_str))
            .ok_or_else(|| Status::internal("the webhook takes no known review version"))?;
        Ok(Self {
            peer,
            path,
            review_version,
            timeout,
        })
    }
}

impl ClientConfig {
    fn locate(self) -> Result<(Peer, String), &'static str> {
        let ca_pem = BASE64_STANDARD.decode(&self.ca_bundle);
        let ca_pem = ca_pem.map_err(|_| "caBundle must be base64")?;
        let (host, port, service, path) = match (self.url, self.service) {
            (Some(url), None) => {
                let (host, port, path) = split_url(&url).ok_or(PLAIN_URL)?;
                (host, port, None, path)
            }
            (None, Some(service)) => (
                format!("{}.{}.svc", service.name, service.namespace),
                service.port,
                Some((service.namespace, service.name)),
                service.path,
            ),
            _ => return Err(ONE_WAY),
        };
        let peer = Peer {
            host,
            port,
            service,
            ca_pem,
        };
        Ok((peer, format!("/{}", path.trim_start_matches('/'))))
    }
}

fn split_url(text: &str) -> Option<(String, u16, String)> {
    let url = Url::parse(text).ok()?;
    let plain = url.username().is_empty()
        && url.password().is_none()
        && url.query().is_none()
        && url.fragment().is_none();
    let host = match url.host()? {
        Host::Ipv6(address) => address.to_string(),
        host => host.to_string(),
    };
    let port = url.port().unwrap_or(HTTPS_PORT);
    (plain && url.scheme() == "https").then(|| (host, port, url.path().to_owned()))
}

fn choose_review_version<'a>(mut offered: impl Iterator<Item = &'a str>) -> Option<&'static str> {
    offered.find_map(|version| REVIEW_VERSIONS.into_iter().find(|known| *known == version))
}

pub(crate) fn validate_client(config: &Value, at: &Path) -> Vec<Error> {
    match (config["url"].as_str(), &config["service"]) {
        (Some(url), Value::Null) => {
            // The value may hold a password.
            let invalid = || Error::new(ErrorKind::Invalid, at.field("url"), PLAIN_URL);
            Vec::from_iter(split_url(url).is_none().then(invalid))
        }
        (None, service @ Value::Object(_)) => validate_service(service, &at.field("service")),
        _ => vec![Error::required(at.clone(), ONE_WAY)],
    }
}

fn validate_service(service: &Value, at: &Path) -> Vec<Error> {
    let names = ["name", "namespace"].into_iter();
    let missing = names.filter(|name| text(service, name).is_empty());
    let mut errors = Vec::from_iter(missing.map(|name| Error::required(at.field(name), "")));
    if !matches!(service["port"].as_u64(), Some(1..=65535)) {
        let detail = "must be between 1 and 65535, inclusive";
        errors.push(Error::invalid(at.field("port"), &service["port"], detail));
    }
    let mut segments = text(service, "path").split_terminator('/');
    let is_name = |segment| NameRule::DnsSubdomain.check(segment).is_empty();
    if !(segments.next().is_none_or(str::is_empty) && segments.all(is_name)) {
        let detail = "must be DNS names, each after a '/'";
        errors.push(Error::invalid(at.field("path"), &service["path"], detail));
    }
    errors
}

pub(crate) fn validate_review_versions(versions: &[Value], at: &Path) -> Vec<Error> {
    let detail = "must include at least one of v1, v1beta1";
    if versions.is_empty() {
        return vec![Error::required(at.clone(), detail)];
    }
    let mut errors = Vec::new();
    let mut seen = HashSet::new();
    for (index, version) in versions.iter().enumerate() {
        let mut faults = NameRule::Dns1035Label.check(version.as_str().unwrap_or_default());
        faults.extend((!seen.insert(version)).then(|| "duplicate version".to_owned()));
        errors.extend(
            faults
                .into_iter()
                .map(|fault| Error::invalid(at.index(index), version, fault)),
        );
    }
    if choose_review_version(versions.iter().filter_map(Value::as_str)).is_none() {
        errors.push(Error::invalid(at.clone(), &versions.into(), detail));
    }
    errors
}
