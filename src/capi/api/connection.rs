//! From a kubeconfig to a connection. kube's own way refuses a `NO_PROXY` that Go and curl accept.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use kube::config::Kubeconfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::Egress;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Reads a kubeconfig with one cluster and one user, as ours and Cluster API's are, and as
/// [`crate::kubeconfig::read`] makes any other.
pub(super) fn config(kubeconfig: &str, egress: &Egress) -> Option<kube::Config> {
    let mut kubeconfig = Kubeconfig::from_yaml(kubeconfig).ok()?;
    let cluster = kubeconfig.clusters.pop()?.cluster?;

    let mut config = kube::Config::new(cluster.server?.parse().ok()?);
    if let Some(authority) = cluster.certificate_authority_data {
        let pem = BASE64_STANDARD.decode(authority).ok()?;
        let roots = CertificateDer::pem_slice_iter(&pem).map(|root| Some(root.ok()?.to_vec()));
        config.root_cert = Some(roots.collect::<Option<_>>()?);
    }
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify == Some(true);
    config.tls_server_name = cluster.tls_server_name;
    config.auth_info = kubeconfig.auth_infos.pop()?.auth_info?;
    config.proxy_url = match cluster.proxy_url {
        Some(url) => Some(url.parse().ok()?),
        None => proxy(&config.cluster_url, egress),
    };
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.default_retry = false;
    Some(config)
}

fn proxy(server: &Uri, egress: &Egress) -> Option<Uri> {
    if server.host() == Some("127.0.0.1") {
        return None;
    }
    if let Some(tunnel) = &egress.tunnel {
        tunnel.carry(server);
        return tunnel.url().parse().ok();
    }
    let proxy = egress.proxy_in_force();
    proxy.matcher().intercept(server)?;
    // The matcher's own URL has lost the user and password.
    let scheme = if proxy.https.contains("://") {
        ""
    } else {
        "http://"
    };
    format!("{scheme}{}", proxy.https).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(server: &str, no_proxy: &str) -> Option<String> {
        let variable = |name: &str| match name {
            "https_proxy" => Some("me:secret@proxy.example.org:3128".to_owned()),
            "NO_PROXY" => Some(no_proxy.to_owned()),
            _ => None,
        };
        let egress = Egress {
            proxy: Some(crate::Proxy::of_variables(variable)),
            ..Egress::default()
        };
        let proxy = proxy(&server.parse().unwrap(), &egress);
        proxy.map(|url| url.to_string())
    }

    #[test]
    fn a_sloppy_list_of_exemptions_is_understood() {
        let sloppy = "localhost,,[::1], <local>, 192.0.2.0/24,";
        assert_eq!(proxy_for("https://192.0.2.7:6443", sloppy), None);
        assert_eq!(
            proxy_for("https://198.51.100.7:6443", sloppy).unwrap(),
            "http://me:secret@proxy.example.org:3128/"
        );
    }

    #[test]
    fn the_local_server_is_never_proxied() {
        assert_eq!(proxy_for("https://127.0.0.1:4000", ""), None);
    }
}
