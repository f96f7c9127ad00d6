//! Garbage collection: dependents of deleted owners, and contents of deleted Namespaces and CRDs.
//!
//! The collector lists the store once, and then applies its changes in order. So it always judges
//! the whole store at one revision, an owner is never merely "not seen yet", and a restart needs
//! no special case. It judges only what a change can concern, and every action is conditional on
//! the revision that was judged.

mod graph;
mod plan;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, StreamExt, stream};
use http::StatusCode;
use store::Entry;
use tokio::time::{Instant, sleep, timeout_at};

use crate::api::Api;
use crate::builtins::DEFINITIONS;
use crate::object::{self, RESOURCE_VERSION};
use crate::status::Result;
use crate::write::delete::{CONCURRENT_DELETIONS, DeleteOptions, Preconditions};
use crate::write::{Origin, Update, Write};
use graph::{Graph, Key, Node};
use plan::Action;

/// Lets a burst of changes share one sweep.
const PAUSE: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(30);

/// The objects whose actions failed.
struct Retries {
    keys: BTreeSet<Key>,
    delay: Duration,
    due: Instant,
}

/// Never returns.
pub(crate) async fn run(api: Arc<Api>) {
    loop {
        let pause = follow(&api).await.map_or(LAST_RETRY, |()| PAUSE);
        sleep(pause).await;
    }
}

/// Returns when it takes a new listing to go on: the watch has missed something, or a CRD has
/// changed, which may settle references that could not be judged.
async fn follow(api: &Arc<Api>) -> Result<()> {
    let listing = api.store.list(crate::KEY_PREFIX).await?;
    let Ok(mut watch) = api.store.watch(crate::KEY_PREFIX, listing.revision).await else {
        return Ok(());
    };
    let mut graph = Graph::new(api.registry.current_kinds(&api.store).await?);
    for entry in listing.entries {
        graph.update(&entry.key.clone(), Some(entry))?;
    }
    let definitions = api.registry.kind(DEFINITIONS);
    let mut retries = Retries {
        keys: BTreeSet::new(),
        delay: FIRST_RETRY,
        due: Instant::now(),
    };
    loop {
        let failed = sweep(api, &mut graph, retries.take_due()).await;
        retries.add(failed);

        let mut next = match retries.keys.is_empty() {
            true => Some(watch.next().await),
            false => timeout_at(retries.due, watch.next()).await.ok(),
        };
        sleep(PAUSE).await;
        while let Some(change) = next {
            let Ok(change) = change else {
                return Ok(());
            };
            if definitions
                .as_ref()
                .is_some_and(|kind| change.key.starts_with(&kind.prefix))
            {
                return Ok(());
            }
            let entry = change.value.map(|value| Entry {
                key: change.key.clone(),
                value,
                revision: change.revision,
            });
            graph.update(&change.key, entry)?;
            next = watch.next().now_or_never();
        }
    }
}

/// Acts on what has changed and on `also`. Returns the objects for which that failed.
async fn sweep(api: &Arc<Api>, graph: &mut Graph, also: BTreeSet<Key>) -> Vec<Key> {
    let mut doubtful = graph.take_doubtful();
    doubtful.extend(also);
    let mut attempts = Vec::new();
    for node in doubtful.iter().filter_map(|key| graph.node(key)) {
        attempts.extend(graph.decide(node).map(|action| attempt(api, node, action)));
    }
    let outcomes = stream::iter(attempts).buffer_unordered(CONCURRENT_DELETIONS);
    let outcomes: Vec<Option<Key>> = outcomes.collect().await;
    outcomes.into_iter().flatten().collect()
}

/// Gives the object's key if this is to be tried again.
async fn attempt(api: &Arc<Api>, node: &Node, action: Action) -> Option<Key> {
    // Boxed, since a sweep may hold thousands that have yet to start.
    let status = Box::pin(perform(api, node, action)).await.err()?;
    (status.code != StatusCode::NOT_FOUND).then(|| node.key.clone())
}

async fn perform(api: &Arc<Api>, node: &Node, action: Action) -> Result<()> {
    let write = Write::internal(api, node.resource.clone(), Origin::Collector);
    let write = write.on(node.metadata.namespace.clone(), node.metadata.name.clone());
    let revision = node.revision.to_string();
    match action {
        Action::Delete(propagation_policy) => {
            let options = DeleteOptions {
                preconditions: Some(Preconditions {
                    uid: Some(node.metadata.uid.clone()),
                    resource_version: Some(revision),
                }),
                propagation_policy,
                ..DeleteOptions::default()
            };
            write.delete(&options).await.map(drop)
        }
        Action::Patch(mut changes) => {
            object::set(&mut changes, RESOURCE_VERSION, revision);
            write.update(&Update::MergePatch(changes)).await.map(drop)
        }
    }
}

impl Retries {
    fn take_due(&mut self) -> BTreeSet<Key> {
        match Instant::now() >= self.due {
            true => std::mem::take(&mut self.keys),
            false => BTreeSet::new(),
        }
    }

    fn add(&mut self, failed: Vec<Key>) {
        match (self.keys.is_empty(), failed.is_empty()) {
            (true, true) => self.delay = FIRST_RETRY,
            (true, false) => {
                self.due = Instant::now() + self.delay;
                self.delay = LAST_RETRY.min(self.delay * 2);
            }
            (false, _) => {}
        }
        self.keys.extend(failed);
    }
}
