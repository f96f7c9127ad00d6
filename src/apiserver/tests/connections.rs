//! Who may connect, and what they may send.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use apiserver::{Issued, MAX_BODY_BYTES, Pki};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use store::Store;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::client::{Client, JSON, dial, patiently};
use crate::support::{CONFIG_MAPS, Fixture};

const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";

fn request(path: &str, headers: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: server\r\nConnection: close\r\n{headers}\r\n")
}

/// Whatever the server sends in answer to an HTTP/1.1 request.
async fn ask(api: &Fixture, identity: Option<&Issued>) -> String {
    rest_of(send(api, identity, &request("/healthz", "")).await).await
}

async fn send(
    api: &Fixture,
    identity: Option<&Issued>,
    request: &str,
) -> impl AsyncRead + Unpin + use<> {
    let mut stream = dial(api.server.url(), &api.pki, identity, "http/1.1").await;
    let _ = stream.write_all(request.as_bytes()).await;
    stream
}

/// Waits for the server to close the connection.
async fn rest_of(mut stream: impl AsyncRead + Unpin) -> String {
    let mut answer = Vec::new();
    let _ = patiently(stream.read_to_end(&mut answer)).await;
    String::from_utf8_lossy(&answer).into_owned()
}

async fn without_tls(api: &Fixture) -> TcpStream {
    let address = api.server.url().trim_start_matches("https://");
    TcpStream::connect(address).await.unwrap()
}

