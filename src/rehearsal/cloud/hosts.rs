//! What the cloud tells whoever runs its servers.

use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use crate::lock::lock;

/// Runs servers. It is called in the order of events, and never while the cloud is locked.
pub trait Hosts: Send + Sync {
    /// The server became `ACTIVE`, for the first time or after a stop.
    fn boot(&self, instance: Instance);

    /// A running server was stopped, or one that once booted was deleted.
    fn halt(&self, server_id: &str, deleted: bool);
}

/// Hosts on which servers do nothing.
#[derive(Clone, Copy, Debug)]
pub struct IdleHosts;

impl Hosts for IdleHosts {
    fn boot(&self, _: Instance) {}

    fn halt(&self, _: &str, _: bool) {}
}

#[derive(Clone)]
pub struct Instance {
    pub id: String,
    pub name: String,
    pub zone: String,
    /// The flavor's name.
    pub flavor: String,
    /// Decoded from base64.
    pub user_data: Vec<u8>,
    /// Its fixed addresses, in the order of its ports.
    pub addresses: Vec<IpAddr>,
    /// An injected fault: the server runs, but must not become a node.
    pub never_joins: bool,
    pub console: Console,
}

impl fmt::Debug for Instance {
    /// User data holds keys.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Instance")
            .field("id", &self.id)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// A server's serial console, which Nova shows as its log.
#[derive(Clone, Debug, Default)]
pub struct Console(Arc<Mutex<Vec<String>>>);

impl Console {
    pub fn log(&self, line: impl Into<String>) {
        lock(&self.0).push(line.into());
    }

    pub fn lines(&self) -> Vec<String> {
        lock(&self.0).clone()
    }
}

/// Where a connection to an address leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// The address is not one of this cloud's.
    Unknown,
    /// The IDs and ports of the `ACTIVE` servers behind it, which may be none.
    Servers(Vec<(String, u16)>),
}
