//! Kills `serve` while clients write. `KILLS` says how often, and `KILLS_SEED` picks the instants.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use fastrand::Rng;
use futures::future::join_all;
use kube::ResourceExt;
use kube::api::{Api, DynamicObject, Patch, PatchParams};
use rustix::process::Signal;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::{serve, served};
use crate::support::{Dir, Objects};

const WRITERS: usize = 8;
const NAMES_EACH: usize = 4;

/// A ConfigMap's serial number and revision.
type Version = (u64, u64);

/// It alone writes its ConfigMaps, one at a time, so it knows what each must be.
struct Writer {
    id: usize,
    rng: Rng,
    serial: u64,
    acknowledged: BTreeMap<String, Version>,
    /// The write that got no answer: a name, and a serial number or `None` for a deletion.
    in_flight: Option<(String, Option<u64>)>,
}

#[derive(Default)]
struct Tally {
    writes: Cell<usize>,
    latest_revision: Cell<u64>,
    written: Notify,
}

#[allow(
    clippy::print_stdout,
    reason = "the tally is for whoever runs the script"
)]
pub(super) async fn campaign(arguments: &[&str], after_kill: impl Fn()) {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (kills, seed) = (number("KILLS", 10), number("KILLS_SEED", 1));
    let mut rng = Rng::with_seed(seed);
    let mut writers = Vec::from_iter((0..WRITERS).map(|id| Writer {
        id,
        rng: rng.fork(),
        serial: 0,
        acknowledged: BTreeMap::new(),
        in_flight: None,
    }));
    let (dir, tally, mut unanswered) = (Dir::with(&[]), Tally::default(), 0);
    for round in 0..=kills {
        let (running, kubeconfig) = served(&dir, arguments).await;
        let objects = Objects::connect(&kubeconfig, None).await;
        let api = objects.of("v1", "ConfigMap", Some("default"));
        let list = api.list(&Default::default()).await.unwrap();
        let floor: u64 = list.metadata.resource_version.unwrap().parse().unwrap();
        assert!(floor >= tally.latest_revision.get(), "round {round}");
        let found = BTreeMap::from_iter(list.items.iter().map(|it| (it.name_any(), version(it))));
        for writer in &mut writers {
            unanswered += usize::from(writer.check(&found));
        }
        if round == kills {
            break;
        }

        let writing = writers.iter_mut().map(|it| it.write(&api, floor, &tally));
        let (first_write, delay) = (tally.written.notified(), rng.u64(..60_000));
        let killing = async {
            first_write.await;
            sleep(Duration::from_micros(delay)).await;
            assert_eq!(running.end(Signal::KILL).await.code, None);
        };
        tokio::join!(join_all(writing), killing);
        after_kill();
        if round % 10 == 0 {
            // One more, while it recovers.
            let starting = serve(&dir, arguments);
            sleep(Duration::from_micros(delay)).await;
            starting.end(Signal::KILL).await;
            after_kill();
        }
    }
    let writes = tally.writes.get();
    println!("{kills} kills: {writes} writes acknowledged, {unanswered} stored but not answered");
}

impl Writer {
    /// Until the server is gone. Every revision must be above `floor`.
    async fn write(&mut self, api: &Api<DynamicObject>, floor: u64, tally: &Tally) {
        loop {
            let name = format!("w{}-{}", self.id, self.rng.usize(..NAMES_EACH));
            self.serial += 1;
            let deletes = self.acknowledged.contains_key(&name) && self.rng.usize(..4) == 0;
            self.in_flight = Some((name.clone(), (!deletes).then_some(self.serial)));
            let outcome = match deletes {
                true => api.delete(&name, &Default::default()).await.map(|_| None),
                false => {
                    let padding = "x".repeat(1 << self.rng.usize(..15));
                    let data = json!({"serial": self.serial.to_string(), "padding": padding});
                    let object = json!({
                        "apiVersion": "v1",
                        "kind": "ConfigMap",
                        "metadata": {"name": name},
                        "data": data,
                    });
                    let (parameters, patch) = (PatchParams::apply("test"), Patch::Apply(object));
                    api.patch(&name, &parameters, &patch).await.map(Some)
                }
            };
            match outcome {
                Ok(Some(object)) => {
                    let (serial, revision) = version(&object);
                    assert!(serial == self.serial && revision > floor);
                    let latest = &tally.latest_revision;
                    latest.set(latest.get().max(revision));
                    self.acknowledged.insert(name, (serial, revision));
                }
                Ok(None) => drop(self.acknowledged.remove(&name)),
                Err(kube::Error::Api(status)) => panic!("{name}: {status:?}"),
                Err(_) => return,
            }
            tally.writes.set(tally.writes.get() + 1);
            tally.written.notify_waiters();
        }
    }

    /// Says whether the write that got no answer was stored.
    fn check(&mut self, found: &BTreeMap<String, Version>) -> bool {
        let mut ours = found.clone();
        ours.retain(|name, _| name.starts_with(&format!("w{}-", self.id)));
        let serial_of = |name| ours.get(name).map(|(serial, _)| *serial);
        let in_flight = self.in_flight.take();
        let stored = (in_flight.as_ref()).filter(|(name, serial)| serial_of(name) == *serial);
        if let Some((name, _)) = stored {
            match ours.get(name) {
                Some(version) => self.acknowledged.insert(name.clone(), *version),
                None => self.acknowledged.remove(name),
            };
        }
        assert_eq!(ours, self.acknowledged);
        stored.is_some()
    }
}

fn version(object: &DynamicObject) -> Version {
    let serial = object.data["data"]["serial"].as_str().unwrap();
    let revision = object.resource_version().unwrap();
    (serial.parse().unwrap(), revision.parse().unwrap())
}
