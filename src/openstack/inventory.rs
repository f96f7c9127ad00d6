//! What an installation has in the project, and what is to become of each piece.

mod disks;
mod obstacles;
mod ownership;
mod planner;

use std::collections::{BTreeSet, HashMap};

use futures::future::{try_join, try_join_all};
use serde::Serialize;
use tokio::time::Instant;

use self::ownership::Ownership;
use self::planner::Planner;
use crate::item::Item;
use crate::project::Project;
use crate::{Claim, Cloud, Error, Resource, ResourceKind, Service, mark};

/// An installation to remove.
#[derive(Clone, Debug)]
pub struct Target {
    pub id: String,
    /// Without it, only the ID proves anything.
    pub claim: Option<Claim>,
    /// Whether CSI's volumes and snapshots go too.
    pub delete_volumes: bool,
    /// What earlier inventories have [disowned](Inventory::disowned).
    pub disowned: BTreeSet<String>,
    /// The services that need not be listed to prove that nothing is left.
    pub may_be_closed: Vec<Service>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub resource: Resource,
    /// The proof for a deletion, and otherwise why there is none.
    pub reason: String,
}

/// A listing of the project, sorted out for one target.
#[derive(Debug, Serialize)]
pub struct Inventory {
    pub delete: Vec<Entry>,
    /// The user's, to be parted from the cluster.
    pub detach: Vec<Entry>,
    /// Data, and look-alikes that nothing proves ours.
    pub keep: Vec<Entry>,
    /// Ours, and held by something that we may not or could not remove. The causes come first.
    pub blocked: Vec<Entry>,
    /// The services that refused to be listed.
    #[serde(skip)]
    pub closed: Vec<Service>,
    /// The IDs of volumes that only look like our machines' disks. That may no longer show once
    /// the servers are gone.
    #[serde(skip)]
    pub disowned: BTreeSet<String>,
    /// The ports of those machines, with the tags that say so.
    #[serde(skip)]
    disowning_ports: Vec<(Item, Vec<String>)>,
    #[serde(skip)]
    pub(crate) tasks: Vec<Task>,
    /// What only the claim's cluster spec proves.
    #[serde(skip)]
    bare_parts: Vec<Item>,
    /// The IDs of all in the listing, ours or not.
    #[serde(skip)]
    pub(crate) listed: BTreeSet<String>,
    #[serde(skip)]
    pub(crate) taken: Instant,
}

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) item: Item,
    pub(crate) action: Action,
    pub(crate) reason: String,
    /// The IDs of the items whose tasks must succeed first.
    pub(crate) after: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Action {
    Delete,
    /// With the VIP's port, if it is Octavia's, which at times forgets it.
    DeleteBalancer {
        vip_port: Option<Item>,
    },
    /// After taking these interfaces off it.
    DeleteRouter {
        ports: Vec<String>,
    },
    /// Nothing: it goes with what it is a part of.
    DeleteImplicitly,
    /// Nothing: it comes loose when what it is attached to goes.
    DetachImplicitly,
    DetachRouter {
        ports: Vec<String>,
    },
    /// Takes our ID off the user's port, and all but these security groups.
    DetachPort {
        groups: Vec<String>,
    },
    /// Takes our Services off the user's load balancer.
    DetachBalancer,
    /// Tells Nova not to delete the volume with this server.
    Spare {
        server: Item,
    },
}

impl Task {
    pub(crate) fn deletes(&self) -> bool {
        matches!(
            self.action,
            Action::Delete
                | Action::DeleteBalancer { .. }
                | Action::DeleteRouter { .. }
                | Action::DeleteImplicitly
        )
    }

    pub(crate) fn entry(&self) -> Entry {
        Entry::new(&self.item, &self.reason)
    }
}

impl Entry {
    pub(crate) fn new(item: &Item, reason: &str) -> Self {
        Self {
            resource: item.resource(),
            reason: reason.to_owned(),
        }
    }
}

impl Inventory {
    /// Whether a sweep would change anything.
    pub fn has_work(&self) -> bool {
        !self.tasks.is_empty()
    }
}

impl Cloud {
    /// Only reads.
    pub async fn inventory(&self, target: &Target) -> Result<Inventory, Error> {
        self.inventory_after(target, &HashMap::new()).await
    }

    /// `failures` says, by ID, why a task is not to be tried again.
    pub(crate) async fn inventory_after(
        &self,
        target: &Target,
        failures: &HashMap<String, String>,
    ) -> Result<Inventory, Error> {
        let (project, images) = (self.project(&ResourceKind::ALL), self.images_of(&target.id));
        let (mut project, images) = try_join(project, images).await?;
        project.add(images);
        if mark::is_infra_id(&target.id) {
            project.add(self.items(ResourceKind::ServerGroup, &[]).await?);
            self.add_containers(&mut project).await?;
        }
        let unlisted = self.unlisted(&project, target).await?;
        project.add(unlisted);
        Ok(Planner::new(&project, target).inventory(failures))
    }

    async fn add_containers(&self, project: &mut Project) -> Result<(), Error> {
        if self.offers(Service::ObjectStore) {
            match self.containers().await {
                // Ceph's gateway answers 401 to a user without a role for it.
                Err(error) if matches!(error.status(), Some(401 | 403)) => {
                    project.closed.push(Service::ObjectStore);
                }
                containers => project.add(containers?),
            }
        }
        Ok(())
    }

    /// Gives the ID to the cluster's parts that only the claim proves, so that a sweep needs no
    /// cluster spec. With one, it could take a look-alike for ours once ours is gone.
    /// Likewise notes on a machine's ports which volumes only look like its disks.
    pub async fn pin(&self, inventory: &Inventory, id: &str) -> Result<(), Error> {
        let parts = inventory.bare_parts.iter();
        let tag = mark::tag(id);
        let pinned = parts.map(async |item| self.set_tags(item, &[&tag]).await);
        let noted = inventory.disowning_ports.iter().map(async |(port, tags)| {
            let tags: Vec<_> = tags.iter().map(String::as_str).collect();
            self.set_tags(port, &tags).await
        });
        let both = try_join(try_join_all(pinned), try_join_all(noted));
        both.await.map(drop)
    }

    /// What matters here and is in no list of the project: soft-deleted servers, which only their
    /// ports and disks point to, and other projects' ports on our networks.
    async fn unlisted(&self, project: &Project, target: &Target) -> Result<Vec<Item>, Error> {
        let ownership = Ownership::new(project, target);
        let ports = project.all(ResourceKind::Port);
        let ports = ports.filter(|port| mark::ids(port).contains(target.id.as_str()));
        let volumes = project.all(ResourceKind::Volume);
        let volumes =
            volumes.filter(|it| ownership.has(it.id()) || mark::server_of_disk(it).is_some());
        let mut hidden: BTreeSet<&str> = ports.chain(volumes).flat_map(Item::servers).collect();
        hidden.retain(|id| project.find(id).is_none());
        let servers = hidden.iter().map(|id| self.item(ResourceKind::Server, id));

        let networks = project.all(ResourceKind::Network);
        let networks = networks.filter(|network| ownership.has(network.id()));
        let ports = networks.map(async |network| {
            let query = [("network_id", network.id())];
            self.items(ResourceKind::Port, &query).await
        });
        let (servers, ports) = try_join(try_join_all(servers), try_join_all(ports)).await?;
        let found = servers
            .into_iter()
            .flatten()
            .chain(ports.into_iter().flatten());
        Ok(found.collect())
    }
}
