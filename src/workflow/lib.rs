//! The steps of capo-boot's commands. They emit [`Event`]s and never print.

mod directory;
mod down;
mod error;
mod helm;
mod list;
mod local;
mod progress;
mod record;
mod render;
mod serve;
mod up;

pub use capi::Egress;
pub use down::{DownOptions, Teardown};
pub use error::{Error, Failure};
pub use list::list;
pub use progress::{Event, Sink, Step};
pub use render::render;
pub use serve::serve;
pub use up::{Summary, UpOptions, up};
