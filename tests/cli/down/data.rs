//! No data goes by surprise.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::fixture::{DOWN, ID, OTHER_ID};
use super::project::{Project, exits, json_of, listed, set};

const KEEP: &str = "janitor.capi.azimuth-cloud.com/keep";
const DOWN_WITH_VOLUMES: [&str; 5] = ["down", "--yes", "--delete-volumes", "-o", "json"];

fn by_csi(id: &str, mut fields: Value) -> Value {
    fields["metadata"]["cinder.csi.openstack.org/cluster"] = id.into();
    fields
}

async fn attach(project: &Project, server: &str, volume: &str) {
    let path = format!("servers/{server}/os-volume_attachments");
    project
        .call(
            "POST",
            &path,
            json!({"volumeAttachment": {"volumeId": volume}}),
        )
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn volumes_and_snapshots_stay_until_asked_for_and_some_stay_even_then() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let volume = project.volume(by_csi(ID, json!({"size": 1}))).await;
    let copy = by_csi(ID, json!({"volume_id": volume}));
    let snapshot = project.create("snapshots", copy.clone()).await;
    let backup = project.create("backups", copy).await;
    let protected = by_csi(ID, json!({"size": 1, "metadata": {KEEP: "true"}}));
    let protected = project.volume(protected).await;
    let foreign = project.volume(by_csi(OTHER_ID, json!({"size": 1}))).await;
    attach(&project, &ours.machines[1].server, &volume).await;

    let kept = listed(&json_of(0, dir.run(&DOWN)), "kept");
    assert_eq!(kept, set([&volume, &snapshot, &backup, &protected]));
    assert_eq!(project.contents(), &kept | &set([&foreign]));
    assert!(exits(0, dir.run(&["down"])).contains("--delete-volumes deletes it"));
    exits(2, dir.run(&["down", "--delete-volumes"]));

    let report = json_of(0, dir.run(&DOWN_WITH_VOLUMES));
    assert_eq!(listed(&report, "deleted"), set([&volume, &snapshot]));
    assert_eq!(project.contents(), set([&backup, &protected, &foreign]));
}

#[tokio::test(flavor = "multi_thread")]
async fn kept_volumes_can_be_deleted_by_id() {
    let project = Project::start().await;
    project.volume(by_csi(ID, json!({"size": 1}))).await;
    assert!(exits(0, project.run_elsewhere(&["list"])).contains(ID));
    exits(
        0,
        project.run_elsewhere(&["down", "--id", ID, "--yes", "--delete-volumes"]),
    );
    assert_eq!(project.contents(), BTreeSet::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_protected_disk_keeps_its_server_if_nova_is_too_old_to_spare_it() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let disk = &ours.machines[0].disk;
    let protected = json!({"volume": {"metadata": {KEEP: "true"}}});
    project
        .call("PUT", &format!("volumes/{disk}"), protected)
        .await;
    let before = project.contents();
    assert!(exits(1, dir.run(&DOWN_WITH_VOLUMES)).contains("Nova would delete it with its server"));
    assert_eq!(project.contents(), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_volume_stays_if_it_is_the_users_or_the_user_depends_on_it() {
    let project = Project::start().await;
    let (network, _) = project.own_network().await;
    let stranger = project
        .stranger("rescue", json!({"network_id": network}))
        .await;
    let rescued = project.volume(by_csi(ID, json!({"size": 1}))).await;
    attach(&project, &stranger.server, &rescued).await;
    let copied = project.volume(by_csi(ID, json!({"size": 1}))).await;
    project
        .create("snapshots", json!({"volume_id": copied}))
        .await;
    let own = project.volume(json!({"size": 1})).await;
    let theirs = project.contents();

    let (ours, dir) = project.demo().await;
    attach(&project, &ours.machines[0].server, &own).await;
    let report = json_of(0, dir.run(&DOWN_WITH_VOLUMES));
    assert_eq!(listed(&report, "kept"), set([&rescued, &copied, &own]));
    assert_eq!(project.contents(), theirs);
}
