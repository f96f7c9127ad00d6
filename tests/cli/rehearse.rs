//! `up --rehearse`: the whole job, with both sets of real controllers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    Dir, Finished, Objects, Running, TEMPLATE_VARIABLES, capo_boot, children_of, parent_of,
    small_values,
};

/// The site's proxy leads nowhere, so the rehearsal must be ignoring it.
fn start(dir: &Path, scratch: &TempDir, more: &[&str]) -> Running {
    let mut command = capo_boot();
    command
        .env("HTTPS_PROXY", "http://127.0.0.1:1")
        .env("TMPDIR", scratch.path());
    command.args(["up", "--rehearse", "--timeout", "5m", "-o", "json"]);
    command.args(more).arg(dir);
    Running::start(command)
}

/// Every path under `path`, with when it was last written.
fn written(path: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let entries = path.read_dir().into_iter().flatten();
    let mut all: BTreeMap<_, _> = entries
        .flat_map(|entry| written(&entry.unwrap().path()))
        .collect();
    all.insert(
        path.to_owned(),
        path.metadata().unwrap().modified().unwrap(),
    );
    all
}

async fn rehearse(dir: &Path) -> Finished {
    let (scratch, before) = (TempDir::new().unwrap(), written(dir));
    let finished = start(dir, &scratch, &[]).finish().await;
    assert_eq!(written(dir), before);
    if finished.code == Some(0) {
        assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    }
    finished
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("manifests/examples")
        .join(name)
}

#[tokio::test]
async fn the_example_of_values_rehearses() {
    let finished = rehearse(&example("minimal")).await;
    let result = finished
        .assert(0, &["This is a rehearsal", "stood in for: cni-calico"])
        .json();
    assert_eq!(result["cluster"]["pivoted"], true);
    let would_create = &result["rehearsal"]["wouldCreate"];
    let counts = ["servers", "cores", "floatingIps", "loadBalancers"].map(|key| &would_create[key]);
    assert_eq!(json!(counts), json!([5, 3 * 2 + 2 * 4, 1, 1]));
}

#[tokio::test]
async fn a_cluster_class_rehearses_twice_at_once() {
    let dir = example("cluster-class");
    let (one, other) = tokio::join!(rehearse(&dir), rehearse(&dir));
    for finished in [one, other] {
        let result = finished.assert(0, &[]).json();
        assert_eq!(result["cluster"]["servers"].as_object().unwrap().len(), 2);
    }
}

#[tokio::test]
async fn the_stock_template_rehearses_and_can_be_kept() {
    let dir = Dir::with(&[
        ("cluster.yaml", embedded::stock_template()),
        ("capo-boot.yaml", TEMPLATE_VARIABLES),
    ]);
    let scratch = TempDir::new().unwrap();
    let mut running = start(&dir.path(), &scratch, &["--keep"]);
    running.until("wiped the local objects").await;
    let result = running.result().await;
    let kept = |key: &str| result["rehearsal"]["kept"][key].as_str().unwrap();

    let kubeconfig = fs::read_to_string(kept("kubeconfig")).unwrap();
    assert!(kubeconfig.contains(kept("proxy")));
    let cluster = Objects::connect(&kubeconfig, Some(kept("proxy"))).await;
    assert_eq!(cluster.all("v1", "Node").await.len(), 2);
    let mut list = capo_boot();
    list.arg("list")
        .env("OS_CLIENT_CONFIG_FILE", kept("cloudsYaml"));
    let listed = Running::start(list).finish().await.assert(0, &[]);
    assert!(
        listed
            .stdout
            .contains(result["cluster"]["id"].as_str().unwrap())
    );

    let controllers = children_of(running.pid);
    assert_eq!(controllers.len(), 2, "only the cluster's own are left");
    let mut down = capo_boot();
    down.args(["down", "--yes", kept("directory")])
        .env("HTTPS_PROXY", kept("proxy"));
    Running::start(down).finish().await.assert(0, &[]);
    running.end(Signal::INT).await.assert(0, &[]);
    assert!(controllers.iter().all(|&pid| parent_of(pid).is_none()));
}

#[tokio::test]
async fn the_real_endpoint_credentials_and_site_are_not_used() {
    let endpoint =
        "  controlPlaneEndpoint: {host: api.example.invalid, port: 6443}\n  externalNetwork:";
    let template = embedded::stock_template().replace("  externalNetwork:", endpoint);
    // "clouds: broken", which no client could use.
    let variables =
        format!("{TEMPLATE_VARIABLES}  OPENSTACK_CLOUD_YAML_B64: Y2xvdWRzOiBicm9rZW4=\n");
    let site = format!(
        "{variables}machineImage: {{file: absent, sha256: {}}}\njumpHost: gate.invalid\n\
         mirror: {{url: mirror.invalid, username: me, passwordFile: absent}}\n",
        "a".repeat(64)
    );
    let dir = Dir::with(&[("cluster.yaml", &template), ("capo-boot.yaml", &site)]);
    let result = rehearse(&dir.path()).await.assert(0, &[]).json();
    assert_eq!(
        result["cluster"]["endpoint"],
        "https://api.example.invalid:6443"
    );
}

#[tokio::test]
async fn a_cluster_with_no_cni_fails_with_the_cause() {
    let values = small_values() + "addons: {cni: {enabled: false}}\n";
    let dir = Dir::with(&[("cluster.yaml", &values)]);
    let finished = rehearse(&dir.path()).await.assert(1, &["logs are kept in"]);
    let error = finished.stderr.lines().last().unwrap();
    assert!(
        error.contains("cannot finish") && error.contains("CNI"),
        "{error}"
    );
}

#[tokio::test]
async fn user_data_over_novas_limit_fails_with_the_cause() {
    let file = |path| json!({"path": path, "content": "x".repeat(10_000)});
    let files = ["/a", "/b", "/c", "/d", "/e"].map(file);
    let spec = format!(
        "controlPlane:\n  kubeadmConfigSpec: {}",
        json!({"files": files})
    );
    let dir = Dir::with(&[(
        "cluster.yaml",
        &small_values().replace("controlPlane:", &spec),
    )]);
    let scratch = TempDir::new().unwrap();
    let running = start(&dir.path(), &scratch, &["--skip-check", "user-data"]);
    let words = ["demo-control-plane", "over Nova's limit of 65535"];
    let error = running.finish().await.assert(1, &words).json();
    assert_eq!(error["stall"]["kind"], "userData");
}
