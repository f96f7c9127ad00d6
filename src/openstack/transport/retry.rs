//! When a failed request is tried again.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Request;

/// If one call in five fails, fewer than one in a hundred million fails this often in a row.
const TRIES: u32 = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);
/// No try begins later than this after the first.
const PATIENCE: Duration = Duration::from_secs(180);
const PATIENCE_WITH_UNKNOWN_HOST: Duration = Duration::from_secs(1);

/// What a failure says about another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setback {
    /// It would fare the same.
    Final,
    /// The request was never sent.
    NoConnection,
    /// The request was turned away, with nothing done.
    RateLimit,
    /// The request may have been carried out.
    Uncertain,
    /// The same, and the host did not answer at all.
    Silence,
}

impl Setback {
    pub(crate) fn of_status(status: u16, names_a_pause: bool) -> Self {
        match status {
            429 => Self::RateLimit,
            // Nova's and Cinder's older way to say so. Without the header it is a quota.
            413 if names_a_pause => Self::RateLimit,
            408 | 500 | 502..=504 => Self::Uncertain,
            _ => Self::Final,
        }
    }
}

pub(crate) struct Retries {
    failures: u32,
    began: Instant,
}

impl Retries {
    pub(crate) fn new() -> Self {
        Self {
            failures: 0,
            began: Instant::now(),
        }
    }

    pub(super) fn allow(&self, request: &Request, setback: Setback) -> bool {
        let is_worth_it = match setback {
            Setback::Final => false,
            Setback::NoConnection | Setback::Silence if !request.awaits_host => {
                self.began.elapsed() < PATIENCE_WITH_UNKNOWN_HOST
            }
            Setback::NoConnection | Setback::RateLimit => true,
            Setback::Uncertain | Setback::Silence => request.is_repeatable,
        };
        is_worth_it && self.remain()
    }

    pub(crate) fn remain(&self) -> bool {
        self.failures + 1 < TRIES && self.began.elapsed() < PATIENCE
    }

    /// Waits as long as the cloud asked, or else longer each time.
    pub(crate) async fn pause(&mut self, asked: Option<Duration>) {
        sleep(self.next_pause(asked)).await;
    }

    pub(super) fn next_pause(&mut self, asked: Option<Duration>) -> Duration {
        let usual = LONGEST_PAUSE.min(FIRST_PAUSE * 2_u32.pow(self.failures));
        self.failures += 1;
        asked.map_or(usual, |asked| asked.min(LONGEST_ASKED_PAUSE))
    }
}
