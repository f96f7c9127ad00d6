//! A certificate authority, and the certificates that it issues.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};
use time::{Duration, OffsetDateTime};

use crate::Error;

const FILE_NAME: &str = "ca.json";
const FORMAT_VERSION: u32 = 1;
const LIFETIME: Duration = Duration::days(3653);
/// Certificates start this early, for peers whose clocks are behind.
const BACKDATING: Duration = Duration::days(1);

/// A certificate authority. It and its certificates last ten years.
#[derive(Clone)]
pub struct Pki {
    certificate_pem: Arc<str>,
    issuer: Arc<Issuer<'static, KeyPair>>,
}

/// A certificate with its private key.
#[derive(Clone)]
pub struct Issued {
    pub certificate_pem: String,
    pub key_pem: String,
}

#[derive(Serialize, Deserialize)]
struct SavedAuthority {
    version: u32,
    certificate: String,
    key: String,
}

impl Pki {
    /// Makes an authority that lives only in memory.
    pub fn generate() -> Result<Self, Error> {
        let key = generate_key()?;
        let certificate = authority_params().self_signed(&key)?;
        Ok(Self::new(&certificate.pem(), key))
    }

    /// Loads the authority kept in `dir`, or makes one and keeps it there with mode 0600.
    pub fn load_or_create(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(FILE_NAME);
        let failed = |source| Error::AuthorityFile {
            path: path.clone(),
            source,
        };
        match fs::read(&path) {
            Ok(bytes) => Self::parse(&bytes).ok_or(Error::AuthorityUnreadable { path }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let pki = Self::generate()?;
                pki.save(dir).map_err(failed)?;
                Ok(pki)
            }
            Err(error) => Err(failed(error)),
        }
    }

    pub fn ca_pem(&self) -> &str {
        &self.certificate_pem
    }

    /// Issues a serving certificate for host names and IP addresses.
    pub fn issue_server(&self, names: &[String]) -> Result<Issued, Error> {
        let mut params = params_for("capo-boot server");
        params.subject_alt_names = CertificateParams::new(names)?.subject_alt_names;
        self.issue(params, ExtendedKeyUsagePurpose::ServerAuth)
    }

    pub fn issue_client(&self, user: &str) -> Result<Issued, Error> {
        self.issue(params_for(user), ExtendedKeyUsagePurpose::ClientAuth)
    }

    fn issue(
        &self,
        mut params: CertificateParams,
        purpose: ExtendedKeyUsagePurpose,
    ) -> Result<Issued, Error> {
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![purpose];
        params.use_authority_key_identifier_extension = true;
        let key = generate_key()?;
        Ok(Issued {
            certificate_pem: params.signed_by(&key, &self.issuer)?.pem(),
            key_pem: key.serialize_pem(),
        })
    }

    fn new(certificate_pem: &str, key: KeyPair) -> Self {
        Self {
            certificate_pem: certificate_pem.into(),
            issuer: Arc::new(Issuer::new(authority_params(), key)),
        }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let saved: SavedAuthority = serde_json::from_slice(bytes).ok()?;
        let key = KeyPair::from_pem(&saved.key).ok()?;
        (saved.version == FORMAT_VERSION).then(|| Self::new(&saved.certificate, key))
    }

    fn save(&self, dir: &Path) -> io::Result<()> {
        let saved = SavedAuthority {
            version: FORMAT_VERSION,
            certificate: self.certificate_pem.to_string(),
            key: self.issuer.key().serialize_pem(),
        };
        fs::create_dir_all(dir)?;
        // A temporary file has mode 0600 from the start.
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(&serde_json::to_vec(&saved)?)?;
        file.as_file().sync_all()?;
        file.persist(dir.join(FILE_NAME))?;
        Ok(())
    }
}

/// P-256, whose handshakes are much faster than those of the default, P-384.
fn generate_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn params_for(common_name: &str) -> CertificateParams {
    let now = OffsetDateTime::now_utc();
    let mut params = CertificateParams::default();
    params.not_before = now - BACKDATING;
    params.not_after = now + LIFETIME;
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params
}

fn authority_params() -> CertificateParams {
    let mut params = params_for("capo-boot authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params
}

impl fmt::Debug for Pki {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pki").finish_non_exhaustive()
    }
}

impl fmt::Debug for Issued {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Issued").finish_non_exhaustive()
    }
}
