use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);

pub type Report = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// About once a second, and when all is done.
    Bytes { done: u64, total: u64 },
    /// An image as the lock names it, or a chart as `charts/NAME:VERSION`.
    Finished(String),
}

/// Adds up transfers that run side by side.
#[derive(Clone)]
pub(crate) struct Meter {
    report: Report,
    total: u64,
    state: Arc<Mutex<State>>,
}

struct State {
    done: u64,
    reported_at: Instant,
}

/// One transfer's share of a meter. A transfer that starts again is not counted twice.
#[derive(Clone)]
pub(crate) struct Gauge {
    meter: Meter,
    furthest: Arc<Mutex<u64>>,
}

/// Reports each name once all of its parts are done.
pub(crate) struct Countdown {
    report: Report,
    remaining: Mutex<BTreeMap<String, usize>>,
}

impl Meter {
    pub(crate) fn new(report: &Report, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self {
            report: report.clone(),
            total: sizes.into_iter().fold(0, u64::saturating_add),
            state: Arc::new(Mutex::new(State {
                done: 0,
                reported_at: Instant::now(),
            })),
        }
    }

    pub(crate) fn gauge(&self) -> Gauge {
        Gauge {
            meter: self.clone(),
            furthest: Arc::default(),
        }
    }

    fn add(&self, bytes: u64) {
        let mut state = locked(&self.state);
        state.done += bytes;
        if state.done == self.total || state.reported_at.elapsed() >= INTERVAL {
            state.reported_at = Instant::now();
            (self.report)(Progress::Bytes {
                done: state.done,
                total: self.total,
            });
        }
    }
}

impl Gauge {
    pub(crate) fn reach(&self, position: u64) {
        let mut furthest = locked(&self.furthest);
        if position > *furthest {
            self.meter.add(position - *furthest);
            *furthest = position;
        }
    }
}

impl Countdown {
    /// `names` has each name once for each of its parts.
    pub(crate) fn new<'a>(report: &Report, names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut remaining = BTreeMap::new();
        for name in names {
            *remaining.entry(name.clone()).or_default() += 1;
        }
        Self {
            report: report.clone(),
            remaining: Mutex::new(remaining),
        }
    }

    pub(crate) fn finish_part_of(&self, name: &str) {
        if let Some(remaining) = locked(&self.remaining).get_mut(name) {
            *remaining -= 1;
            if *remaining == 0 {
                (self.report)(Progress::Finished(name.to_owned()));
            }
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
