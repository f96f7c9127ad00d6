use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;
use crate::cloud::Route;
use crate::proxy::Proxy;

/// Port 1 of the cloud's one address leads to the API server, and port 2 to a port with none.
async fn serve(cluster: &Cluster) -> SocketAddr {
    let proxy = Proxy::bind().await.unwrap();
    let address = proxy.address;
    proxy.serve(cluster.nodes.clone(), |target| {
        match target.to_string().as_str() {
            "127.9.9.9:1" => {
                Route::Servers(vec![("other".into(), 6443), ("id-first".into(), 6443)])
            }
            "127.9.9.9:2" => Route::Servers(vec![("id-first".into(), 80)]),
            "127.9.9.9:3" => Route::Servers(Vec::new()),
            _ => Route::Unknown,
        }
    });
    address
}

async fn status(proxy: SocketAddr, request: &str) -> u16 {
    let mut stream = TcpStream::connect(proxy).await.unwrap();
    stream
        .write_all(format!("{request} HTTP/1.1\r\n\r\n").as_bytes())
        .await
        .unwrap();
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).await.unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

#[tokio::test]
async fn only_running_api_servers_are_reached() {
    let cluster = Cluster::new().await;
    let proxy = serve(&cluster).await;
    let bystander = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    bystander.set_nonblocking(true).unwrap();
    let outside = bystander.local_addr().unwrap();
    for (request, expected) in [
        (format!("CONNECT {ENDPOINT}"), 200),
        ("CONNECT 127.9.9.9:1".into(), 200),
        ("CONNECT 127.9.9.9:2".into(), 502),
        ("CONNECT 127.9.9.9:3".into(), 502),
        ("CONNECT api.example.test:443".into(), 403),
        (format!("CONNECT {outside}"), 403),
        (format!("GET http://{outside}/"), 405),
    ] {
        assert_eq!(status(proxy, &request).await, expected, "{request}");
    }
    assert!(bystander.accept().is_err());

    cluster.nodes.halt("id-first", false);
    for target in [ENDPOINT, "127.9.9.9:1"] {
        assert_eq!(status(proxy, &format!("CONNECT {target}")).await, 502);
    }
}

#[tokio::test]
async fn a_client_trusts_the_cluster_and_is_let_in_by_its_ca_alone() {
    let cluster = Cluster::new().await;
    let egress = Egress {
        proxy: Some(capi::Proxy::at(serve(&cluster).await)),
        ..Egress::default()
    };
    let client = async |issuer: &Ca| {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::default()
            .signed_by(&key, &issuer.0)
            .unwrap();
        let [ca, certificate, key] = [cluster.ca.0.pem(), certificate.pem(), key.serialize_pem()]
            .map(|pem| BASE64_STANDARD.encode(pem));
        let kubeconfig = json!({
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{
                "name": "c",
                "cluster": {"server": format!("https://{ENDPOINT}"), "certificate-authority-data": ca},
            }],
            "users": [{
                "name": "u",
                "user": {"client-certificate-data": certificate, "client-key-data": key},
            }],
        });
        let (reports, mut heard) = watch::channel(String::new());
        let report = Arc::new(move |trouble| drop(reports.send(trouble)));
        let client = capi::ApiClient::new(&kubeconfig.to_string(), &egress, report).unwrap();
        tokio::select! {
            answer = client.secret("default", "none") => answer.is_ok(),
            _ = heard.changed() => false,
        }
    };
    assert!(client(&cluster.ca).await);
    assert!(!client(&Ca::new()).await);
}
