//! Reading certificates, and signing with a CA that Cluster API has made.

use jiff::Timestamp;
use rcgen::{Issuer, PublicKeyData, SignatureAlgorithm, SigningKey};
use rustls::SignatureScheme;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::ParsedCertificate;
use rustls::sign::Signer;

static ALGORITHMS: [(SignatureScheme, &SignatureAlgorithm); 3] = [
    (SignatureScheme::RSA_PKCS1_SHA256, &rcgen::PKCS_RSA_SHA256),
    (
        SignatureScheme::ECDSA_NISTP256_SHA256,
        &rcgen::PKCS_ECDSA_P256_SHA256,
    ),
    (
        SignatureScheme::ECDSA_NISTP384_SHA384,
        &rcgen::PKCS_ECDSA_P384_SHA384,
    ),
];

/// When the first certificate in `pem` runs out.
pub fn expiry(pem: impl AsRef<[u8]>) -> Option<Timestamp> {
    let der = CertificateDer::from_pem_slice(pem.as_ref()).ok()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    Timestamp::from_second(certificate.validity().not_after.timestamp()).ok()
}

/// A CA with its key.
pub struct Authority {
    pub certificate: CertificateDer<'static>,
    /// Its SubjectPublicKeyInfo, in DER.
    pub public_key: Vec<u8>,
    issuer: Issuer<'static, AuthorityKey>,
}

impl Authority {
    /// `None` unless the key is the certificate's.
    pub fn new(certificate_pem: &[u8], key_pem: &[u8]) -> Option<Self> {
        let certificate = CertificateDer::from_pem_slice(certificate_pem).ok()?;
        let parsed = ParsedCertificate::try_from(&certificate).ok()?;
        let public_key = parsed.subject_public_key_info();
        let key = PrivateKeyDer::from_pem_slice(key_pem).ok()?;
        let key = rustls::crypto::ring::sign::any_supported_type(&key).ok()?;
        (key.public_key()? == public_key).then_some(())?;
        let key = ALGORITHMS.iter().find_map(|&(scheme, algorithm)| {
            Some(AuthorityKey {
                signer: key.choose_scheme(&[scheme])?,
                algorithm,
                public_key: rcgen::SubjectPublicKeyInfo::from_der(&public_key).ok()?,
            })
        })?;
        Some(Self {
            public_key: public_key.to_vec(),
            issuer: Issuer::from_ca_cert_der(&certificate, key).ok()?,
            certificate,
        })
    }

    pub fn issuer(&self) -> &Issuer<'static, impl SigningKey> {
        &self.issuer
    }
}

/// Cluster API writes RSA keys as PKCS #1, which rustls can load and rcgen cannot.
struct AuthorityKey {
    signer: Box<dyn Signer>,
    algorithm: &'static SignatureAlgorithm,
    public_key: rcgen::SubjectPublicKeyInfo,
}

impl PublicKeyData for AuthorityKey {
    fn der_bytes(&self) -> &[u8] {
        self.public_key.der_bytes()
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.algorithm
    }
}

impl SigningKey for AuthorityKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let signature = self.signer.sign(message);
        signature.map_err(|_| rcgen::Error::RemoteKeyError)
    }
}
