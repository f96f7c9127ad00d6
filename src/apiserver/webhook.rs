//! Calls to admission and conversion webhooks.

pub(crate) mod admission;
mod client;
pub(crate) mod configuration;
mod services;
mod validate;
mod verdict;

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use url::{Host, Url};

pub(crate) use client::Client;
pub use services::{Service, Services};
pub(crate) use validate::{validate_client, validate_review_versions};

use crate::status::{Result, Status};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const REVIEW_VERSIONS: [&str; 2] = ["v1", "v1beta1"];
const HTTPS_PORT: u16 = 443;
const PLAIN_URL: &str = "url must be https, with no user, query or fragment";
const ONE_WAY: &str = "exactly one of url or service is required";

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
