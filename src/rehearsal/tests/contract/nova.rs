use reqwest::Method;
use serde_json::json;

use crate::client::{items, text};
use crate::fixtures::MISSING;
use crate::session::contract;

const VERSION: &str = "x-openstack-nova-api-version";
const BAD_REQUEST: &str = "/badRequest/message";
const CONFLICT: &str = "/conflictingRequest/message";

#[tokio::test]
async fn microversions_are_negotiated() {
    contract(async |cloud| {
        let version = cloud.read("nova/").await;
        assert_eq!(version["min_version"], "2.1");
        let reply = cloud
            .get_with("nova/servers", &[(VERSION, text(&version["version"]))])
            .await;
        assert_eq!(
            reply.header("openstack-api-version"),
            format!("compute {}", text(&version["version"]))
        );
        let reply = cloud.get_with("nova/servers", &[(VERSION, "2.999")]).await;
        reply.refused(
            406,
            "/computeFault/message",
            "Version 2.999 is not supported",
        );
        let reply = cloud
            .get_with("nova/servers?colour=red", &[(VERSION, "2.75")])
            .await;
        reply.refused(400, BAD_REQUEST, "'colour' does not match");
    })
    .await;
}

#[tokio::test]
async fn a_faulty_request_makes_no_server() {
    contract(async |cloud| {
        let (network, _) = cloud.network("10.71.4.0/24").await;
        let good = cloud.server_fields(&cloud.port(&network).await).await;
        let faults = [
            ("flavorRef", json!(MISSING), "could not be found"),
            ("imageRef", json!(MISSING), "Can not find requested image"),
            ("key_name", json!(cloud.name), "Invalid key_name provided"),
            (
                "availability_zone",
                json!(cloud.name),
                "availability zone is not available",
            ),
            ("networks", json!([{"port": MISSING}]), "could not be found"),
            ("tags", json!(["a/b"]), "Invalid input for field/attribute"),
            (
                "tags",
                json!(["a".repeat(61)]),
                "Invalid input for field/attribute",
            ),
            // The refusal quotes the user data.
            ("user_data", json!("A".repeat(65_536)), "AAAA' is too long"),
        ];
        for (field, value, words) in faults {
            let mut fields = good.clone();
            fields[field] = value;
            cloud
                .attempt("nova/servers", fields)
                .await
                .refused(400, BAD_REQUEST, words);
        }
        let old = [(VERSION, "2.38")];
        let reply = cloud
            .send(Method::POST, "nova/servers", json!({"server": good}), &old)
            .await;
        reply.refused(400, BAD_REQUEST, "'tags' was unexpected");
        assert_eq!(
            cloud
                .read(&format!("nova/servers?name={}", cloud.name))
                .await,
            json!([])
        );
    })
    .await;
}

#[tokio::test]
async fn a_server_takes_a_port_and_gives_it_back() {
    contract(async |cloud| {
        let (network, _) = cloud.network("10.71.5.0/24").await;
        let port = cloud.port(&network).await;
        let mut fields = cloud.server_fields(&port).await;
        fields["user_data"] = json!("A".repeat(65_532));
        let server = cloud.active_server(fields.clone()).await;
        let address = &server.fields["addresses"][&cloud.name][0];
        assert_eq!(address["addr"], port.fields["fixed_ips"][0]["ip_address"]);
        assert_eq!(address["OS-EXT-IPS:type"], "fixed");
        assert_eq!(cloud.read(&port.path).await["device_id"], server.id);
        let interfaces = cloud.read(&format!("{}/os-interface", server.path)).await;
        assert_eq!(interfaces[0]["port_id"], port.id);
        cloud
            .attempt("nova/servers", fields)
            .await
            .refused(409, CONFLICT, "is still in use");

        let name = &cloud.name;
        let filters = [
            (format!("name=^{name}$"), 1),
            (format!("name={}", &name[3..]), 1),
            (format!("name=^{}", &name[3..]), 0),
            (format!("tags={name}"), 1),
            (format!("tags={name},other"), 0),
            (format!("tags={name}&status=SHUTOFF"), 0),
        ];
        for (filter, count) in filters {
            let found = cloud.ids(&format!("nova/servers/detail?{filter}")).await;
            assert_eq!(found.len(), count, "{filter}");
        }
        let path = format!("nova/servers/detail?name={name}&tags=other");
        let ignoring_tags = cloud.get_with(&path, &[(VERSION, "2.1")]).await.content();
        assert_eq!(items(&ignoring_tags).len(), 1);

        cloud.delete(&server.path).await.expect(204);
        cloud.wait_until_gone(&server.path).await;
        cloud.wait_for(&port.path, "device_id", "").await;
        cloud
            .get(&server.path)
            .await
            .refused(404, "/itemNotFound/message", "could not be found");
    })
    .await;
}

#[tokio::test]
async fn a_server_is_stopped_started_locked_and_force_deleted() {
    contract(async |cloud| {
        let (network, _) = cloud.network("10.71.6.0/24").await;
        let port = cloud.port(&network).await;
        let mut fields = cloud.server_fields(&port).await;
        fields["networks"] = json!([{"uuid": network.id}, {"port": port.id}]);
        let server = cloud.active_server(fields).await;
        let path = format!("{}/action", server.path);
        let act = async |action: &str| cloud.post(&path, json!({action: null})).await;

        act("os-start")
            .await
            .refused(409, CONFLICT, "while it is in vm_state active");
        act("os-stop").await.expect(202);
        cloud.wait_for(&server.path, "status", "SHUTOFF").await;
        act("os-stop")
            .await
            .refused(409, CONFLICT, "while it is in vm_state stopped");
        act("os-start").await.expect(202);
        cloud.wait_for(&server.path, "status", "ACTIVE").await;
        assert!(
            cloud
                .post(&path, json!({"os-getConsoleOutput": {}}))
                .await
                .expect(200)["output"]
                .is_string()
        );

        cloud
            .delete(&format!("{}/os-interface/{}", server.path, port.id))
            .await
            .expect(202);
        cloud.wait_for(&port.path, "device_id", "").await;
        let made_by_nova = cloud
            .ids(&format!("neutron/ports?device_id={}", server.id))
            .await;
        assert_eq!(made_by_nova.len(), 1);

        act("lock").await.expect(202);
        let while_locked = cloud.delete(&server.path).await;
        act("unlock").await.expect(202);
        while_locked.refused(409, CONFLICT, "is locked");
        act("forceDelete").await.expect(202);
        cloud.wait_until_gone(&server.path).await;
        cloud
            .wait_until_gone(&format!("neutron/ports/{}", made_by_nova[0]))
            .await;
    })
    .await;
}

#[tokio::test]
async fn server_groups_and_zones_are_listed() {
    contract(async |cloud| {
        let fields = json!({"name": cloud.name, "policies": ["anti-affinity"]});
        let group = cloud.create("nova/os-server-groups", fields).await;
        assert_eq!(group.fields["policies"], json!(["anti-affinity"]));
        assert!(cloud.ids("nova/os-server-groups").await.contains(&group.id));
        let zones = cloud.read("nova/os-availability-zone").await;
        assert_eq!(zones[0]["zoneState"]["available"], true);
    })
    .await;
}
