//! Images, charts and a machine image in one OCI archive, and the registries at either end.
//!
//! [`create`] writes the file. [`Bundle`] reads it in place and fills a [`Mirror`] from it.
//! `docs/bundles.md` describes the format.

mod access;
mod archive;
mod artifact;
mod blob;
mod chart;
mod create;
mod digest;
mod error;
mod layout;
mod lock;
mod login;
mod manifest;
mod mirror;
mod parallel;
mod platform;
mod progress;
mod reference;
mod registry;
#[cfg(test)]
mod tests;

pub use access::{Access, Proxy};
pub use archive::{Bundle, ImagesArchive, Pushed};
pub use chart::ChartName;
pub use create::{Contents, create};
pub use error::Error;
pub use lock::{Lock, LockedChart, LockedFile};
pub use mirror::Mirror;
pub use platform::Platforms;
pub use progress::{Progress, Report};
pub use secrecy::SecretString;
