//! OpenStack credentials and a thin client.
//!
//! [`Credentials`] are found as OpenStack's own tools find them, and reduced to what
//! CAPO can use. A [`Cloud`] is a session with the project that they open. It can list
//! what an installation owns there, each piece with its proof, and sweep that away.

mod catalog;
mod claim;
mod cloud;
mod compute;
mod credentials;
pub mod diagnosis;
mod ensure;
mod error;
mod floating_ip;
pub mod image;
mod installations;
mod inventory;
mod item;
mod mark;
mod names;
mod network;
pub mod offer;
pub mod openshift;
mod project;
mod resource;
mod route;
mod sweep;
mod swift;
mod transport;
mod zones;

pub use catalog::Service;
pub use claim::{Claim, Mended};
pub use cloud::{Cloud, Identity};
pub use compute::Server;
pub use credentials::{Credentials, CredentialsError, Hints, Search, certificates_in};
pub use error::Error;
pub use installations::Installation;
pub use inventory::{Entry, Inventory, Target};
pub use mark::{FloatingIpLabel, OPENSHIFT_KEY, is_id, is_infra_id, mint_id, tag};
pub use names::Names;
pub use resource::{Resource, ResourceKind};
pub use route::{Proxy, Route};
pub use sweep::{Progress, Swept};

#[cfg(test)]
mod tests;
