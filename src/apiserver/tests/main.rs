//! The server as a client sees it, with CRDs and webhooks made for these tests.
#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

mod admission;
mod apply;
mod builtins;
mod collection;
mod connections;
mod conversion;
mod definitions;
mod deletion;
mod differential;
mod discovery;
mod fuzz;
mod lists;
mod support;
mod watches;
mod writes;
