//! What the events so far add up to. Times count from the command's start.

use std::collections::BTreeMap;
use std::time::Duration;

use workflow::watch::Stall;
use workflow::{Event, MachineStage, Machines, Step};

#[derive(Default)]
pub(super) struct Timeline {
    /// In the order in which they began.
    pub(super) phases: Vec<Phase>,
    pub(super) machines: BTreeMap<String, Machine>,
    /// The one that has not ended yet.
    pub(super) stall: Option<Stall>,
    last_event: Duration,
}

pub(super) struct Phase {
    pub(super) step: Step,
    pub(super) began: Duration,
    latest: Duration,
    pub(super) awaited: Option<String>,
}

pub(super) struct Machine {
    pub(super) stage: MachineStage,
    pub(super) appeared: Duration,
    /// When it reached each stage that it was seen in.
    pub(super) reached: BTreeMap<MachineStage, Duration>,
}

/// A machine's new stage, or `None` once it is gone.
pub(super) struct Move {
    pub(super) name: String,
    pub(super) stage: Option<MachineStage>,
    /// It was so before this command first looked.
    pub(super) is_old: bool,
}

impl Phase {
    pub(super) fn ended(&self, now: Duration) -> Duration {
        self.awaited.as_ref().map_or(self.latest, |_| now)
    }

    pub(super) fn lasted(&self, now: Duration) -> Duration {
        self.ended(now).saturating_sub(self.began)
    }
}

impl Machine {
    /// How long it has taken so far, or took to get ready.
    pub(super) fn lasted(&self, now: Duration) -> Duration {
        let since = |stage| self.reached.get(&stage).copied().unwrap_or_default();
        match self.stage {
            MachineStage::Ready => since(self.stage).saturating_sub(self.appeared),
            MachineStage::Deleting => now.saturating_sub(since(self.stage)),
            _ => now.saturating_sub(self.appeared),
        }
    }
}

impl Timeline {
    pub(super) fn add(&mut self, event: &Event, now: Duration) -> Vec<Move> {
        match event {
            // The work that led to it began after the event before.
            Event::Done(step, _) => self.advance(*step, None, self.last_event, now),
            Event::Waiting(step, awaited) => self.advance(*step, Some(awaited.clone()), now, now),
            Event::Machines(machines) => return self.update(machines, now),
            Event::Stalled(stall) => self.stall = Some(stall.clone()),
            Event::Moving => self.stall = None,
            Event::Warning(_) => {}
        }
        self.last_event = now;
        Vec::new()
    }

    /// Ends every open wait.
    pub(super) fn end(&mut self, now: Duration) {
        self.end_where(now, |_| true);
    }

    fn end_where(&mut self, now: Duration, is_over: impl Fn(Step) -> bool) {
        for phase in self.phases.iter_mut().filter(|phase| is_over(phase.step)) {
            phase.latest = phase.ended(now);
            phase.awaited = None;
        }
    }

    fn advance(&mut self, step: Step, awaited: Option<String>, began: Duration, now: Duration) {
        // Nothing runs beside the preparations.
        self.end_where(now, |other| other < step && other <= Step::Start);
        match self.phases.iter_mut().find(|phase| phase.step == step) {
            Some(phase) => (phase.latest, phase.awaited) = (now, awaited),
            None => self.phases.push(Phase {
                step,
                began,
                latest: now,
                awaited,
            }),
        }
    }

    fn update(&mut self, machines: &Machines, now: Duration) -> Vec<Move> {
        let mut moves = Vec::new();
        let gone = self
            .machines
            .extract_if(.., |name, _| !machines.contains_key(name));
        moves.extend(gone.map(|(name, _)| Move {
            name,
            stage: None,
            is_old: false,
        }));
        for (name, &stage) in machines {
            let before = self.machines.get(name).map(|machine| machine.stage);
            if before == Some(stage) {
                continue;
            }
            let machine = self.machines.entry(name.clone()).or_insert(Machine {
                stage,
                appeared: now,
                reached: BTreeMap::new(),
            });
            machine.stage = stage;
            machine.reached.entry(stage).or_insert(now);
            moves.push(Move {
                name: name.clone(),
                stage: Some(stage),
                is_old: before.is_none() && stage == MachineStage::Ready,
            });
        }
        moves
    }
}

pub(super) fn label(step: Step) -> String {
    format!("{step:?}").to_lowercase()
}

/// Such as `0:07` or `75:30`.
pub(super) fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
