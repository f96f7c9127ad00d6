//! Reads a cluster's directory into a plan, with no network.
//!
//! Values and manifests both become documents whose every part remembers the file, line and key
//! that it came from. All later steps work on those, so any error can point at the user's text.

mod addons;
mod class;
mod cluster;
pub mod demands;
mod digest;
mod directory;
mod document;
mod error;
mod fields;
mod identity;
mod input;
mod installation;
pub mod machine_image;
mod node_files;
pub mod openshift;
mod origin;
mod plan;
pub mod premises;
mod references;
mod scalars;
mod secret;
mod settings;
pub mod starter;
pub mod store;
mod tree;
mod validate;
mod values;
mod variables;

#[cfg(test)]
mod tests;

pub use addons::{Addon, Chart, Release, Site, Stage};
pub use error::{Error, Fault};
pub use installation::{FloatingIpNeeds, Installation};
pub use origin::Origin;
pub use plan::{Object, Plan, Request};
pub use secret::redact;
