//! The same kills, for OpenShift.

use std::time::Duration;

use futures::{StreamExt, stream};

use super::instant::Instant;
use super::{Shape, abandon, hold_replies, kill_repeatedly};
use crate::support::openshift::{Mode, fresh};

/// The installer's steps and the record's writes, in the order that they happen.
const MILESTONES: [Instant; 11] = [
    Instant::Line("openshift-install create ignition-configs"),
    Instant::Line("are at hand"),
    Instant::Line("the installation's ID is"),
    Instant::Line("the network and the API endpoint exist"),
    Instant::Line("Glance has the bootstrap machine's config"),
    Instant::Line("waiting for the server"),
    Instant::Line("the cluster's API answers"),
    Instant::Line("the bootstrap is complete"),
    Instant::Line("removed the bootstrap machine"),
    Instant::Line("wiped the local objects"),
    Instant::Line("is installed"),
];
const WRITES_OF_A_CLEAN_RUN: usize = 100;

/// Returns the kills of `up`, and what it had made in the end.
async fn installation(mode: Mode, instants: impl Iterator<Item = Instant>) -> (Vec<String>, Shape) {
    let (site, dir) = fresh(mode).await;
    hold_replies(&site);
    let up = kill_repeatedly(&site, &dir, &["up"], instants).await;
    let shape = site.shape();
    let down = kill_repeatedly(&site, &dir, &["down", "--yes"], Instant::each_write()).await;
    assert_eq!(site.cloud().inventory(), [], "{mode:?}: {up:#?} {down:#?}");
    (up, shape)
}

async fn compare(mode: Mode, instants: impl Iterator<Item = Instant>) -> usize {
    let ((_, clean), (kills, shape)) = tokio::join!(
        installation(mode, [].into_iter()),
        installation(mode, instants)
    );
    assert_eq!(shape, clean, "{mode:?}: {kills:#?}");
    kills.len()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sample_of_kills_changes_nothing() {
    let (before, after) = MILESTONES.split_at(3);
    let instants = [
        before,
        &[Instant::CloudWrite(2), Instant::CloudWrite(9)],
        after,
    ]
    .concat();
    assert!(compare(Mode::Octavia, instants.into_iter()).await >= 10);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes some minutes; run scripts/campaign"]
async fn any_kill_changes_nothing() {
    let seed = std::env::var("CAMPAIGN_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut resumed = 0;
    for mode in [Mode::VirtualAddresses, Mode::Octavia] {
        let mut dice = fastrand::Rng::with_seed(seed);
        let times = (0..).map(|run| Duration::from_millis(dice.u64(0..2000 + 200 * run)));
        let (each, named, random) = tokio::join!(
            compare(mode, Instant::each_write()),
            compare(mode, MILESTONES.into_iter()),
            compare(mode, times.map(Instant::After)),
        );
        resumed += each + named + random;
    }
    let writes = (1..=WRITES_OF_A_CLEAN_RUN)
        .step_by(4)
        .map(Instant::CloudWrite);
    let abandoned = stream::iter(writes.chain(MILESTONES))
        .map(async |instant| abandon(fresh(Mode::Octavia).await, instant).await.up.len());
    let abandoned: usize = abandoned.buffered(4).collect::<Vec<_>>().await.iter().sum();
    println!("OpenShift's up was resumed {resumed} times, and {abandoned} times followed by down");
    assert!(resumed >= 80 && abandoned >= 25);
}
