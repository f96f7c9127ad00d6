use std::path::PathBuf;
use std::time::Duration;

use config::{Plan, Request};
use workflow::supply::Supply;
use workflow::{Egress, UpOptions};

use super::input::Input;
use super::{Error, Printer, changes, check, rehearse, signal, summary};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    skips: check::Skips,
    /// Take charts, images and the machine image from this file of `bundle create`
    #[arg(long, value_name = "FILE", conflicts_with = "rehearse")]
    bundle: Option<PathBuf>,
    /// Stop once the cluster is ready, and keep its objects in the directory
    #[arg(long)]
    no_pivot: bool,
    /// Give up after this long, such as 20m or 1h30m [default: 45m; 2h15m for OpenShift]
    #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION")]
    timeout: Option<Duration>,
    /// Only show what would change
    #[arg(long, conflicts_with = "rehearse")]
    dry_run: bool,
    /// Do not ask before removing or replacing anything, or changing the credentials
    #[arg(short, long)]
    yes: bool,
    /// Work on the cluster that this leads to, from a directory that has no state of it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["rehearse", "no_pivot"])]
    kubeconfig: Option<PathBuf>,
    /// Stand in for a cluster's own controllers, which cannot run, until it is whole
    #[arg(long, conflicts_with_all = ["rehearse", "no_pivot"])]
    repair: bool,
    /// Do it all on a simulated cloud. Needs no credentials or network, and writes nothing into DIR
    #[arg(long)]
    rehearse: bool,
    /// Keep the simulation running afterwards, until SIGINT or SIGTERM
    #[arg(long, requires = "rehearse")]
    keep: bool,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let request = Request::from(arguments.input);
    let mut options = UpOptions {
        state: request.dir.clone(),
        egress: Egress::default(),
        supply: Supply::default(),
        pivot: !arguments.no_pivot,
        timeout: arguments.timeout,
        skip_checks: arguments.skips.names,
        kubeconfig: arguments.kubeconfig,
        repair: arguments.repair,
        review: changes::review(printer, arguments.yes),
    };
    if arguments.rehearse {
        return rehearse::run(request, options, arguments.keep, printer).await;
    }
    let mut plan = Plan::load(&request)?;
    options.supply = Supply::new(
        &plan.premises,
        arguments.bundle.as_deref(),
        &request.environment,
    )?;
    options.supply.offer_machine_image(&mut plan);
    options.egress = workflow::egress(&plan.premises, printer.sink()).await?;
    let (sink, interrupt) = (printer.sink(), signal::termination()?);
    if arguments.dry_run {
        let planned = workflow::preview(&plan, &options, sink, interrupt).await?;
        return changes::print(printer, &planned);
    }
    let summary = workflow::up(&plan, &options, sink, interrupt).await;
    summary::print(printer, &summary.map_err(Error::Up)?)
}
