//! Kills `up` and `down` again and again, and compares the outcome with a clean run's.
//! `scripts/campaign` runs it in full.

mod instant;
mod openshift;

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use futures::{StreamExt, stream};
use rehearsal::cloud::{CallFaults, Faults, Kind};
use rustix::process::Signal;

use self::instant::{Instant, MILESTONES, Schedule};
use crate::support::{
    Dir, Running, Site, children_of, eventually, parent_of, signal, small_values,
};

type Shape = BTreeMap<(Kind, bool), usize>;

const WRITES_OF_A_CLEAN_RUN: usize = 30;
const MOST_KILLS: usize = 400;
const CREATED: [&str; 14] = [
    "floatingips",
    "networks",
    "subnets",
    "routers",
    "add_router_interface",
    "security-groups",
    "security-group-rules",
    "loadbalancers",
    "listeners",
    "pools",
    "healthmonitors",
    "ports",
    "servers",
    "members",
];

/// What each kill came just after.
#[derive(Default)]
struct Tally {
    up: Vec<String>,
    down: Vec<String>,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.up.extend(other.up);
        self.down.extend(other.down);
    }
}

async fn fresh() -> (Site, Dir) {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    (Site::of(&dir).await, dir)
}

async fn clean_shape() -> Shape {
    let (site, dir) = fresh().await;
    site.run(&dir, &["up"]).await.assert(0, &[]);
    site.shape()
}

/// Runs the command until it gets through, killing it at each instant in turn.
async fn kill_repeatedly(
    site: &Site,
    dir: &Dir,
    command: &[&str],
    mut instants: impl Iterator<Item = Instant>,
) -> Vec<String> {
    let mut kills = Vec::new();
    loop {
        let calls = site.cloud().subscribe();
        let mut running = site.start(dir, command);
        let (pid, instant) = (running.pid, instants.next().unwrap_or(Instant::Never));
        let reached = tokio::select! {
            reached = instant.reach(site, dir, &mut running, calls) => reached,
            () = two_managers(site, dir, pid) => panic!("both sets of controllers were active"),
        };
        let Some(description) = reached else {
            let finished = running.finish().await;
            assert_eq!(
                finished.code,
                Some(0),
                "after {kills:#?}\n{}",
                finished.stderr
            );
            return kills;
        };
        if kill(running).await {
            kills.push(description);
        }
        assert!(kills.len() < MOST_KILLS, "it gets no further: {kills:#?}");
    }
}

/// Waits for the orphans to exit. False if the process had ended by itself.
async fn kill(running: Running) -> bool {
    // Frozen first, so that looking for its children does not delay the kill.
    signal(running.pid, Signal::STOP);
    let children = children_of(running.pid);
    let finished = running.end(Signal::KILL).await;
    let are_gone = async || {
        children
            .iter()
            .all(|&child| parent_of(child).is_none())
            .then_some(())
    };
    eventually("the children to exit", are_gone).await;
    finished.code.is_none()
}

/// Resolves if the process has children while the cluster's copy of the Cluster is not paused.
async fn two_managers(site: &Site, dir: &Dir, pid: u32) {
    loop {
        tokio::time::sleep(Duration::from_millis(200)).await;
        if site.simulator.has_controllers()
            && let Some(cluster) = site.cluster(dir).await
        {
            let copies = cluster.all("cluster.x-k8s.io/v1beta2", "Cluster").await;
            let is_unpaused = copies
                .iter()
                .any(|copy| copy.data["spec"]["paused"] != true);
            if is_unpaused && !children_of(pid).is_empty() {
                return;
            }
        }
    }
}

/// So that a kill lands between a write and its answer.
fn hold_replies(site: &Site) {
    let held = CallFaults {
        slow: 1.0,
        delay: Duration::from_millis(20),
        ..CallFaults::default()
    };
    site.cloud().set_faults(Faults {
        ours: held.clone(),
        others: held,
        ..Faults::default()
    });
}

