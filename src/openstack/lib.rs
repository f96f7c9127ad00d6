//! OpenStack credentials and a thin client.
//!
//! [`Credentials`] are found as OpenStack's own tools find them, and reduced to what
//! CAPO can use. A [`Cloud`] is a session with the project that they open.

mod catalog;
mod claim;
mod cloud;
mod compute;
mod credentials;
mod error;
mod floating_ip;
mod item;
mod mark;
mod names;
mod network;
mod project;
mod resource;
mod transport;
mod volume;

pub use catalog::Service;
pub use claim::{Claim, Mended};
pub use cloud::{Cloud, Identity};
pub use compute::Server;
pub use credentials::{Credentials, CredentialsError, Search};
pub use error::Error;
pub use mark::{FloatingIpLabel, is_id, mint_id};
pub use names::Names;
pub use resource::{Resource, ResourceKind};

#[cfg(test)]
mod tests;
