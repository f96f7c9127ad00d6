//! No data goes by surprise.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::faults::kill_at;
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

/// Volumes that a user has made from the disks of `demo`.
async fn copies(project: &Project) -> BTreeSet<String> {
    let (live, gone) = ("demo-control-plane-x7k2p", "demo-control-plane-zzzzz");
    let (root, more) = ("Root volume for", "Additional block device for");
    let mut copies = BTreeSet::new();
    for (server, suffix, opening, metadata) in [
        (live, "etcd", more, json!({})),
        (live, "etcd", more, json!({})),
        (live, "logs", more, json!({})),
        (live, "root", root, json!({})),
        (gone, "root-my-copy", root, json!({})),
        (gone, "etcd", more, json!({})),
        (gone, "etcd", more, json!({})),
        (gone, "root", root, json!({"src_backup_id": "b1"})),
    ] {
        let (name, description) = (format!("{server}-{suffix}"), format!("{opening} {server}"));
        let copy =
            json!({"name": name, "description": description, "size": 1, "metadata": metadata});
        copies.insert(project.volume(copy).await);
    }
    copies
}

#[tokio::test(flavor = "multi_thread")]
async fn copies_of_disks_are_kept_and_named() {
    let project = Project::start().await;
    let (_, dir) = project.demo().await;
    let copies = copies(&project).await;
    assert_eq!(
        listed(&json_of(0, dir.run(&DOWN_WITH_VOLUMES)), "kept"),
        copies
    );
    assert_eq!(project.contents(), copies);
}

#[tokio::test(flavor = "multi_thread")]
async fn copies_stay_when_down_is_killed_and_finished_with_or_without_the_directory() {
    for (has_directory, last) in [(true, "/ports/"), (false, "/servers/")] {
        let project = Project::start().await;
        let (_, dir) = project.demo().await;
        let copies = copies(&project).await;
        kill_at(&project, &dir, &DOWN, |call| {
            call.method == "DELETE" && call.path.contains(last)
        })
        .await;
        let output = match has_directory {
            true => dir.run(&DOWN),
            false => project.run_elsewhere(&["down", "--yes", "--id", ID]),
        };
        exits(0, output);
        assert_eq!(project.contents(), copies);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_disk_that_outlives_its_server_goes_and_its_twin_stays() {
    let project = Project::start().await;
    let (ours, dir) = project.demo().await;
    let server = "demo-later-x7k2p-bq9zt";
    let description = format!("Additional block device for {server}");
    let fields = json!({"name": format!("{server}-etcd"), "description": description, "size": 1});
    let disk = project.volume(fields.clone()).await;
    let twin = project.volume(fields).await;
    attach(&project, &ours.machines[2].server, &disk).await;
    kill_at(&project, &dir, &DOWN, |call| call.method == "DELETE").await;
    exits(0, dir.run(&DOWN));
    assert_eq!(project.contents(), set([&twin]));
}
