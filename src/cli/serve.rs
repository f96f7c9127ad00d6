use std::path::PathBuf;

use super::{Error, Printer, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Where the objects are kept; it may be empty or absent
    dir: PathBuf,
    /// Run the API server alone, and install no CRDs or webhooks
    #[arg(long)]
    no_controllers: bool,
    /// Keep the objects in this etcd, in place of DIR; repeat it for more members
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    etcd: Vec<String>,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let (dir, etcd) = (&arguments.dir, &arguments.etcd);
    let with_controllers = !arguments.no_controllers;
    let stop = signal::termination()?;
    Ok(workflow::serve(dir, with_controllers, etcd, printer.sink(), stop).await?)
}
