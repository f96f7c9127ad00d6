//! The CAs in a control plane's user data, and the certificates that kubeadm makes with them.

use std::sync::Arc;

use capi::certificates;
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, KeyPair};
use rustls::crypto::CryptoProvider;
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use sha2::{Digest, Sha256};
use time::{Duration, OffsetDateTime};
use tokio_rustls::TlsAcceptor;

use super::Error;
use crate::nodes::user_data::UserData;

const CLUSTER_CA: &str = "/etc/kubernetes/pki/ca";
const ETCD_CA: &str = "/etc/kubernetes/pki/etcd/ca";
const LIFETIME: Duration = Duration::days(365);
const BACKDATING: Duration = Duration::minutes(5);

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(crate) struct Authorities {
    pub(super) cluster: Authority,
    /// An external etcd's CA comes without its key.
    pub(super) etcd: Option<Authority>,
}

pub(crate) struct Authority {
    /// Of the public key, as kubeadm pins it.
    pub hash: String,
    ca: certificates::Authority,
}

impl Authorities {
    pub(crate) fn read(data: &UserData) -> Result<Self, Error> {
        let file = |stem: &str, extension: &str| data.file(&format!("{stem}.{extension}"));
        let read = |stem: &'static str| {
            let files = file(stem, "crt").zip(file(stem, "key"));
            let authority = files.and_then(|(certificate, key)| Authority::new(certificate, key));
            authority.ok_or(Error::Authority(stem))
        };
        Ok(Self {
            cluster: read(CLUSTER_CA)?,
            etcd: file(ETCD_CA, "key").map(|_| read(ETCD_CA)).transpose()?,
        })
    }

    pub(super) fn etcd_hash(&self) -> Option<String> {
        self.etcd.as_ref().map(|etcd| etcd.hash.clone())
    }
}

impl Authority {
    /// `None` unless the key is the certificate's.
    pub(crate) fn new(certificate_pem: &str, key_pem: &str) -> Option<Self> {
        let ca = certificates::Authority::new(certificate_pem.as_bytes(), key_pem.as_bytes())?;
        Some(Self {
            hash: format!("sha256:{}", hex::encode(Sha256::digest(&ca.public_key))),
            ca,
        })
    }

    /// Serves with a new certificate, to clients that have one from this CA.
    pub(crate) fn acceptor(
        &self,
        common_name: &str,
        names: Vec<String>,
    ) -> Result<TlsAcceptor, Error> {
        let config = self.server_config(common_name, names);
        Ok(Arc::new(config.map_err(Error::Certificate)?).into())
    }

    fn server_config(
        &self,
        common_name: &str,
        names: Vec<String>,
    ) -> Result<ServerConfig, Failure> {
        let mut params = CertificateParams::new(names)?;
        let now = OffsetDateTime::now_utc();
        params.not_before = now - BACKDATING;
        params.not_after = now + LIFETIME;
        params.distinguished_name = DistinguishedName::new();
        params
            .distinguished_name
            .push(DnType::CommonName, common_name);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, self.ca.issuer())?;

        let mut roots = RootCertStore::empty();
        roots.add(self.ca.certificate.clone())?;
        let clients =
            WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build()?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients)
            .with_single_cert(vec![certificate.into()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(config)
    }
}

#[allow(deprecated, reason = "ring is the only provider in this build")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
