//! What `up` shows while it runs, and the commands that look at a cluster.

mod canaries;
mod output;
mod stalls;
mod whole;

use rehearsal::cloud::{Console, Faults, Kind};
use serde_json::Value;

use crate::support::{Finished, Site, eventually};

fn events(finished: &Finished) -> Vec<Value> {
    let lines = finished.stdout.lines();
    Vec::from_iter(lines.map(|line| serde_json::from_str(line).unwrap()))
}

/// In the order in which they were told.
fn stalls(finished: &Finished) -> Vec<Value> {
    let all = events(finished).into_iter();
    Vec::from_iter(all.filter_map(|event| event.get("stall").cloned()))
}

#[track_caller]
fn assert_stall(stall: &Value, kind: &str, [cause, evidence, next]: [&str; 3]) {
    assert_eq!(stall["kind"], kind, "{stall}");
    for (field, words) in [("cause", cause), ("evidence", evidence), ("next", next)] {
        assert!(stall[field].to_string().contains(words), "{stall}");
    }
}

fn servers_never_join(site: &Site) {
    site.cloud().set_faults(Faults {
        never_joins: 1.0,
        ..Faults::default()
    });
}

/// That of a server whose name begins so and is not among `known`, once it has booted.
async fn console_of(site: &Site, prefix: &str, known: &[String]) -> Console {
    eventually("a console", async || {
        let mut all = site.cloud().inventory().into_iter();
        let server = all.find(|it| {
            it.kind == Kind::Server && it.name.starts_with(prefix) && !known.contains(&it.name)
        })?;
        site.cloud().console(&server.id)
    })
    .await
}

/// As cloud-init and dash write it.
fn lack_kubeadm(console: &Console, more: &str) {
    console.log(format!(
        "[   21.3] cloud-init[901]: /var/lib/cloud/instance/scripts/runcmd: 2: kubeadm: not found{more}"
    ));
    console.log("[   21.4] cloud-init[901]: Cloud-init v. 24.4 finished at Mon, 05 Jan 2026.");
}
