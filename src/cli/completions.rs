use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::{Cli, Error, Printer};

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments, printer: Printer) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut Cli::command(),
        "capo-boot",
        &mut script,
    );
    let script = String::from_utf8_lossy(&script);
    printer.verbatim(&script, &json!({"version": 1, "script": script}))
}