async fn installation(schedule: Schedule, seed: u64) -> (Tally, Shape) {
    let (site, dir) = fresh().await;
    hold_replies(&site);
    let up = kill_repeatedly(&site, &dir, &["up"], schedule.instants(seed)).await;
    let shape = site.shape();
    let down = kill_repeatedly(&site, &dir, &["down", "--yes"], Instant::each_write()).await;
    assert_eq!(
        site.cloud().inventory(),
        [],
        "{schedule:?}, seed {seed}: {down:#?}"
    );
    (Tally { up, down }, shape)
}

/// Kills `up` once, and has `down` remove whatever there is by then.
async fn abandon_at(instant: Instant) -> Tally {
    abandon(fresh().await, instant).await
}

async fn abandon((site, dir): (Site, Dir), instant: Instant) -> Tally {
    let calls = site.cloud().subscribe();
    let mut running = site.start(&dir, &["up"]);
    let reached = instant.reach(&site, &dir, &mut running, calls).await;
    kill(running).await;
    let down = kill_repeatedly(&site, &dir, &["down", "--yes"], Instant::each_write()).await;
    assert_eq!(site.cloud().inventory(), [], "after {reached:?}: {down:#?}");
    let up = reached.into_iter().collect();
    Tally { up, down }
}

async fn campaign(plan: Vec<(Schedule, u64)>, at_once: usize) -> Tally {
    let installations = stream::iter(&plan).map(|&(schedule, seed)| installation(schedule, seed));
    let (clean, outcomes) = tokio::join!(
        clean_shape(),
        installations.buffered(at_once).collect::<Vec<_>>()
    );
    let mut total = Tally::default();
    for (case, (tally, shape)) in plan.iter().zip(outcomes) {
        assert_eq!(shape, clean, "{case:?}: {:#?}", tally.up);
        total.add(tally);
    }
    total
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sample_of_kills_changes_nothing() {
    let tally = campaign(vec![(Schedule::Sample, 1)], 1).await;
    // How many deletions are under way at one kill varies, but the servers always go alone.
    assert!(tally.up.len() >= 8 && tally.down.len() >= 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn down_works_amid_creation_and_amid_the_pivot() {
    let instants = [Instant::CloudWrite(8), Instant::Line("copied")];
    let tallies = join_all(instants.map(abandon_at)).await;
    assert!(tallies.iter().all(|tally| tally.up.len() == 1));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes some minutes; run scripts/campaign"]
async fn the_whole_campaign_changes_nothing() {
    let first: u64 = std::env::var("CAMPAIGN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let schedules = [Schedule::EachWrite, Schedule::Milestones, Schedule::Random];
    let plan = schedules.into_iter().cycle().zip(first..).take(9).collect();
    let mut tally = campaign(plan, 3).await;
    let resumed = tally.up.len();
    let writes = (1..=WRITES_OF_A_CLEAN_RUN).map(Instant::CloudWrite);
    let mut abandoned = stream::iter(writes.chain(MILESTONES))
        .map(abandon_at)
        .buffered(4);
    while let Some(more) = abandoned.next().await {
        tally.add(more);
    }
    println!("up was resumed {resumed} times, and otherwise followed by down");
    for (command, kills) in [("up", &tally.up), ("down", &tally.down)] {
        println!("{command} was killed {} times, just after:", kills.len());
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        kills
            .iter()
            .for_each(|kill| *counts.entry(kill).or_default() += 1);
        counts
            .iter()
            .for_each(|(kill, count)| println!("{count:6}  {kill}"));
    }
    let milestones = MILESTONES.map(|milestone| milestone.to_string());
    let creations = CREATED.map(|collection| format!("/{collection}"));
    for expected in milestones.iter().chain(&creations) {
        assert!(
            tally.up.iter().any(|kill| kill.ends_with(expected)),
            "no kill at {expected}"
        );
    }
    assert!(resumed >= 200 && tally.down.len() >= 50);
}
