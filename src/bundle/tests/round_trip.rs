use std::collections::BTreeMap;

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::fixtures::*;
use super::registry::{Auth, Fault, Registry};
use crate::{ChartName, Contents, Error, Platforms, Progress, Pushed};

fn pushed(copied: usize, skipped: usize) -> Pushed {
    Pushed { copied, skipped }
}

#[tokio::test]
async fn everything_reaches_a_mirror_with_its_digest() {
    for (auth, family) in [(Auth::Basic, OCI), (Auth::Bearer, DOCKER)] {
        // Spawned, as callers do, which needs every future to be Send.
        let task = tokio::spawn(async move {
            let scene = Scene::with(auth, &family).await;
            let contents = scene.everything();
            let bundle = scene.bundle(&contents).await;
            bundle.verify(&quiet()).await.unwrap();
            assert_eq!(bundle.lock().kubeadm, contents.kubeadm);
            assert_eq!(bundle.size(), scene.bundle_bytes().len() as u64);
            assert_eq!(bundle.chart(&chart_name()).unwrap().unwrap(), CHART);
            assert_eq!(bundle.lock().charts[0].digest, digest(CHART));
            let (_, range) = bundle.machine_image().unwrap();
            assert_eq!(
                scene.bundle_bytes()[range.start as usize..range.end as usize],
                noise(3, 3000)
            );

            let site = Registry::start(auth).await;
            let mirror = site.mirror("k8s/");
            assert!(!mirror.has_image(APP).await.unwrap());
            assert_eq!(mirror.chart(&chart_name()).await.unwrap(), None);
            assert_eq!(bundle.push(&mirror, &quiet()).await.unwrap(), pushed(3, 0));
            assert!(mirror.has_image(APP).await.unwrap());
            assert_eq!(mirror.chart(&chart_name()).await.unwrap().unwrap(), CHART);
            assert!(site.digest_of("k8s/charts/dns", "1.2.3_site").is_some());
            assert_eq!(
                site.digest_of("k8s/team/app", "1"),
                scene.source.digest_of("team/app", "1")
            );
            assert_eq!(
                site.digest_of("k8s/multi", "2"),
                scene.source.digest_of("multi", "amd64")
            );
        });
        task.await.unwrap();
    }
}

#[tokio::test]
async fn a_shared_layer_travels_once_and_a_second_push_sends_nothing() {
    let scene = Scene::new().await;
    let bundle = scene.bundle(&scene.everything()).await;
    let layer = digest(&scene.shared_layer);
    assert_eq!(scene.source.requests(&layer), 1);

    let site = Registry::start(Auth::Open).await;
    site.fail("PUT /v2/multi/manifests", Fault::Status(503));
    site.fail("PUT /v2/charts/dns/blobs", Fault::Status(502));
    bundle.push(&site.mirror(""), &quiet()).await.unwrap();
    assert_eq!(
        site.requests(&format!("digest={}", layer.replace(':', "%3A"))),
        1
    );
    site.contents().log.clear();
    assert_eq!(
        bundle.push(&site.mirror(""), &quiet()).await.unwrap(),
        pushed(0, 3)
    );
    assert_eq!(site.requests("GET"), site.requests(""));
}

#[tokio::test]
async fn a_push_moves_a_stale_tag_but_leaves_a_whole_index() {
    let scene = Scene::new().await;
    let bundle = scene.bundle(&images(&[APP, MULTI])).await;
    let (site, index) = (&scene.source, scene.index_digest());
    site.add_image(&OCI, "team/app", "1", "amd64", &[]);
    assert_eq!(
        bundle.push(&site.mirror(""), &quiet()).await.unwrap(),
        pushed(1, 1)
    );
    assert_eq!(
        site.digest_of("team/app", "1").unwrap(),
        bundle.lock().images[APP]
    );
    assert_eq!(scene.index_digest(), index);
}

#[tokio::test]
async fn the_same_input_gives_the_same_bytes() {
    let mut files = Vec::new();
    for is_reversed in [false, true] {
        let scene = Scene::new().await;
        let mut contents = scene.everything();
        let other = ChartName {
            name: "other".to_owned(),
            ..chart_name()
        };
        contents
            .charts
            .push((other, scene.write("other.tgz", b"other")));
        if is_reversed {
            contents.charts.reverse();
        }
        scene.create(&contents).await.unwrap();
        files.push(digest(&scene.bundle_bytes()));
    }
    assert_eq!(files[0], files[1]);
}

#[tokio::test]
async fn an_image_of_dockers_media_type_is_also_listed_through_an_oci_index() {
    let scene = Scene::new().await;
    let lock = scene.create(&images(&[APP])).await.unwrap();
    let entries = BTreeMap::from_iter(untar(&scene.bundle_bytes()));
    let listed_in =
        |name: &str| serde_json::from_slice::<Value>(&entries[name]).unwrap()["manifests"].take();
    let listed = listed_in("index.json");
    assert_eq!(listed[0]["digest"], lock.images[APP]);
    assert_eq!(
        listed[1]["annotations"]["org.opencontainers.image.ref.name"],
        APP
    );
    let stand_in = format!(
        "blobs/{}",
        listed[1]["digest"].as_str().unwrap().replace(':', "/")
    );
    assert_eq!(listed_in(&stand_in)[0]["digest"], lock.images[APP]);
}

#[tokio::test]
async fn progress_names_each_image_once_and_reaches_its_total() {
    let scene = Scene::new().await;
    scene.create(&scene.everything()).await.unwrap();
    let (mut names, mut last) = (Vec::new(), (0, 0));
    for event in scene.progress.lock().unwrap().drain(..) {
        match event {
            Progress::Finished(name) => names.push(name),
            Progress::Bytes { done, total } => last = (done, total),
        }
    }
    names.sort();
    assert_eq!(names, ["charts/dns:1.2.3+site", MULTI, APP]);
    assert!(last.0 == last.1 && last.0 > 2_500_000, "{last:?}");
}

