//! One cloud's credentials, resolved to the form that CAPO reads from a Secret.

mod auth;
mod auth_keys;
mod document;
mod entry;
mod environment;
mod error;
mod search;

use std::collections::BTreeMap;
use std::path::Path;

use secrecy::SecretString;
use url::Url;

use self::auth::Auth;
use self::entry::Reader;
pub use self::error::CredentialsError;
use self::error::Place;

/// Where to look for credentials.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The cluster's directory, whose `clouds.yaml` comes before any other.
    pub dir: &'a Path,
    /// The cloud that the user named, which comes before `OS_CLOUD`.
    pub cloud: Option<&'a str>,
    pub environment: &'a BTreeMap<String, String>,
}

/// Everything needed to reach one project in one region. `Debug` shows no secret.
#[derive(Clone, Debug)]
pub struct Credentials {
    source: String,
    cloud_name: String,
    pub(crate) auth: Auth,
    region: Option<String>,
    pub(crate) interface: &'static str,
    ca_pem: Option<String>,
    verifies_tls: bool,
}

impl Credentials {
    /// Reads the first `clouds.yaml` found or, with none, the `OS_*` variables.
    pub fn resolve(search: &Search<'_>) -> Result<Self, CredentialsError> {
        Self::resolve_preferring(search, None)
    }

    /// Unless the user chose a cloud, the one named `preferred` is taken if the file has it.
    pub fn resolve_preferring(
        search: &Search<'_>,
        preferred: Option<&str>,
    ) -> Result<Self, CredentialsError> {
        let found = search::find(search, preferred)?;
        let reader = Reader::Sdk(search.environment);
        entry::read(&found.entry, reader, found.name, found.source)
    }

    /// Reads the `clouds.yaml` and `cacert` keys of a Secret that CAPO will get unchanged.
    pub fn from_secret(
        clouds_yaml: &str,
        cloud: &str,
        ca_pem: Option<&str>,
    ) -> Result<Self, CredentialsError> {
        let place = Place::named("the Secret's clouds.yaml");
        let clouds = search::clouds_of(&document::parse(clouds_yaml, &place)?)?;
        let (name, entry) = search::choose(&clouds, Some(cloud))?;
        let source = format!("cloud {name} of a Secret in the manifests");
        let mut credentials = entry::read(&entry, Reader::Capo, name, source)?;
        // CAPO trusts the system's roots when the key holds no certificate.
        credentials.ca_pem = ca_pem.and_then(entry::certificates_in);
        Ok(credentials)
    }

    /// Where they came from, for people: "cloud lab of /path/clouds.yaml".
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The entry's name in `clouds.yaml`; `openstack` for `OS_*` variables.
    pub fn cloud_name(&self) -> &str {
        &self.cloud_name
    }

    /// Keystone's URL, as the user wrote it.
    pub fn auth_url(&self) -> &str {
        self.auth.url()
    }

    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    /// The private CA's certificates, which replace the system's roots.
    pub fn ca_pem(&self) -> Option<&str> {
        self.ca_pem.as_deref()
    }

    pub fn verifies_tls(&self) -> bool {
        self.verifies_tls
    }

    pub(crate) fn keystone_url(&self) -> &Url {
        &self.auth.keystone_url
    }

    /// A `clouds.yaml` with this one cloud, under the given name, that refers to no other file.
    pub fn clouds_yaml(&self, cloud_name: &str) -> SecretString {
        let mut lines = vec![
            "clouds:".to_owned(),
            format!("  {}:", quoted(cloud_name)),
            format!("    auth_type: {}", self.auth.auth_type()),
            "    auth:".to_owned(),
        ];
        for (key, value) in self.auth.entries() {
            lines.push(format!("      {key}: {}", quoted(value)));
        }
        if let Some(region) = &self.region {
            lines.push(format!("    region_name: {}", quoted(region)));
        }
        lines.push(format!("    interface: {}", self.interface));
        if self.interface != "public" {
            // The only one of the two keys that CAPO reads.
            lines.push(format!("    endpoint_type: {}", self.interface));
        }
        if !self.verifies_tls {
            lines.push("    verify: false".to_owned());
        }
        lines.push("    identity_api_version: \"3\"\n".to_owned());
        lines.join("\n").into()
    }
}

/// Always quoted, since Go, Python and YAML 1.2 disagree on which bare words are text.
fn quoted(text: &str) -> String {
    let escaped: String = text
        .chars()
        .map(|character| match character {
            '"' | '\\' => format!("\\{character}"),
            ' '..='~' => character.to_string(),
            _ => format!("\\U{:08x}", u32::from(character)),
        })
        .collect();
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests;
