//! Every object's owners, dependents and containers, and which objects a change puts in doubt.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::ops::Bound;
use std::sync::Arc;

use serde_json::Value;
use store::{Entry, Revision};

use crate::builtins::Rules;
use crate::kind::{Kind, Resource};
use crate::object::{self, Metadata, OwnerReference};
use crate::record::Record;
use crate::status::Result;

pub(super) type Key = Arc<str>;

pub(super) struct Node {
    pub key: Key,
    /// In the storage version.
    pub resource: Resource,
    pub revision: Revision,
    /// Without its labels.
    pub metadata: Metadata,
    /// Only a Namespace has these.
    pub spec_finalizers: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Container {
    Namespace(String),
    /// By uid.
    Definition(String),
}

/// Leaves out objects of kinds that are not served. They are never judged to be gone.
#[derive(Default)]
pub(super) struct Graph {
    pub kinds: Vec<Arc<Kind>>,
    /// By the start of their objects' keys.
    resources: BTreeMap<String, Resource>,
    nodes: HashMap<Key, Box<Node>>,
    by_uid: HashMap<String, Key>,
    /// By the owner's uid.
    dependents: Index<String>,
    contents: Index<Container>,
    /// The Namespaces and CRDs that are being deleted.
    closing: HashMap<Container, Key>,
    doubtful: BTreeSet<Key>,
}

/// It holds no empty set.
struct Index<K>(HashMap<K, HashSet<Key>>);

impl Graph {
    pub(super) fn new(kinds: Vec<Arc<Kind>>) -> Self {
        let stored = |kind: &Arc<Kind>| {
            let resource = kind.resource(kind.version(&kind.storage)?);
            Some((kind.prefix.clone(), resource))
        };
        Self {
            resources: kinds.iter().filter_map(stored).collect(),
            kinds,
            ..Self::default()
        }
    }

    /// Takes in what the store now has at `key`.
    pub(super) fn update(&mut self, key: &str, entry: Option<Entry>) -> Result<()> {
        let new = entry.map(|entry| self.read(entry)).transpose()?.flatten();
        if let (Some(old), Some(new)) = (self.nodes.get_mut(key), &new)
            && old.has_ties_of(new)
        {
            old.revision = new.revision;
            self.doubtful.insert(new.key.clone());
            return Ok(());
        }
        if let Some(old) = self.nodes.remove(key) {
            self.unlink(&old);
            self.doubt_around(&old);
        }
        if let Some(new) = new {
            self.link(&new);
            self.doubt_around(&new);
            self.nodes.insert(new.key.clone(), Box::new(new));
        }
        Ok(())
    }

    fn read(&self, entry: Entry) -> Result<Option<Node>> {
        let up_to_key = (Bound::Unbounded, Bound::Included(&*entry.key));
        let nearest = self.resources.range::<str, _>(up_to_key).next_back();
        let Some((_, resource)) = nearest.filter(|(prefix, _)| entry.key.starts_with(*prefix))
        else {
            return Ok(None);
        };
        let record = Record::decode(entry)?;
        let mut metadata = record.metadata()?;
        metadata.labels = BTreeMap::new();
        let namespace = match resource.kind.rules {
            Rules::Namespace => record.parse()?,
            _ => Value::Null,
        };
        let finalizers = object::items(&namespace, "spec.finalizers").iter();
        let finalizers = finalizers.filter_map(Value::as_str).map(str::to_owned);
        Ok(Some(Node {
            spec_finalizers: finalizers.collect(),
            key: record.key,
            resource: resource.clone(),
            revision: record.revision,
            metadata,
        }))
    }

    fn link(&mut self, node: &Node) {
        let key = &node.key;
        self.by_uid.insert(node.metadata.uid.clone(), key.clone());
        for owner in node.owners() {
            self.dependents.insert(owner.uid.clone(), key);
        }
        for container in node.containers() {
            self.contents.insert(container, key);
        }
        if let Some(container) = node.as_closing_container() {
            self.doubtful.extend(self.contents.get(&container).cloned());
            self.closing.insert(container, key.clone());
        }
    }

