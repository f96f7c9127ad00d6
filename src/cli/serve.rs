use std::path::PathBuf;

use super::{Error, Printer, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Where the objects are kept; it may be empty or absent
    dir: PathBuf,
    /// Run the API server alone, and install no CRDs or webhooks
    #[arg(long)]
    no_controllers: bool,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let with_controllers = !arguments.no_controllers;
    let stop = signal::termination()?;
    Ok(workflow::serve(&arguments.dir, with_controllers, printer.sink(), stop).await?)
}
