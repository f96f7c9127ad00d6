//! Reads how far a cluster's machines are.

use serde::Serialize;

/// How far a machine is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Pending,
    /// Nova has accepted its server.
    Server,
    /// That is ACTIVE.
    Booted,
    Joined,
    Ready,
    Deleting,
}
