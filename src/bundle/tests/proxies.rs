//! The test registry also answers as a proxy would, since it ignores a request's host.

use super::fixtures::*;
use super::registry::{Auth, Fault, Registry};
use crate::{Access, Mirror, Proxy};

fn through(proxy: &Registry, url: &str, no_proxy: &str) -> Mirror {
    let access = Access {
        proxy: Some(Proxy {
            http: format!("http://{}", proxy.host),
            https: format!("http://{}", proxy.host),
            no_proxy: no_proxy.to_owned(),
        }),
        ..Access::default()
    };
    Mirror::new(url, None, &access).unwrap()
}

#[tokio::test]
async fn a_proxy_carries_all_but_loopback() {
    let (scene, proxy) = (Scene::new().await, Registry::start(Auth::Open).await);
    let local = format!("http://{}", scene.source.host);
    for url in [local.clone(), local.replace("127.0.0.1", "localhost")] {
        assert!(through(&proxy, &url, "").has_image(APP).await.unwrap());
    }
    assert_eq!(proxy.requests(""), 0);
    let remote = through(
        &proxy,
        "http://mirror.invalid",
        "*.other.invalid, 10.0.0.0/8",
    );
    assert!(!remote.has_image(APP).await.unwrap());
    assert_eq!(proxy.requests("GET http://mirror.invalid/v2/team/app/"), 1);
}

#[tokio::test]
async fn a_proxys_refusal_is_final() {
    for status in [403, 407] {
        let proxy = Registry::start(Auth::Open).await;
        proxy.fail("CONNECT", Fault::Status(status));
        let error = through(&proxy, "https://mirror.invalid", "")
            .has_image(APP)
            .await
            .unwrap_err();
        assert!(
            error.to_string().contains("cannot reach mirror.invalid"),
            "{error}"
        );
        assert_eq!(proxy.requests("CONNECT"), 1);
    }
}
