use serde_json::json;

use crate::client::{items, text};
use crate::fixtures::MISSING;
use crate::session::contract;

#[tokio::test]
async fn lists_are_filtered_and_paged() {
    contract(async |cloud| {
        let mut made = Vec::new();
        for tags in [json!(["a", "b"]), json!(["a"]), json!([])] {
            let network = cloud
                .create("neutron/networks", json!({"name": cloud.name}))
                .await;
            cloud
                .put(&format!("{}/tags", network.path), json!({"tags": tags}))
                .await
                .expect(200);
            made.push(network.id);
        }
        let named = format!("neutron/networks?name={}", cloud.name);
        let filters = [
            ("tags=a,b", &made[..1]),
            ("tags-any=a,b", &made[..2]),
            ("not-tags=a,b", &made[1..]),
            ("not-tags-any=a,b", &made[2..]),
            ("router:external=true", &[]),
        ];
        for (filter, expected) in filters {
            let mut expected = expected.to_vec();
            expected.sort();
            assert_eq!(
                cloud.ids(&format!("{named}&{filter}")).await,
                expected,
                "{filter}"
            );
        }

        let (mut next, mut sizes, mut seen) = (Some(format!("{named}&limit=2")), vec![], vec![]);
        while let Some(path) = next {
            let page = cloud.get(&path).await.expect(200);
            sizes.push(items(&page["networks"]).len());
            seen.extend(
                items(&page["networks"])
                    .iter()
                    .map(|one| text(&one["id"]).to_owned()),
            );
            let mut links = page["networks_links"].as_array().into_iter().flatten();
            next = links
                .find(|link| link["rel"] == "next")
                .map(|link| text(&link["href"]).into());
        }
        seen.sort();
        made.sort();
        assert_eq!((sizes, seen), (vec![2, 1], made));
    })
    .await;
}

#[tokio::test]
async fn what_is_unknown_is_refused() {
    contract(async |cloud| {
        cloud
            .get("neutron/networks?colour=red")
            .await
            .refused_by_neutron(400, "HTTPBadRequest");
        cloud.get("neutron/teapots").await.expect(404);
        let reply = cloud
            .attempt("neutron/networks", json!({"colour": "red"}))
            .await;
        reply.refused(
            400,
            "/NeutronError/message",
            "Unrecognized attribute(s) 'colour'",
        );
        let reply = cloud.attempt("neutron/ports", json!({})).await;
        reply.refused(400, "/NeutronError/message", "'network_id' not specified");
        let kinds = [
            ("networks", "NetworkNotFound"),
            ("subnets", "SubnetNotFound"),
            ("ports", "PortNotFound"),
            ("routers", "RouterNotFound"),
            ("floatingips", "FloatingIPNotFound"),
            ("security-groups", "SecurityGroupNotFound"),
            ("trunks", "TrunkNotFound"),
        ];
        for (kind, class) in kinds {
            cloud
                .delete(&format!("neutron/{kind}/{MISSING}"))
                .await
                .refused_by_neutron(404, class);
        }
    })
    .await;
}

#[tokio::test]
async fn addresses_are_given_once() {
    contract(async |cloud| {
        let (network, subnet) = cloud.network("10.71.0.0/29").await;
        assert_eq!(subnet.fields["gateway_ip"], "10.71.0.1");
        let pools = json!([{"start": "10.71.0.2", "end": "10.71.0.6"}]);
        assert_eq!(subnet.fields["allocation_pools"], pools);
        let overlap = json!({"network_id": network.id, "ip_version": 4, "cidr": "10.71.0.0/24"});
        cloud
            .attempt("neutron/subnets", overlap)
            .await
            .refused_by_neutron(400, "InvalidInput");

        let at = |ip| json!({"network_id": network.id, "fixed_ips": [{"ip_address": ip}]});
        let port = cloud.create("neutron/ports", at("10.71.0.5")).await;
        let found = format!(
            "neutron/ports?network_id={}&fixed_ips=ip_address=10.71.0.5",
            network.id
        );
        let reply = cloud.attempt("neutron/ports", at("10.71.0.5")).await;
        reply.refused_by_neutron(409, "IpAddressAlreadyAllocated");
        let reply = cloud.attempt("neutron/ports", at("10.72.0.5")).await;
        reply.refused_by_neutron(400, "InvalidIpForNetwork");

        let mut last = None;
        for _ in 0..5 {
            last = Some(
                cloud
                    .attempt("neutron/ports", json!({"network_id": network.id}))
                    .await,
            );
        }
        last.unwrap()
            .refused_by_neutron(409, "IpAddressGenerationFailure");
        assert_eq!(cloud.ids(&found).await, [port.id]);
    })
    .await;
}

#[tokio::test]
async fn a_port_holds_its_network_subnet_and_group() {
    contract(async |cloud| {
        let (network, subnet) = cloud.network("10.71.1.0/24").await;
        let group = cloud
            .create("neutron/security-groups", json!({"name": cloud.name}))
            .await;
        let fields = json!({"network_id": network.id, "security_groups": [group.id]});
        let port = cloud.create("neutron/ports", fields).await;
        cloud
            .delete(&network.path)
            .await
            .refused_by_neutron(409, "NetworkInUse");
        cloud
            .delete(&subnet.path)
            .await
            .refused_by_neutron(409, "SubnetInUse");
        cloud
            .delete(&group.path)
            .await
            .refused_by_neutron(409, "SecurityGroupInUse");

        for path in [&port.path, &group.path, &network.path] {
            cloud.delete(path).await.expect(204);
        }
        cloud.get(&subnet.path).await.expect(404);
    })
    .await;
}

