//! What to do about an object.

use serde_json::{Value, json};

use super::graph::{Container, Graph, Node};
use crate::builtins::{CLEANUP_FINALIZER, finalizer};
use crate::object::OwnerReference;
use crate::write::delete::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Propagation};

pub(super) enum Action {
    Delete(Option<Propagation>),
    /// A merge patch.
    Patch(Value),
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
    fn release(&self, finalizer: &str) -> Action {
        let kept = self.metadata.finalizers.iter();
        let kept: Vec<&String> = kept.filter(|name| *name != finalizer).collect();
        Action::Patch(json!({"metadata": {"finalizers": kept}}))
    }

    fn release_namespace(&self) -> Option<Action> {
        let mut kept = self.spec_finalizers.clone();
        kept.retain(|name| name != finalizer::NAMESPACE);
        let is_held = kept.len() < self.spec_finalizers.len();
        let kept = Some(kept).filter(|kept| !kept.is_empty());
        is_held.then(|| Action::Patch(json!({"spec": {"finalizers": kept}})))
    }
}

impl Graph {
    /// The action's effect puts the object in doubt again, which leads to the next.
    pub(super) fn decide(&self, node: &Node) -> Option<Action> {
        if node.metadata.is_deleting() {
            self.leave_orphaning_owners(node)
                .or_else(|| self.finalize(node))
        } else if self.is_in_closing_container(node) {
            Some(Action::Delete(Some(Propagation::Background)))
        } else {
            self.leave_orphaning_owners(node)
                .or_else(|| self.follow_owners(node))
        }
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
        if waiting.is_empty() || self.dependents(node).next().is_none() {
            return Some(Action::Delete(None));
        }
        // A dependent that waits in its turn may be part of a cycle, which would wait for ever.
        let waits = |(node, _): (&Node, _)| node.metadata.waits_for(FOREGROUND_FINALIZER);
        if self.dependents(node).any(waits) && references.iter().any(blocks) {
            for reference in &mut references {
                reference.block_owner_deletion = Some(false);
            }
            return Some(set_owners(&references));
        }
        Some(Action::Delete(Some(Propagation::Foreground)))
    }

    /// Lifts a finalizer of the server's own once its work is done.
    fn finalize(&self, node: &Node) -> Option<Action> {
        let metadata = &node.metadata;
        if metadata.waits_for(ORPHAN_FINALIZER) && self.dependents(node).next().is_none() {
            return Some(node.release(ORPHAN_FINALIZER));
        }
        let is_blocked = || {
            self.dependents(node)
                .any(|(_, reference)| blocks(reference))
        };
        if metadata.waits_for(FOREGROUND_FINALIZER) && !is_blocked() {
            return Some(node.release(FOREGROUND_FINALIZER));
        }
        match node.as_closing_container()? {
            container if !self.is_empty(&container) => None,
            Container::Namespace(_) => node.release_namespace(),
            Container::Definition(_) => Some(node.release(CLEANUP_FINALIZER)),
        }
    }

    fn references(&self, node: &Node, wanted: impl Fn(Owner) -> bool) -> Vec<OwnerReference> {
        let references = node.metadata.owner_references.iter();
        let references = references.filter(|reference| wanted(self.judge(node, reference)));
        references.cloned().collect()
    }

    fn judge(&self, dependent: &Node, reference: &OwnerReference) -> Owner {
        match self.owner(dependent, reference) {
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
