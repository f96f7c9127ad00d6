//! What `up` says at its end.

use serde_json::json;
use workflow::Summary;

use super::printer::shell_word;
use super::{Error, Printer};

pub(super) fn print(printer: Printer, summary: &Summary) -> Result<(), Error> {
    let json = json!({"version": 1, "event": "finished", "cluster": summary});
    printer.result(&describe(summary), &json)
}

fn describe(summary: &Summary) -> String {
    let Summary { name, endpoint, .. } = summary;
    let state = match summary.pivoted {
        true => {
            "It manages itself. Keep auth/recovery.yaml safe: it holds the cluster's root keys."
        }
        false => {
            "Nothing manages it while capo-boot is not running. `up` without --no-pivot hands it over."
        }
    };
    format!(
        "Cluster {name} is ready at {endpoint}.\n{state}\n\n  kubectl --kubeconfig {} get nodes\n",
        shell_word(&summary.kubeconfig)
    )
}
