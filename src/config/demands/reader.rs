//! Reads wishes out of a spec, and passes over what a ClusterClass may still change.

use std::cell::RefCell;

use ipnet::IpNet;
use machinery::field::Segment;

use super::{Param, Place, Wish};
use crate::Plan;
use crate::class::Spec;
use crate::cluster::Cluster;
use crate::document::Document;
use crate::tree::Tree;

pub(super) struct Source<'a> {
    pub(super) plan: &'a Plan,
    pub(super) cluster: &'a Cluster,
    pub(super) documents: &'a [Document],
    pub(super) is_values: bool,
    pub(super) unforeseen: RefCell<Vec<Place>>,
}

impl<'a> Source<'a> {
    pub(super) fn new(plan: &'a Plan, cluster: &'a Cluster, documents: &'a [Document]) -> Self {
        // Only in manifests is an object's kind a key of its own.
        let kind = cluster.document.origin_of("kind").key();
        let is_written = matches!(kind.segments(), [.., Segment::Field(key)] if key == "kind");
        Self {
            plan,
            cluster,
            documents,
            is_values: !is_written,
            unforeseen: RefCell::default(),
        }
    }

    pub(super) fn reader<'b>(&'b self, spec: &'b Spec, prefix: &'static str) -> Reader<'b> {
        Reader {
            source: self,
            spec,
            prefix,
        }
    }

    /// Where a setting of the OpenStackCluster is, or would be written.
    pub(super) fn setting(&self, in_values: &str, in_spec: &str) -> Place {
        let spec = &self.cluster.spec.tree;
        let written = spec.get(in_spec).map(Place::of);
        let absent = || match self.is_values {
            true => Place {
                key: Some(in_values.to_owned()),
                ..Place::file("cluster.yaml")
            },
            false => {
                let steps = in_spec.split('.');
                Place::from(&steps.fold(spec.origin.clone(), |origin, key| origin.field(key)))
            }
        };
        // A default takes the place of the section around it.
        let is_its = |key: &String| !self.is_values || key.starts_with(in_values);
        let written = written.filter(|it| it.line.is_some() && it.key.as_ref().is_some_and(is_its));
        written.unwrap_or_else(absent)
    }

    /// Whether the parameter is sure to mean something that exists before CAPO has made anything.
    pub(super) fn names_existing(&self, param: &Tree) -> bool {
        let cluster = format!("cluster-{}-{}", self.plan.namespace, self.plan.name);
        let is_capos = |name: &str| {
            name == format!("k8s-clusterapi-{cluster}")
                || name.starts_with(&format!("k8s-{cluster}-secgroup-"))
        };
        let name = param.text_at("filter.name");
        param.get("id").is_some() || name.is_some_and(|name| !is_capos(name))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    source: &'a Source<'a>,
    spec: &'a Spec,
    /// Goes before every path.
    prefix: &'static str,
}

impl<'a> Reader<'a> {
    pub(super) fn is_foreseen(self, path: &str) -> bool {
        let Some(patch) = self.spec.unforeseen(&format!("{}{path}", self.prefix)) else {
            return true;
        };
        self.source.unforeseen.borrow_mut().push(patch.into());
        false
    }

    pub(super) fn get(self, path: &str) -> Option<&'a Tree> {
        let is_foreseen = self.is_foreseen(path);
        let tree = self.spec.tree.get(&format!("{}{path}", self.prefix));
        tree.filter(|_| is_foreseen)
    }

    pub(super) fn items(self, path: &str) -> &'a [Tree] {
        self.get(path).map_or(&[], Tree::items)
    }

    pub(super) fn is_on(self, path: &str) -> bool {
        let flag = self.get(path).and_then(Tree::scalar);
        flag.is_some_and(|flag| flag == true)
    }

    pub(super) fn text(self, path: &str) -> Option<Wish> {
        text(self.get(path)?)
    }

    pub(super) fn texts(self, path: &str) -> Vec<Wish> {
        self.items(path).iter().filter_map(text).collect()
    }

    pub(super) fn param(self, path: &str) -> Option<Param> {
        self.get(path).map(param)
    }
}

pub(super) fn wish<T>(tree: &Tree, value: T) -> Wish<T> {
    let place = Place::of(tree);
    Wish { value, place }
}

pub(super) fn text(tree: &Tree) -> Option<Wish> {
    let text = tree.scalar()?.as_str().filter(|text| !text.is_empty())?;
    Some(wish(tree, text.to_owned()))
}

pub(super) fn number(tree: &Tree) -> Option<Wish<u64>> {
    Some(wish(tree, tree.scalar()?.as_u64()?))
}

pub(super) fn range(tree: &Tree) -> Option<Wish<IpNet>> {
    Some(wish(tree, crate::cluster::network(tree)?))
}

pub(super) fn param(tree: &Tree) -> Param {
    wish(tree, tree.to_value())
}
