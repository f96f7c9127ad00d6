//! What DIR's state allows, and what becomes of it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rehearsal::cloud::{Call, Kind};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use super::faults::kill_at;
use super::fixture::{DOWN, ID, NETWORK};
use super::project::{Project, exits, json_of, listed};
use crate::support::{Dir, Served, capo_boot};

pub(super) fn creates(collection: &str) -> impl Fn(&Call) -> bool {
    move |call| call.method == "POST" && call.path.ends_with(collection)
}

pub(super) async fn add_cluster(served: &Served, name: &str) {
    let metadata = json!({"name": name, "namespace": "default"});
    let cluster = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": metadata, "spec": {"paused": true, "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "OpenStackCluster", "name": name}}});
    served.api.apply(&cluster).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_deleted_without_a_yes() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let planned = json_of(0, dir.run(&["down", "--dry-run", "--yes", "-o", "json"]));
    let refused = exits(2, dir.run(&["down"]));
    assert!(refused.contains("pass --yes") && refused.contains(&ours.machines[0].disk));

    let answer = |text: &str| {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&terminal)
            .and_then(|()| unlockpt(&terminal))
            .unwrap();
        let input = File::open(ptsname(&terminal, []).unwrap().to_str().unwrap()).unwrap();
        let mut terminal = File::from(terminal);
        terminal.write_all(text.as_bytes()).unwrap();
        let mut command = capo_boot();
        command
            .args(["down", "-o", "json"])
            .arg(dir.path())
            .stdin(input)
            .output()
            .unwrap()
    };
    assert!(exits(2, answer("\n")).contains("Type yes"));
    assert_eq!(project.our_writes(), []);
    assert_eq!(
        listed(&json_of(0, answer("yes\n")), "deleted"),
        listed(&planned, "delete")
    );
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_wrong_cloud_is_refused() {
    let (project, other) = (Project::start().await, Project::start().await);
    let (_, dir) = project.demo().await;
    other.cluster("demo", ID).await;
    let credentials = other.directory();
    for file in ["clouds.yaml", "ca.pem"] {
        fs::copy(credentials.path().join(file), dir.path().join(file)).unwrap();
    }
    assert!(exits(2, dir.run(&DOWN)).contains("belongs to the Keystone URL"));
    assert_eq!(other.our_writes(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_under_another_name_is_refused_and_the_original_needs_no_cluster_yaml() {
    let project = Project::start().await;
    let (_, dir) = project.demo().await;
    let copy = dir.path().with_file_name("staging");
    assert!(
        Command::new("cp")
            .arg("-a")
            .args([&dir.path(), &copy])
            .status()
            .unwrap()
            .success()
    );
    let down = || capo_boot().args(DOWN).arg(&copy).output().unwrap();
    assert!(exits(2, down()).contains("belongs to the cluster name \"demo\""));
    fs::write(copy.join("cluster.yaml"), "nodeGroups: [").unwrap();
    assert!(exits(2, down()).contains("pass --name demo"));
    assert_eq!(project.our_writes(), []);

    fs::remove_file(dir.path().join("cluster.yaml")).unwrap();
    assert!(exits(0, dir.run(&DOWN)).contains("going by the record alone"));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_directory_for_the_name_is_refused_and_deletes_nothing() {
    let project = Project::start().await;
    project.demo().await;
    let before = project.contents();
    let second = project.directory();
    assert!(exits(0, second.run(&DOWN)).contains("\"id\":null"));
    assert!(!second.path().join(".capo-boot").exists());
    assert!(exits(2, second.run(&["up"])).contains(NETWORK));
    exits(0, second.run(&DOWN));
    assert_eq!((project.our_writes(), project.contents()), (vec![], before));
    exits(2, Dir::with(&[]).run(&DOWN));
}

#[tokio::test(flavor = "multi_thread")]
async fn other_clusters_hold_it_back_whether_the_cluster_or_the_directory_has_them() {
    let project = Project::start().await;
    let (_, dir) = project.demo().await;
    let served = Served::start(&dir).await;
    add_cluster(&served, "local").await;
    assert!(exits(2, dir.run(&DOWN)).contains("another capo-boot"));
    served.end(rustix::process::Signal::TERM);

    // Any API server with the providers can stand in for the cluster's.
    let elsewhere = Dir::with(&[]);
    let cluster = Served::start(&elsewhere).await;
    for name in ["demo", "tenant"] {
        add_cluster(&cluster, name).await;
    }
    let kubeconfig = elsewhere.path().join("auth/local-kubeconfig");
    fs::copy(kubeconfig, dir.path().join("auth/kubeconfig")).unwrap();
    assert!(exits(2, dir.run(&DOWN)).contains(":\n  default/local\n  default/tenant\n"));
    assert_eq!(project.our_writes(), []);
    exits(0, dir.run(&["down", "--yes", "--orphan-clusters"]));
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dead_cluster_goes_with_a_warning() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    for machine in &ours.machines {
        project.act(&machine.server, "os-stop").await;
    }
    // It takes connections and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("https://{}", silent.local_addr().unwrap());
    let authority = BASE64_STANDARD.encode(project.cloud.ca_pem());
    let kubeconfig = json!({
        "current-context": "demo",
        "contexts": [{"name": "demo", "context": {"cluster": "demo", "user": "admin"}}],
        "clusters": [{"name": "demo", "cluster": {"server": server, "certificate-authority-data": authority}}],
        "users": [{"name": "admin", "user": {"token": "unused"}}],
    });
    dir.write("auth/kubeconfig", &kubeconfig.to_string());
    let text = exits(0, dir.run(&DOWN));
    assert!(text.contains("Clusters: its API does not answer"), "{text}");
    assert_eq!(project.contents(), BTreeSet::new());
    assert!(!dir.path().join("auth").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn up_killed_at_each_first_write_is_removed_and_can_start_anew() {
    let project = Project::start().await;
    let dir = project.directory();
    let mut ids = BTreeSet::new();
    let collections = ["floatingips", "networks", "subnets", "routers"];
    for collection in collections {
        let up = ["up", "--timeout", "2m"];
        assert!(
            kill_at(&project, &dir, &up, creates(collection)).await,
            "{collection}"
        );
        crate::support::eventually("CAPO to stop", async || {
            let calls = project.cloud.calls().len();
            tokio::time::sleep(std::time::Duration::from_millis(300)).await;
            (project.cloud.calls().len() == calls).then_some(())
        })
        .await;
        // CAPO may have got a step further, so the tags that a kill can cost are taken off.
        for resource in project.cloud.inventory() {
            let path = match resource.kind {
                Kind::Network => "networks",
                Kind::Subnet => "subnets",
                Kind::Router => "routers",
                _ => continue,
            };
            if path == collection {
                project.tag(path, &resource.id, &[]).await;
            }
        }
        let report = json_of(0, dir.run(&DOWN));
        assert_eq!(project.cloud.inventory(), [], "{collection}");
        ids.insert(report["id"].to_string());
        assert!(!dir.path().join(".capo-boot/pki").exists());
    }
    assert_eq!(ids.len(), collections.len());
}
