//! One cloud's credentials, resolved to the form that CAPO reads from a Secret.

mod auth;
mod auth_keys;
mod clouds;
mod document;
mod entry;
mod environment;
mod error;
mod search;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use secrecy::SecretString;
use serde_json::Value;
use url::Url;

use self::auth::Auth;
use self::clouds::{Chosen, Clouds, DEFAULT_CLOUD};
pub use self::entry::certificates_in;
use self::environment::Variables;
pub use self::error::CredentialsError;
use self::error::Place;
use crate::Route;

/// Where to look for credentials.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The cluster's directory, whose `clouds.yaml` comes before any other.
    pub dir: &'a Path,
    /// The cloud that the user named, which comes before `OS_CLOUD`.
    pub cloud: Option<&'a str>,
    pub environment: &'a BTreeMap<String, String>,
}

/// What the cluster's own files say about its credentials.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// Unless the user chose a cloud, this one is taken if it is there.
    pub preferred_cloud: Option<&'a str>,
    /// In place of `clouds.yaml`: what it would have under `clouds`, with all scalars as text.
    pub clouds: Option<&'a Value>,
    /// In place of any `cacert`.
    pub ca_pem: Option<&'a str>,
}

/// All that credentials were read from.
struct Supply {
    /// `None` for an openrc's variables.
    clouds: Option<Clouds>,
    /// `None` for a Secret, which is read as CAPO reads it.
    variables: Option<Variables>,
    ca_pem: Option<String>,
}

impl fmt::Debug for Supply {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Supply").finish_non_exhaustive()
    }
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
    supply: Arc<Supply>,
    pub(crate) route: Route,
}

impl Credentials {
    /// Reads the first `clouds.yaml` found, or an openrc's `OS_*` variables.
    pub fn resolve(search: &Search<'_>) -> Result<Self, CredentialsError> {
        Self::resolve_with(search, &Hints::default())
    }

    pub fn resolve_with(search: &Search<'_>, hints: &Hints<'_>) -> Result<Self, CredentialsError> {
        let named = search.cloud.filter(|name| !name.is_empty());
        let named = named.or_else(|| environment::get(search.environment, "OS_CLOUD"));
        let ca_pem = hints.ca_pem.map(|pem| {
            let fault = || Place::named("cloudCACert").error("holds no certificate in PEM form");
            entry::certificates_in(pem).ok_or_else(fault)
        });
        let supply = Arc::new(Supply {
            clouds: search::find(search, hints, named.is_some())?,
            variables: Some(search.environment.clone()),
            ca_pem: ca_pem.transpose()?,
        });
        let is_listed = |name: &&str| {
            let clouds = supply.clouds.as_ref();
            clouds.is_some_and(|clouds| clouds.listed.get(name).is_some())
        };
        Self::of(&supply, named.or(hints.preferred_cloud.filter(is_listed)))
    }

    /// Reads the `clouds.yaml` and `cacert` keys of a Secret that CAPO will get unchanged.
    pub fn from_secret(
        clouds_yaml: &str,
        cloud: &str,
        ca_pem: Option<&str>,
    ) -> Result<Self, CredentialsError> {
        let place = Place::named("the Secret's clouds.yaml");
        let listed = Clouds::listed_in(&document::parse(clouds_yaml, &place)?)?;
        let supply = Supply {
            clouds: Some(Clouds {
                listed,
                secure: None,
            }),
            variables: None,
            // CAPO trusts the system's roots when the key holds no certificate.
            ca_pem: ca_pem.and_then(entry::certificates_in),
        };
        Self::of(&Arc::new(supply), Some(cloud))
    }

    /// Another cloud of the same files, or of the same Secret.
    pub fn sibling(&self, cloud: &str) -> Result<Self, CredentialsError> {
        Ok(Self::of(&self.supply, Some(cloud))?.by(self.route.clone()))
    }

    /// A `cacert` replaces all other roots, so the route's CAs join it.
    pub fn by(mut self, route: Route) -> Self {
        if let Some(own) = self
            .ca_pem
            .as_mut()
            .filter(|it| !it.contains(&route.ca_pem))
        {
            *own += &route.ca_pem;
        }
        Self { route, ..self }
    }

    /// For downloads from elsewhere, which trust the cloud's CA too.
    pub fn route(&self) -> Route {
        Route {
            ca_pem: self
                .ca_pem
                .clone()
                .unwrap_or_else(|| self.route.ca_pem.clone()),
            proxy: self.route.proxy.clone(),
        }
    }

    fn of(supply: &Arc<Supply>, wanted: Option<&str>) -> Result<Self, CredentialsError> {
        let openrc = || environment::entry(supply.variables.as_ref()?);
        let chosen = match (&supply.clouds, wanted.is_none().then(openrc).flatten()) {
            (Some(clouds), _) => clouds.choose(wanted)?,
            (None, Some(entry)) => Chosen {
                name: DEFAULT_CLOUD.to_owned(),
                entry,
                source: environment::SOURCE.to_owned(),
            },
            (None, None) => {
                let problem = "describe only one cloud; put all of them in a clouds.yaml";
                return Err(Place::named(environment::SOURCE).error(problem));
            }
        };
        entry::read(chosen, supply)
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
