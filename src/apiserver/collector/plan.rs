//! What to do about each object in a listing of the whole store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};
use store::{Entry, Revision};

use crate::builtins::{CLEANUP_FINALIZER, Rules};
use crate::kind::{Kind, Resource};
use crate::object::{Metadata, OwnerReference};
use crate::record::Record;
use crate::status::Result;
use crate::write::delete::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};

pub(super) struct Node {
    /// In the storage version.
    pub resource: Resource,
    pub revision: Revision,
    pub metadata: Metadata,
}

pub(super) enum Action {
    Delete(Option<Propagation>),
    /// A merge patch.
    Patch(Value),
}

pub(super) struct Snapshot<'a> {
    nodes: &'a [Node],
    /// The kinds whose objects are among the nodes.
    kinds: &'a [Arc<Kind>],
    by_uid: HashMap<&'a str, &'a Node>,
    /// By the owner's uid.
    dependents: HashMap<&'a str, Vec<(&'a Node, &'a OwnerReference)>>,
    /// The Namespaces and CRDs that are being deleted.
    closing: HashSet<Container<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Container<'a> {
    Namespace(&'a str),
    /// By uid.
    Definition(&'a str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// Also one that cannot be looked up.
    Present,
    Gone,
    WaitingForDependents,
    LeavingOrphans,
}

impl Node {
    /// Leaves out objects of kinds that are not served. They are never judged to be gone.
    pub(super) fn read_all(entries: Vec<Entry>, kinds: &[Arc<Kind>]) -> Result<Vec<Self>> {
        let stored = kinds.iter();
        let stored = stored.filter_map(|kind| Some(kind.resource(kind.version(&kind.storage)?)));
        let resources: Vec<Resource> = stored.collect();
        let mut nodes = Vec::with_capacity(entries.len());
        for entry in entries {
            let holds = |resource: &&Resource| entry.key.starts_with(&resource.kind.prefix);
            if let Some(resource) = resources.iter().find(holds) {
                nodes.push(Self {
                    resource: resource.clone(),
                    revision: entry.revision,
                    metadata: Record::decode(entry)?.metadata()?,
                });
            }
        }
        Ok(nodes)
    }

    fn as_container(&self) -> Option<Container<'_>> {
        match self.resource.kind.rules {
            Rules::Namespace => Some(Container::Namespace(&self.metadata.name)),
            Rules::Definition => Some(Container::Definition(&self.metadata.uid)),
            _ => None,
        }
    }

    fn containers(&self) -> impl Iterator<Item = Container<'_>> {
        let namespace = self.metadata.namespace.as_deref().map(Container::Namespace);
        let definition = Container::Definition(&self.resource.kind.definition_uid);
        namespace.into_iter().chain([definition])
    }

    fn release(&self, finalizer: &str) -> Action {
        let kept = self.metadata.finalizers.iter();
        let kept: Vec<&String> = kept.filter(|name| *name != finalizer).collect();
        Action::Patch(json!({"metadata": {"finalizers": kept}}))
    }
}

impl<'a> Snapshot<'a> {
    pub(super) fn new(nodes: &'a [Node], kinds: &'a [Arc<Kind>]) -> Self {
        let mut dependents: HashMap<&str, Vec<_>> = HashMap::new();
        for node in nodes {
            let references = node.metadata.owner_references.iter();
            for reference in references.filter(|owner| owner.uid != node.metadata.uid) {
                let of_owner = dependents.entry(&reference.uid).or_default();
                of_owner.push((node, reference));
            }
        }
        let deleting = nodes.iter().filter(|node| node.metadata.is_deleting());
        Self {
            nodes,
            kinds,
            by_uid: nodes
                .iter()
                .map(|node| (&*node.metadata.uid, node))
                .collect(),
            dependents,
            closing: deleting.filter_map(Node::as_container).collect(),
        }
    }