#[tokio::test]
async fn an_index_is_narrowed_unless_it_is_pinned_or_all_are_wanted() {
    let mut scene = Scene::new().await;
    let index = scene.index_digest();
    scene.platforms = "linux/arm64/v8".parse().unwrap();
    let lock = scene.create(&images(&[MULTI])).await.unwrap();
    assert_eq!(
        lock.images[MULTI],
        scene.source.digest_of("multi", "arm64").unwrap()
    );

    let pinned = format!("{MULTI}@{index}");
    let bundle = scene.bundle(&images(&[MULTI, &pinned])).await;
    let site = Registry::start(Auth::Open).await;
    bundle.push(&site.mirror(""), &quiet()).await.unwrap();
    assert_eq!(site.digest_of("multi", "2").unwrap(), index);
    assert!(site.mirror("").has_image(&pinned).await.unwrap());

    scene.platforms = "linux/s390x".parse().unwrap();
    let error = scene.create(&images(&[MULTI])).await.unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("only for: linux/arm64, linux/amd64"),
        "{error}"
    );

    scene.platforms = Platforms::All;
    assert_eq!(
        scene.create(&images(&[MULTI])).await.unwrap().images[MULTI],
        index
    );
}

#[tokio::test]
async fn a_layer_that_registries_do_not_hold_is_left_out() {
    let scene = Scene::new().await;
    let key = ("team/app".to_owned(), "1".to_owned());
    let mut manifest: Value =
        serde_json::from_slice(&scene.source.contents().manifests[&key]).unwrap();
    let media_type = "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip";
    manifest["layers"][0] =
        json!({"mediaType": media_type, "digest": digest(b"windows"), "size": 7});
    scene.source.add_manifest("team/app", "1", &manifest);
    scene
        .bundle(&images(&[APP]))
        .await
        .verify(&quiet())
        .await
        .unwrap();
}

#[tokio::test]
async fn what_would_collide_in_a_mirror_is_refused_before_any_download() {
    let (scene, other) = (Scene::new().await, Registry::start(Auth::Open).await);
    other.add_image(&OCI, "team/app", "1", "amd64", &[]);
    let names = [&scene.source, &other].map(|registry| format!("{}/team/app:1", registry.host));
    let error = scene
        .create_from(&images(&[&names[0], &names[1]]), None, &direct())
        .await
        .unwrap_err();
    assert!(error.is_bad_input());
    assert!(
        names.iter().all(|name| error.to_string().contains(name)),
        "{error}"
    );
    assert_eq!(scene.source.requests("/blobs/"), 0);

    let mut contents = scene.everything();
    let twin = ChartName {
        repository: "https://user:canary@other.example".to_owned(),
        ..chart_name()
    };
    contents
        .charts
        .push((twin.clone(), scene.write("twin.tgz", b"differs")));
    let error = scene.create(&contents).await.unwrap_err();
    assert!(
        matches!(error, Error::Collision { .. }) && !error.to_string().contains("canary"),
        "{error}"
    );
    scene.write("twin.tgz", CHART);
    assert_eq!(
        scene.bundle(&contents).await.chart(&twin).unwrap().unwrap(),
        CHART
    );
}

#[tokio::test]
async fn a_failure_leaves_the_old_file_and_no_other() {
    let scene = Scene::new().await;
    let contents = scene.everything();
    scene.write("bundle.tar", b"old");
    scene.write("disk", b"another disk");
    let error = scene.create(&contents).await.unwrap_err();
    assert!(
        error.is_bad_input() && error.to_string().contains("SHA-256"),
        "{error}"
    );
    assert_eq!(scene.bundle_bytes(), b"old");
    assert!(!scene.path("bundle.tar.unfinished").exists());
}

#[tokio::test]
async fn containerd_gets_the_images_alone_under_every_name() {
    let scene = Scene::new().await;
    scene
        .source
        .add_image(&OCI, "library/busybox", "1", "amd64", &[]);
    let index = scene.index_digest();
    let only_images = images(&["busybox:1", &format!("{MULTI}@{index}")]);
    let contents = Contents {
        images: only_images.images.clone(),
        ..scene.everything()
    };
    let mut archive = scene.bundle(&contents).await.images_archive().unwrap();
    let mut bytes = Vec::new();
    archive.content.read_to_end(&mut bytes).await.unwrap();
    assert_eq!(bytes.len() as u64, archive.size);

    let entries = BTreeMap::from_iter(untar(&bytes));
    let listed: Value = serde_json::from_slice(&entries["index.json"]).unwrap();
    let listed = listed["manifests"].as_array().unwrap().iter();
    let names =
        Vec::from_iter(listed.map(|entry| &entry["annotations"]["io.containerd.image.name"]));
    assert_eq!(
        names,
        [
            "docker.io/library/busybox:1",
            MULTI,
            &format!("registry.example/multi@{index}")
        ]
    );
    let has = |content: &[u8]| entries.values().any(|entry| entry == content);
    assert!(has(&scene.shared_layer) && has(&noise(2, 512)));
    assert!(!has(CHART) && !has(&noise(3, 3000)));

    assert_eq!(archive.id.len(), 12);
    assert_eq!(
        scene
            .bundle(&only_images)
            .await
            .images_archive()
            .unwrap()
            .id,
        archive.id
    );
    scene
        .source
        .add_image(&OCI, "library/busybox", "1", "amd64", &[&noise(9, 9)]);
    assert_ne!(
        scene
            .bundle(&only_images)
            .await
            .images_archive()
            .unwrap()
            .id,
        archive.id
    );
}
