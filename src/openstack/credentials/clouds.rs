//! The clouds of a `clouds.yaml`, and the choice of one.

use super::document::{Map, Node};
use super::error::CredentialsError;

pub(super) const DEFAULT_CLOUD: &str = "openstack";

pub(super) struct Clouds {
    pub(super) listed: Map,
    /// Those of `secure.yaml`. One that is only there can be named, but is never the default.
    pub(super) secure: Option<Map>,
}

pub(super) struct Chosen {
    pub(super) name: String,
    pub(super) entry: Map,
    pub(super) source: String,
}

impl Clouds {
    pub(super) fn listed_in(document: &Node) -> Result<Map, CredentialsError> {
        match document.map()?.get("clouds") {
            Some(clouds) => clouds.map(),
            None => Err(document
                .place
                .error("has no cloud under a top-level `clouds:` key")),
        }
    }

    pub(super) fn choose(&self, wanted: Option<&str>) -> Result<Chosen, CredentialsError> {
        let names: Vec<&str> = self.listed.entries.keys().map(String::as_str).collect();
        let name = match (wanted, names.as_slice()) {
            (Some(name), _) | (None, &[name]) => name,
            (None, _) => DEFAULT_CLOUD,
        };
        let listed = self.listed.entries.get(name);
        let secure = self.secure.as_ref().and_then(|secure| secure.get(name));
        let Some(first) = listed.or(secure.filter(|_| wanted.is_some())) else {
            let list = names.join(", ");
            return Err(self.listed.place.error(match wanted {
                _ if names.is_empty() => "is empty".to_owned(),
                Some(name) => format!("has no cloud named {name}, only: {list}"),
                None => {
                    format!("has several clouds; choose one with --os-cloud or OS_CLOUD: {list}")
                }
            }));
        };
        let mut entry = first.map()?;
        let mut source = format!("cloud {name} of {}", first.place.source());
        if let Some(secure) = listed.and(secure) {
            entry.overlay(secure.map()?);
            source = format!("{source} and {}", secure.place.source());
        }
        Ok(Chosen {
            name: name.to_owned(),
            entry,
            source,
        })
    }
}