    /// At most one for each object. Its effect leads to the next sweep.
    pub(super) fn actions(&self) -> Vec<(&'a Node, Action)> {
        let decide = |node: &'a Node| {
            let action = if node.metadata.is_deleting() {
                self.leave_orphaning_owners(node)
                    .or_else(|| self.finalize(node))
            } else if node.containers().any(|each| self.closing.contains(&each)) {
                Some(Action::Delete(Some(Propagation::Background)))
            } else {
                self.leave_orphaning_owners(node)
                    .or_else(|| self.follow_owners(node))
            };
            Some((node, action?))
        };
        self.nodes.iter().filter_map(decide).collect()
    }

    fn leave_orphaning_owners(&self, node: &Node) -> Option<Action> {
        let kept = self.references(node, |owner| owner != Owner::LeavingOrphans);
        (kept.len() < node.metadata.owner_references.len()).then(|| set_owners(&kept))
    }

    fn follow_owners(&self, node: &Node) -> Option<Action> {
        let mut references = node.metadata.owner_references.clone();
        let present = self.references(node, |owner| owner == Owner::Present);
        if present.len() == references.len() {
            return None;
        }
        if !present.is_empty() {
            return Some(set_owners(&present));
        }
        let waiting = self.references(node, |owner| owner == Owner::WaitingForDependents);
        let dependents = self.dependents(node);
        if waiting.is_empty() || dependents.is_empty() {
            return Some(Action::Delete(None));
        }
        // A dependent that waits in its turn may be part of a cycle, which would wait for ever.
        let waits = |(node, _): &(&Node, _)| node.metadata.waits_for(FOREGROUND_FINALIZER);
        if dependents.iter().any(waits) && references.iter().any(blocks) {
            for reference in &mut references {
                reference.block_owner_deletion = Some(false);
            }
            return Some(set_owners(&references));
        }
        Some(Action::Delete(Some(Propagation::Foreground)))
    }

    /// Lifts a finalizer of the server's own once its work is done.
    fn finalize(&self, node: &Node) -> Option<Action> {
        let (metadata, dependents) = (&node.metadata, self.dependents(node));
        if metadata.waits_for(ORPHAN_FINALIZER) && dependents.is_empty() {
            return Some(node.release(ORPHAN_FINALIZER));
        }
        let blocked = dependents.iter().any(|(_, reference)| blocks(reference));
        if metadata.waits_for(FOREGROUND_FINALIZER) && !blocked {
            return Some(node.release(FOREGROUND_FINALIZER));
        }
        let container = node.as_container()?;
        let mut occupied = self.nodes.iter().flat_map(Node::containers);
        match container {
            _ if occupied.any(|each| each == container) => None,
            Container::Namespace(_) => Some(Action::Patch(json!({"spec": {"finalizers": null}}))),
            Container::Definition(_) => Some(node.release(CLEANUP_FINALIZER)),
        }
    }

    fn dependents(&self, node: &Node) -> &[(&'a Node, &'a OwnerReference)] {
        let dependents = self.dependents.get(node.metadata.uid.as_str());
        dependents.map_or(&[], Vec::as_slice)
    }

    fn references(&self, node: &Node, wanted: impl Fn(Owner) -> bool) -> Vec<OwnerReference> {
        let references = node.metadata.owner_references.iter();
        let references = references.filter(|reference| wanted(self.owner(node, reference)));
        references.cloned().collect()
    }

    fn owner(&self, dependent: &Node, reference: &OwnerReference) -> Owner {
        match self.by_uid.get(reference.uid.as_str()) {
            Some(owner) if owner.metadata.waits_for(ORPHAN_FINALIZER) => Owner::LeavingOrphans,
            Some(owner) if owner.metadata.waits_for(FOREGROUND_FINALIZER) => {
                Owner::WaitingForDependents
            }
            Some(_) => Owner::Present,
            None if self.can_look_up(dependent, reference) => Owner::Gone,
            None => Owner::Present,
        }
    }

    fn can_look_up(&self, dependent: &Node, reference: &OwnerReference) -> bool {
        self.kinds.iter().any(|kind| {
            let version = kind.version(&reference.api_version);
            kind.names.kind == reference.kind
                && version.is_some_and(|version| version.served)
                && (dependent.resource.kind.namespaced || !kind.namespaced)
        })
    }
}

fn blocks(reference: &OwnerReference) -> bool {
    reference.block_owner_deletion == Some(true)
}

fn set_owners(references: &[OwnerReference]) -> Action {
    Action::Patch(json!({"metadata": {"ownerReferences": references}}))
}
