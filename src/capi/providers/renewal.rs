//! Replaces webhook certificates of ours before they run out.

use embedded::{PROVIDERS, Provider};
use jiff::{SignedDuration, Timestamp};

use super::certificate::Request;
use super::{ProviderError, components, inventory};
use crate::object::Known;
use crate::{ApiClient, certificates};

/// `up` may be run only once a year.
const MARGIN: SignedDuration = SignedDuration::from_hours(2 * 365 * 24);
const CERT_MANAGERS_MARK: &str = "cert-manager.io/certificate-name";

/// A certificate that is due.
pub struct Renewal {
    pub expiry: Timestamp,
    provider: &'static Provider,
    request: Request,
    old: Vec<u8>,
}

/// Those that cert-manager has taken over are left to it.
pub async fn renewals(api: &ApiClient) -> Result<Vec<Renewal>, ProviderError> {
    let mut due = Vec::new();
    for provider in &PROVIDERS {
        let request = Request::find(provider, &provider.components()?)?;
        let secret = api.secret(request.namespace, &request.secret_name).await?;
        let ours = secret.filter(|secret| {
            let mut annotations = secret.metadata.annotations.iter().flatten();
            annotations.all(|(name, _)| name != CERT_MANAGERS_MARK)
        });
        if let Some(old) = ours.and_then(|secret| secret.data?.remove("tls.crt"))
            && let Some(expiry) = certificates::expiry(&old.0)
            && expiry.duration_since(Timestamp::now()) < MARGIN
        {
            due.push(Renewal {
                expiry,
                provider,
                request,
                old: old.0,
            });
        }
    }
    Ok(due)
}

impl Renewal {
    pub fn provider(&self) -> &'static str {
        self.provider.name
    }

    /// Both certificates are trusted before the new one is served, so a kill breaks nothing.
    pub async fn carry_out(&self, api: &ApiClient) -> Result<(), ProviderError> {
        let (certificate, key) = self.request.self_signed()?;
        let trusted = certificate.clone() + &String::from_utf8_lossy(&self.old);
        let selector = inventory::selector(self.provider);
        let kinds = components::WEBHOOK_KINDS.into_iter();
        for kind in kinds.chain([Known::CustomResourceDefinition]) {
            api.edit_all(kind, &selector, |object| {
                components::trust(object, trusted.as_bytes())
            })
            .await?;
        }
        Ok(api
            .apply(&self.request.secret(&trusted, &certificate, &key))
            .await?)
    }
}
