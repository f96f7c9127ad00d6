//! The manual pages, for packagers.

#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, Error};

#[derive(clap::Args)]
pub(super) struct Arguments {
    dir: PathBuf,
}

pub(super) fn run(Arguments { dir }: &Arguments) -> Result<(), Error> {
    fs::create_dir_all(dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), dir))
        .map_err(Error::Manual)
}
