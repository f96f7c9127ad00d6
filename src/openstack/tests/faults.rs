//! The client on a cloud that fails.

use serde_json::json;

use super::mock::{FLOATING_IPS, Mock, SECRET, credentials};
use super::{CORE, NETWORKS, demo, names};
use crate::{Cloud, Error, FloatingIpLabel};

const API: FloatingIpLabel<'_> = FloatingIpLabel {
    id: "capo-boot-0123456789ab",
    purpose: "api",
    namespace: "default",
    cluster: "demo",
};

fn addresses(mock: &Mock) -> Vec<String> {
    let all = mock.contents().lists[FLOATING_IPS].clone();
    let address = |ip: &serde_json::Value| ip["floating_ip_address"].as_str().unwrap().to_owned();
    all.iter().map(address).collect()
}

#[tokio::test]
async fn calls_without_octavia_share_one_new_token() {
    let mock = Mock::start(&CORE).await;
    let cloud = mock.connect().await;
    mock.contents().tokens = 10;
    assert_eq!(cloud.namesakes(&demo()).await.unwrap(), []);
    assert_eq!(mock.contents().tokens, 11);
}

#[tokio::test]
async fn a_read_outlasts_a_run_of_faults_but_not_a_lasting_one() {
    let mock = Mock::start(&CORE).await;
    let public = json!({"name": "public", "router:external": "true"});
    mock.add(NETWORKS, public);
    let cloud = mock.connect().await;
    // The login after each 401 takes a turn too.
    mock.contents().faults = [503, 429, 401, 502, 200, 401, 200, 500, 413, 504].into();
    assert_eq!(names(cloud.external_networks().await.unwrap()), ["public"]);
    mock.contents().faults = [503; 12].into();
    let error = cloud.external_networks().await.unwrap_err().to_string();
    assert!(
        error.starts_with("Neutron answered 503 to GET") && error.contains("no luck"),
        "{error}"
    );
}

#[tokio::test]
async fn a_listing_starts_over_when_its_marker_is_gone() {
    let mock = Mock::start(&CORE).await;
    for name in ["a", "b", "c"] {
        mock.add(NETWORKS, json!({"name": name, "router:external": "true"}));
    }
    let cloud = mock.connect().await;
    mock.contents().faults = [200, 200, 404].into();
    let listed = cloud.external_networks().await.unwrap();
    assert_eq!(names(listed), ["a", "b", "c"]);
}

#[tokio::test]
async fn a_host_that_takes_no_connection_fails_the_login() {
    // Bound, so that nothing else can listen there.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let login = Cloud::connect(&credentials(&url, SECRET, "", None)).await;
    assert!(matches!(login, Err(Error::Unreachable { .. })));
}

#[tokio::test]
async fn a_floating_ip_is_allocated_once_whatever_becomes_of_the_request() {
    let mock = Mock::start(&CORE).await;
    let description = "capo-boot-0123456789ab api default/demo";
    let theirs = json!({"description": description, "project_id": "theirs", "floating_ip_address": "192.0.2.0"});
    mock.add(FLOATING_IPS, theirs);
    let cloud = mock.connect().await;
    mock.contents().faults = [200, 429, 503].into();
    mock.contents().lost_replies = 1;
    let bastion = FloatingIpLabel {
        purpose: "bastion",
        ..API
    };
    for (label, address) in [
        (API, "192.0.2.1"),
        (bastion, "192.0.2.2"),
        (API, "192.0.2.1"),
    ] {
        let allocated = cloud.ensure_floating_ip("net", label).await;
        assert_eq!(allocated.unwrap(), address);
    }
    assert_eq!(addresses(&mock), ["192.0.2.0", "192.0.2.1", "192.0.2.2"]);
}

#[tokio::test]
async fn of_two_floating_ips_with_one_label_the_idle_one_is_released() {
    let mock = Mock::start(&CORE).await;
    for (address, port) in [("192.0.2.1", None), ("192.0.2.2", Some("vip"))] {
        let description = API.description();
        let ip =
            json!({"description": description, "floating_ip_address": address, "port_id": port});
        mock.add(FLOATING_IPS, ip);
    }
    let cloud = mock.connect().await;
    let kept = cloud.ensure_floating_ip("net", API).await;
    assert_eq!(kept.unwrap(), "192.0.2.2");
    assert_eq!(addresses(&mock), ["192.0.2.2"]);
}

#[tokio::test]
async fn an_exhausted_quota_is_not_asked_again() {
    let mock = Mock::start(&CORE).await;
    let cloud = mock.connect().await;
    mock.contents().faults = [200, 409].into();
    let refused = cloud.ensure_floating_ip("net", API).await;
    assert!(matches!(refused, Err(Error::Status { status: 409, .. })));
}
