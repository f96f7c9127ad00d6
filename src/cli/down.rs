use std::path::{Path, PathBuf};
use std::time::Duration;

use openstack::{Entry, Inventory, Search, Service, Swept};
use serde::Serialize;
use serde_json::{Value, json};
use workflow::{DownOptions, Teardown};

use super::{Error, Printer, input, signal};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The directory that `up` was run on
    #[arg(required_unless_present = "id")]
    dir: Option<PathBuf>,
    /// In place of a lost directory: the installation's ID, as `list` shows it
    #[arg(long, conflicts_with_all = ["dir", "Overrides", "kubeconfig"])]
    id: Option<String>,
    #[command(flatten)]
    overrides: input::Overrides,
    /// Take the record from the cluster that this leads to, if the directory has none
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only list what would be done
    #[arg(long)]
    dry_run: bool,
    /// Also delete the volumes and snapshots that the cluster's CSI driver made
    #[arg(long)]
    delete_volumes: bool,
    /// Go on even if the cluster manages other Clusters
    #[arg(long)]
    orphan_clusters: bool,
    /// Leave and name what has not gone after this long
    #[arg(long, value_parser = humantime::parse_duration, value_name = "DURATION", default_value = "10m")]
    timeout: Duration,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let interrupt = signal::termination()?;
    tokio::select! {
        result = remove(&arguments, printer) => result,
        () = interrupt => Err(Error::Down(workflow::Error::Interrupted)),
    }
}

async fn remove(arguments: &Arguments, printer: Printer) -> Result<(), Error> {
    let event = if arguments.dry_run {
        "planned"
    } else {
        "finished"
    };
    let Some(teardown) = survey(arguments, printer).await.map_err(Error::Down)? else {
        let nothing = match arguments.dry_run {
            true => json!({"delete": [], "detach": [], "keep": [], "blocked": []}),
            false => json!(Swept::default()),
        };
        let text = "The directory has no installation, so there is nothing to delete.\n";
        return printer.result(text, &report(event, None, nothing, &[]));
    };
    let (id, inventory) = (teardown.id().to_owned(), teardown.inventory());
    if arguments.dry_run {
        return printer.result(
            &preview(&id, inventory),
            &report(event, Some(&id), inventory, &inventory.closed),
        );
    }
    if teardown.needs_consent() {
        printer.note(&preview(&id, inventory));
        if !arguments.yes {
            printer.confirm("This cannot be undone.").await?;
        }
    }
    let swept = teardown.carry_out().await.map_err(Error::Down)?;
    let mut text = outcome(&id, &swept);
    if arguments.id.is_some() && !swept.closed.is_empty() {
        text += "Without the directory, nothing tells whether the cluster had anything there.\n";
    }
    printer.result(&text, &report(event, Some(&id), &swept, &swept.closed))?;
    match swept.left.len() {
        0 if swept.unproven.is_empty() => Ok(()),
        0 => Err(Error::Unproven(names(&swept.unproven))),
        _ => Err(Error::Left(lines(&swept.left))),
    }
}

async fn survey(
    arguments: &Arguments,
    printer: Printer,
) -> Result<Option<Teardown>, workflow::Error> {
    let options = DownOptions {
        delete_volumes: arguments.delete_volumes,
        orphan_clusters: arguments.orphan_clusters,
        timeout: arguments.timeout,
        kubeconfig: arguments.kubeconfig.clone(),
    };
    if let Some(id) = &arguments.id {
        let search = Search {
            dir: Path::new("."),
            cloud: arguments.os_cloud.as_deref(),
            environment: &input::environment(),
        };
        return Teardown::of_id(id, &search, &options, printer.sink())
            .await
            .map(Some);
    }
    let (dir, overrides) = (arguments.dir.clone(), arguments.overrides.clone());
    let request = overrides.request(dir.unwrap_or_default(), arguments.os_cloud.clone());
    Teardown::of_directory(&request, &options, printer.sink()).await
}

fn report(event: &str, id: Option<&str>, resources: impl Serialize, closed: &[Service]) -> Value {
    json!({"version": 1, "event": event, "id": id, "resources": resources, "closed": closed})
}

fn preview(id: &str, inventory: &Inventory) -> String {
    let sections = [
        section("To delete", &inventory.delete),
        section("To detach", &inventory.detach),
        section("To keep", &inventory.keep),
        section("Cannot be deleted", &inventory.blocked),
    ];
    let unseen = unseen(&inventory.closed);
    match sections.concat() {
        text if text.is_empty() && !unseen.is_empty() => {
            format!("What could be listed holds nothing of {id}.\n{unseen}")
        }
        text if text.is_empty() => format!("The project holds nothing of {id}.\n"),
        text => format!("Installation {id}\n{text}{unseen}"),
    }
}

fn outcome(id: &str, swept: &Swept) -> String {
    let deleted = match swept.deleted.len() {
        0 => "Deleted nothing".to_owned(),
        1 => "Deleted 1 resource".to_owned(),
        count => format!("Deleted {count} resources"),
    };
    let rest = match (swept.left.len(), swept.kept.len()) {
        (0, 0) => "nothing left".to_owned(),
        (0, _) => "nothing left but what is kept".to_owned(),
        (left, _) => format!("{left} left"),
    };
    let kept = section("Kept", &swept.kept);
    let listing = match swept.closed.is_empty() {
        true => "A fresh listing",
        false => "An incomplete listing",
    };
    let unseen = unseen(&swept.closed);
    format!("{deleted} of {id}. {listing} shows {rest}.\n{kept}{unseen}")
}

fn unseen(closed: &[Service]) -> String {
    match closed {
        [] => String::new(),
        _ => format!(
            "Not seen: {}, which refused these credentials.\n",
            names(closed)
        ),
    }
}

fn names(services: &[Service]) -> String {
    let names: Vec<_> = services.iter().map(ToString::to_string).collect();
    names.join(" and ")
}

fn section(title: &str, entries: &[Entry]) -> String {
    match entries {
        [] => String::new(),
        _ => format!("{title}:{}\n", lines(entries)),
    }
}

/// Each begins with a line break. A reason may quote the cloud.
fn lines(entries: &[Entry]) -> String {
    let line = |entry: &Entry| {
        let reason = entry.reason.replace(char::is_control, " ");
        format!("\n  {}: {reason}", entry.resource)
    };
    entries.iter().map(line).collect()
}
