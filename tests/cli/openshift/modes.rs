//! Whole installations.

use std::fs;

use futures::future::join_all;
use rehearsal::cloud::{CallFaults, Faults, Kind};
use serde_json::{Value, json};

use super::named;
use crate::support::openshift::{
    API_FLOATING_IP, Mode, config, directory, edited, fresh, infra_id, with,
};
use crate::support::{Dir, Running, Site, capo_boot};

const ALWAYS: &str = "
    Image ID-rhcos, SecurityGroup ID-master, SecurityGroup ID-worker,
    ServerGroup ID-master, ServerGroup ID-worker,
    Server ID-master-0, Server ID-master-1, Server ID-master-2,
    Server ID-worker-0-bcdbb, Server ID-worker-0-bcdbc,
    Port ID-master-0-0, Port ID-master-1-0, Port ID-master-2-0,
    Port ID-worker-0-bcdbb-0, Port ID-worker-0-bcdbc-0";
const OWN_NETWORK: &str = "Network CAPO, Subnet CAPO, Router CAPO";
const ADDRESSES: &str = "Port ID-api-port, Port ID-ingress-port";
const BALANCER: &str = "
    LoadBalancer CAPO-kubeapi,
    Listener CAPO-kubeapi-6443, Pool CAPO-kubeapi-6443, HealthMonitor CAPO-kubeapi-6443,
    Member CAPO-kubeapi-6443-ID-master-0, Member CAPO-kubeapi-6443-ID-master-1,
    Member CAPO-kubeapi-6443-ID-master-2,
    Listener ID-machine-config, Pool ID-machine-config, HealthMonitor ID-machine-config,
    Member ID-master-0, Member ID-master-1, Member ID-master-2";

/// But for rules, and the ports that Neutron and Octavia make for themselves.
fn assert_holds_exactly(site: &Site, id: &str, lists: &[&str]) {
    let capo = format!("k8s-clusterapi-cluster-openshift-cluster-api-guests-{id}");
    let mut all = site.cloud().inventory();
    all.retain(|it| {
        it.kind != Kind::SecurityGroupRule && (it.kind != Kind::Port || it.name.starts_with(id))
    });
    let described = all.iter().map(|it| {
        format!(
            "{:?} {}",
            it.kind,
            it.name.replace(&capo, "CAPO").replace(id, "ID")
        )
    });
    let mut found = Vec::from_iter(described);
    let mut expected = Vec::from_iter(lists.iter().flat_map(|list| list.split(',')).map(str::trim));
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
    let is_taggable = |kind| {
        !matches!(
            kind,
            Kind::ServerGroup | Kind::Listener | Kind::Pool | Kind::HealthMonitor | Kind::Member
        )
    };
    for resource in all.iter().filter(|it| is_taggable(it.kind)) {
        assert_eq!(
            resource.tags,
            [format!("openshiftClusterID={id}")],
            "{resource:?}"
        );
    }
}

async fn install(mode: Mode, more: &[&str]) -> (Site, Dir, String) {
    let (site, dir) = fresh(mode).await;
    let up = site.run(&dir, &["up"]).await;
    let said = up
        .assert(0, &["You need the DNS record *.apps.ocp.example.org"])
        .stdout;
    assert!(
        said.contains("https://console-openshift-console.apps.ocp.example.org"),
        "{said}"
    );
    assert!(said.contains("auth/kubeadmin-password"), "{said}");
    let id = infra_id(&dir);
    assert_holds_exactly(&site, &id, &[&[ALWAYS], more].concat());
    let rules = site.cloud().resources(Kind::SecurityGroupRule);
    let sources = rules.iter().filter(|it| it["port_range_min"] == 22623);
    assert_eq!(
        Vec::from_iter(sources.map(|it| &it["remote_ip_prefix"])),
        ["10.0.0.0/16"]
    );
    (site, dir, id)
}

