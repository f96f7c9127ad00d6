//! Builds and carries upstream's controllers and their components.
//!
//! The build script compiles the Go modules beside this file and renders each provider's
//! components from the module cache, so their `go.mod` files decide every version.

/// The bytes of a file that the build script wrote.
macro_rules! built {
    ($($name:expr),+) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $($name),+))
    };
}

mod components;
mod program;

use std::io;

pub use components::{PROVIDERS, Provider, image_crd, inventory_crd, stock_template};
pub use program::Program;

/// The version of Helm's SDK in [`Program::Capi`].
pub const HELM_VERSION: &str = env!("HELM_VERSION");

/// Why something embedded could not be had.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no place to run the controllers from; set XDG_CACHE_HOME to a directory where \
         programs can be written and run{}",
        .0.iter().map(|(place, why)| format!("\n  {place}: {why}")).collect::<String>()
    )]
    Unpack(Vec<(String, io::Error)>),
    #[error("no provider named {0} is embedded")]
    UnknownProvider(&'static str),
    #[error("the embedded components of {name} are damaged")]
    Damaged {
        name: &'static str,
        source: io::Error,
    },
}
