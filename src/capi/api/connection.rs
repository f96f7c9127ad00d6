//! From a kubeconfig to a connection. kube's own way refuses a `NO_PROXY` that Go and curl accept.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use kube::config::Kubeconfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::watch;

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

/// A client that drops its connections after an error of the server's. Behind a load balancer
/// they may all lead to an API server that has just joined, and cannot reach a webhook yet.
pub(super) fn client(config: kube::Config) -> Result<kube::Client, kube::Error> {
    let namespace = config.default_namespace.clone();
    let current = watch::Sender::new(kube::Client::try_from(config.clone())?);
    let shared = Arc::new((config, current));
    let service = tower::service_fn(move |request| {
        let shared = shared.clone();
        async move {
            let (config, current) = &*shared;
            let client = current.borrow().clone();
            let response = client.send(request).await?;
            if response.status().is_server_error() {
                current.send_replace(config.clone().try_into()?);
            }
            Ok::<_, kube::Error>(response)
        }
    });
    Ok(kube::Client::new(service, namespace))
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
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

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

    /// Only the first connection leads to a server that fails.
    #[tokio::test]
    async fn a_failing_server_is_left_and_a_sound_one_is_kept() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            for status in [500, 200, 204] {
                let mut stream = BufReader::new(listener.accept().await.unwrap().0).lines();
                tokio::spawn(async move {
                    let answer = format!("HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n");
                    while let Ok(Some(line)) = stream.next_line().await {
                        if line.is_empty() {
                            stream.get_mut().write_all(answer.as_bytes()).await.unwrap();
                        }
                    }
                });
            }
        });
        let client = client(kube::Config::new(url.parse().unwrap())).unwrap();
        for expected in [500, 200, 200] {
            let request = http::Request::get("/").body(Vec::new().into()).unwrap();
            assert_eq!(client.send(request).await.unwrap().status(), expected);
        }
    }

    #[test]
    fn the_local_server_is_never_proxied() {
        assert_eq!(proxy_for("https://127.0.0.1:4000", ""), None);
    }
}