fn address_pairs(site: &Site) -> Vec<Value> {
    let port = named(site, Kind::Port, "-master-0-0");
    let pairs = port["allowed_address_pairs"].as_array().unwrap().iter();
    pairs.map(|it| it["ip_address"].clone()).collect()
}

#[tokio::test]
async fn virtual_addresses_behind_the_users_floating_ips() {
    let (site, dir, id) = install(Mode::VirtualAddresses, &[OWN_NETWORK, ADDRESSES]).await;
    assert_eq!(address_pairs(&site), ["10.0.0.5", "10.0.0.7"]);
    let floating_ips = || site.cloud().resources(Kind::FloatingIp);
    let ports = ["-api-port", "-ingress-port"].map(|it| named(&site, Kind::Port, it)["id"].clone());
    assert_eq!(
        Vec::from_iter(floating_ips().iter().map(|it| it["port_id"].clone())),
        ports
    );

    let writes = || {
        site.cloud()
            .calls()
            .iter()
            .filter(|it| it.is_write())
            .count()
    };
    let before = writes();
    let again = site
        .run(&dir, &["up", "-o", "json"])
        .await
        .assert(0, &[])
        .json();
    assert_eq!(writes(), before);
    assert_eq!(again["cluster"]["id"], id);
    assert_eq!(again["cluster"]["servers"].as_object().unwrap().len(), 5);
    let record = json!({"name": "api.ocp.example.org", "address": API_FLOATING_IP});
    assert_eq!(again["cluster"]["openshift"]["dnsRecords"][0], record);
    let status = site.run(&dir, &["status"]).await.assert(0, &[]).stdout;
    assert!(status.contains("ClusterOperator/ingress"), "{status}");
    site.run(&dir, &["check"]).await.assert(0, &[]);

    site.assert_down_leaves_nothing(&dir).await;
    assert!(!dir.path().join("auth").exists());
    let is_free = |it: &Value| it["port_id"].is_null() && it["tags"] == json!([]);
    assert_eq!(floating_ips().iter().filter(|it| is_free(it)).count(), 2);
}

