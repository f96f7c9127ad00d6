use serde_json::json;

use super::input::Input;
use super::{Error, Printer};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print the values of Secrets too
    #[arg(long)]
    show_secrets: bool,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let mut objects = workflow::render(&arguments.input.into(), printer.sink()).await?;
    if !arguments.show_secrets {
        objects.iter_mut().for_each(config::redact);
    }
    let documents: Result<Vec<String>, _> =
        objects.iter().map(machinery::yaml::to_string).collect();
    let yaml = documents.map_err(workflow::Error::from)?.join("---\n");
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    printer.verbatim(&yaml, &list)
}
