//! All that the cloud holds, and what is due to happen to it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::mpsc;
use uuid::Uuid;

use super::calls::{Dice, Log};
use super::fields::Fields;
use super::keystone::{Accounts, PROJECT_ID};
use super::message::Request;
use super::refusal::Answer;
use super::{Console, Instance, Kind, Options, Service, quota};

/// A resource. Fields that start with `_` are the simulator's own, and are never shown.
pub(super) type Item = Arc<Value>;

/// Marks what no list shows, such as a router's port on the external network.
pub(super) const UNLISTED: &str = "_unlisted";
/// Marks what was there from the start.
pub(super) const OFFERED: &str = "_offered";

type Step = Box<dyn FnOnce(&mut State) + Send>;

pub(super) enum HostEvent {
    Boot(Instance),
    Halt { id: String, deleted: bool },
}

pub(super) struct State {
    pub options: Options,
    /// `https://127.0.0.1:PORT`
    pub origin: String,
    pub accounts: Accounts,
    pub dice: Dice,
    pub log: Log,
    pub consoles: BTreeMap<String, Console>,
    /// Each kind's, oldest first.
    items: BTreeMap<Kind, Vec<Item>>,
    timers: Vec<(Instant, Step)>,
    hosts: mpsc::UnboundedSender<HostEvent>,
}

impl State {
    pub(super) fn new(
        options: Options,
        origin: String,
        hosts: mpsc::UnboundedSender<HostEvent>,
    ) -> Self {
        Self {
            dice: Dice::new(options.faults.clone()),
            options,
            origin,
            accounts: Accounts::new(),
            log: Log::default(),
            consoles: BTreeMap::new(),
            items: BTreeMap::new(),
            timers: Vec::new(),
            hosts,
        }
    }

    pub(super) fn services(&self) -> impl Iterator<Item = Service> {
        Service::ALL.into_iter().filter(|service| match service {
            Service::LoadBalancer => self.options.has_octavia,
            Service::Volume => self.options.has_cinder,
            _ => true,
        })
    }

    /// The service's URL in the catalog.
    pub(super) fn endpoint(&self, service: Service) -> String {
        let root = format!("{}/{}", self.origin, service.prefix());
        match service {
            Service::Identity | Service::Compute => format!("{root}/{}", service.version()),
            Service::Volume => format!("{root}/{}/{PROJECT_ID}", service.version()),
            _ => root,
        }
    }

    pub(super) fn all(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.items.get(&kind).into_iter().flatten()
    }

    /// Those whose field `key` is `value`.
    pub(super) fn having(&self, kind: Kind, key: &str, value: &str) -> Vec<Item> {
        let matching = self.all(kind).filter(|item| item[key] == value);
        matching.cloned().collect()
    }

    pub(super) fn first(&self, kind: Kind, key: &str, value: &str) -> Option<Item> {
        self.all(kind).find(|item| item[key] == value).cloned()
    }

    pub(super) fn find(&self, kind: Kind, id: &str) -> Option<Item> {
        self.first(kind, "id", id)
    }

    pub(super) fn get(&self, kind: Kind, id: &str) -> Answer<Item> {
        self.find(kind, id)
            .ok_or_else(|| kind.rules().not_found(id))
    }

    pub(super) fn edit(&mut self, kind: Kind, id: &str, change: impl FnOnce(&mut Value)) {
        let mut items = self.items.get_mut(&kind).into_iter().flatten();
        if let Some(item) = items.find(|item| item.id() == id) {
            change(Arc::make_mut(item));
        }
    }

    pub(super) fn set(&mut self, kind: Kind, id: &str, fields: Value) {
        self.edit(kind, id, |item| item.merge(fields));
    }

    pub(super) fn remove(&mut self, kind: Kind, id: &str) {
        self.remove_having(kind, "id", id);
    }

    pub(super) fn remove_having(&mut self, kind: Kind, key: &str, value: &str) {
        if let Some(items) = self.items.get_mut(&kind) {
            items.retain(|item| item[key] != value);
        }
    }

    /// Makes a resource on the cloud's own behalf.
    pub(super) fn create(&mut self, kind: Kind, fields: Value) -> Answer<Item> {
        self.create_for(&Request::default(), kind, fields)
    }

    pub(super) fn create_for(
        &mut self,
        request: &Request,
        kind: Kind,
        fields: Value,
    ) -> Answer<Item> {
        let rules = kind.rules();
        let now = rules.service.now();
        let mut item = json!({
            "id": Uuid::new_v4().to_string(), "project_id": PROJECT_ID,
            "created_at": now, "updated_at": now,
        });
        if rules.service == Service::Network {
            item.merge(json!({"description": "", "tags": [], "revision_number": 1}));
        }
        item.merge((rules.defaults)());
        item.merge(fields);
        if let Some(create) = rules.create {
            create(self, &mut item, request)?;
        }
        quota::check(self, kind, &item)?;
        let item = Arc::new(item);
        self.items.entry(kind).or_default().push(item.clone());
        Ok(item)
    }

    /// Undoes whatever `change` did if it is refused.
    pub(super) fn atomically<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Answer<T>,
    ) -> Answer<T> {
        let (items, timers) = (self.items.clone(), self.timers.len());
        change(self).inspect_err(|_| {
            self.items = items;
            self.timers.truncate(timers);
        })
    }

    pub(super) fn after(&mut self, delay: Duration, step: impl FnOnce(&mut Self) + Send + 'static) {
        // A delay too long to count never ends.
        if let Some(due) = Instant::now().checked_add(delay) {
            self.timers.push((due, Box::new(step)));
        }
    }

    /// Takes the steps that are due, and tells when the next one is.
    pub(super) fn settle(&mut self) -> Option<Instant> {
        loop {
            let times = self.timers.iter().map(|(due, _)| *due);
            let (due, index) = times.zip(0..).min()?;
            if due > Instant::now() {
                return Some(due);
            }
            let (_, step) = self.timers.remove(index);
            step(self);
        }
    }

    pub(super) fn tell_hosts(&self, event: HostEvent) {
        // Nobody listens once the cloud is stopping.
        let _ = self.hosts.send(event);
    }
}
