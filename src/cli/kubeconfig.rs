use std::path::PathBuf;

use serde_json::json;
use workflow::inspect;

use super::{Error, Printer, input};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The directory that `up` was run on
    dir: PathBuf,
    /// Add it to $KUBECONFIG or ~/.kube/config, and keep all that is there
    #[arg(long)]
    merge: bool,
}

pub(super) fn run(arguments: &Arguments, printer: Printer) -> Result<(), Error> {
    let (text, value) = inspect::kubeconfig(&arguments.dir, printer.sink())?;
    if !arguments.merge {
        return printer.verbatim(&text, &value);
    }
    let merged = inspect::merge_kubeconfig(&value, &input::environment())?;
    let (file, context) = (merged.file.display(), &merged.context);
    let done = match merged.changed {
        true => format!("Wrote the context {context} into {file}."),
        false => format!("{file} has the context {context} already."),
    };
    let next = match merged.is_current {
        true => "kubectl get nodes".to_owned(),
        false => format!("kubectl config use-context {context}"),
    };
    let mut json = json!(merged);
    json["version"] = 1.into();
    printer.result(&format!("{done}\n\n  {next}\n"), &json)
}
