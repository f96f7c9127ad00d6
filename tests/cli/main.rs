//! The binary as users run it, with the real controllers. Needs no root and no network.

#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "helpers fail a test by panicking"
)]

mod addons;
mod bundle;
mod cache;
mod campaign;
mod cases;
mod check;
mod day2;
mod down;
mod durability;
mod files;
mod fixtures;
mod hand_over;
mod input;
mod inspect;
mod manual;
mod mend;
mod openshift;
mod pivot;
mod rehearse;
mod restricted;
mod resume;
mod serve;
mod support;
