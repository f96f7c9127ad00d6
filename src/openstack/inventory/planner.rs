//! From a listing to tasks in dependency order.

use std::collections::{BTreeSet, HashMap};

use tokio::time::Instant;

use super::disks::{disowning_tag, goes_with};
use super::ownership::{Ownership, server_of_port};
use super::{Action, Entry, Inventory, Target, Task};
use crate::ResourceKind::{
    Backup, FloatingIp, LoadBalancer, Network, Port, Router, SecurityGroup, Server, Snapshot,
    Subnet, Trunk, Volume,
};
use crate::item::Item;
use crate::mark;
use crate::project::Project;

pub(super) struct Planner<'a> {
    pub(super) project: &'a Project,
    pub(super) target: &'a Target,
    pub(super) ownership: Ownership<'a>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(project: &'a Project, target: &'a Target) -> Self {
        Self {
            project,
            target,
            ownership: Ownership::new(project, target),
        }
    }

    pub(super) fn inventory(&self, failures: &HashMap<String, String>) -> Inventory {
        let items = self.project.items();
        let mut tasks: Vec<Task> = items.clone().filter_map(|it| self.task(it)).collect();
        for index in 0..tasks.len() {
            let earlier = tasks.iter().filter(|it| self.precedes(it, &tasks[index]));
            tasks[index].after = earlier.map(|it| it.item.id().to_owned()).collect();
        }
        let blocked = self.hold_back(&mut tasks, failures);

        let entries =
            |wanted: fn(&&Task) -> bool| sorted(tasks.iter().filter(wanted).map(Task::entry));
        let bare_parts = items
            .clone()
            .filter(|it| self.ownership.is_claimed_part(it));
        let disowned = items
            .clone()
            .filter(|it| self.ownership.doubt(it).is_some());
        let disowned: Vec<_> = disowned.collect();
        let ports = self.project.all(Port);
        let disowning_ports = ports.filter_map(|port| self.disowning(port, &disowned));
        Inventory {
            disowned: disowned.iter().map(|it| it.id().to_owned()).collect(),
            disowning_ports: disowning_ports.collect(),
            delete: entries(|task| task.deletes()),
            detach: entries(|task| !task.deletes() && task.item.kind != Volume),
            keep: sorted(items.clone().filter_map(|item| self.kept(item))),
            blocked,
            closed: self.project.closed.clone(),
            bare_parts: bare_parts.cloned().collect(),
            listed: items.map(|item| item.id().to_owned()).collect(),
            taken: Instant::now(),
            tasks,
        }
    }

    /// The port with its new tags, if it is ours and would otherwise prove one of these volumes.
    fn disowning(&self, port: &Item, volumes: &[&Item]) -> Option<(Item, Vec<String>)> {
        let is_ours = self.ownership.has(port.id()) && self.ownership.bears_id(port);
        let server = server_of_port(port).filter(|_| is_ours)?;
        let mut tags: BTreeSet<_> = port.texts("tags").map(str::to_owned).collect();
        let before = tags.len();
        let named = volumes
            .iter()
            .filter(|it| mark::server_of_disk(it) == Some(server));
        tags.extend(named.map(|volume| disowning_tag(volume.id())));
        (tags.len() > before).then(|| (port.clone(), Vec::from_iter(tags)))
    }

    /// Takes out the tasks that cannot be done, and all that rest on them.
    fn hold_back(&self, tasks: &mut Vec<Task>, failures: &HashMap<String, String>) -> Vec<Entry> {
        let mut held: Vec<(Task, String)> = Vec::new();
        let obstacle = |task: &Task| {
            let is_concerned = task.deletes() || task.item.kind == Router;
            let standing = is_concerned.then(|| self.obstacle(&task.item)).flatten();
            standing.or_else(|| failures.get(task.item.id()).cloned())
        };
        for task in std::mem::take(tasks) {
            match obstacle(&task) {
                Some(reason) => held.push((task, reason)),
                None => tasks.push(task),
            }
        }
        let mut next = 0;
        while let Some(cause) = held.get(next).map(|(task, _)| task.item.clone()) {
            let (name, runs) = (cause.resource(), may_run(&cause));
            let reason = match runs {
                true => format!("the cluster may still be running on the {name}"),
                false => format!("it waits for the {name}"),
            };
            let rests_on_it = |task: &mut Task| {
                let comes_after = task.after.iter().any(|id| id == cause.id());
                runs || (comes_after && self.holds(&cause, &task.item))
            };
            held.extend(
                tasks
                    .extract_if(.., rests_on_it)
                    .map(|task| (task, reason.clone())),
            );
            for task in tasks.iter_mut() {
                task.after.retain(|id| id != cause.id());
            }
            next += 1;
        }
        held.retain(|(task, _)| !matches!(task.action, Action::DetachImplicitly));
        let entry = |(task, reason): &(Task, String)| Entry::new(&task.item, reason);
        held.iter().map(entry).collect()
    }

    fn task(&self, item: &Item) -> Option<Task> {
        let (action, reason) = match self.ownership.proof(item) {
            Some(proof) if self.is_to_go(item) => (self.deletion(item), proof.words()),
            _ => self.detachment(item)?,
        };
        Some(Task {
            item: item.clone(),
            action,
            reason: reason.to_owned(),
            after: Vec::new(),
        })
    }

    fn deletion(&self, item: &Item) -> Action {
        match item.kind {
            LoadBalancer => {
                let port = self.project.find(item.text("vip_port_id"));
                let port = port.filter(|port| port.name().ends_with(item.id()));
                Action::DeleteBalancer {
                    vip_port: port.cloned(),
                }
            }
            Router => Action::DeleteRouter {
                ports: self.interfaces(item).map(|it| it.id().to_owned()).collect(),
            },
            Subnet if self.ownership.has(item.text("network_id")) => Action::DeleteImplicitly,
            _ => Action::Delete,
        }
    }

    /// What it takes to part something that stays from the cluster.
    fn detachment(&self, item: &Item) -> Option<(Action, &'static str)> {
        let is_ours = |id: &str| self.ownership.has(id);
        match item.kind {
            Port if self.is_borrowed(item) => {
                let groups = item.texts("security_groups").map(str::to_owned);
                let (ours, groups): (Vec<_>, _) = groups.partition(|id| is_ours(id));
                let action = match ours.is_empty() && !self.ownership.bears_id(item) {
                    true => Action::DetachImplicitly,
                    false => Action::DetachPort { groups },
                };
                Some((action, "one of our machines uses it"))
            }
            FloatingIp => {
                let port = self.project.find(item.text("port_id"))?;
                let is_on_our_balancer = self
                    .device_of(port)
                    .is_some_and(|it| it.kind == LoadBalancer && is_ours(it.id()));
                (is_ours(port.id()) || is_on_our_balancer)
                    .then_some((Action::DetachImplicitly, "it leads to the cluster"))
            }
            Router => {
                let ports = self
                    .interfaces(item)
                    .filter(|it| is_ours(it.text("network_id")));
                let ports: Vec<_> = ports.map(|port| port.id().to_owned()).collect();
                (!ports.is_empty())
                    .then_some((Action::DetachRouter { ports }, "it is on our network"))
            }
            LoadBalancer => {
                let mut owners = item.texts("tags").filter_map(mark::service_owner);
                owners
                    .any(|owner| owner == self.target.id)
                    .then_some((Action::DetachBalancer, "it has listeners for our Services"))
            }
            Volume => {
                let server = self.server_that_would_delete(item)?.clone();
                Some((
                    Action::Spare { server },
                    "Nova would delete it with its server",
                ))
            }
            _ => None,
        }
    }

    fn server_that_would_delete(&self, volume: &Item) -> Option<&'a Item> {
        let mut servers = self.project.all(Server);
        servers.find(|server| self.ownership.has(server.id()) && goes_with(volume, server))
    }

    fn kept(&self, item: &Item) -> Option<Entry> {
        if let Some(doubt) = self.ownership.doubt(item) {
            let reason = format!("it is described as a disk of one of our machines, but {doubt}");
            return Some(Entry::new(item, &reason));
        }
        let claim = self.target.claim.as_ref();
        let reason = match item.kind {
            _ if self.ownership.has(item.id()) => self.reason_to_keep(item)?,
            Backup if self.ownership.has(item.text("volume_id")) => self.reason_to_keep(item)?,
            Volume if item.servers().any(|id| self.ownership.has(id)) => {
                "it is attached to our server, but not ours".to_owned()
            }
            _ if claim.is_some_and(|claim| claim.names.cover(item)) => {
                "it has the cluster's name, but nothing proves it ours".to_owned()
            }
            _ => return None,
        };
        Some(Entry::new(item, &reason))
    }

    /// Whether `first` must be done before `then` begins.
    fn precedes(&self, first: &Task, then: &Task) -> bool {
        let (deletes_first, deletes_then) = (first.deletes(), then.deletes());
        let prepares = matches!(
            first.action,
            Action::DetachPort { .. } | Action::Spare { .. }
        );
        let (first, then) = (&first.item, &then.item);
        let is_on = |item: &Item, server: &Item| item.servers().any(|id| id == server.id());
        match (first.kind, then.kind) {
            (Port | Volume, Server) => prepares && is_on(first, then),
            (Server, Port | Volume) => deletes_then && is_on(then, first),
            (Server, Trunk) => {
                let port = self.project.find(then.text("port_id"));
                port.is_some_and(|port| is_on(port, first))
            }
            (Trunk, Port) => deletes_then && first.text("port_id") == then.id(),
            // The port is the proof of its machine's disks, and must outlast them.
            (Volume, Port) => {
                let server = mark::server_of_disk(first);
                deletes_then && server.is_some() && server == server_of_port(then)
            }
            (Snapshot, Volume) => deletes_then && first.text("volume_id") == then.id(),
            (Volume, Snapshot) => deletes_first && first.text("snapshot_id") == then.id(),
            (Port | LoadBalancer, FloatingIp) => {
                let port = first.fields["vip_port_id"].as_str().unwrap_or(first.id());
                !deletes_then && then.text("port_id") == port
            }
            // Once the user has their port back, our address on it would pass for theirs.
            (FloatingIp, Port | Server) => {
                let port = self.project.find(first.text("port_id"));
                let port = port.filter(|port| deletes_first && self.is_borrowed(port));
                port.is_some_and(|port| port.id() == then.id() || is_on(port, then))
            }
            (FloatingIp, Router) => true,
            (Port, SecurityGroup) => first.texts("security_groups").any(|id| id == then.id()),
            (LoadBalancer, SecurityGroup) => true,
            (Port, Network) => first.text("network_id") == then.id(),
            (LoadBalancer | Router, Network) => true,
            (Network, Subnet) => then.text("network_id") == first.id(),
            (Port | LoadBalancer | Router, Subnet) => !self.ownership.has(then.text("network_id")),
            _ => false,
        }
    }
}

/// Whether the cluster's controllers could be at work on it.
fn may_run(item: &Item) -> bool {
    let is_off = matches!(
        item.status(),
        "SHUTOFF" | "SOFT_DELETED" | "SHELVED" | "SHELVED_OFFLOADED"
    );
    item.kind == Server && !is_off
}

fn sorted(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut entries: Vec<_> = entries.collect();
    entries.sort();
    entries
}
