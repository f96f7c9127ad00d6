//! The binary as users run it, with the real controllers. Needs no root and no network.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "helpers fail a test by panicking"
)]

mod input;
mod pivot;
mod serve;
mod support;
