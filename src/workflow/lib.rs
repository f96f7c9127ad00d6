//! The steps of capo-boot's commands. They emit [`Event`]s and never print.

mod access;
mod change;
pub mod check;
mod directory;
mod down;
mod egress;
mod error;
#[cfg(test)]
mod fixtures;
mod helm;
pub mod inert;
pub mod init;
pub mod inspect;
mod ledger;
mod list;
mod local;
mod machine_image;
mod openshift;
mod progress;
mod record;
mod recovery;
mod render;
mod serve;
mod stored;
pub mod supply;
mod up;
pub mod watch;

pub use capi::Egress;
pub use change::{Action, Change, Review, Risk, Withheld};
pub use down::{DownOptions, Teardown};
pub use egress::egress;
pub use error::{Error, Failure};
pub use list::list;
pub use progress::{Event, MachineStage, Machines, Sink, Step};
pub use render::render;
pub use serve::serve;
pub use up::{Installed, Summary, UpOptions, preview, up};
