//! What kind of cloud to simulate.

use std::time::Duration;

use super::{Offer, Service};

#[derive(Clone, Debug)]
pub struct Options {
    pub offer: Offer,
    pub quotas: Quotas,
    pub faults: Faults,
    pub pace: Pace,
    pub has_octavia: bool,
    pub has_cinder: bool,
    /// The services that answer 403, as to a user who lacks their role.
    pub closed: Vec<Service>,
    /// Whether a deleted server lingers as `SOFT_DELETED` until it is force-deleted.
    pub soft_delete: bool,
    /// The most items in one page of a list.
    pub page_size: usize,
    pub token_lifetime: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            offer: Offer::default(),
            quotas: Quotas::default(),
            faults: Faults::default(),
            pace: Pace::default(),
            has_octavia: true,
            has_cinder: true,
            closed: Vec::new(),
            soft_delete: false,
            page_size: 1000,
            token_lifetime: Duration::from_secs(3600),
        }
    }
}

/// The project's limits. `None`, the default, is no limit.
#[derive(Clone, Debug, Default)]
pub struct Quotas {
    pub servers: Option<u64>,
    pub cores: Option<u64>,
    pub ram_mib: Option<u64>,
    pub volumes: Option<u64>,
    pub volume_gib: Option<u64>,
    pub networks: Option<u64>,
    pub subnets: Option<u64>,
    pub routers: Option<u64>,
    pub ports: Option<u64>,
    pub floating_ips: Option<u64>,
    pub security_groups: Option<u64>,
    pub security_group_rules: Option<u64>,
    pub load_balancers: Option<u64>,
}

/// How long asynchronous states last. With zero, only the reply to the write shows the state.
///
/// CAPO looks at once, and then not for a second (Octavia) or ten (Nova and Cinder), so
/// anything above zero costs a rehearsal that long.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// Building, stopping, starting and deleting.
    pub server: Duration,
    /// Every `PENDING_` state.
    pub load_balancer: Duration,
    /// Creating and deleting.
    pub volume: Duration,
}

impl Pace {
    pub fn uniform(duration: Duration) -> Self {
        Self {
            server: duration,
            load_balancer: duration,
            volume: duration,
        }
    }
}

/// Failures to inject. Each rate is a probability from 0 to 1.
///
/// A seed fixes the fate of capo-boot's nth call, of the others' nth call and of the nth server.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    pub seed: u64,
    /// For calls whose `User-Agent` starts with `capo-boot/`.
    pub ours: CallFaults,
    pub others: CallFaults,
    /// A new server ends in `ERROR`.
    pub no_valid_host: f64,
    /// A new server runs, but never becomes a node.
    pub never_joins: f64,
    /// Every new load balancer ends in `ERROR`.
    pub broken_octavia: bool,
}

/// A call suffers at most one of these, so the rates add up.
#[derive(Clone, Debug, Default)]
pub struct CallFaults {
    /// A 500, 502, 503 or 504, with nothing done.
    pub error: f64,
    /// A 429 with `Retry-After: 1`, with nothing done.
    pub rate_limit: f64,
    /// A write is done, and the connection closes with no reply.
    pub lost_reply: f64,
    /// The call's token stops working.
    pub expired_token: f64,
    /// The call is done, and its reply comes after `delay`.
    pub slow: f64,
    pub delay: Duration,
}
