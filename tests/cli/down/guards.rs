//! What `up` and `down` do where they cannot see, or are in the wrong place.

use std::collections::BTreeSet;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use rehearsal::cloud::Service;
use serde_json::json;

use super::directory::{add_cluster, creates};
use super::faults::kill_at;
use super::fixture::{DOWN, ID, LONG_AGO, NETWORK};
use super::project::{Project, exits, json_of};
use crate::support::{Dir, Served};

#[tokio::test(flavor = "multi_thread")]
async fn a_service_that_has_closed_keeps_the_record_until_it_can_be_listed() {
    for (service, name) in [
        (Service::Volume, "volume"),
        (Service::LoadBalancer, "loadBalancer"),
    ] {
        let project = Project::start().await;
        let dir = project.recorded(ID, LONG_AGO).await;
        project.disk("demo-control-plane-zzzzz").await;
        project.cloud.set_closed(&[service]);
        assert_eq!(json_of(1, dir.run(&DOWN))["closed"], json!([name]));
        let text = exits(1, dir.run(&["down"]));
        assert!(text.contains("Not seen: ") && !text.contains("A fresh listing"));
        let text = exits(0, project.run_elsewhere(&["down", "--id", ID]));
        assert!(text.contains("nothing tells whether") && !text.contains("A fresh listing"));

        project.cloud.set_closed(&[]);
        assert_eq!(json_of(0, dir.run(&DOWN))["id"], ID);
        assert_eq!(project.contents(), BTreeSet::new());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_service_that_was_closed_to_up_is_only_named() {
    for (service, name) in [
        (Service::LoadBalancer, "loadBalancer"),
        (Service::Volume, "volume"),
    ] {
        let project = Project::start().await;
        project.cloud.set_closed(&[service]);
        let dir = project.directory();
        let up = ["up", "--timeout", "2m", "--skip-check", "service"];
        assert!(kill_at(&project, &dir, &up, creates("floatingips")).await);
        assert_eq!(json_of(0, dir.run(&DOWN))["closed"], json!([name]));
        assert!(exits(0, dir.run(&["down"])).contains("has no installation"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_live_cluster_is_asked_on_every_run_and_its_refusal_is_no_answer() {
    let project = Project::start().await;
    project.cluster("demo", ID).await;
    let dir = project.recorded_with(ID, LONG_AGO, |record| record["stage"] = "deleting".into());
    let dir = dir.await;
    let elsewhere = Dir::with(&[]);
    let cluster = Served::start(&elsewhere).await;
    add_cluster(&cluster, "tenant").await;
    let kubeconfig = fs::read_to_string(elsewhere.path().join("auth/local-kubeconfig")).unwrap();
    dir.write("auth/kubeconfig", &kubeconfig);
    assert!(exits(2, dir.run(&DOWN)).contains("default/tenant"));

    let mut revoked = machinery::yaml::documents(&kubeconfig).unwrap().remove(0);
    // The simulated Nova stands in for an API server that answers 401.
    let server = project.cloud.url().replace("/identity/v3", "/compute/v2.1");
    let authority = BASE64_STANDARD.encode(project.cloud.ca_pem());
    revoked["clusters"][0]["cluster"] =
        json!({"server": server, "certificate-authority-data": authority});
    revoked["users"][0]["user"] = json!({"token": "revoked"});
    dir.write("auth/kubeconfig", &revoked.to_string());
    let text = exits(2, dir.run(&DOWN));
    assert!(text.contains("API is alive") && text.contains("--orphan-clusters"));
    assert_eq!(project.our_writes(), []);
    exits(0, dir.run(&["down", "--yes", "--orphan-clusters"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn up_and_down_refuse_another_cloud_project_or_region() {
    let project = Project::start().await;
    project.cluster("demo", ID).await;
    for (field, words) in [
        ("keystoneUrl", "Keystone URL"),
        ("projectId", "project"),
        ("region", "region"),
    ] {
        let dir = project.recorded_with(ID, LONG_AGO, |record| {
            record["stage"] = "creating".into();
            record["binding"][field] = "other".into();
        });
        let dir = dir.await;
        for command in [&DOWN[..], &["up", "--timeout", "1m"]] {
            let text = exits(2, dir.run(command));
            assert!(
                text.contains(&format!("belongs to the {words} \"other\"")),
                "{text}"
            );
        }
    }
    assert_eq!(project.our_writes(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn up_refuses_a_namesake_that_another_tool_made() {
    let project = Project::start().await;
    let network = project.create("networks", json!({"name": NETWORK})).await;
    let earlier = project.cloud.calls().len();
    let text = exits(2, project.directory().run(&["up", "--timeout", "1m"]));
    assert!(text.contains(&network), "{text}");
    assert!(
        !project.cloud.calls()[earlier..]
            .iter()
            .any(|it| it.is_write())
    );
}
