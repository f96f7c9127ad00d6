//! What OpenStack does, checked against the simulator or, unchanged, against a real cloud.
//!
//! To use a real one, set `CONTRACT_CLOUDS_YAML` to a file and `CONTRACT_CLOUD` to an entry in it
//! that has a password and no administrator's role. The project needs an image and an external
//! network. Each test deletes what it made, even if it fails.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "these are tests"
)]

mod cinder;
mod client;
mod fixtures;
mod keystone;
mod neutron;
mod nova;
mod octavia;
mod session;
mod simulator;
