//! The proofs that a resource is ours. Neither a name nor a place on our network is one.

use std::collections::HashMap;

use super::disks::Disks;
use crate::ResourceKind::{FloatingIp, Network, Port, Server, Subnet, Trunk, Volume};
use crate::item::Item;
use crate::project::Project;
use crate::{Claim, Target, mark};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Proof {
    Id,
    Claim,
    /// CAPO's name and description tie it to a proven network, port or server.
    Part,
}

impl Proof {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Id => "bears the ID",
            Self::Claim => "made by CAPO under the claim",
            Self::Part => "made by CAPO for a resource of ours",
        }
    }
}

pub(super) struct Ownership<'a> {
    project: &'a Project,
    target: &'a Target,
    /// Unless someone else has since built on its names.
    claim: Option<&'a Claim>,
    disks: Disks<'a>,
    proofs: HashMap<&'a str, Proof>,
}

impl<'a> Ownership<'a> {
    pub(super) fn new(project: &'a Project, target: &'a Target) -> Self {
        let claim = target.claim.as_ref();
        let mut ownership = Self {
            project,
            target,
            claim: claim.filter(|claim| !claim.is_contested(project, &target.id)),
            disks: Disks::new(project, &target.disowned),
            proofs: HashMap::new(),
        };
        // Each step may rest on what the earlier ones proved.
        ownership.prove(Proof::Id, |it, item| {
            it.bears_id(item) && !it.is_adopted(item)
        });
        ownership.prove(Proof::Claim, Self::is_claimed_part);
        ownership.prove(Proof::Claim, Self::is_claimed_for_a_machine);
        ownership.prove(Proof::Part, Self::is_part);
        ownership
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.proofs.contains_key(id)
    }

    pub(super) fn proof(&self, item: &Item) -> Option<Proof> {
        self.proofs.get(item.id()).copied()
    }

    pub(super) fn bears_id(&self, item: &Item) -> bool {
        mark::ids(item).contains(self.target.id.as_str())
    }

    pub(super) fn is_claimed_part(&self, item: &Item) -> bool {
        let claim = self.claim;
        claim.is_some_and(|claim| claim.proves_part(item, self.project))
    }

    fn prove(&mut self, proof: Proof, holds: impl Fn(&Self, &Item) -> bool) {
        for item in self.project.items() {
            if !self.has(item.id()) && holds(self, item) {
                self.proofs.insert(item.id(), proof);
            }
        }
    }

    /// CAPO takes the user's port if it has the name that it would give, and then tags it.
    fn is_adopted(&self, item: &Item) -> bool {
        item.kind == Port && mark::capo_cluster(item).is_none() && self.is_older_than_us(item)
    }

    fn is_older_than_us(&self, item: &Item) -> bool {
        // Without the claim, what is made before any machine tells when the installation began.
        let first_made = || {
            let labelled = self.project.all(FloatingIp);
            let labelled = labelled.filter(|ip| mark::cluster_of(ip).is_some());
            let first = labelled.chain(self.project.all(Network));
            first
                .filter(|it| self.bears_id(it))
                .filter_map(Item::created)
                .min()
        };
        let claimed = self.target.claim.as_ref().map(|claim| claim.proven_at);
        let began = claimed.or_else(first_made);
        began.is_some_and(|began| item.predates(began))
    }

    fn is_claimed_for_a_machine(&self, item: &Item) -> bool {
        let Some(claim) = self.claim.filter(|claim| claim.admits(item)) else {
            return false;
        };
        match item.kind {
            // CAPO tags a port before it gives it to a server.
            Port => {
                let is_covered = |server| claim.names.cover_server(server);
                mark::capo_cluster(item) == Some(&claim.names.cluster)
                    && item.text("device_id").is_empty()
                    && (server_of_port(item).is_some_and(is_covered)
                        || self.has(item.text("network_id")))
            }
            Volume => self.is_disk_of(item, |server| claim.names.cover_server(server)),
            _ => false,
        }
    }

    fn is_part(&self, item: &Item) -> bool {
        let is_named_as_ours = |field| {
            let whole = self.project.find(item.text(field));
            whole.is_some_and(|whole| self.has(whole.id()) && whole.name() == item.name())
        };
        let is_bare = item.texts("tags").next().is_none() && mark::ids(item).is_empty();
        is_bare
            && match item.kind {
                Subnet => mark::capo_cluster(item).is_some() && is_named_as_ours("network_id"),
                Trunk => is_named_as_ours("port_id"),
                // A machine's ports are made before its disks and its server, and deleted after.
                Volume => self.is_disk_of(item, |server| self.has_machine(server)),
                _ => false,
            }
    }

    fn has_machine(&self, name: &str) -> bool {
        self.ours().any(|it| match it.kind {
            Server => it.name() == name,
            Port => server_of_port(it) == Some(name),
            _ => false,
        })
    }

    /// Why a volume that is described as the disk of one of our machines is not taken for it.
    pub(super) fn doubt(&self, volume: &Item) -> Option<&'static str> {
        let name = mark::server_of_disk(volume).filter(|_| !self.has(volume.id()))?;
        let is_claimed = self.claim.is_some_and(|it| it.names.cover_server(name));
        let doubt = self.disks.doubt(volume);
        doubt.filter(|_| is_claimed || self.has_machine(name))
    }

    /// CAPO never tags a volume, and names its server in the description.
    fn is_disk_of(&self, volume: &Item, is_our_machine: impl Fn(&str) -> bool) -> bool {
        let Some(name) = mark::server_of_disk(volume) else {
            return false;
        };
        let mut namesakes = self.project.all(Server).filter(|it| it.name() == name);
        is_our_machine(name)
            && namesakes.all(|server| self.has(server.id()))
            && !self.is_older_than_us(volume)
            && self.disks.doubt(volume).is_none()
    }

    pub(super) fn ours(&self) -> impl Iterator<Item = &'a Item> {
        self.project.items().filter(|item| self.has(item.id()))
    }
}

/// CAPO names a port `SERVER-INDEX` or `SERVER-SUFFIX`.
pub(super) fn server_of_port(port: &Item) -> Option<&str> {
    Some(port.name().rsplit_once('-')?.0)
}
