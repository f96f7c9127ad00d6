//! What the claim proves about resources that a kill left without our ID.
//!
//! It says that at one time nothing bore the cluster's names. That makes a bare resource ours only
//! if CAPO was asked for it, it looks as CAPO makes it, it is no older than the claim, and nobody
//! else has used the names since.

use futures::future::try_join_all;
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use crate::item::Item;
use crate::project::Project;
use crate::{Cloud, Error, Names, Resource, ResourceKind, mark};

#[derive(Clone, Debug)]
pub struct Claim {
    pub names: Names,
    /// When [`Cloud::namesakes`] found nothing, by [`Cloud::now`].
    pub proven_at: Timestamp,
    /// The spec of the OpenStackCluster that the local CAPO has been working on, if any. Without
    /// it, the claim reaches only the machines' ports, trunks and disks.
    pub cluster_spec: Option<Value>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mended {
    pub tagged: Vec<Resource>,
    /// What bears the cluster's names and is not ours. If there is any, nothing was tagged.
    pub strangers: Vec<Resource>,
}

impl Claim {
    /// Whether the item shows that someone else has built on these names.
    fn is_rival(&self, item: &Item, id: &str) -> bool {
        let ids = mark::ids(item);
        // These two get their tags in the request that creates them.
        let is_never_bare = matches!(item.kind, ResourceKind::Server | ResourceKind::LoadBalancer);
        self.names.cover(item) && !ids.contains(id) && (is_never_bare || !ids.is_empty())
    }

    pub(crate) fn is_contested(&self, project: &Project, id: &str) -> bool {
        project.items().any(|item| self.is_rival(item, id))
    }

    /// CAPO sets all tags at once, so a resource with any tag was not left bare.
    pub(crate) fn admits(&self, item: &Item) -> bool {
        item.texts("tags").next().is_none()
            && mark::ids(item).is_empty()
            && !item.predates(self.proven_at)
    }

    /// Whether CAPO creates this kind for the cluster, or takes what the spec names.
    fn builds(&self, kind: ResourceKind) -> Option<bool> {
        let spec = self.cluster_spec.as_ref()?;
        let builds_network = !spec["managedSubnets"][0].is_null();
        Some(match kind {
            ResourceKind::Network | ResourceKind::Subnet => builds_network,
            ResourceKind::Router => builds_network && spec["router"].is_null(),
            ResourceKind::SecurityGroup => !spec["managedSecurityGroups"].is_null(),
            _ => true,
        })
    }

    /// Whether the item is a part of the cluster as a whole that CAPO made and never tagged.
    pub(crate) fn proves_part(&self, item: &Item, project: &Project) -> bool {
        let is_described = mark::capo_cluster(item) == Some(&self.names.qualified());
        // CAPO looks before it creates, so of two with one name it made at most one.
        let is_alone = || {
            let mut twins = project.all(item.kind).filter(|it| it.name() == item.name());
            self.names.cover(item) && twins.nth(1).is_none()
        };
        let is_as_made = match item.kind {
            ResourceKind::Network => item.description().is_empty() && is_alone(),
            ResourceKind::Subnet | ResourceKind::Router => is_described && is_alone(),
            ResourceKind::SecurityGroup => {
                item.description() == "Cluster API managed group" && is_alone()
            }
            ResourceKind::FloatingIp => is_described,
            _ => false,
        };
        is_as_made && self.admits(item) && self.builds(item.kind) == Some(true)
    }
}

impl Cloud {
    /// Tags the networks, subnets, routers, security groups and floating IPs that a kill left bare.
    /// Call it before CAPO runs again, which would take over a stranger's.
    pub async fn mend(&self, claim: &Claim, id: &str) -> Result<Mended, Error> {
        let project = self.project(&ResourceKind::NAMED).await?;
        let is_stranger = |item: &&Item| {
            let would_be_adopted = claim.names.cover(item)
                && claim.builds(item.kind) != Some(false)
                && !mark::ids(item).contains(id)
                && !claim.proves_part(item, &project);
            would_be_adopted || claim.is_rival(item, id)
        };
        let strangers = project.items().filter(is_stranger);
        let strangers: Vec<_> = strangers.map(Item::resource).collect();
        if !strangers.is_empty() {
            let tagged = Vec::new();
            return Ok(Mended { tagged, strangers });
        }

        let spec = claim.cluster_spec.as_ref();
        let wanted = spec.and_then(|spec| spec["tags"].as_array());
        let mut tags: Vec<_> = wanted
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let own = mark::tag(id);
        tags.push(&own);
        tags.sort_unstable();
        tags.dedup();
        let bare = project.items();
        let bare = bare.filter(|item| claim.proves_part(item, &project));
        let tagged = try_join_all(
            bare.map(async |item| self.set_tags(item, &tags).await.map(|()| item.resource())),
        );
        let tagged = tagged.await?;
        Ok(Mended { tagged, strangers })
    }

    /// For Neutron's resources.
    pub(crate) async fn set_tags(&self, item: &Item, tags: &[&str]) -> Result<(), Error> {
        let request = self.request_to(item, Method::PUT, "/tags", Some(json!({"tags": tags})))?;
        self.send(&request).await.map(drop)
    }
}
