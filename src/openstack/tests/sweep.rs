//! The sweep with a recent Nova that only soft-deletes, and lets nobody force a deletion.

use std::time::Duration;

use serde_json::json;

use super::mock::{Mock, SERVERS};
use crate::{ResourceKind, Swept, Target};

const ID: &str = "capo-boot-0123456789ab";

fn target() -> Target {
    Target {
        id: ID.to_owned(),
        claim: None,
        delete_volumes: true,
        disowned: Default::default(),
        may_be_closed: Vec::new(),
    }
}

async fn sweep(mock: &Mock) -> Swept {
    let target = target();
    let cloud = mock.connect().await;
    let inventory = cloud.inventory(&target).await.unwrap();
    let swept = cloud.sweep(&target, inventory, Duration::from_secs(60), &drop);
    swept.await.unwrap()
}

#[tokio::test]
async fn a_server_that_cannot_be_forced_is_explained_and_holds_only_what_it_has() {
    let mock = Mock::start(&["compute", "network"]).await;
    mock.add(SERVERS, json!({"status": "ACTIVE", "tags": [ID]}));
    let port = json!({"device_id": "id0", "device_owner": "compute:nova", "tags": [ID]});
    mock.add("/network/v2.0/ports", port);
    mock.add("/network/v2.0/floatingips", json!({"tags": [ID]}));

    let swept = sweep(&mock).await;
    let left: Vec<_> = swept.left.iter().map(|it| it.resource.kind).collect();
    assert_eq!(left, [ResourceKind::Server, ResourceKind::Port]);
    assert!(swept.left[0].reason.contains("only soft-deleted"));
    assert_eq!(swept.deleted[0].resource.kind, ResourceKind::FloatingIp);
}

#[tokio::test]
async fn nova_is_told_to_spare_the_users_volume_before_its_server_is_deleted() {
    let mock = Mock::start(&["compute", "network", "block-storage"]).await;
    let attached = json!([{"id": "id1", "delete_on_termination": true}]);
    let server = json!({"tags": [ID], "os-extended-volumes:volumes_attached": attached});
    mock.add(SERVERS, server);
    let volume = json!({"attachments": [{"server_id": "id0"}]});
    mock.add("/block-storage/v3/volumes/detail", volume);

    assert_eq!(sweep(&mock).await.kept[0].resource.id, "id1");
    let requests = &mock.contents().requests;
    let mut writes = requests
        .iter()
        .filter(|line| !line.starts_with("GET"))
        .skip(1);
    assert_eq!(
        writes.next().unwrap(),
        "PUT /compute/servers/id0/os-volume_attachments/id1"
    );
    assert_eq!(writes.next().unwrap(), "DELETE /compute/servers/id0");
}

#[tokio::test]
async fn a_service_that_closes_before_the_last_listing_leaves_the_sweep_unproven() {
    let mock = Mock::start(&["compute", "network", "load-balancer"]).await;
    mock.add("/network/v2.0/floatingips", json!({"tags": [ID]}));
    let (cloud, target) = (mock.connect().await, target());
    let inventory = cloud.inventory(&target).await.unwrap();
    assert_eq!(cloud.closed_services().await, []);
    mock.contents().forbidden = Some("/load-balancer/");
    let swept = cloud.sweep(&target, inventory, Duration::from_secs(60), &drop);
    let swept = swept.await.unwrap();
    assert_eq!(swept.unproven, [crate::Service::LoadBalancer]);
    assert_eq!(cloud.closed_services().await, swept.closed);
    assert!(swept.left.is_empty() && !swept.is_complete());
}

#[tokio::test]
async fn a_volume_with_a_source_is_no_disk_of_ours() {
    for source in ["source_volid", "snapshot_id", "backup_id", "no_source"] {
        let mock = Mock::start(&["compute", "network", "block-storage"]).await;
        mock.add("/network/v2.0/ports", json!({"name": "a-0", "tags": [ID]}));
        let volume = json!({"name": "a-root", "description": "Root volume for a", source: "x"});
        mock.add("/block-storage/v3/volumes/detail", volume);
        let inventory = mock.connect().await.inventory(&target()).await.unwrap();
        let expected = if source == "no_source" {
            (2, 0)
        } else {
            (1, 1)
        };
        assert_eq!((inventory.delete.len(), inventory.keep.len()), expected);
    }
}
