use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;
use workflow::inspect::{self, Branch, Condition, Expiry, Side, Status, Target};

use super::list::age;
use super::{Error, Printer, input};

/// Certificates and credentials are pointed out this long before their end.
const NOTICE_SECONDS: i64 = 30 * 86_400;

/// The installation that `status` or `gather` looks at.
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The directory that `up` was run on
    #[arg(required_unless_present = "kubeconfig")]
    dir: Option<PathBuf>,
    /// Reach the cluster with this, in place of DIR/auth/kubeconfig
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    overrides: input::Overrides,
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
}

impl From<Arguments> for Target {
    fn from(arguments: Arguments) -> Self {
        let dir = arguments.dir.unwrap_or_else(|| ".".into());
        Self {
            request: arguments.overrides.request(dir, arguments.os_cloud),
            kubeconfig: arguments.kubeconfig,
        }
    }
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let status = inspect::status(&arguments.into()).await?;
    let mut json = json!(status);
    json["version"] = 1.into();
    printer.result(&describe(&status, Timestamp::now()), &json)
}

fn describe(status: &Status, now: Timestamp) -> String {
    let state = match (status.stage.as_str(), status.side) {
        (Some("deleting"), _) => "is being removed; `capo-boot down` finishes that",
        (Some("creating"), _) => "has not been handed over, so its objects are in the directory",
        (Some("handedOver"), _) if openstack::is_infra_id(&status.id) => {
            "is installing itself; `capo-boot up` waits for that"
        }
        (Some("retired"), Some(Side::Cluster)) => "manages itself",
        (Some("retired"), _) => "was handed over, but cannot be reached",
        _ => "is in the middle of its pivot; `capo-boot up` finishes that",
    };
    let mut sections = vec![vec![format!(
        "Cluster {} ({}) {state}.",
        status.name, status.id
    )]];
    if let Some(tree) = &status.tree {
        let mut rows = vec![Row::Object(
            ["NAME", "READY", "REPLICAS", "SINCE"].map(Into::into),
        )];
        add_rows(&mut rows, tree, ("", ""), now);
        sections.push(table(&rows));
    }
    if let Some(resources) = &status.resources {
        let mut lines = vec![match resources.len() {
            0 => "The cloud has nothing of it.".to_owned(),
            _ => "The cloud has:".to_owned(),
        }];
        for it in resources {
            lines.push(format!("  {:<8} {}", it.status, it.resource));
            lines.extend(
                it.fault
                    .iter()
                    .map(|fault| format!("{:11}{}", "", flat(fault))),
            );
        }
        sections.push(lines);
    }
    if let Some(stall) = &status.stall {
        sections.push(vec![format!("Stalled: {stall}\nnext: {}", stall.next)]);
    }
    if !status.expiries.is_empty() {
        let lines = status.expiries.iter().map(|it| expiry_line(it, now));
        sections.push(std::iter::once("Expiry:".to_owned()).chain(lines).collect());
    }
    let gaps = status.gaps.iter();
    sections.push(gaps.map(|gap| format!("Not seen: {}", flat(gap))).collect());
    sections.retain(|lines| !lines.is_empty());
    Vec::from_iter(sections.iter().map(|lines| lines.join("\n") + "\n")).join("\n")
}

fn flat(text: &str) -> String {
    text.replace('\n', " ")
}

enum Row {
    Object([String; 4]),
    Complaint(String),
}

/// `own` begins the branch's row, and `below` the rows under it.
fn add_rows(rows: &mut Vec<Row>, branch: &Branch, (own, below): (&str, &str), now: Timestamp) {
    let summary = branch.summary();
    let since = summary.and_then(|summary| summary.since);
    let replicas = branch.replicas.as_ref();
    rows.push(Row::Object([
        format!("{own}{}/{}", branch.kind, branch.name),
        summary.map_or("-".into(), |summary| summary.status.clone()),
        replicas.map_or(String::new(), |it| format!("{}/{}", it.ready, it.desired)),
        since.map_or(String::new(), |since| {
            age((now.as_second() - since.as_second()).max(0).unsigned_abs())
        }),
    ]));
    // A machine's working server says nothing that the machine does not.
    let is_shown = |child: &&Branch| branch.kind != "Machine" || !is_well(child);
    let children = Vec::from_iter(branch.children.iter().filter(is_shown));
    let trunk = if children.is_empty() { "  " } else { "│ " };
    // A parent only repeats what ails its children.
    if !is_well(branch) && children.iter().all(|child| is_well(child)) {
        let complaints = complaints(branch).map(|it| format!("{below}{trunk}{it}"));
        rows.extend(complaints.map(Row::Complaint));
    }
    for (number, child) in children.iter().enumerate() {
        let (own, next) = match number + 1 == children.len() {
            true => ("└─", "  "),
            false => ("├─", "│ "),
        };
        let prefixes = (format!("{below}{own}"), format!("{below}{next}"));
        add_rows(rows, child, (&prefixes.0, &prefixes.1), now);
    }
}

fn is_well(branch: &Branch) -> bool {
    branch.summary().is_some_and(|it| it.status == "True")
}

fn complaints(branch: &Branch) -> impl Iterator<Item = String> {
    let says = |it: &&Condition| it.status != "True" && !it.message.is_empty();
    let mut conditions = Vec::from_iter(branch.conditions.iter().filter(says));
    if conditions.len() > 1 {
        conditions.retain(|it| !matches!(&*it.name, "Available" | "Ready"));
    }
    conditions.dedup_by_key(|condition| &condition.message);
    let conditions = conditions.into_iter();
    conditions.map(|it| format!("{}: {}", it.name, it.message))
}

fn table(rows: &[Row]) -> Vec<String> {
    let names = rows.iter().map(|row| match row {
        Row::Object([name, ..]) => name.chars().count(),
        Row::Complaint(_) => 0,
    });
    let width = names.max().unwrap_or(0);
    let line = |row: &Row| match row {
        Row::Object([name, ready, replicas, since]) => {
            format!("{name:<width$}  {ready:<7}  {replicas:<8}  {since}")
        }
        Row::Complaint(text) => text.clone(),
    };
    rows.iter()
        .map(|it| line(it).trim_end().to_owned())
        .collect()
}

fn expiry_line(expiry: &Expiry, now: Timestamp) -> String {
    let left = expiry.expires.as_second() - now.as_second();
    let span = age(left.unsigned_abs());
    let when = match left {
        ..0 => format!("EXPIRED {span} ago"),
        0..NOTICE_SECONDS => format!("in {span}: renew it soon"),
        _ => format!("in {span}"),
    };
    format!(
        "  {:<32} {}  {when}",
        expiry.what,
        expiry.expires.strftime("%F")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_that_is_near_or_past_stands_out() {
        let now: Timestamp = "2026-03-10T00:00:00Z".parse().unwrap();
        for (expires, ending) in [
            ("2026-03-07T00:00:00Z", "2026-03-07  EXPIRED 3d ago"),
            ("2026-03-20T00:00:00Z", "2026-03-20  in 10d: renew it soon"),
            ("2027-03-10T00:00:00Z", "2027-03-10  in 365d"),
        ] {
            let (what, expires) = ("a key", expires.parse().unwrap());
            assert!(expiry_line(&Expiry { what, expires }, now).ends_with(ending));
        }
    }
}