#[tokio::test]
async fn only_a_client_certificate_of_ours_gets_an_answer() {
    let api = Fixture::on(Store::in_memory()).await;
    assert!(api.server.url().starts_with("https://127.0.0.1:"));
    let mut plain = without_tls(&api).await;
    let asked = request("/healthz", "");
    plain.write_all(asked.as_bytes()).await.unwrap();
    let alert = rest_of(plain).await;
    assert!(alert.starts_with('\x15') && alert.len() == 7, "{alert:?}");
    assert_eq!(ask(&api, None).await, "");
    let foreign = Pki::generate().unwrap().issue_client("admin").unwrap();
    assert_eq!(ask(&api, Some(&foreign)).await, "");
    let serving = api.pki.issue_server(&["localhost".to_owned()]).unwrap();
    assert_eq!(ask(&api, Some(&serving)).await, "");

    let kubeconfig = machinery::yaml::from_str(&api.server.kubeconfig().unwrap()).unwrap();
    assert_eq!(
        kubeconfig["clusters"][0]["cluster"]["server"],
        api.server.url()
    );
    let pem = |field: &str| {
        let encoded = kubeconfig["users"][0]["user"][field].as_str().unwrap();
        String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    };
    let admin = Issued {
        certificate_pem: pem("client-certificate-data"),
        key_pem: pem("client-key-data"),
    };
    assert!(ask(&api, Some(&admin)).await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn idle_handshakes_give_way_and_time_out() {
    let api = Fixture::on(Store::in_memory()).await;
    let mut idle = Vec::new();
    for _ in 0..256 {
        idle.push(without_tls(&api).await);
    }
    let admin = api.pki.issue_client("admin").unwrap();
    assert!(ask(&api, Some(&admin)).await.starts_with("HTTP/1.1 200"));
    assert_eq!(rest_of(idle.remove(0)).await, "");
    let moment = Duration::from_millis(50);
    assert!(timeout(moment, idle[0].read_u8()).await.is_err());
    assert_eq!(rest_of(idle.pop().unwrap()).await, "");
    assert_eq!(api.get("/healthz").await, "ok");
}

#[tokio::test]
async fn headers_over_the_limit_are_refused() {
    let api = Fixture::on(Store::in_memory()).await;
    let admin = api.pki.issue_client("admin").unwrap();
    for (size, code) in [(60_000, 200), (66_000, 431)] {
        let padding = "x".repeat(size);
        let mut asked = request("/healthz", &format!("Padding: {padding}\r\n"));
        // The refusal does not wait for the rest.
        asked.truncate(64 << 10);
        let answer = rest_of(send(&api, Some(&admin), &asked).await).await;
        assert!(answer.starts_with(&format!("HTTP/1.1 {code}")), "{answer}");
        let headers = [("padding", padding.as_str())];
        let answer = api.open("GET", "/healthz", &headers, "".into()).await;
        assert_eq!(answer.status(), code);
    }
}

/// Libraries keep to the limit that the server announces, so this writes its own frames.
#[tokio::test]
async fn a_stream_past_the_limit_is_refused() {
    const HEADERS: u8 = 1;
    const RESET: u8 = 3;
    const SETTINGS: u8 = 4;
    const WHOLE_REQUEST: u8 = 5;
    const REFUSED_STREAM: [u8; 4] = [0, 0, 0, 7];
    let frame = |kind, flags, stream: u32, payload: &[u8]| {
        let head = [0, 0, payload.len() as u8, kind, flags];
        [&head[..], &stream.to_be_bytes(), payload].concat()
    };
    // HPACK for GET, https, an authority and a path.
    let watch = b"\x82\x87\x01\x01a\x04\x1a/api/v1/secrets?watch=true";
    let mut sent = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
    sent.extend(frame(SETTINGS, 0, 0, &[]));
    sent.extend((0..=1000).flat_map(|count| frame(HEADERS, WHOLE_REQUEST, 2 * count + 1, watch)));

    let api = Fixture::on(Store::in_memory()).await;
    let admin = api.pki.issue_client("admin").unwrap();
    let mut stream = dial(api.server.url(), &api.pki, Some(&admin), "h2").await;
    stream.write_all(&sent).await.unwrap();
    stream.flush().await.unwrap();
    let (mut answered, mut resets) = (0, Vec::new());
    while answered + resets.len() <= 1000 {
        let mut head = [0; 9];
        patiently(stream.read_exact(&mut head)).await.unwrap();
        let mut payload = vec![0; u16::from_be_bytes([head[1], head[2]]).into()];
        stream.read_exact(&mut payload).await.unwrap();
        match head[3] {
            HEADERS => answered += 1,
            RESET => resets.push([&head[..], &payload].concat()),
            _ => {}
        }
    }
    assert_eq!(resets, [frame(RESET, 0, 2001, &REFUSED_STREAM)]);
}

#[tokio::test]
async fn nothing_queues_up_for_a_watcher_that_stops_reading() {
    const CHANGES: usize = 100;
    const SIZE: usize = 500_000;
    let api = Fixture::on(Store::in_memory()).await;
    let admin = api.pki.issue_client("admin").unwrap();
    let watch = request(&format!("{CONFIG_MAPS}?watch=true"), "");
    let mut stalled_connection = send(&api, Some(&admin), &watch).await;
    stalled_connection.read_u8().await.unwrap();
    // These two share a connection.
    let mut stalled_stream = api.watch(CONFIG_MAPS, "").await;
    let mut attentive = api.watch_as(CONFIG_MAPS, "", METADATA).await;

    let large = json!({"metadata": {"name": "large"}, "data": {"a": "x".repeat(SIZE)}});
    api.create(CONFIG_MAPS, large).await;
    attentive.expect("ADDED", "large").await;
    for _ in 0..CHANGES {
        // Past the API, which would take long over so much.
        let stored = api.store.list("objects/core/configmaps/").await.unwrap();
        let stored = stored.entries[0].clone();
        let rewritten = api
            .store
            .put(&stored.key, stored.value, Some(stored.revision));
        rewritten.await.unwrap();
        attentive.expect("MODIFIED", "large").await;
    }

    // Each gets what the client's own buffers held, and then learns that it must list again.
    let received = rest_of(stalled_connection).await;
    assert!(received.len() < CHANGES * SIZE / 3);
    assert!(received[received.len() - 300..].contains("Expired"));
    let mut events = Vec::new();
    while let Some(event) = stalled_stream.next().await {
        events.push(event["object"]["code"].as_u64());
    }
    assert!(
        events.len() < 10 && events.last() == Some(&Some(410)),
        "{events:?}"
    );
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused() {
    let api = Fixture::on(Store::in_memory()).await;
    let padded = |size: usize| {
        let mut body = br#"{"metadata": {"name": "one"}}"#.to_vec();
        body.resize(size, b' ');
        body
    };
    let over = api
        .send_bytes("POST", CONFIG_MAPS, JSON, padded(MAX_BODY_BYTES + 1))
        .await;
    over.refused(413, "RequestEntityTooLarge", "3145728");
    api.send_bytes("POST", CONFIG_MAPS, JSON, padded(MAX_BODY_BYTES))
        .await
        .expect(201);
}

#[tokio::test]
async fn the_authority_is_kept_privately() {
    let dir = tempfile::tempdir().unwrap();
    let first = Pki::load_or_create(dir.path()).unwrap();
    let file = dir.path().join("ca.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let config = apiserver::Config {
        store: Store::in_memory(),
        pki: Pki::load_or_create(dir.path()).unwrap(),
        builtins: Vec::new(),
        services: std::sync::Arc::new(crate::support::webhook::Directory::default()),
    };
    let server = apiserver::Server::start(config).await.unwrap();
    assert_eq!(
        Client::connect(server.url(), &first)
            .await
            .get("/healthz")
            .await,
        "ok"
    );

    std::fs::write(&file, "{").unwrap();
    let error = Pki::load_or_create(dir.path()).unwrap_err();
    assert!(error.to_string().contains("ca.json is damaged"));
}
