use super::{Error, Printer};

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) async fn run(_arguments: Arguments, _printer: Printer) -> Result<(), Error> {
    Ok(())
}

#[derive(clap::Args)]
pub(super) struct Skips {
    /// Go on although this check fails; may be repeated
    #[arg(long = "skip-check", value_name = "NAME")]
    pub(super) names: Vec<String>,
}
