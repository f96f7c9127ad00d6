//! Garbage collection: dependents of deleted owners, and contents of deleted Namespaces and CRDs.
//!
//! The collector keeps no graph between sweeps. Each sweep judges one consistent listing of the
//! store, so an owner is never merely "not seen yet", and a restart needs no special case. Every
//! action is conditional on the revision that was judged.

mod plan;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use http::StatusCode;
use store::{Change, Entry, Revision};

use crate::api::Api;
use crate::builtins::DEFINITIONS;
use crate::object::{self, Metadata, RESOURCE_VERSION};
use crate::record::Record;
use crate::status::Result;
use crate::write::delete::{CONCURRENT_DELETIONS, DeleteOptions, Preconditions};
use crate::write::{Origin, Update, Write};
use plan::{Action, Node, Snapshot};

/// Lets a burst of changes share one sweep.
const PAUSE: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(30);

struct Sweep {
    revision: Revision,
    /// The uids of objects that are not being deleted.
    living: HashSet<String>,
    failed: bool,
}

/// Never returns.
pub(crate) async fn run(api: Arc<Api>) {
    let mut retry = FIRST_RETRY;
    loop {
        // A watch that fails may have missed something, so any end of a wait calls for a sweep.
        match sweep(&api).await {
            Ok(sweep) if !sweep.failed => {
                retry = FIRST_RETRY;
                let _ = wait_for_work(&api, sweep).await;
            }
            Ok(sweep) => {
                let _ = tokio::time::timeout(retry, wait_for_work(&api, sweep)).await;
                retry = LAST_RETRY.min(retry * 2);
            }
            Err(_) => tokio::time::sleep(LAST_RETRY).await,
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn sweep(api: &Arc<Api>) -> Result<Sweep> {
    let listing = api.store.list(crate::KEY_PREFIX).await?;
    let kinds = api.registry.current_kinds(&api.store).await?;
    let nodes = Node::read_all(listing.entries, &kinds)?;
    let actions = Snapshot::new(&nodes, &kinds).actions();
    let mut attempts = Vec::new();
    for (node, action) in actions {
        attempts.push(perform(api, node, action));
    }
    let outcomes = stream::iter(attempts).buffer_unordered(CONCURRENT_DELETIONS);
    let outcomes: Vec<Result<()>> = outcomes.collect().await;
    let mut failures = outcomes.into_iter().filter_map(Result::err);
    let living = nodes.iter().filter(|node| !node.metadata.is_deleting());
    Ok(Sweep {
        revision: listing.revision,
        living: living.map(|node| node.metadata.uid.clone()).collect(),
        failed: failures.any(|status| status.code != StatusCode::NOT_FOUND),
    })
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

/// Returns at the first change since `sweep` that may have made garbage.
async fn wait_for_work(api: &Api, mut sweep: Sweep) -> Result<()> {
    let mut watch = api.store.watch(crate::KEY_PREFIX, sweep.revision).await?;
    let definitions = api.registry.kind(DEFINITIONS);
    loop {
        let Change {
            key,
            revision,
            value: Some(value),
            previous,
        } = watch.next().await?
        else {
            return Ok(());
        };
        // A new kind may settle references that could not be judged.
        let defines_kind = (definitions.iter()).any(|kind| key.starts_with(&kind.prefix));
        let new = metadata(Entry {
            key,
            value,
            revision,
        })?;
        let old = previous.map(metadata).transpose()?.unwrap_or_default();
        let mut owners = new.owner_references.iter();
        let has_doubtful_owner = owners.any(|owner| !sweep.living.contains(&owner.uid));
        let owners_changed = new.owner_references != old.owner_references;
        if defines_kind
            || new.is_deleting()
            || (owners_changed && (has_doubtful_owner || !old.owner_references.is_empty()))
        {
            return Ok(());
        }
        sweep.living.insert(new.uid);
    }
}

fn metadata(entry: Entry) -> Result<Metadata> {
    Record::decode(entry)?.metadata()
}
