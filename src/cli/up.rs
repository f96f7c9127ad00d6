use std::time::Duration;

use config::{Plan, Request};
use serde_json::json;
use workflow::{Egress, Summary, UpOptions};

use super::input::Input;
use super::{Error, Printer, signal};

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
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let request = Request::from(arguments.input);
    let plan = Plan::load(&request).map_err(workflow::Error::from)?;
    let options = UpOptions {
        state: request.dir,
        egress: Egress::default(),
        pivot: !arguments.no_pivot,
        timeout: arguments.timeout,
    };
    let summary = workflow::up(&plan, &options, printer.sink(), signal::termination()?).await;
    let summary = summary.map_err(Error::Up)?;
    let json = json!({"version": 1, "event": "finished", "cluster": summary});
    printer.result(&describe(&summary), &json)
}

fn describe(summary: &Summary) -> String {
    let Summary { name, endpoint, .. } = summary;
    let kubeconfig = summary.kubeconfig.to_string_lossy();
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
        shlex::try_quote(&kubeconfig).unwrap_or_default()
    )
}
