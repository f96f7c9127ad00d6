use std::net::SocketAddr;

use tokio::process::Command;

const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const EXEMPTION_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];

/// The way out for traffic to anything but 127.0.0.1, ours and the children's. By default it is
/// the one that the environment names. No kubeconfig holds it, because kubeconfigs are pivoted.
#[derive(Clone, Debug, Default)]
pub struct Egress {
    /// A CONNECT proxy, which then takes all such traffic.
    pub proxy: Option<SocketAddr>,
    /// CAPO looks up the API endpoint's name itself, even behind a proxy.
    pub name_server: Option<SocketAddr>,
}

impl Egress {
    pub(crate) fn proxy_url(&self) -> Option<String> {
        self.proxy.map(|address| format!("http://{address}"))
    }

    pub(crate) fn direct(&self, command: &mut Command) {
        if let Some(url) = self.proxy_url() {
            command.envs(PROXY_VARIABLES.map(|name| (name, &url)));
            for name in EXEMPTION_VARIABLES {
                command.env_remove(name);
            }
        }
        if let Some(address) = self.name_server {
            command.env("CAPO_BOOT_NAME_SERVER", address.to_string());
        }
    }
}
