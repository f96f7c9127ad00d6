//! The record of calls, and the dice that decide which of them fail.

use std::time::Duration;

use fastrand::Rng;
use serde::Serialize;
use tokio::sync::mpsc;

use super::{Faults, Service};

const OUR_USER_AGENT: &str = "capo-boot/";
const ERROR_STATUSES: [u16; 4] = [500, 502, 503, 504];

/// It has no body, query value or credential, and so no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Call {
    pub service: Service,
    pub method: String,
    /// From the service's root, such as `/v2.0/ports`.
    pub path: String,
    pub query_keys: Vec<String>,
    /// That of the reply, even if it was lost.
    pub status: u16,
    pub user_agent: String,
    pub fault: Option<Fault>,
}

impl Call {
    /// Whether capo-boot's own client made it.
    pub fn is_ours(&self) -> bool {
        self.user_agent.starts_with(OUR_USER_AGENT)
    }

    /// Whether it asks to change a resource.
    pub fn is_write(&self) -> bool {
        // Of a server's actions, only reading its console is answered with 200.
        let is_console = self.path.ends_with("/action") && self.status == 200;
        let is_read = is_console || matches!(self.method.as_str(), "GET" | "HEAD");
        self.service != Service::Identity && !is_read
    }
}

/// An injected fault. See [`super::CallFaults`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Error(u16),
    RateLimit,
    LostReply,
    ExpiredToken,
    Slow(Duration),
}

#[derive(Default)]
pub(super) struct Log {
    pub calls: Vec<Call>,
    listeners: Vec<mpsc::UnboundedSender<Call>>,
}

impl Log {
    pub(super) fn subscribe(&mut self) -> mpsc::UnboundedReceiver<Call> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.listeners.push(sender);
        receiver
    }

    pub(super) fn record(&mut self, call: Call) {
        self.listeners
            .retain(|listener| listener.send(call.clone()).is_ok());
        self.calls.push(call);
    }
}

pub(super) struct ServerFate {
    pub no_valid_host: bool,
    pub never_joins: bool,
}

/// Each stream is its own, so that the controllers' timing does not change capo-boot's luck.
pub(super) struct Dice {
    faults: Faults,
    ours: Rng,
    others: Rng,
    servers: Rng,
    /// For the next write whose path ends so.
    pub aimed: Option<(String, Fault)>,
}

impl Dice {
    pub(super) fn new(faults: Faults) -> Self {
        let mut source = Rng::with_seed(faults.seed);
        Self {
            faults,
            ours: source.fork(),
            others: source.fork(),
            servers: source.fork(),
            aimed: None,
        }
    }

    pub(super) fn for_call(&mut self, call: &Call, has_token: bool) -> Option<Fault> {
        let is_aim =
            |(path, _): &mut (String, Fault)| call.is_write() && call.path.ends_with(&*path);
        if let Some((_, fault)) = self.aimed.take_if(is_aim) {
            return Some(fault);
        }
        let (rates, stream) = if call.is_ours() {
            (&self.faults.ours, &mut self.ours)
        } else {
            (&self.faults.others, &mut self.others)
        };
        let status = stream.choice(ERROR_STATUSES)?;
        let mut roll = stream.f64();
        let outcomes = [
            (rates.error, Fault::Error(status), true),
            (rates.rate_limit, Fault::RateLimit, true),
            (rates.lost_reply, Fault::LostReply, call.is_write()),
            (rates.expired_token, Fault::ExpiredToken, has_token),
            (rates.slow, Fault::Slow(rates.delay), true),
        ];
        let (_, fault, applies) = outcomes.into_iter().find(|(rate, ..)| {
            roll -= rate;
            roll < 0.0
        })?;
        applies.then_some(fault)
    }

    pub(super) fn breaks_load_balancers(&self) -> bool {
        self.faults.broken_octavia
    }

    pub(super) fn for_server(&mut self) -> ServerFate {
        ServerFate {
            no_valid_host: self.servers.f64() < self.faults.no_valid_host,
            never_joins: self.servers.f64() < self.faults.never_joins,
        }
    }
}
