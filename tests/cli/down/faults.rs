//! `down` on clouds that are slow, lacking or failing, and cut short itself.

use std::collections::BTreeSet;
use std::time::Duration;

use rehearsal::cloud::{CallFaults, Faults, Options, Pace};
use rustix::process::Signal;
use serde_json::json;

use super::fixture::{DOWN, ID, LONG_AGO};
use super::project::{Project, exits, json_of, listed};
use crate::support::{Dir, Running, capo_boot};

fn start(dir: &Dir, arguments: &[&str]) -> Running {
    let mut command = capo_boot();
    command.args(arguments).arg("-v").arg(dir.path());
    Running::start(command)
}

/// SIGKILLs the command at the first call of ours or CAPO's that `is_last` picks, after the call's
/// effect. False if the command ended first.
pub(super) async fn kill_at(
    project: &Project,
    dir: &Dir,
    arguments: &[&str],
    mut is_last: impl FnMut(&rehearsal::cloud::Call) -> bool,
) -> bool {
    let mut calls = project.cloud.subscribe();
    let mut process = start(dir, arguments);
    loop {
        tokio::select! {
            biased;
            Some(call) = calls.recv() => if is_last(&call) {
                process.end(Signal::KILL).await;
                return true;
            },
            () = process.ended() => return false,
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn down_killed_after_every_write_still_ends_with_nothing() {
    let project = Project::start().await;
    let (_, dir) = project.demo().await;
    let mut kills = 0;
    while kill_at(&project, &dir, &DOWN, |call| call.is_write()).await {
        kills += 1;
    }
    assert!(kills >= 4, "{kills}");
    assert_eq!(project.contents(), BTreeSet::new());
    assert!(exits(0, dir.run(&["down"])).contains("has no installation"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_cloud_with_short_pages_that_fails_one_call_in_five_is_emptied() {
    let project = Project::with(Options {
        pace: Pace::uniform(Duration::from_millis(250)),
        page_size: 3,
        ..Options::default()
    });
    let project = project.await;
    let (_, dir) = project.demo().await;
    project.cloud.set_faults(Faults {
        seed: 7,
        ours: CallFaults {
            error: 0.08,
            rate_limit: 0.04,
            lost_reply: 0.15,
            expired_token: 0.08,
            ..CallFaults::default()
        },
        ..Faults::default()
    });
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), BTreeSet::new());
    assert!(project.our_writes().iter().any(|call| call.fault.is_some()));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_cluster_makes_while_its_servers_die_goes_too() {
    let mut options = Options::default();
    options.pace.server = Duration::from_secs(2);
    let project = Project::with(options).await;
    let (ours, dir) = project.demo().await;
    let mut calls = project.cloud.subscribe();
    let down = start(&dir, &DOWN);
    while !calls.recv().await.unwrap().is_write() {}
    project.service(ID, &ours.subnet).await;
    down.finish().await.assert(0, &[]);
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn soft_deleted_servers_are_forced_whoever_deleted_them() {
    let project = Project::with(Options {
        soft_delete: true,
        ..Options::default()
    });
    let project = project.await;
    let (ours, dir) = project.demo().await;
    project.delete("servers", &ours.machines[2].server).await;
    assert!(project.contents().contains(&ours.machines[2].server));
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_will_not_go_in_time_is_named_and_the_rest_waits() {
    let mut options = Options::default();
    options.pace.server = Duration::from_secs(3600);
    let project = Project::with(options).await;
    let (_, dir) = project.demo().await;
    let before = project.contents();
    let mut waiting = start(&dir, &DOWN);
    waiting.until("waiting for server demo-").await;
    waiting.end(Signal::INT).await.assert(130, &["carries on"]);
    let text = exits(1, dir.run(&["down", "--yes", "--timeout", "1s"]));
    assert!(
        text.contains("its deletion was accepted, but it is still"),
        "{text}"
    );
    assert_eq!(project.contents(), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_server_protects_the_running_cluster() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let server = &ours.machines[0].server;
    project.act(server, "lock").await;
    assert!(exits(1, dir.run(&DOWN)).contains("it is locked"));
    assert_eq!(project.our_writes(), []);
    project.act(server, "unlock").await;
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_found_no_host_leaves_no_port() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    project.cloud.set_faults(Faults {
        no_valid_host: 1.0,
        ..Faults::default()
    });
    let name = "demo-control-plane-zzzzz";
    let port = project
        .create_tagged("ports", json!({"network_id": ours.network}), ID)
        .await;
    let server = project
        .server(name, &port, &project.disk(name).await, &[ID])
        .await;
    assert_eq!(
        project.get(&format!("servers/{server}")).await["status"],
        "ERROR"
    );
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cloud_needs_neither_octavia_nor_cinder() {
    let project = Project::with(Options {
        has_octavia: false,
        has_cinder: false,
        ..Options::default()
    });
    let project = project.await;
    let network = project.create_tagged("networks", json!({}), ID).await;
    let report = json_of(0, project.recorded(ID, LONG_AGO).await.run(&DOWN));
    assert_eq!(listed(&report, "deleted"), [network].into());
    assert_eq!(project.contents(), BTreeSet::new());
}
