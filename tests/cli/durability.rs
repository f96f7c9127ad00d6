//! What is kept, and where: kills under writers, a damaged file, and etcd.

#[cfg(feature = "etcd")]
mod etcd;
#[cfg(feature = "etcd")]
#[path = "../../src/store/tests/etcd_server.rs"]
pub(crate) mod etcd_server;
mod kills;

use std::fs::{self, File};
use std::io;

use flate2::read::GzDecoder;
use kube::ResourceExt;
use kube::api::Patch;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{CLOUDS, Dir, Objects, Running, VALUES, capo_boot, stderr};

const READY: &str = "the local control plane is ready";

/// `serve --no-controllers`, whose proxy settings lead nowhere.
pub(crate) fn serve(dir: &Dir, arguments: &[&str]) -> Running {
    let mut command = capo_boot();
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        command.env(name, "http://127.0.0.1:1");
    }
    command.args(["serve", "--no-controllers"]).args(arguments);
    command.arg(dir.path());
    Running::start(command)
}

/// Also gives the kubeconfig.
pub(crate) async fn served(dir: &Dir, arguments: &[&str]) -> (Running, String) {
    let mut running = serve(dir, arguments);
    running.until(READY).await;
    let kubeconfig = fs::read_to_string(dir.path().join("auth/local-kubeconfig"));
    (running, kubeconfig.unwrap())
}

#[tokio::test]
async fn kills_under_concurrent_writers_lose_no_acknowledged_write() {
    kills::campaign(&[], || {}).await;
}

#[tokio::test]
async fn every_command_reports_a_damaged_store_and_leaves_it() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    served(&dir, &[]).await.0.end(Signal::KILL).await;
    let path = dir.path().join(".capo-boot/store");
    let mut damaged = fs::read(&path).unwrap();
    damaged.truncate(5000);
    fs::write(&path, &damaged).unwrap();
    for command in [&["serve"][..], &["up"], &["down", "--yes"], &["render"]] {
        let output = dir.run(command);
        assert_eq!(output.status.code(), Some(1), "{}", stderr(&output));
        assert!(stderr(&output).contains(".capo-boot/store is damaged"));
        assert!(fs::read(&path).unwrap() == damaged);
    }
}

/// The file is as an earlier version left it when it was killed. Never write it anew.
#[tokio::test]
async fn a_store_in_format_1_opens() {
    let dir = Dir::with(&[(".capo-boot/store", "")]);
    let mut packed =
        GzDecoder::new(&include_bytes!("../fixtures/format-1/store-after-kill.gz")[..]);
    let mut file = File::create(dir.path().join(".capo-boot/store")).unwrap();
    io::copy(&mut packed, &mut file).unwrap();

    let (_running, kubeconfig) = served(&dir, &[]).await;
    let objects = Objects::connect(&kubeconfig, None).await;
    let widgets = objects.of("example.test/v1", "Widget", Some("default"));
    let widget = widgets.get("kept").await.unwrap();
    assert_eq!(widget.data["spec"]["colour"], "red");
    assert_eq!(widget.resource_version().unwrap(), "5");
    let patch = Patch::Merge(json!({"spec": {"colour": "blue"}}));
    let patched = widgets.patch("kept", &Default::default(), &patch).await;
    let revision: u64 = patched
        .unwrap()
        .resource_version()
        .unwrap()
        .parse()
        .unwrap();
    assert!(revision > 7);
}

#[tokio::test]
async fn a_rehearsal_leaves_the_real_store_alone() {
    let settings = "store: {endpoints: ['http://127.0.0.1:1']}";
    let dir = Dir::with(&[("cluster.yaml", VALUES), ("capo-boot.yaml", settings)]);
    let mut command = capo_boot();
    command.args(["up", "--rehearse"]).arg(dir.path());
    let mut running = Running::start(command);
    running.until(READY).await;
    running.end(Signal::TERM).await.assert(130, &[]);
}

#[cfg(not(feature = "etcd"))]
#[test]
fn a_build_without_etcd_says_how_to_get_it() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    let by_flag = dir.run(&["serve", "--etcd", "http://127.0.0.1:1"]);
    dir.write(
        "capo-boot.yaml",
        "store: {endpoints: ['http://127.0.0.1:1']}",
    );
    for output in [by_flag, dir.run(&["up"]), dir.run(&["down", "--yes"])] {
        assert_eq!(output.status.code(), Some(2), "{}", stderr(&output));
        assert!(stderr(&output).contains("--features etcd"));
    }
    let rendered = dir.run(&["render"]);
    assert!(rendered.status.success() && stderr(&rendered).contains("placeholder"));
    assert!(!dir.path().join(".capo-boot/store").exists());
}
