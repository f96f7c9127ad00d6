//! When a cluster's certificates and credentials run out.

use base64::prelude::{BASE64_STANDARD, Engine};
use capi::observe::{Group, Picture};
use capi::{ApiClient, certificates};
use jiff::Timestamp;
use serde::Serialize;

use super::vantage::{Vantage, attempt};

#[derive(Debug, Serialize)]
pub struct Expiry {
    pub what: &'static str,
    pub expires: Timestamp,
}

/// The soonest comes first. What has no end, or cannot be seen, is left out.
pub(super) async fn all(vantage: &Vantage, picture: &Picture) -> Vec<Expiry> {
    let machines = picture.machines.iter();
    let control_plane = machines.filter_map(|it| it.certificates_expire).min();
    let admin = vantage.kubeconfig.as_deref();
    let mut all = vec![
        ("admin kubeconfig", admin.and_then(capi::kubeconfig::expiry)),
        ("control plane's certificates", control_plane),
    ];
    if let Some(cloud) = &vantage.cloud {
        let expiry = attempt(cloud.credential_expiry()).await.ok().flatten();
        all.push(("application credential", expiry));
    }
    if let Some((_, api)) = &vantage.management {
        let names = ["ca", "etcd", "proxy"].map(|it| format!("{}-{it}", vantage.cluster.name));
        let is_authority = |name: &str| names.iter().any(|it| it == name);
        let authorities = soonest(api, &vantage.cluster.namespace, is_authority).await;
        let mut webhooks = Vec::new();
        for provider in &embedded::PROVIDERS {
            webhooks.extend(soonest(api, provider.namespace, |it| it.contains("webhook")).await);
        }
        all.push(("cluster's CAs", authorities));
        all.push((
            "providers' webhook certificates",
            webhooks.into_iter().min(),
        ));
    }
    let known = all.into_iter().filter_map(|(what, expires)| {
        let expires = expires?;
        Some(Expiry { what, expires })
    });
    let mut known = Vec::from_iter(known);
    known.sort_by_key(|expiry| expiry.expires);
    known
}

async fn soonest(
    api: &ApiClient,
    namespace: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Option<Timestamp> {
    let secrets = attempt(Group::Secrets.read(api, Some(namespace))).await;
    let ends = secrets.iter().flatten().filter_map(|secret| {
        is_wanted(secret["metadata"]["name"].as_str()?).then_some(())?;
        let pem = BASE64_STANDARD.decode(secret["data"]["tls.crt"].as_str()?);
        certificates::expiry(pem.ok()?)
    });
    ends.min()
}
