//! A simulated OpenStack cloud, and the nodes that boot on it.
//!
//! `cloud` answers OpenStack's APIs. `nodes` reads each server's user data, and founds or joins a
//! `guest` cluster, to which `proxy` is the only way.

mod charts;
pub mod cloud;
mod guest;
mod json;
mod lock;
mod names;
mod nodes;
pub mod openshift;
mod proxy;
mod simulator;

pub use charts::{cover_missing_roles, stand_in_chart};
pub use guest::serves_group;
pub use simulator::{Error, Options, Simulator};
