use std::time::Duration;

use config::{Plan, Request};
use serde_json::json;
use workflow::{Egress, Summary, UpOptions};

use super::input::Input;
use super::printer::shell_word;
use super::{Error, Printer, rehearse, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Stop once the cluster is ready, and keep its objects in the directory
    #[arg(long)]
    no_pivot: bool,
    /// Give up after this long, such as 20m or 1h30m [default: 45m]
    #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION")]
    timeout: Option<Duration>,
    /// Do it all on a simulated cloud. Needs no credentials or network, and writes nothing into DIR
    #[arg(long)]
    rehearse: bool,
    /// Keep the simulation running afterwards, until SIGINT or SIGTERM
    #[arg(long, requires = "rehearse")]
    keep: bool,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let request = Request::from(arguments.input);
    let options = UpOptions {
        state: request.dir.clone(),
        egress: Egress::default(),
        pivot: !arguments.no_pivot,
        timeout: arguments.timeout,
    };
    if arguments.rehearse {
        return rehearse::run(request, options, arguments.keep, printer).await;
    }
    let plan = Plan::load(&request)?;
    let summary = workflow::up(&plan, &options, printer.sink(), signal::termination()?).await;
    let summary = summary.map_err(Error::Up)?;
    let json = json!({"version": 1, "event": "finished", "cluster": summary});
    printer.result(&describe(&summary), &json)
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
