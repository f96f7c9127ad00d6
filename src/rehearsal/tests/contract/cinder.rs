use serde_json::json;

use crate::fixtures::MISSING;
use crate::session::contract;

const BAD_REQUEST: &str = "/badRequest/message";

#[tokio::test]
async fn volumes_are_found_by_name_and_metadata() {
    contract(async |cloud| {
        let name = &cloud.name;
        let fields = json!({"name": name, "size": 1, "metadata": {"cluster": name}});
        let volume = cloud.create("cinder/volumes", fields).await;
        assert_eq!(volume.fields["status"], "creating");
        let filters = [
            (format!("name={name}&project_id={}", cloud.project_id), 1),
            (format!("name={}", &name[1..]), 0),
            (format!("metadata={}", json!({"cluster": name})), 1),
            (format!("metadata={}", json!({"other": name})), 0),
        ];
        for (filter, count) in filters {
            let found = cloud.ids(&format!("cinder/volumes/detail?{filter}")).await;
            assert_eq!(found.len(), count, "{filter}");
        }
        let faults = [
            ("volume_type", 404),
            ("availability_zone", 400),
            ("imageRef", 400),
        ];
        for (field, status) in faults {
            cloud
                .attempt("cinder/volumes", json!({"size": 1, field: MISSING}))
                .await
                .expect(status);
        }
    })
    .await;
}

#[tokio::test]
async fn a_snapshot_holds_its_volume() {
    contract(async |cloud| {
        let volume = cloud.available("cinder/volumes", json!({"size": 1})).await;
        let snapshot = cloud
            .available("cinder/snapshots", json!({"volume_id": volume.id}))
            .await;
        let of_volume = |kind| format!("cinder/{kind}/detail?volume_id={}", volume.id);
        assert_eq!(cloud.ids(&of_volume("snapshots")).await, [snapshot.id]);
        assert_eq!(cloud.read(&of_volume("backups")).await, json!([]));

        cloud
            .delete(&volume.path)
            .await
            .refused(400, BAD_REQUEST, "have snapshots");
        cloud
            .delete(&format!("{}?cascade=true", volume.path))
            .await
            .expect(202);
        cloud.wait_until_gone(&volume.path).await;
        cloud.wait_until_gone(&snapshot.path).await;
    })
    .await;
}

#[tokio::test]
async fn a_root_volume_goes_with_its_server_and_an_attached_one_stays() {
    contract(async |cloud| {
        let (network, _) = cloud.network("10.71.7.0/24").await;
        let mut fields = cloud.server_fields(&cloud.port(&network).await).await;
        let from_image = json!({"size": 1, "imageRef": fields["imageRef"]});
        let root = cloud.available("cinder/volumes", from_image).await;
        let data = cloud.available("cinder/volumes", json!({"size": 1})).await;
        fields["imageRef"] = json!("");
        fields["block_device_mapping_v2"] = json!([{
            "source_type": "volume", "destination_type": "volume", "uuid": root.id,
            "boot_index": 0, "delete_on_termination": true,
        }]);
        let server = cloud.active_server(fields).await;
        assert_eq!(server.fields["image"], "");

        let attachments = format!("{}/os-volume_attachments", server.path);
        let attach = async || {
            let body = json!({"volumeAttachment": {"volumeId": data.id}});
            cloud.post(&attachments, body).await.expect(200);
            cloud.wait_for(&data.path, "status", "in-use").await
        };
        assert_eq!(attach().await["attachments"][0]["server_id"], server.id);
        cloud
            .delete(&data.path)
            .await
            .refused(400, BAD_REQUEST, "must not be migrating, attached");
        let reply = cloud.delete(&format!("{attachments}/{}", root.id)).await;
        reply.refused(400, BAD_REQUEST, "Cannot detach a root device volume");
        cloud
            .delete(&format!("{attachments}/{}", data.id))
            .await
            .expect(202);
        cloud.wait_for(&data.path, "status", "available").await;

        cloud.delete(&server.path).await.expect(204);
        cloud.wait_until_gone(&root.path).await;
        assert_eq!(cloud.read(&data.path).await["status"], "available");
    })
    .await;
}
