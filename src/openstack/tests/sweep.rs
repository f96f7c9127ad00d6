//! The sweep with a recent Nova that only soft-deletes, and lets nobody force a deletion.

use std::time::Duration;

use serde_json::json;

use super::mock::{Mock, SERVERS};
use crate::{ResourceKind, Swept, Target};

const ID: &str = "capo-boot-0123456789ab";

async fn sweep(mock: &Mock) -> Swept {
    let target = Target {
        id: ID.to_owned(),
        claim: None,
        delete_volumes: true,
    };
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
async fn a_service_that_refuses_the_credentials_is_reported_and_passed_over() {
    let mock = Mock::start(&["compute", "network", "load-balancer"]).await;
    mock.contents().forbidden = Some("/load-balancer/");
    let target = Target {
        id: ID.to_owned(),
        claim: None,
        delete_volumes: false,
    };
    let inventory = mock.connect().await.inventory(&target).await.unwrap();
    assert_eq!(inventory.closed, [crate::Service::LoadBalancer]);
}
