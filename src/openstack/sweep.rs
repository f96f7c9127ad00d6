//! Removes an installation: the servers first, then all else at once in dependency order, and
//! again until a fresh listing shows nothing more to do.

mod removal;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::Serialize;
use tokio::time::{Instant, timeout};

use self::removal::Removal;
use crate::inventory::{Action, Task};
use crate::{Cloud, Entry, Error, Inventory, Resource, ResourceKind, Service, Target};

/// Two are usual. More are for what the cluster made in its last moments.
const ROUNDS: u32 = 10;
/// An older inventory is taken anew, as after a wait for the user's answer.
const FRESH_FOR: Duration = Duration::from_secs(1);
const QUIET_BEFORE_REPORT: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub enum Progress {
    Deleted(Resource),
    Detached(Resource),
    /// These are taking their time.
    Waiting(Vec<Resource>),
}

#[derive(Debug, Default, Serialize)]
pub struct Swept {
    pub deleted: Vec<Entry>,
    pub detached: Vec<Entry>,
    pub kept: Vec<Entry>,
    /// What should be gone, and is in the last listing.
    pub left: Vec<Entry>,
    /// The services that refused the last listing.
    #[serde(skip)]
    pub closed: Vec<Service>,
    /// Those of them in which the installation may have something.
    #[serde(skip)]
    pub unproven: Vec<Service>,
}

impl Swept {
    pub fn is_complete(&self) -> bool {
        self.left.is_empty() && self.unproven.is_empty()
    }
}

struct Sweep<'a> {
    removal: Removal<'a>,
    report: &'a (dyn Fn(Progress) + Sync),
    failures: HashMap<String, String>,
    deleted: BTreeMap<Resource, Entry>,
    detached: BTreeMap<Resource, Entry>,
    kept: BTreeMap<Resource, Entry>,
}

impl Cloud {
    /// Begins with an inventory that has been [pinned](Self::pin). What has not gone within
    /// `patience` is left, and named.
    pub async fn sweep(
        &self,
        target: &Target,
        mut inventory: Inventory,
        patience: Duration,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Swept, Error> {
        let mut target = target.clone();
        if let Some(claim) = &mut target.claim {
            claim.cluster_spec = None;
        }
        target.disowned.append(&mut inventory.disowned);
        if inventory.taken.elapsed() > FRESH_FOR {
            inventory = self.inventory(&target).await?;
        }
        let id = target.id.clone();
        let mut sweep = Sweep {
            removal: Removal {
                cloud: self,
                id: &id,
                began: Instant::now(),
                patience,
            },
            report,
            failures: HashMap::new(),
            deleted: BTreeMap::new(),
            detached: BTreeMap::new(),
            kept: BTreeMap::new(),
        };
        for _ in 0..ROUNDS {
            if !inventory.has_work() {
                break;
            }
            // Some are known to be the cluster's only while it has its servers and ports.
            sweep.kept.extend(inventory.keep.iter().cloned().map(keyed));
            target.disowned.append(&mut inventory.disowned);
            sweep.run(next_round(&inventory.tasks)).await;
            let next = self.inventory_after(&target, &sweep.failures).await?;
            inventory
                .tasks
                .iter()
                .filter(|task| is_overtaken(task, &next))
                .for_each(|task| sweep.note(task));
            inventory = next;
        }
        Ok(sweep.finish(inventory, &target))
    }
}

/// The servers go together or not at all, and before all else, which their controllers could
/// make again.
fn next_round(tasks: &[Task]) -> Vec<&Task> {
    let is_server = |task: &&Task| task.item.kind == ResourceKind::Server;
    let servers: Vec<&Task> = tasks.iter().filter(is_server).collect();
    let awaited = servers.iter().flat_map(|server| &server.after);
    let awaited: HashSet<&str> = awaited.map(String::as_str).collect();
    let preparations = tasks.iter().filter(|it| awaited.contains(it.item.id()));
    let rounds = [preparations.collect(), servers];
    let first = rounds.into_iter().find(|round| !round.is_empty());
    first.unwrap_or_else(|| tasks.iter().collect())
}

/// A server takes its disks with it, and lets go of the user's ports.
fn is_overtaken(task: &Task, next: &Inventory) -> bool {
    let is_gone = |id| !next.listed.contains(id);
    match task.action {
        Action::DetachImplicitly => task.item.servers().any(is_gone),
        _ => task.deletes() && is_gone(task.item.id()),
    }
}

impl Sweep<'_> {
    /// Starts each task as soon as those before it have succeeded.
    async fn run(&mut self, mut waiting: Vec<&Task>) {
        let removal = self.removal;
        let mut done: HashSet<&str> = HashSet::new();
        let mut running = FuturesUnordered::new();
        let mut under_way = BTreeMap::new();
        loop {
            let is_ready = |task: &mut &Task| task.after.iter().all(|id| done.contains(&**id));
            for task in waiting.extract_if(.., is_ready) {
                under_way.insert(task.item.id(), task.item.resource());
                running.push(async move { (task, removal.carry_out(task).await) });
            }
            let (task, outcome) = match timeout(QUIET_BEFORE_REPORT, running.next()).await {
                Ok(Some(ended)) => ended,
                Ok(None) => return,
                Err(_) => {
                    (self.report)(Progress::Waiting(under_way.values().cloned().collect()));
                    continue;
                }
            };
            let id = task.item.id();
            under_way.remove(id);
            match outcome {
                Ok(()) => {
                    done.insert(id);
                    self.note(task);
                }
                Err(failure) => drop(self.failures.insert(id.to_owned(), failure.to_string())),
            }
        }
    }

    fn note(&mut self, task: &Task) {
        let resource = task.item.resource();
        let (noted, event): (_, fn(_) -> _) = match task.action {
            Action::Spare { .. } => return,
            _ if task.deletes() => (&mut self.deleted, Progress::Deleted),
            _ => (&mut self.detached, Progress::Detached),
        };
        if noted.insert(resource.clone(), task.entry()).is_none() {
            (self.report)(event(resource));
        }
    }

    fn finish(mut self, last: Inventory, target: &Target) -> Swept {
        self.kept.extend(last.keep.into_iter().map(keyed));
        let mut left = last.blocked;
        for task in &last.tasks {
            left.push(Entry::new(
                &task.item,
                "it is still listed, or was made again",
            ));
        }
        for entry in &left {
            self.deleted.remove(&entry.resource);
        }
        self.kept
            .retain(|resource, _| !self.deleted.contains_key(resource));
        let mut unproven = last.closed.clone();
        // The image registry does without a Swift that is closed to it.
        unproven.retain(|it| *it != Service::ObjectStore && !target.may_be_closed.contains(it));
        Swept {
            closed: last.closed,
            unproven,
            deleted: self.deleted.into_values().collect(),
            detached: self.detached.into_values().collect(),
            kept: self.kept.into_values().collect(),
            left,
        }
    }
}

fn keyed(entry: Entry) -> (Resource, Entry) {
    (entry.resource.clone(), entry)
}
