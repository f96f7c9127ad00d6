mod claim;
mod faults;
mod mock;
mod sweep;
mod swift;

use std::sync::Arc;

use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use self::mock::{Mock, SECRET, credentials};
use crate::{Cloud, Error, Identity, Names, Resource, Server, Service};

const CORE: [&str; 2] = ["compute", "network"];
const NETWORKS: &str = "/network/v2.0/networks";

fn demo() -> Names {
    Names {
        namespace: "default".to_owned(),
        cluster: "demo".to_owned(),
        server_prefixes: vec!["demo-control-plane-".to_owned(), "demo-md-0".to_owned()],
    }
}

fn names(resources: Vec<Resource>) -> Vec<String> {
    resources
        .into_iter()
        .map(|resource| resource.name)
        .collect()
}

#[tokio::test]
async fn the_identity_is_the_same_however_the_url_is_written() {
    let mock = Mock::start(&CORE).await;
    for suffix in ["", "/", "/v3", "/v3/"] {
        let cloud = Cloud::connect(&credentials(&(mock.url() + suffix), SECRET, "", None))
            .await
            .unwrap();
        let expected = Identity {
            keystone_url: mock.url() + "/v3",
            project_id: "ours".to_owned(),
            project_name: "physics".to_owned(),
            region: "north".to_owned(),
        };
        assert_eq!(cloud.identity(), &expected);
        assert!(cloud.offers(Service::Network) && !cloud.offers(Service::LoadBalancer));
    }
}

#[tokio::test]
async fn a_failed_connection_says_what_to_check() {
    let mock = Mock::start(&CORE).await;
    mock.add_region("south", &CORE);
    let fail = async |path: &str, secret, more| {
        let error = Cloud::connect(&credentials(&(mock.url() + path), secret, more, None)).await;
        error.unwrap_err().to_string()
    };
    assert!(
        fail("", "wrong", "")
            .await
            .contains("rejected the credentials")
    );
    assert!(
        fail("/dashboard", SECRET, "")
            .await
            .ends_with("auth_url is the URL of Keystone v3")
    );
    assert!(
        fail("", SECRET, "")
            .await
            .ends_with("set region_name to one of: north, south")
    );
    assert!(
        fail("", SECRET, "region_name: west")
            .await
            .contains("no Nova in region west")
    );
    let internal = "region_name: south, endpoint_type: internal";
    assert!(
        fail("", SECRET, internal)
            .await
            .contains("no internal endpoint of Nova in region south")
    );
    for faults in [vec![400], vec![404], vec![302], vec![503; 12]] {
        mock.contents().faults = faults.into();
        assert!(
            !fail("", SECRET, "region_name: south")
                .await
                .contains(SECRET)
        );
    }
}

#[tokio::test]
async fn networks_are_found_by_id_or_filter_across_pages() {
    let mock = Mock::start(&CORE).await;
    for (name, tags) in [
        ("a&b", "x,y"),
        ("second", "x,y"),
        ("other", "z"),
        ("fourth", "x,y"),
    ] {
        mock.add(NETWORKS, json!({"name": name, "tags-any": tags}));
    }
    let cloud = mock.connect().await;
    let find = async |param| cloud.find_networks(&param).await.map(names);
    assert_eq!(find(json!({"id": "id2"})).await.unwrap(), ["other"]);
    assert_eq!(
        find(json!({"filter": {"name": "a&b"}})).await.unwrap(),
        ["a&b"]
    );
    assert_eq!(
        find(json!({"filter": {"tagsAny": ["x", "y"]}}))
            .await
            .unwrap(),
        ["a&b", "second", "fourth"]
    );
    for param in [
        json!({}),
        json!({"id": ""}),
        json!({"filter": {"nmae": "a"}}),
    ] {
        assert!(matches!(find(param).await, Err(Error::NetworkParam(_))));
    }
}

#[tokio::test]
async fn servers_and_zones_are_read() {
    let mock = Mock::start(&["compute", "network", "block-storage"]).await;
    let failed =
        json!({"name": "a", "status": "ERROR", "tags": "t", "fault": {"message": "No valid host"}});
    mock.add("/compute/servers/detail", failed);
    mock.add(
        "/compute/servers/detail",
        json!({"name": "b", "status": "ACTIVE", "tags": "other"}),
    );
    for (name, available) in [("b", true), ("down", false), ("a", true)] {
        let zone = json!({"zoneName": name, "zoneState": {"available": available}});
        mock.add("/block-storage/v3/os-availability-zone", zone);
    }
    let cloud = mock.connect().await;
    let expected = Server {
        id: "id0".to_owned(),
        name: "a".to_owned(),
        status: "ERROR".to_owned(),
        fault: Some("No valid host".to_owned()),
    };
    assert_eq!(cloud.servers_tagged("t").await.unwrap(), [expected]);
    assert_eq!(cloud.volume_zones().await.unwrap(), ["a", "b"]);
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_when_named() {
    let mock = Mock::start(&CORE).await;
    let generate = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (ours, other) = (generate(), generate());
    #[allow(deprecated, reason = "ring is the only provider in this build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![ours.cert.der().clone()],
            ours.signing_key.serialize_der().try_into().unwrap(),
        )
        .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let (acceptor, backend) = (TlsAcceptor::from(Arc::new(config)), mock.address);
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let handshake = acceptor.accept(stream);
            tokio::spawn(async move {
                let mut backend = TcpStream::connect(backend).await?;
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut backend).await
            });
        }
    });

    let connect =
        async |more, ca: String| Cloud::connect(&credentials(&url, SECRET, more, Some(&ca))).await;
    connect("", ours.cert.pem()).await.unwrap();
    connect("verify: false", other.cert.pem()).await.unwrap();
    let error = connect("", other.cert.pem()).await.unwrap_err();
    assert!(
        matches!(
            error,
            Error::Untrusted {
                service: Service::Identity,
                ..
            }
        ),
        "{error}"
    );
}
