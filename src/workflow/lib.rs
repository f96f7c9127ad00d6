//! The steps of capo-boot's commands. They emit [`Event`]s and never print.

mod directory;
mod error;
mod helm;
mod local;
mod progress;
mod record;
mod render;
mod serve;
mod up;

pub use capi::Egress;
pub use error::{Error, Failure};
pub use progress::{Event, Sink, Step};
pub use render::render;
pub use serve::serve;
pub use up::{Summary, UpOptions, up};