    fn unlink(&mut self, node: &Node) {
        self.by_uid.remove(&node.metadata.uid);
        for owner in node.owners() {
            self.dependents.remove(&owner.uid, &node.key);
        }
        for container in node.containers() {
            self.contents.remove(&container, &node.key);
            self.doubtful.extend(self.closing.get(&container).cloned());
        }
        if let Some(container) = node.as_closing_container() {
            self.closing.remove(&container);
        }
    }

    fn doubt_around(&mut self, node: &Node) {
        let owners = node.owners().filter_map(|it| self.by_uid.get(&it.uid));
        let dependents = self.dependents.get(&node.metadata.uid);
        let around = owners.chain(dependents).chain([&node.key]);
        self.doubtful.extend(around.cloned());
    }

    pub(super) fn take_doubtful(&mut self) -> BTreeSet<Key> {
        std::mem::take(&mut self.doubtful)
    }

    pub(super) fn node(&self, key: &str) -> Option<&Node> {
        self.nodes.get(key).map(Box::as_ref)
    }

    /// The object that `reference` names, unless it is in another namespace than `dependent`.
    pub(super) fn owner(&self, dependent: &Node, reference: &OwnerReference) -> Option<&Node> {
        let owner = self.node(self.by_uid.get(&reference.uid)?)?;
        owner.may_own(dependent).then_some(owner)
    }

    pub(super) fn dependents<'a>(
        &'a self,
        owner: &'a Node,
    ) -> impl Iterator<Item = (&'a Node, &'a OwnerReference)> {
        let uid = &owner.metadata.uid;
        let nodes = self.dependents.get(uid).filter_map(|key| self.node(key));
        nodes
            .filter(|node| owner.may_own(node))
            .flat_map(move |node| {
                let references = node.owners().filter(move |it| it.uid == *uid);
                references.map(move |reference| (node, reference))
            })
    }

    pub(super) fn is_in_closing_container(&self, node: &Node) -> bool {
        !self.closing.is_empty() && node.containers().any(|it| self.closing.contains_key(&it))
    }

    pub(super) fn is_empty(&self, container: &Container) -> bool {
        self.contents.get(container).next().is_none()
    }
}

impl Node {
    pub(super) fn as_closing_container(&self) -> Option<Container> {
        match self.resource.kind.rules {
            _ if !self.metadata.is_deleting() => None,
            Rules::Namespace => Some(Container::Namespace(self.metadata.name.clone())),
            Rules::Definition => Some(Container::Definition(self.metadata.uid.clone())),
            _ => None,
        }
    }

    fn containers(&self) -> impl Iterator<Item = Container> {
        let namespace = self.metadata.namespace.clone().map(Container::Namespace);
        let definition = Container::Definition(self.resource.kind.definition_uid.clone());
        namespace.into_iter().chain([definition])
    }

    /// An object is not its own dependent.
    fn owners(&self) -> impl Iterator<Item = &OwnerReference> {
        let references = self.metadata.owner_references.iter();
        references.filter(|reference| reference.uid != self.metadata.uid)
    }

    fn may_own(&self, dependent: &Self) -> bool {
        let (ours, theirs) = (&self.metadata.namespace, &dependent.metadata.namespace);
        ours.is_none() || ours == theirs
    }

    fn has_ties_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.metadata, &other.metadata);
        ours.uid == theirs.uid
            && ours.is_deleting() == theirs.is_deleting()
            && ours.finalizers == theirs.finalizers
            && ours.owner_references == theirs.owner_references
            && self.spec_finalizers == other.spec_finalizers
    }
}

impl<K: Eq + Hash> Index<K> {
    fn get(&self, index: &K) -> impl Iterator<Item = &Key> + use<'_, K> {
        self.0.get(index).into_iter().flatten()
    }

    fn insert(&mut self, index: K, key: &Key) {
        self.0.entry(index).or_default().insert(key.clone());
    }

    fn remove(&mut self, index: &K, key: &Key) {
        if let Some(keys) = self.0.get_mut(index)
            && keys.remove(key)
            && keys.is_empty()
        {
            self.0.remove(index);
        }
    }
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}
