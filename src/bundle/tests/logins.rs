use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use secrecy::ExposeSecret;
use serde_json::json;

use super::fixtures::*;
use super::registry::{Auth, IDENTITY_TOKEN, PASSWORD, USER};
use crate::login::{Login, docker_login};
use crate::{Access, Mirror, Proxy};

const HELPER: &str = r#"#!/bin/sh
[ "$1" = get ] || exit 2
read -r server
case $server in
https://index.docker.io/v1/) echo '{"Username": "hub", "Secret": "from-helper"}' ;;
token.example) echo '{"Username": "<token>", "Secret": "refresh"}' ;;
broken.example) echo canary; exit 3 ;;
*) echo 'credentials not found in native keychain'; exit 1 ;;
esac
"#;

#[tokio::test]
async fn dockers_logins_open_an_images_own_registry() {
    let auth = BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}"));
    for (kind, entry) in [
        (Auth::Basic, json!({"auth": auth})),
        (
            Auth::Bearer,
            json!({"username": USER, "password": PASSWORD}),
        ),
        (Auth::Bearer, json!({"identitytoken": IDENTITY_TOKEN})),
    ] {
        let scene = Scene::with(kind, &OCI).await;
        let host = &scene.source.host;
        let contents = images(&[&format!("{host}/team/app:1")]);
        let access = Access {
            docker_config: Some(scene.path("config.json")),
            ..direct()
        };
        let error = scene
            .create_from(&contents, None, &access)
            .await
            .unwrap_err();
        assert!(error.to_string().contains("401"), "{error}");

        let config = json!({"auths": {format!("http://{host}/v2/"): entry}});
        scene.write("config.json", config.to_string().as_bytes());
        scene.create_from(&contents, None, &access).await.unwrap();
        let mirror = Mirror::new(&format!("http://{host}"), None, &access).unwrap();
        assert!(mirror.has_image(APP).await.unwrap());
    }
}

#[tokio::test]
async fn a_hosts_helper_comes_before_the_store_and_both_before_auths() {
    let scene = Scene::new().await;
    // Copied by another process: a script that a thread of ours has had open may be "busy".
    let mut install = Command::new("install");
    install
        .arg(scene.write("script", HELPER.as_bytes()))
        .arg(scene.path("docker-credential-store"));
    assert!(install.status().unwrap().success());
    let entry = json!({"username": "file", "password": "from-file"});
    let config = json!({
        "credsStore": "store",
        "credHelpers": {"helped.example": "absent"},
        "auths": {"https://index.docker.io/v1/": entry, "plain.example": entry},
    });
    let file = scene.write("config.json", config.to_string().as_bytes());
    for (host, expected) in [
        ("registry-1.docker.io", "hub:from-helper"),
        ("token.example", "token refresh"),
        ("plain.example", "file:from-file"),
        ("unknown.example", "nothing"),
        (
            "helped.example",
            "docker-credential-absent gave no login for helped.example",
        ),
        ("broken.example", "exit status: 3"),
    ] {
        let outcome = match docker_login(&file, host, scene.folder.path().as_os_str()).await {
            Ok(Some(Login::Password(user, password))) => {
                format!("{user}:{}", password.expose_secret())
            }
            Ok(Some(Login::IdentityToken(token))) => format!("token {}", token.expose_secret()),
            Ok(None) => "nothing".to_owned(),
            Err(error) => error.to_string(),
        };
        assert!(
            outcome.contains(expected) && !outcome.contains("canary"),
            "{outcome}"
        );
    }
}

#[tokio::test]
async fn a_token_is_kept_until_it_runs_out() {
    let scene = Scene::with(Auth::Bearer, &OCI).await;
    let (source, mirror) = (&scene.source, scene.source.mirror(""));
    let counts_after_asking = async || {
        assert!(mirror.has_image(APP).await.unwrap());
        (source.requests("/token"), source.requests("/manifests/"))
    };
    assert_eq!(counts_after_asking().await, (1, 2));
    assert_eq!(counts_after_asking().await, (1, 3));
    // The registry says so.
    source.contents().tokens.clear();
    source.contents().token_seconds = Some(0);
    assert_eq!(counts_after_asking().await, (2, 5));
    // Its lifetime says so.
    assert_eq!(counts_after_asking().await, (3, 6));
}

#[tokio::test]
async fn a_wrong_password_is_tried_once_and_shown_nowhere() {
    for auth in [Auth::Basic, Auth::Bearer] {
        let scene = Scene::with(auth, &OCI).await;
        let url = format!("http://{}", scene.source.host);
        let access = Access {
            proxy: Some(Proxy {
                https: format!("http://user:canary@{}", scene.source.host),
                ..Proxy::default()
            }),
            ..Access::default()
        };
        let wrong = Mirror::new(
            &url,
            Some((USER.to_owned(), "canary-wrong".into())),
            &access,
        )
        .unwrap();
        let refusal = wrong.has_image(APP).await.unwrap_err();
        assert_eq!(scene.source.requests("authorized"), 1);

        let right = scene.source.mirror("");
        right.has_image(APP).await.unwrap();
        let in_url = Mirror::new(&url.replace("//", "//user:canary@"), None, &access).unwrap_err();
        let file = scene.write("config.json", br#"{"auths": "canary"}"#);
        let in_file = docker_login(&file, "registry.example", "".as_ref())
            .await
            .unwrap_err();
        let shown = format!("{access:?} {wrong:?} {right:?} {refusal:?} {in_url:?} {in_file:?}");
        assert!(!shown.contains("canary"), "{shown}");
    }
}
