//! The instants at which a run is killed.

use std::future::pending;
use std::ops::Range;
use std::time::Duration;
use std::{fmt, iter};

use fastrand::Rng;
use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};
use rehearsal::cloud::Call;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::sleep;

use crate::support::{Dir, Running, Site, eventually};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const SERVERS: &str = "infrastructure.cluster.x-k8s.io/v1alpha1";

#[derive(Clone, Copy)]
pub(super) enum Instant {
    /// The run's nth write to the cloud that succeeds and repeats no earlier one.
    CloudWrite(usize),
    /// Each write of the record is followed by a line of progress.
    Line(&'static str),
    /// An object in the new cluster has been written so that this holds.
    Copy(&'static str, &'static str, &'static str, fn(&Value) -> bool),
    After(Duration),
    Never,
}

/// The record's writes, Helm's, and each kind of the pivot's, in the order that they happen.
pub(super) const MILESTONES: [Instant; 18] = [
    Instant::Line("waiting for the controllers"),
    Instant::Line("the installation's ID is"),
    Instant::Line("applied"),
    Instant::Line("the cluster's API answers"),
    Instant::Copy("a Helm release", "v1", "Secret", |it| {
        it["metadata"]["labels"]["owner"] == "helm"
    }),
    Instant::Copy("a webhook's certificate", "v1", "Secret", |it| {
        it["type"] == "kubernetes.io/tls"
    }),
    Instant::Copy("a provider", "apps/v1", "Deployment", |it| {
        it["metadata"]["namespace"] == "capi-system"
    }),
    Instant::Line("pausing the local controllers"),
    Instant::Copy("the Cluster's copy", CORE, "Cluster", |_| true),
    Instant::Copy("a copy's managers", CORE, "MachineSet", |it| {
        it.to_string().contains("capi-machinedeployment")
    }),
    Instant::Copy("a Machine's copy", CORE, "Machine", |_| true),
    Instant::Copy("a server's status", SERVERS, "OpenStackServer", |it| {
        it["status"]["resolved"].is_object()
    }),
    Instant::Line("copied"),
    Instant::Copy("the record's copy", "v1", "ConfigMap", |it| {
        it["metadata"]["name"] == "capo-boot"
    }),
    Instant::Copy("the unpause", CORE, "Cluster", |it| {
        it["spec"]["paused"] != true
    }),
    Instant::Line("take stock"),
    Instant::Line("manages itself"),
    Instant::Line("wiped the local objects"),
];

#[derive(Clone, Copy, Debug)]
pub(super) enum Schedule {
    EachWrite,
    Milestones,
    Random,
    /// A few of each.
    Sample,
}

impl Schedule {
    pub(super) fn instants(self, seed: u64) -> Box<dyn Iterator<Item = Instant>> {
        let mut rng = Rng::with_seed(seed);
        let mut random = move |range: Range<usize>| rng.usize(range);
        match self {
            Self::EachWrite => Box::new(Instant::each_write()),
            Self::Milestones => Box::new(MILESTONES.into_iter()),
            Self::Random => {
                let after =
                    move |run: usize| Duration::from_millis(random(0..2000 + 200 * run) as u64);
                Box::new((0..).map(after).map(Instant::After))
            }
            Self::Sample => {
                let writes: Vec<_> = (0..5).map(|_| Instant::CloudWrite(random(1..4))).collect();
                let (before, after) = MILESTONES.split_at(3);
                Box::new([before, &writes, after].concat().into_iter())
            }
        }
    }
}

impl Instant {
    pub(super) fn each_write() -> impl Iterator<Item = Self> {
        iter::repeat(Self::CloudWrite(1))
    }

    /// Says what has just happened, or `None` if the run ended first.
    pub(super) async fn reach(
        self,
        site: &Site,
        dir: &Dir,
        running: &mut Running,
        calls: UnboundedReceiver<Call>,
    ) -> Option<String> {
        let reached = async {
            match self {
                Self::CloudWrite(nth) => cloud_write(site, calls, nth).await,
                Self::Copy(_, api_version, kind, holds) => {
                    written(site, dir, api_version, kind, holds).await;
                    self.to_string()
                }
                Self::After(delay) => {
                    sleep(delay).await;
                    self.to_string()
                }
                Self::Line(_) | Self::Never => pending().await,
            }
        };
        if let Self::Line(words) = self {
            return running.says(words).await.then(|| self.to_string());
        }
        tokio::select! {
            description = reached => Some(description),
            () = running.ended() => None,
        }
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CloudWrite(nth) => write!(formatter, "write {nth} to the cloud"),
            Self::Line(words) => write!(formatter, "the line: {words}"),
            Self::Copy(what, ..) => write!(formatter, "in the cluster: {what}"),
            Self::After(_) => formatter.write_str("a random time"),
            Self::Never => formatter.write_str("never"),
        }
    }
}

async fn cloud_write(site: &Site, mut calls: UnboundedReceiver<Call>, nth: usize) -> String {
    let mut count = 0;
    loop {
        let call = calls.recv().await.unwrap();
        let is_same = |other: &&Call| other.method == call.method && other.path == call.path;
        let is_creation = call.method == "POST" && !call.path.ends_with("/action");
        // Some writes are repeated on every start, and a run killed by those would get no further.
        let is_new = || match site.cloud().calls().iter().filter(is_same).count() {
            // An upload starts over with a new image, so every other one is let through.
            times if is_creation && call.path.ends_with("/images") => times % 2 == 1,
            times => is_creation || times == 1,
        };
        count += usize::from(call.is_write() && call.status < 300 && is_new());
        if count == nth {
            let is_id = |segment: &&str| segment.len() == 36;
            let path: Vec<_> = call.path.split('/').filter(|it| !is_id(it)).collect();
            return format!("{} {}", call.method, path.join("/"));
        }
    }
}

async fn written(site: &Site, dir: &Dir, api_version: &str, kind: &str, holds: fn(&Value) -> bool) {
    let cluster = eventually("the cluster's API", async || site.cluster(dir).await).await;
    let api = cluster.of(api_version, kind, None);
    let mut objects = watcher(api, watcher::Config::default())
        .applied_objects()
        .boxed();
    loop {
        match objects.next().await.unwrap() {
            Ok(object) if holds(&json!(object)) => return,
            Ok(_) => {}
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
}
