//! The binary as users run it, with the real controllers. Needs no root and no network.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "helpers fail a test by panicking"
)]

mod campaign;
mod down;
mod hand_over;
mod input;
mod mend;
mod pivot;
mod rehearse;
mod resume;
mod serve;
mod support;
