//! What there is to choose from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use config::starter::{self, Balancer};
use futures::future::try_join4;
use ipnet::IpNet;
use openstack::offer::{Flavor, Image, Named, Quota, Subnet};
use openstack::{Cloud, Identity, Search, Service};

use crate::Error;

pub struct Offer {
    pub identity: Identity,
    /// Those that are active, with the newest Kubernetes first.
    pub(super) images: Vec<Image>,
    /// Also those of images that are not active, since CAPO finds them too.
    pub(super) image_names: Vec<String>,
    /// The smallest first.
    pub(super) flavors: Vec<Flavor>,
    pub(super) key_pairs: Vec<String>,
    pub(super) external_networks: Vec<Named>,
    pub(super) subnets: Vec<Subnet>,
    pub(super) keystone: Option<IpNet>,
    pub(super) balancer: Balancer,
    pub(super) has_volumes: bool,
    /// Nova's. Empty if policy hides them.
    pub(super) quotas: BTreeMap<String, Quota>,
}

impl Offer {
    /// Fails at once if DIR is taken. It tells no progress, which would draw over the questions.
    pub async fn survey(search: &Search<'_>) -> Result<Self, Error> {
        starter::require_vacant(search.dir)?;
        let credentials = config::premises::credentials(search)?;
        let cloud = Cloud::connect(&credentials).await?;

        let needed = try_join4(
            cloud.images(&[]),
            cloud.flavors(),
            cloud.external_networks(),
            cloud.subnets(None, None),
        );
        let helpful = try_join4(
            optional(cloud.key_pairs()),
            optional(cloud.quotas(Service::Compute)),
            optional(cloud.balancer_providers()),
            optional(cloud.knock(Service::Volume)),
        );
        let (needed, helpful, keystone) = tokio::join!(needed, helpful, cloud.keystone_address());
        let (mut images, mut flavors, networks, subnets) = needed?;
        let (key_pairs, quotas, providers, volumes) = helpful?;
        let image_names = images.iter().map(|image| image.name.clone()).collect();
        images.retain(Image::is_active);
        images.sort_by_cached_key(|it| (Reverse(it.kubernetes_version()), it.name.clone()));
        // CAPO takes the first flavor of a name.
        let mut seen = HashSet::new();
        flavors.retain(|flavor| seen.insert(flavor.name.clone()));
        flavors.sort_by_key(|it| (it.vcpus, it.ram_mib, it.disk_gib, it.name.clone()));

        Ok(Self {
            identity: cloud.identity().clone(),
            images,
            image_names,
            flavors,
            key_pairs: key_pairs.unwrap_or_default(),
            external_networks: networks.into_iter().map(Named::from).collect(),
            subnets,
            keystone: keystone.map(|address| address.ip().into()),
            balancer: match providers {
                None => Balancer::None,
                Some(providers) if providers == ["ovn"] => Balancer::Ovn,
                Some(_) => Balancer::Usual,
            },
            has_volumes: volumes.is_some(),
            quotas: quotas.unwrap_or_default(),
        })
    }
}

/// `None` if the cloud lacks the service, or policy forbids the call.
async fn optional<T>(
    lookup: impl Future<Output = Result<T, openstack::Error>>,
) -> Result<Option<T>, openstack::Error> {
    match lookup.await {
        Err(error) if error.is_forbidden() || matches!(error, openstack::Error::Catalog(_)) => {
            Ok(None)
        }
        found => found.map(Some),
    }
}
