use clap::builder::PossibleValuesParser;
use config::Request;
use serde_json::json;
use workflow::check::{self, Check, Failed, Report, Severity};

use super::input::Input;
use super::{Error, Printer, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    skips: Skips,
    /// Check that this bundle covers the directory, as `up --bundle` does
    #[arg(long, value_name = "FILE")]
    bundle: Option<std::path::PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Skips {
    /// Leave out this check; may be repeated
    #[arg(
        long = "skip-check",
        value_name = "NAME",
        value_delimiter = ',',
        value_parser = skippable()
    )]
    pub(super) names: Vec<String>,
}

fn skippable() -> PossibleValuesParser {
    let checks = Check::ALL.iter().filter(|check| check.is_skippable());
    PossibleValuesParser::new(checks.map(|check| check.name()))
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let request = Request::from(arguments.input);
    let (bundle, skip) = (arguments.bundle.as_deref(), &arguments.skips.names);
    let checked = signal::interruptible(check::run(&request, bundle, skip, printer.sink())).await;
    if let Ok(report) | Err(Error::Workflow(workflow::Error::Check(Failed(report)))) = &checked {
        print(printer, report)?;
    }
    checked.map(drop)
}

/// As text, the findings have gone to standard error, as they do in `up`.
fn print(printer: Printer, report: &Report) -> Result<(), Error> {
    let text = match report.count(Severity::Warning) {
        _ if !report.passed() => String::new(),
        0 => "No problem was found.\n".to_owned(),
        1 => "No problem was found, apart from 1 warning.\n".to_owned(),
        count => format!("No problem was found, apart from {count} warnings.\n"),
    };
    let json = json!({
        "version": 1,
        "passed": report.passed(),
        "findings": report.findings,
        "skipped": report.skipped,
    });
    printer.result(&text, &json)
}
