//! The Secret that the cloud controller and the CSI driver mount at /etc/config.

use openstack::Credentials;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::catalogue;
use crate::identity::DEFAULT_CLOUD;
use crate::{Site, secret};

pub(super) fn secret(namespace: &str, site: &Site, credentials: &Credentials) -> Value {
    let clouds = credentials.clouds_yaml(DEFAULT_CLOUD);
    let settings = cloud_conf(site, credentials);
    let entries = [
        ("clouds.yaml", clouds.expose_secret()),
        ("cloud.conf", &settings),
    ];
    let ca = credentials.ca_pem().map(|pem| ("cacert", pem));
    let mut document = secret::new(
        "cloud-config",
        entries.into_iter().chain(ca),
        &catalogue::origin(),
    );
    document.tree.put("metadata.namespace", namespace);
    document.tree.to_value()
}

fn cloud_conf(site: &Site, credentials: &Credentials) -> String {
    let mut lines = vec![
        "[Global]".to_owned(),
        "use-clouds=true".to_owned(),
        "clouds-file=/etc/config/clouds.yaml".to_owned(),
        format!("cloud={DEFAULT_CLOUD}"),
    ];
    if credentials.ca_pem().is_some() {
        lines.push("ca-file=/etc/config/cacert".to_owned());
    }
    if !credentials.verifies_tls() {
        lines.push("tls-insecure=true".to_owned());
    }
    if let Some(name) = &site.network_name {
        lines.push("[Networking]".to_owned());
        lines.push(format!("internal-network-name={}", quoted(name)));
    }
    lines.push("[LoadBalancer]".to_owned());
    if !site.has_load_balancers {
        // Otherwise the cloud controller exits.
        lines.push("enabled=false".to_owned());
    } else if let Some(id) = &site.external_network_id {
        lines.push(format!("floating-network-id={}", quoted(id)));
    }
    lines.push("[BlockStorage]".to_owned());
    lines.push("ignore-volume-az=true\n".to_owned());
    lines.join("\n")
}

/// In gcfg's syntax, where a bare `;` or `#` would start a comment.
fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n"))
}
