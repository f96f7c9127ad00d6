//! What a command tells its user while it runs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use capi::Report;
pub use capi::observe::Stage as MachineStage;

use crate::watch::Stall;

/// A strand of the work. `Create`, `Equip` and `Providers` run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Plan,
    Check,
    Start,
    Bundle,
    Create,
    /// These two are OpenShift's.
    Bootstrap,
    Install,
    Equip,
    Providers,
    Pivot,
    Retire,
    Change,
    Repair,
    Delete,
    Detach,
    Gather,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Something was done or found out.
    Done(Step, String),
    /// What the step now waits for.
    Waiting(Step, String),
    Warning(String),
    /// All of the cluster's machines, whenever one has changed.
    Machines(Machines),
    /// Something has stopped moving, and may yet heal.
    Stalled(Stall),
    /// The last stall is over.
    Moving,
}

/// By name.
pub type Machines = BTreeMap<String, MachineStage>;

pub type Sink = Arc<dyn Fn(Event) + Send + Sync>;

type Waits = BTreeMap<(Step, String), String>;

/// Passes events on, and remembers the open waits so that a timeout can name them.
#[derive(Clone)]
pub(crate) struct Progress {
    sink: Sink,
    /// Tells apart the waits that one step has side by side.
    topic: String,
    waits: Arc<Mutex<Waits>>,
    is_stalled: Arc<AtomicBool>,
}

impl Progress {
    pub(crate) fn new(sink: Sink) -> Self {
        Self {
            sink,
            topic: String::new(),
            waits: Arc::default(),
            is_stalled: Arc::default(),
        }
    }

    pub(crate) fn about(&self, topic: &str) -> Self {
        Self {
            topic: topic.to_owned(),
            ..self.clone()
        }
    }

    pub(crate) fn done(&self, step: Step, what: impl Into<String>) {
        let mut waits = self.waits();
        waits.remove(&(step, self.topic.clone()));
        let beside = waits.iter().find(|((other, _), _)| *other == step);
        let beside = beside.map(|(_, awaited)| awaited.clone());
        drop(waits);
        (self.sink)(Event::Done(step, what.into()));
        if let Some(awaited) = beside {
            (self.sink)(Event::Waiting(step, awaited));
        }
    }

    pub(crate) fn waiting(&self, step: Step, awaited: String) {
        let before = self
            .waits()
            .insert((step, self.topic.clone()), awaited.clone());
        if before.as_ref() != Some(&awaited) {
            (self.sink)(Event::Waiting(step, awaited));
        }
    }

    pub(crate) fn warn(&self, warning: String) {
        (self.sink)(Event::Warning(warning));
    }

    pub(crate) fn machines(&self, machines: Machines) {
        (self.sink)(Event::Machines(machines));
    }

    pub(crate) fn stalled(&self, stall: Stall) {
        self.is_stalled.store(true, Ordering::Relaxed);
        (self.sink)(Event::Stalled(stall));
    }

    /// Ends the stall, if there is one. Whoever stops a watcher because the wait is over calls this
    /// too, since the watcher may not have looked again.
    pub(crate) fn moving(&self) {
        if self.is_stalled.swap(false, Ordering::Relaxed) {
            (self.sink)(Event::Moving);
        }
    }

    pub(crate) fn report(&self, step: Step) -> Report {
        let progress = self.clone();
        Arc::new(move |awaited| progress.waiting(step, awaited))
    }

    pub(crate) fn warnings(&self) -> Report {
        let progress = self.clone();
        Arc::new(move |warning| progress.warn(warning))
    }

    pub(crate) fn open_waits(&self) -> Vec<String> {
        self.waits().values().cloned().collect()
    }

    fn waits(&self) -> MutexGuard<'_, Waits> {
        self.waits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::watch::StallKind;

    #[test]
    fn a_stall_is_ended_once_by_whoever_comes_first() {
        let (sender, events) = std::sync::mpsc::channel();
        let progress = Progress::new(Arc::new(move |event| sender.send(event).unwrap()));
        let stall = Stall {
            kind: StallKind::Boot,
            cause: "slow".into(),
            evidence: Vec::new(),
            next: "wait".into(),
        };
        progress.moving();
        progress.about("watch").stalled(stall.clone());
        progress.moving();
        progress.moving();
        let events = Vec::from_iter(events.try_iter());
        assert_eq!(events, [Event::Stalled(stall), Event::Moving]);
    }

    #[test]
    fn a_wait_is_told_once_and_stays_open_until_its_step_moves_on() {
        let (sender, events) = std::sync::mpsc::channel();
        let progress = Progress::new(Arc::new(move |event| sender.send(event).unwrap()));
        for (step, awaited) in [(Step::Create, "a"), (Step::Create, "a"), (Step::Equip, "b")] {
            progress.waiting(step, awaited.into());
        }
        progress.done(Step::Create, "made");
        progress
            .about("another add-on")
            .done(Step::Equip, "installed");
        let events = Vec::from_iter(events.try_iter());
        assert_eq!(events.len(), 5);
        assert_eq!(events[4], Event::Waiting(Step::Equip, "b".into()));
        assert_eq!(progress.open_waits(), ["b"]);
    }
}
