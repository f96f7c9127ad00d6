//! A small Kubernetes-compatible API server. `docs/api-server.md` says what it serves.
//!
//! Kinds are data: `request` turns any URL into a `kind::Resource`, reads go through `list`,
//! `watch` and `view`, and every change goes through `write`.

mod api;
mod builtins;
mod collector;
mod convert;
mod discovery;
mod error;
mod install;
mod kind;
mod list;
mod listener;
mod object;
mod openapi;
mod pki;
mod record;
mod registry;
mod request;
mod server;
mod status;
mod tls;
mod view;
mod watch;
mod webhook;
mod write;

pub use builtins::{BuiltinKind, ViewOf, standard_kinds};
pub use error::Error;
pub use futures::future::BoxFuture;
pub use kind::Column;
pub use machinery::schema::NameRule;
pub use pki::{Issued, Pki};
pub use server::{Config, Server};
pub use webhook::{Service, Services};

/// The start of every key that the server writes.
pub const KEY_PREFIX: &str = "objects/";
/// The limit on a request's body, and on a stored object.
pub const MAX_BODY_BYTES: usize = 3 << 20;
/// The one user.
const ADMINISTRATOR: &str = "admin";