#[tokio::test]
async fn a_group_starts_open_outwards_and_has_no_rule_twice() {
    contract(async |cloud| {
        let group = cloud
            .create("neutron/security-groups", json!({"name": cloud.name}))
            .await;
        let rules = items(&group.fields["security_group_rules"]);
        assert_eq!(
            Vec::from_iter(rules.iter().map(|rule| &rule["direction"])),
            ["egress"; 2]
        );

        let peer = cloud
            .create("neutron/security-groups", json!({"name": cloud.name}))
            .await;
        let fields = json!({
            "security_group_id": group.id, "direction": "ingress", "protocol": "tcp",
            "port_range_min": 22, "port_range_max": 22, "remote_group_id": peer.id,
        });
        let rule = cloud
            .create("neutron/security-group-rules", fields.clone())
            .await;
        let reply = cloud.attempt("neutron/security-group-rules", fields).await;
        reply.refused_by_neutron(409, "SecurityGroupRuleExists");
        cloud.delete(&peer.path).await.expect(204);
        cloud.get(&rule.path).await.expect(404);
    })
    .await;
}

#[tokio::test]
async fn a_floating_ip_needs_a_router_and_holds_it() {
    contract(async |cloud| {
        let (network, subnet) = cloud.network("10.71.2.0/24").await;
        let (port, early) = (cloud.port(&network).await, cloud.floating_ip().await);
        let associate = json!({"floatingip": {"port_id": port.id}});
        let reply = cloud.put(&early.path, associate.clone()).await;
        reply.refused_by_neutron(404, "ExternalGatewayForFloatingIPNotFound");

        let router = cloud.router(&subnet).await;
        let floating = cloud.floating_ip().await;
        let associated = cloud.put(&floating.path, associate.clone()).await.content();
        assert_eq!(
            associated["fixed_ip_address"],
            port.fields["fixed_ips"][0]["ip_address"]
        );
        let reply = cloud.put(&early.path, associate).await;
        reply.refused_by_neutron(409, "FloatingIPPortAlreadyAssociated");

        let (detach, body) = (
            format!("{}/remove_router_interface", router.path),
            json!({"subnet_id": subnet.id}),
        );
        let reply = cloud.put(&detach, body.clone()).await;
        reply.refused_by_neutron(409, "RouterInterfaceInUseByFloatingIP");
        cloud
            .delete(&router.path)
            .await
            .refused_by_neutron(409, "RouterInUse");
        let interfaces = cloud
            .ids(&format!("neutron/ports?device_id={}", router.id))
            .await;
        assert_eq!(interfaces.len(), 1);
        let reply = cloud
            .delete(&format!("neutron/ports/{}", interfaces[0]))
            .await;
        reply.refused_by_neutron(409, "ServicePortInUse");

        cloud.delete(&port.path).await.expect(204);
        assert!(cloud.read(&floating.path).await["port_id"].is_null());
        cloud.put(&detach, body.clone()).await.expect(200);
        cloud
            .put(&detach, body)
            .await
            .refused_by_neutron(404, "RouterInterfaceNotFoundForSubnet");
        cloud.delete(&router.path).await.expect(204);
    })
    .await;
}

#[tokio::test]
async fn a_member_cannot_choose_a_floating_address() {
    contract(async |cloud| {
        let taken = cloud.floating_ip().await.fields;
        let fields = json!({
            "floating_network_id": taken["floating_network_id"],
            "floating_ip_address": taken["floating_ip_address"],
        });
        let reply = cloud.attempt("neutron/floatingips", fields).await;
        reply.refused_by_neutron(403, "PolicyNotAuthorized");
    })
    .await;
}

#[tokio::test]
async fn a_trunk_holds_its_ports() {
    contract(async |cloud| {
        let (network, _) = cloud.network("10.71.3.0/24").await;
        let (parent, child) = (cloud.port(&network).await, cloud.port(&network).await);
        let trunk = cloud
            .create("neutron/trunks", json!({"port_id": parent.id}))
            .await;
        let subport =
            json!({"port_id": child.id, "segmentation_type": "vlan", "segmentation_id": 7});
        let subports = json!({"sub_ports": [subport]});
        cloud
            .put(&format!("{}/add_subports", trunk.path), subports.clone())
            .await
            .expect(200);
        assert_eq!(
            cloud
                .get(&format!("{}/get_subports", trunk.path))
                .await
                .expect(200),
            subports
        );
        cloud
            .delete(&parent.path)
            .await
            .refused_by_neutron(409, "PortInUseAsTrunkParent");
        cloud
            .delete(&child.path)
            .await
            .refused_by_neutron(409, "PortInUseAsSubPort");

        let removal = json!({"sub_ports": [{"port_id": child.id}]});
        cloud
            .put(&format!("{}/remove_subports", trunk.path), removal)
            .await
            .expect(200);
        cloud.delete(&child.path).await.expect(204);
    })
    .await;
}
