//! Keystone's catalog, narrowed to one region and interface.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserialize;
use url::Url;

use crate::Error;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "camelCase")]
pub enum Service {
    Identity,
    Compute,
    Network,
    LoadBalancer,
    Volume,
    Image,
    ObjectStore,
}

impl Service {
    const ALL: [Self; 7] = [
        Self::Identity,
        Self::Compute,
        Self::Network,
        Self::LoadBalancer,
        Self::Volume,
        Self::Image,
        Self::ObjectStore,
    ];

    /// Its names in a catalog, best first.
    fn types(self) -> &'static [&'static str] {
        match self {
            Self::Identity => &["identity"],
            Self::Compute => &["compute"],
            Self::Network => &["network"],
            Self::LoadBalancer => &["load-balancer"],
            Self::Volume => &["volumev3", "block-storage", "block-store", "volume"],
            Self::Image => &["image"],
            Self::ObjectStore => &["object-store"],
        }
    }

    /// The root of the API, for catalogs that list an endpoint without its version.
    fn root(self, endpoint: &str) -> Option<Url> {
        let mut url = Url::parse(endpoint).ok()?;
        let path = url.path().trim_end_matches('/');
        let path = match self {
            Self::Network | Self::LoadBalancer => {
                format!("{}/v2.0", path.trim_end_matches("/v2.0"))
            }
            Self::Image => format!("{}/v2", path.trim_end_matches("/v2")),
            Self::Volume if !path.split('/').any(|part| part == "v3") => format!("{path}/v3"),
            _ => path.to_owned(),
        };
        url.set_path(&path);
        Some(url)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Identity => "Keystone",
            Self::Compute => "Nova",
            Self::Network => "Neutron",
            Self::LoadBalancer => "Octavia",
            Self::Volume => "Cinder",
            Self::Image => "Glance",
            Self::ObjectStore => "Swift",
        })
    }
}

#[derive(Deserialize)]
pub(crate) struct Entry {
    #[serde(rename = "type")]
    service_type: String,
    #[serde(default)]
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    region_id: Option<String>,
    url: String,
}

impl Endpoint {
    fn region(&self) -> &str {
        self.region_id
            .as_deref()
            .or(self.region.as_deref())
            .unwrap_or_default()
    }
}

pub(crate) struct Catalog {
    pub(crate) region: String,
    interface: &'static str,
    roots: BTreeMap<Service, Url>,
    /// Of all services, also those that we never call.
    pub(crate) types: BTreeSet<String>,
}

impl Catalog {
    pub(crate) fn new(
        entries: &[Entry],
        region: Option<&str>,
        interface: &'static str,
    ) -> Result<Self, Error> {
        let region = choose_region(entries, region)?;
        let root = |service: Service| {
            let endpoint = endpoints(entries, service).find(|endpoint| {
                endpoint.interface == interface
                    && (region.is_empty() || endpoint.region() == region)
            });
            Some((service, service.root(&endpoint?.url)?))
        };
        let roots = Service::ALL.into_iter().filter_map(root).collect();
        let catalog = Self {
            region,
            interface,
            roots,
            types: entries.iter().map(|it| it.service_type.clone()).collect(),
        };
        catalog.root(Service::Compute)?;
        catalog.root(Service::Network)?;
        Ok(catalog)
    }

    pub(crate) fn root(&self, service: Service) -> Result<&Url, Error> {
        self.roots.get(&service).ok_or_else(|| {
            Error::Catalog(format!(
                "has no {} endpoint of {service} in region {}; check interface and region_name",
                self.interface, self.region
            ))
        })
    }
}

fn endpoints(entries: &[Entry], service: Service) -> impl Iterator<Item = &Endpoint> {
    let of_type = |name| {
        entries
            .iter()
            .filter(move |entry| entry.service_type == name)
    };
    service
        .types()
        .iter()
        .copied()
        .flat_map(of_type)
        .flat_map(|entry| &entry.endpoints)
}

/// With no region named, CAPO takes each service's first endpoint, so there must be only one.
fn choose_region(entries: &[Entry], wanted: Option<&str>) -> Result<String, Error> {
    let regions: BTreeSet<&str> = endpoints(entries, Service::Compute)
        .map(Endpoint::region)
        .collect();
    let regions = Vec::from_iter(regions);
    let list = regions.join(", ");
    match (wanted, regions.as_slice()) {
        (_, []) => Err("has no Nova for this project".to_owned()),
        (None, [only]) => Ok((*only).to_owned()),
        (None, _) => Err(format!(
            "has several regions; set region_name to one of: {list}"
        )),
        (Some(name), _) if regions.contains(&name) => Ok(name.to_owned()),
        (Some(name), _) => Err(format!(
            "has no Nova in region {name}; set region_name to one of: {list}"
        )),
    }
    .map_err(Error::Catalog)
}
