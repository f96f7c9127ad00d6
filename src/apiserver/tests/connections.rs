//! Who may connect, and what they may send.

use std::os::unix::fs::PermissionsExt;

use apiserver::{Issued, MAX_BODY_BYTES, Pki};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use store::Store;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::client::{Client, JSON, dial, patiently};
use crate::support::{CONFIG_MAPS, Fixture};

/// Whatever the server sends in answer to an HTTP/1.1 request.
async fn ask(api: &Fixture, identity: Option<&Issued>) -> String {
    let mut stream = dial(api.server.url(), &api.pki, identity, "http/1.1").await;
    let request = b"GET /healthz HTTP/1.1\r\nHost: server\r\nConnection: close\r\n\r\n";
    let mut answer = Vec::new();
    let _ = stream.write_all(request).await;
    let _ = patiently(stream.read_to_end(&mut answer)).await;
    String::from_utf8(answer).unwrap()
}

#[tokio::test]
async fn only_a_client_certificate_of_ours_gets_an_answer() {
    let api = Fixture::on(Store::in_memory()).await;
    assert!(api.server.url().starts_with("https://127.0.0.1:"));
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
