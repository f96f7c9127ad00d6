//! Waiting for objects to reach a state, by watching them.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::watcher::{self, Event};
use tokio::time::sleep;

use super::ApiClient;
use super::retry::LONGEST_PAUSE;
use crate::ClusterRef;
use crate::object::{CLUSTER_NAME_LABEL, Known};

/// A connection that died silently is noticed within about this many seconds.
const WATCH_SECONDS: u32 = 30;

/// The objects of one kind to watch.
pub(crate) struct Scope<'a> {
    kind: Known,
    namespace: Option<&'a str>,
    config: watcher::Config,
}

impl<'a> Scope<'a> {
    pub(crate) fn all(kind: Known, namespace: Option<&'a str>) -> Self {
        let config = watcher::Config::default().timeout(WATCH_SECONDS);
        Self {
            kind,
            namespace,
            config,
        }
    }

    /// A cluster's objects. Of kinds that do not carry its label, that is all in its namespace.
    pub(crate) fn of(cluster: &'a ClusterRef, kind: Known) -> Self {
        let namespace = Some(cluster.namespace.as_str());
        match kind {
            Known::Cluster => Self::named(kind, namespace, &cluster.name),
            Known::Machine | Known::MachineDeployment | Known::OpenStackServer => {
                let ours = format!("{CLUSTER_NAME_LABEL}={}", cluster.name);
                Self::labelled(kind, namespace, &ours)
            }
            _ => Self::all(kind, namespace),
        }
    }

    pub(crate) fn named(kind: Known, namespace: Option<&'a str>, name: &str) -> Self {
        let mut scope = Self::all(kind, namespace);
        scope.config = scope.config.fields(&format!("metadata.name={name}"));
        scope
    }

    pub(crate) fn labelled(kind: Known, namespace: Option<&'a str>, selector: &str) -> Self {
        let mut scope = Self::all(kind, namespace);
        scope.config = scope.config.labels(selector);
        scope
    }
}

/// The watched objects as last seen.
#[derive(Default)]
pub(crate) struct Snapshot {
    objects: BTreeMap<Key, DynamicObject>,
}

/// The kind, the name and the namespace.
type Key = (Known, String, Option<String>);

fn key(kind: Known, object: &DynamicObject) -> Key {
    (kind, object.name_any(), object.namespace())
}

impl Snapshot {
    pub(crate) fn all(&self, kind: Known) -> impl Iterator<Item = &DynamicObject> {
        let onwards = self.objects.range((kind, String::new(), None)..);
        let of_kind = onwards.take_while(move |(key, _)| key.0 == kind);
        of_kind.map(|(_, object)| object)
    }

    pub(crate) fn named(&self, kind: Known, name: &str) -> Option<&DynamicObject> {
        let (key, object) = self.objects.range((kind, name.to_owned(), None)..).next()?;
        (key.0 == kind && key.1 == name).then_some(object)
    }

    pub(crate) fn insert(&mut self, kind: Known, object: DynamicObject) {
        self.objects.insert(key(kind, &object), object);
    }
}

impl ApiClient {
    /// Waits, without reporting it, for something that should rather not happen.
    pub(crate) async fn until_found<T>(
        &self,
        scopes: &[Scope<'_>],
        find: impl Fn(&Snapshot) -> Option<T>,
    ) -> T {
        let check = |snapshot: &Snapshot| find(snapshot).ok_or_else(String::new);
        self.silent().until(scopes, check).await
    }

    /// Calls `check` after each change until it is satisfied, and reports what it says it lacks.
    /// It never sees a list that is only partly loaded.
    pub(crate) async fn until<T>(
        &self,
        scopes: &[Scope<'_>],
        check: impl Fn(&Snapshot) -> Result<T, String>,
    ) -> T {
        let mut events = stream::select_all(scopes.iter().map(|scope| {
            let kind = scope.kind;
            let api = self.api(&kind.resource(), scope.namespace);
            watcher::watcher(api, scope.config.clone())
                .map(move |event| (kind, event))
                .boxed()
        }));
        let mut snapshot = Snapshot::default();
        let mut loading: BTreeSet<Known> = scopes.iter().map(|scope| scope.kind).collect();
        loop {
            match events.select_next_some().await {
                (kind, Ok(Event::Init)) => {
                    loading.insert(kind);
                    snapshot.objects.retain(|key, _| key.0 != kind);
                }
                (kind, Ok(Event::InitDone)) => {
                    loading.remove(&kind);
                }
                (kind, Ok(Event::InitApply(object) | Event::Apply(object))) => {
                    snapshot.insert(kind, object);
                }
                (kind, Ok(Event::Delete(object))) => {
                    snapshot.objects.remove(&key(kind, &object));
                }
                (_, Err(error)) => {
                    self.report_trouble(&error);
                    sleep(LONGEST_PAUSE).await;
                    continue;
                }
            }
            if loading.is_empty() {
                match check(&snapshot) {
                    Ok(found) => return found,
                    Err(lacking) => (self.report)(lacking),
                }
            }
        }
    }
}
