//! How registries are reached: proxies, trust and logins.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt};

use reqwest::{Certificate, Client, ClientBuilder, NoProxy};

use crate::Error;
use crate::registry::root_cause;

const USER_AGENT: &str = concat!("capo-boot/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.0/8", "::1"];

/// An empty URL means no proxy for that scheme. Loopback never uses one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Proxy {
    pub http: String,
    pub https: String,
    /// Parted by commas, as in `NO_PROXY`.
    pub no_proxy: String,
}

#[derive(Clone, Debug, Default)]
pub struct Access {
    /// `None` means the environment's.
    pub proxy: Option<Proxy>,
    /// Trusted beside the system's roots.
    pub ca_pems: Vec<String>,
    /// Docker's `config.json`, which need not exist. `None` means no logins.
    pub docker_config: Option<PathBuf>,
}

impl Access {
    pub(crate) fn client(&self) -> Result<Client, Error> {
        // reqwest takes the process's provider. An error means that there is one already.
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let bad_trust = |error| Error::BadSetting {
            setting: "a CA certificate",
            problem: root_cause(error),
        };
        // Redirects are followed, since blobs live on CDNs. reqwest drops the login on the way.
        let mut builder = Client::builder()
            .user_agent(USER_AGENT)
            .referer(false)
            .connect_timeout(CONNECT_TIMEOUT)
            .no_proxy();
        for pem in &self.ca_pems {
            let certificates = Certificate::from_pem_bundle(pem.as_bytes()).map_err(bad_trust)?;
            builder = builder.tls_certs_merge(certificates);
        }
        let proxy = self.proxy.clone().unwrap_or_else(Proxy::from_environment);
        proxy.apply(builder)?.build().map_err(bad_trust)
    }
}

impl Proxy {
    fn from_environment() -> Self {
        let variable = |name: &str| {
            let spellings = [name.to_owned(), name.to_ascii_lowercase()];
            let mut values = spellings.into_iter().filter_map(|name| env::var(name).ok());
            values.find(|value| !value.is_empty()).unwrap_or_default()
        };
        Self {
            http: variable("HTTP_PROXY"),
            https: variable("HTTPS_PROXY"),
            no_proxy: variable("NO_PROXY"),
        }
    }

    fn apply(&self, mut builder: ClientBuilder) -> Result<ClientBuilder, Error> {
        let exceptions: Vec<_> = self
            .no_proxy
            .split(',')
            .map(exception)
            .chain(LOOPBACK)
            .collect();
        if exceptions.contains(&"*") {
            return Ok(builder);
        }
        let proxies = [
            (!self.http.is_empty()).then(|| reqwest::Proxy::http(&self.http)),
            (!self.https.is_empty()).then(|| reqwest::Proxy::https(&self.https)),
        ];
        for proxy in proxies.into_iter().flatten() {
            let proxy = proxy.map_err(|_| Error::BadSetting {
                setting: "the proxy",
                problem: "it is not a URL".to_owned(),
            })?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&exceptions.join(","))));
        }
        Ok(builder)
    }
}

/// Go's `*.DOMAIN` and `HOST:PORT`, as nearly as reqwest can match them.
fn exception(entry: &str) -> &str {
    let entry = entry.trim();
    let entry = entry.strip_prefix("*.").unwrap_or(entry);
    match entry.split_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => entry,
    }
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

// The URLs may hold passwords.
impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy")
            .field("no_proxy", &self.no_proxy)
            .finish_non_exhaustive()
    }
}
