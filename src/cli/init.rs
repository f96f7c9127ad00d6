use super::{Error, Printer};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) async fn run(_arguments: Arguments, _printer: Printer) -> Result<(), Error> {
    Ok(())
}
