//! OpenShift on the simulator, with the stand-in for its installer.

mod brought;
mod failures;
mod input;
mod modes;

use rehearsal::cloud::{Faults, Kind};
use serde_json::Value;

use crate::support::{Dir, Running, Site};

/// An `up` whose bootstrap machine runs, and whose masters boot only once they are replaced.
async fn held_at_bootstrap(site: &Site, dir: &Dir) -> Running {
    site.cloud().set_faults(Faults {
        never_joins: 1.0,
        ..Faults::default()
    });
    let mut running = site.start(dir, &["up"]);
    running.until("the servers are running").await;
    site.cloud().set_faults(Faults::default());
    running
}

fn named(site: &Site, kind: Kind, suffix: &str) -> Value {
    let mut all = site.cloud().resources(kind).into_iter();
    all.find(|it| it["name"].as_str().unwrap().ends_with(suffix))
        .unwrap()
}

fn shim(site: &Site, id: &str) -> Value {
    serde_json::from_slice(
        &site
            .simulator
            .user_data(&format!("{id}-bootstrap"))
            .unwrap(),
    )
    .unwrap()
}

fn token_in(shim: &Value) -> &str {
    shim["ignition"]["config"]["merge"][0]["httpHeaders"][0]["value"]
        .as_str()
        .unwrap()
}
