mod tunnel;

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fs, io};

use hyper_util::client::proxy::matcher::Matcher;
use tempfile::TempDir;
use tokio::process::Command;

pub use self::tunnel::Tunnel;

const HTTPS: [&str; 2] = ["HTTPS_PROXY", "https_proxy"];
const HTTP: [&str; 2] = ["HTTP_PROXY", "http_proxy"];
const EXEMPTIONS: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// The way out for traffic to anything but 127.0.0.1, ours and the children's. By default it is
/// the one that the environment names. No kubeconfig holds it, because kubeconfigs are pivoted.
#[derive(Clone, Default)]
pub struct Egress {
    /// In place of the environment's.
    pub proxy: Option<Proxy>,
    /// CAPO looks up the API endpoint's name itself, even behind a proxy.
    pub name_server: Option<SocketAddr>,
    /// Takes the traffic to a cluster's API, in place of any proxy.
    pub tunnel: Option<Arc<Tunnel>>,
    /// A folder of CAs that the children trust beside the system's.
    pub authorities: Option<Arc<TempDir>>,
}

/// As the three variables have it.
#[derive(Clone, Default)]
pub struct Proxy {
    pub http: String,
    pub https: String,
    pub no_proxy: String,
}

impl Proxy {
    /// A CONNECT proxy that takes everything.
    pub fn at(address: SocketAddr) -> Self {
        Self {
            http: format!("http://{address}"),
            https: format!("http://{address}"),
            no_proxy: String::new(),
        }
    }

    pub(crate) fn of_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let either = |names: [&str; 2]| {
            let mut values = names.into_iter().filter_map(&variable);
            values.find(|it| !it.is_empty()).unwrap_or_default()
        };
        Self {
            http: either(HTTP),
            https: either(HTTPS),
            no_proxy: either(EXEMPTIONS),
        }
    }

    pub(crate) fn matcher(&self) -> Matcher {
        Matcher::builder()
            .https(&self.https)
            .no(&self.no_proxy)
            .build()
    }
}

impl Egress {
    pub fn trust(&mut self, ca_pem: &str) -> io::Result<()> {
        let folder = TempDir::with_prefix("capo-boot-ca-")?;
        fs::write(folder.path().join("ca.pem"), ca_pem)?;
        self.authorities = Some(Arc::new(folder));
        Ok(())
    }

    pub(crate) fn proxy_in_force(&self) -> Proxy {
        let of_environment = || Proxy::of_variables(|name| std::env::var(name).ok());
        self.proxy.clone().unwrap_or_else(of_environment)
    }

    pub(crate) fn direct(&self, command: &mut Command) {
        if let Some(proxy) = &self.proxy {
            command.envs(HTTP.map(|name| (name, &proxy.http)));
            command.envs(HTTPS.map(|name| (name, &proxy.https)));
            command.envs(EXEMPTIONS.map(|name| (name, &proxy.no_proxy)));
        }
        if let Some(tunnel) = &self.tunnel {
            // It applies the exemptions itself, since they must not divert a cluster's traffic.
            command.envs(HTTPS.map(|name| (name, tunnel.url())));
            command.envs(EXEMPTIONS.map(|name| (name, "")));
        }
        if let Some(folder) = &self.authorities {
            let folders = [folder.path().as_os_str(), ":/etc/ssl/certs".as_ref()];
            command.env("SSL_CERT_DIR", folders.join("".as_ref()));
        }
        if let Some(address) = self.name_server {
            command.env("CAPO_BOOT_NAME_SERVER", address.to_string());
        }
    }
}
