//! Webhook certificates of our own, in place of the ones that cert-manager would issue.

use embedded::Provider;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair};
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime};

use super::ProviderError;
use crate::ApiClient;
use crate::object::{items, text};

/// Ten years with their leap days, because only a later `up` renews them.
const LIFETIME: Duration = Duration::days(3653);
/// Allows for nodes whose clocks are behind ours.
const BACKDATING: Duration = Duration::days(1);

/// What a provider's cert-manager Certificate asks for.
pub(super) struct Request {
    pub(super) namespace: &'static str,
    pub(super) secret_name: String,
    pub(super) dns_names: Vec<String>,
}

impl Request {
    pub(super) fn find(provider: &Provider, components: &[Value]) -> Result<Self, ProviderError> {
        let certificate = components.iter().find(|c| c["kind"] == "Certificate");
        let request = certificate.and_then(|certificate| {
            let names = items(certificate, "/spec/dnsNames").iter();
            Some(Self {
                namespace: provider.namespace,
                secret_name: text(certificate, "/spec/secretName")?.to_owned(),
                dns_names: names.filter_map(Value::as_str).map(Into::into).collect(),
            })
        });
        request.ok_or(ProviderError::NoCertificate(provider.name))
    }

    /// Creates the Secret unless it exists, since running pods serve that one. Returns the CA.
    pub(super) async fn fulfil(&self, api: &ApiClient) -> Result<Vec<u8>, ProviderError> {
        let existing = api.secret(self.namespace, &self.secret_name).await?;
        if let Some(ca) = existing.and_then(|secret| secret.data?.remove("ca.crt")) {
            return Ok(ca.0);
        }
        let (certificate, key) = self.self_signed()?;
        api.apply(&self.secret(&certificate, &certificate, &key))
            .await?;
        Ok(certificate.into_bytes())
    }

    pub(super) fn secret(&self, trusted: &str, certificate: &str, key: &str) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": self.secret_name, "namespace": self.namespace},
            "type": "kubernetes.io/tls",
            "stringData": {"ca.crt": trusted, "tls.crt": certificate, "tls.key": key},
        })
    }

    /// Self-signed, as upstream's Issuer makes it, so there is no CA key to guard.
    pub(super) fn self_signed(&self) -> Result<(String, String), rcgen::Error> {
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let mut params = CertificateParams::new(self.dns_names.clone())?;
        let now = OffsetDateTime::now_utc();
        params.not_before = now - BACKDATING;
        params.not_after = now + LIFETIME;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params
            .distinguished_name
            .push(DnType::CommonName, self.namespace);
        Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
    }
}
