//! `down` and `list`. Most tests build a cluster's resources in the simulated cloud directly.

mod addresses;
mod data;
mod directory;
mod faults;
mod fixture;
mod guards;
mod ownership;
mod project;
mod whole;
