use std::path::Path;
use std::time::SystemTime;

use openstack::{Installation, ResourceKind, Search};
use serde_json::json;

use super::{Error, Printer, input, signal};

/// That of our own IDs. OpenShift's may be longer.
const LEAST_ID_WIDTH: usize = 22;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The entry of clouds.yaml to use [default: $OS_CLOUD]
    #[arg(long, value_name = "NAME")]
    os_cloud: Option<String>,
}

pub(super) async fn run(arguments: Arguments, printer: Printer) -> Result<(), Error> {
    let search = Search {
        dir: Path::new("."),
        cloud: arguments.os_cloud.as_deref(),
        environment: &input::environment(),
    };
    let installations = signal::interruptible(workflow::list(&search, printer.sink())).await?;
    let json = json!({"version": 1, "installations": installations});
    printer.result(&table(&installations), &json)
}

fn table(installations: &[Installation]) -> String {
    let header = ["ID", "CLUSTER", "AGE", "SERVERS", "VOLUMES", "OTHERS"].map(str::to_owned);
    let rows: Vec<_> = [header]
        .into_iter()
        .chain(installations.iter().map(row))
        .collect();
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or_default()
    };
    let (id_width, cluster_width) = (width(0).max(LEAST_ID_WIDTH), width(1));
    let line = |[id, cluster, age, servers, volumes, others]: &[String; 6]| {
        let names = format!("{id:<id_width$}  {cluster:<cluster_width$}");
        format!("{names}  {age:>4}  {servers:>7}  {volumes:>7}  {others:>6}\n")
    };
    rows.iter().map(line).collect()
}

fn row(installation: &Installation) -> [String; 6] {
    let count = |kind| {
        installation
            .resources
            .get(&kind)
            .copied()
            .unwrap_or_default()
    };
    let (servers, volumes) = (count(ResourceKind::Server), count(ResourceKind::Volume));
    let all: usize = installation.resources.values().sum();
    let cluster = installation.cluster.as_deref().unwrap_or("-");
    let age = installation.created.map(|created| {
        let elapsed = SystemTime::from(created).elapsed();
        age(elapsed.unwrap_or_default().as_secs())
    });
    [
        installation.id.clone(),
        cluster.replace(char::is_control, " "),
        age.unwrap_or_else(|| "-".to_owned()),
        servers.to_string(),
        volumes.to_string(),
        (all - servers - volumes).to_string(),
    ]
}

/// In the largest unit of which there are at least two.
pub(super) fn age(seconds: u64) -> String {
    let mut units = [(86_400, 'd'), (3_600, 'h'), (60, 'm')].into_iter();
    let (size, unit) = units
        .find(|(size, _)| seconds >= 2 * size)
        .unwrap_or((1, 's'));
    format!("{}{unit}", seconds / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_infrastructure_id_keeps_the_columns_in_line() {
        let ids = ["capo-boot-0123456789ab", "a-name-of-21-letters1-abcde"];
        let table = table(&ids.map(|id| Installation {
            id: id.to_owned(),
            ..Installation::default()
        }));
        let width = table.find('\n').unwrap();
        assert!(table.lines().all(|line| line.len() == width), "{table}");
    }
}