#[tokio::test]
async fn octavia_serves_machine_configs_to_the_nodes_alone() {
    let (site, dir, _) = install(Mode::Octavia, &[OWN_NETWORK, BALANCER]).await;
    assert_eq!(address_pairs(&site), [""; 0]);
    let listener = named(&site, Kind::Listener, "-machine-config");
    assert_eq!(
        (&listener["protocol_port"], &listener["allowed_cidrs"]),
        (&json!(22623), &json!(["10.0.0.0/16"]))
    );
    let again = site.run(&dir, &["up"]).await;
    again.assert(
        0,
        &["does not balance ingress", "does not join Octavia's pools"],
    );
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn the_users_own_load_balancer_is_reached_by_its_name() {
    let (site, dir, _) = install(Mode::UsersOwn, &[]).await;
    assert_eq!(address_pairs(&site), [""; 0]);
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn a_provider_network_needs_no_floating_ip_and_gets_no_tag() {
    let (site, dir, _) = install(Mode::ProviderNetwork, &[ADDRESSES]).await;
    assert!(
        site.cloud()
            .calls()
            .iter()
            .all(|it| !(it.is_write() && it.path.contains("floatingips")))
    );
    assert_eq!(named(&site, Kind::Subnet, "theirs")["tags"], json!([]));
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn zones_volumes_and_extra_networks_on_a_failing_cloud() {
    let pool = json!({"openstack": {
        "zones": ["a", "b"], "serverGroupPolicy": "anti-affinity",
        "rootVolume": {"size": 100, "types": ["fast"], "zones": ["va", "vb"]},
        "additionalNetworkIDs": ["11111111-aaaa-4bbb-8ccc-000000000001"],
    }});
    let pools =
        json!({"controlPlane": {"platform": pool}, "compute": [{"replicas": 2, "platform": pool}]});
    let (site, dir) = with(&edited(config(Mode::VirtualAddresses), pools)).await;
    let ours = CallFaults {
        lost_reply: 0.1,
        error: 0.05,
        ..CallFaults::default()
    };
    site.cloud().set_faults(Faults {
        seed: 3,
        ours,
        ..Faults::default()
    });
    site.run(&dir, &["up"]).await.assert(0, &[]);
    let id = infra_id(&dir);
    let zones = [0, 1, 2].map(|index| {
        let (server, volume) = (format!("-master-{index}"), format!("-master-{index}-root"));
        let of_server = named(&site, Kind::Server, &server)["OS-EXT-AZ:availability_zone"].take();
        json!([
            of_server,
            named(&site, Kind::Volume, &volume)["availability_zone"]
        ])
    });
    assert_eq!(json!(zones), json!([["a", "va"], ["b", "vb"], ["a", "va"]]));
    let mut groups = site.names(Kind::ServerGroup);
    groups.sort();
    assert_eq!(
        groups,
        ["master", "worker-a", "worker-b"].map(|it| format!("{id}-{it}"))
    );
    assert_eq!(
        named(&site, Kind::ServerGroup, "-master")["policy"],
        "anti-affinity"
    );
    assert_eq!(
        named(&site, Kind::Port, "-master-0-1")["network_id"],
        pool["openstack"]["additionalNetworkIDs"][0]
    );
    assert_eq!(
        (
            site.names(Kind::Volume).len(),
            site.names(Kind::SecurityGroup).len()
        ),
        (5, 2)
    );
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn three_installations_of_one_name_at_once_keep_apart() {
    let addresses = [30, 31, 32].map(|host| format!("198.51.100.{host}"));
    let configs = addresses.clone().map(|address| {
        let platform = json!({"apiFloatingIP": address, "ingressFloatingIP": null});
        edited(
            config(Mode::VirtualAddresses),
            json!({"platform": {"openstack": platform}}),
        )
    });
    let all = json!({"ingressFloatingIP": addresses[1], "lbFloatingIP": addresses[2]});
    let (site, _) = with(&edited(
        configs[0].clone(),
        json!({"platform": {"openstack": all}}),
    ))
    .await;
    let dirs = configs.map(|config| site.directory_for(&config));
    for up in join_all(dirs.iter().map(|dir| site.run(dir, &["up"]))).await {
        up.assert(0, &[]);
    }
    let last = infra_id(&dirs[2]);
    for down in join_all(
        dirs[..2]
            .iter()
            .map(|dir| site.run(dir, &["down", "--yes"])),
    )
    .await
    {
        down.assert(0, &[]);
    }
    assert_holds_exactly(&site, &last, &[ALWAYS, OWN_NETWORK, ADDRESSES]);

    let in_project = |arguments: &[&str]| {
        let mut command = capo_boot();
        command.args(arguments).current_dir(dirs[0].path());
        Running::start(command).finish()
    };
    assert!(
        in_project(&["list"])
            .await
            .assert(0, &[])
            .stdout
            .contains(&last)
    );
    in_project(&["down", "--yes", "--id", "prod-east1"])
        .await
        .assert(2, &["no installation's ID"]);
    in_project(&["down", "--yes", "--id", &last])
        .await
        .assert(0, &[]);
    assert_eq!(site.cloud().inventory(), []);
}

#[tokio::test]
async fn a_rehearsal_needs_no_installer_and_writes_nothing() {
    let image =
        json!({"platform": {"openstack": {"clusterOSImage": "https://images.invalid/rhcos.gz"}}});
    let dir = directory(&edited(config(Mode::VirtualAddresses), image));
    let mut command = capo_boot();
    command
        .args(["up", "--rehearse", "--timeout", "4m", "-o", "json"])
        .arg(dir.path());
    let result = Running::start(command).finish().await.assert(0, &[]).json();
    assert_eq!(result["rehearsal"]["wouldCreate"]["servers"], 5);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}
