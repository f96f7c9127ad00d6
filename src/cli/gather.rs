use std::path::PathBuf;

use serde_json::json;
use workflow::{Event, inspect};

use super::{Error, Printer, signal, status};

/// More than this would bury the result. The archive lists them all.
const GAPS_SHOWN: usize = 5;

#[derive(clap::Args)]
#[group(id = "gather")]
pub(super) struct Arguments {
    #[command(flatten)]
    target: status::Arguments,
    /// Where to write the archive [default: NAME-TIME.tar.gz]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let (target, file) = (arguments.target.into(), arguments.file.as_deref());
    let gathered = signal::interruptible(inspect::gather(&target, file, printer.sink())).await?;
    for gap in gathered.gaps.iter().take(GAPS_SHOWN) {
        printer.sink()(Event::Warning(format!("left out: {gap}")));
    }
    printer.note(&format!(
        "Gathered {} files, with secrets removed; about.json lists what could not be had.\n\
         Names and addresses remain, so look through it before you share it.",
        gathered.files
    ));
    let mut json = json!(gathered);
    json["version"] = 1.into();
    printer.result(&format!("{}\n", gathered.archive.display()), &json)
}
