use std::fs;

use bytes::Bytes;

use super::fixtures::*;
use super::registry::{Auth, Fault, Registry};
use crate::Error;
use crate::digest::Digest;

fn leave_behind(scene: &Scene, bytes: &[u8]) {
    fs::create_dir_all(scene.path("partial")).unwrap();
    scene.write(
        &format!("partial/{}", Digest::of(&scene.shared_layer).hex()),
        bytes,
    );
}

async fn assert_bundles(scene: &Scene) {
    scene
        .bundle(&images(&[APP]))
        .await
        .verify(&quiet())
        .await
        .unwrap();
}

#[tokio::test]
async fn a_connection_that_keeps_breaking_is_resumed() {
    let scene = Scene::new().await;
    // More breaks than there are retries.
    for _ in 0..8 {
        scene
            .source
            .fail(&digest(&scene.shared_layer), Fault::Break(1000));
    }
    assert_bundles(&scene).await;
    assert_eq!(scene.source.requests("bytes=8000-"), 1);
}

#[tokio::test]
async fn a_later_run_fetches_only_what_is_missing() {
    let scene = Scene::new().await;
    leave_behind(&scene, &scene.shared_layer[..1_200_000]);
    assert_bundles(&scene).await;
    assert_eq!(scene.source.requests(&digest(&scene.shared_layer)), 1);
    assert_eq!(scene.source.requests("bytes=1200000-"), 1);
    scene.source.contents().log.clear();
    assert_bundles(&scene).await;
    assert_eq!(scene.source.requests("/blobs/"), 0);
}

#[tokio::test]
async fn a_registry_may_ignore_the_range() {
    let scene = Scene::new().await;
    scene.source.contents().ignores_ranges = true;
    leave_behind(&scene, &scene.shared_layer[..1000]);
    assert_bundles(&scene).await;
    assert_eq!(scene.source.requests(&digest(&scene.shared_layer)), 1);
}

#[tokio::test]
async fn damaged_leftovers_are_fetched_again() {
    let scene = Scene::new().await;
    for length in [1000, scene.shared_layer.len(), scene.shared_layer.len() + 1] {
        leave_behind(&scene, &vec![7; length]);
        assert_bundles(&scene).await;
    }
}

#[tokio::test]
async fn two_runs_do_not_share_a_folder() {
    let scene = Scene::new().await;
    leave_behind(&scene, b"");
    let folder = fs::File::open(scene.path("partial")).unwrap();
    folder.lock().unwrap();
    assert!(matches!(
        scene.create(&images(&[APP])).await,
        Err(Error::Busy(_))
    ));
}

#[tokio::test]
async fn a_passing_fault_is_retried_for_a_while_and_a_refusal_never() {
    for (status, requests) in [(401, 1), (403, 1), (404, 1), (429, 6), (503, 6)] {
        for kind in ["manifest", "blob"] {
            let scene = Scene::new().await;
            let text = match kind {
                "manifest" => "/manifests/".to_owned(),
                _ => digest(&scene.shared_layer),
            };
            for _ in 0..10 {
                scene.source.fail(&text, Fault::Status(status));
            }
            let error = scene.create(&images(&[APP])).await.unwrap_err();
            assert!(
                error.to_string().starts_with(APP) && !error.is_bad_input(),
                "{error}"
            );
            assert_eq!(
                scene.source.requests(&text),
                requests,
                "{status} for a {kind}"
            );
        }
    }
}

#[tokio::test]
async fn wrong_or_oversized_content_is_refused() {
    let scene = Scene::new().await;
    let refusal = async |image: &str| {
        scene
            .create(&images(&[image]))
            .await
            .unwrap_err()
            .to_string()
    };
    let layer = digest(&scene.shared_layer);
    for length in [scene.shared_layer.len(), scene.shared_layer.len() + 1] {
        scene
            .source
            .contents()
            .blobs
            .insert(("team/app".to_owned(), layer.clone()), noise(9, length));
        assert!(
            refusal(APP)
                .await
                .ends_with(&format!("does not match {layer}"))
        );
    }

    let child = scene.source.digest_of("multi", "amd64").unwrap();
    scene
        .source
        .contents()
        .manifests
        .insert(("multi".to_owned(), child.clone()), Bytes::from("{}"));
    assert!(
        refusal(MULTI)
            .await
            .ends_with(&format!("does not match {child}"))
    );

    scene.source.contents().manifests.insert(
        ("multi".to_owned(), "2".to_owned()),
        vec![b' '; 5 << 20].into(),
    );
    assert!(refusal(MULTI).await.contains("more than the limit"));
}

#[tokio::test]
async fn a_redirect_is_followed_without_the_login() {
    let (scene, store) = (
        Scene::with(Auth::Basic, &OCI).await,
        Registry::start(Auth::Open).await,
    );
    store.add_image(&OCI, "store", "1", "amd64", &[&scene.shared_layer]);
    let layer = digest(&scene.shared_layer);
    let redirect = || Fault::Redirect(format!("http://{}/v2/store/blobs/{layer}", store.host));
    scene.source.fail(&layer, redirect());
    assert_bundles(&scene).await;

    leave_behind(&scene, b"");
    scene.source.fail(&layer, redirect());
    store.contents().auth = Auth::Bearer;
    scene.create(&images(&[APP])).await.unwrap_err();
    assert_eq!((store.requests(""), store.requests("authorized")), (2, 0));
}
