//! The upload of a machine image, in this process, against the simulated Glance.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, io};

use axum::Router;
use axum::body::Body;
use axum::response::Redirect;
use axum::routing::get;
use openstack::image::{Provided, Source, Transfer};
use openstack::{Entry, Target};
use rehearsal::cloud::{CallFaults, Fault, Faults};
use serde_json::json;
use sha2::Sha256;
use tokio::net::TcpListener;
use tokio::sync::Notify;

use super::glance::{Glance, ID, OTHER_ID, disk, is_the_disk};
use crate::support::digest;

async fn assert_refused(glance: &Glance, words: &str) {
    let before = glance.images().await;
    let error = glance.provide().await.unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    assert!(error.is_bad_input() && !error.to_string().contains("canary"));
    assert_eq!(glance.images().await, before);
}

/// Drops an upload when it has read more than its first piece.
async fn abandon(glance: &Glance, id: &str) {
    let midway = Notify::new();
    let report = |transfer: Transfer| {
        if transfer.bytes > 1 << 20 {
            midway.notify_one();
        }
    };
    let upload = glance.upload(id, &report);
    tokio::select! {
        biased;
        () = midway.notified() => {}
        result = upload.provide() => panic!("{result:?}"),
    }
}

#[tokio::test]
async fn a_file_is_uploaded_once_and_then_not_needed() {
    let mut glance = Glance::start().await;
    glance.content.properties = [("os_distro".into(), json!("ubuntu"))].into();
    assert_eq!(glance.provide().await.unwrap(), Provided::Uploaded);
    let image = glance.assert_holds_the_disk().await;
    let fields = ["disk_format", "visibility", "os_distro", "protected"].map(|key| &image[key]);
    assert_eq!(json!(fields), json!(["qcow2", "private", "ubuntu", true]));

    fs::write(&glance.file, "").unwrap();
    assert_eq!(glance.provide().await.unwrap(), Provided::Found);
    glance.content.sha256 = digest::<Sha256>(b"a newer image");
    assert_refused(&glance, "has other content").await;
}

#[tokio::test]
async fn a_wrong_source_leaves_no_image() {
    let mut glance = Glance::start().await;
    glance.content.sha256 = "0".repeat(64);
    assert_refused(&glance, &digest::<Sha256>(&disk())).await;
    let calls = glance.cloud.calls();
    assert!(
        !calls.iter().any(|call| call.method == "PUT"),
        "Glance got all of it"
    );

    for (data, words) in [
        (&b"\x1f\x8b\x08 and so on"[..], "packed with gzip"),
        (b"", "is empty"),
    ] {
        fs::write(&glance.file, data).unwrap();
        assert_refused(&glance, words).await;
    }
    glance.content.source = Source::File("/dev/zero".into());
    assert_refused(&glance, "no regular file").await;
}

#[tokio::test]
async fn a_download_follows_redirects_and_starts_over_when_it_breaks() {
    let has_broken = Arc::new(AtomicBool::new(false));
    let serve = async move || {
        let mut pieces = vec![Ok(disk())];
        if !has_broken.swap(true, Ordering::Relaxed) {
            pieces.push(Err(io::Error::other("broken")));
        }
        Body::from_stream(futures::stream::iter(pieces))
    };
    let routes = Router::new()
        .route("/latest", get(async || Redirect::temporary("/node.img")))
        .route("/node.img", get(serve));
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap();
    tokio::spawn(axum::serve(socket, routes).into_future());
    let source = |path: &str| {
        let url = format!("http://me:canary@{address}/{path}?signature=canary");
        Source::Url(url.parse().unwrap())
    };

    let mut glance = Glance::start().await;
    glance.content.source = source("absent");
    assert_refused(&glance, "/absent: the server answered 404").await;
    glance.content.source = source("latest");
    assert_eq!(glance.provide().await.unwrap(), Provided::Uploaded);
    glance.assert_holds_the_disk().await;
}

#[tokio::test]
async fn a_users_namesake_is_compared_and_never_changed() {
    let same = Glance::start().await;
    same.add(json!({"name": "node"}), disk()).await;
    assert_eq!(same.provide().await.unwrap(), Provided::Found);
    same.add(json!({"name": "node"}), disk()).await;
    assert_refused(&same, "several images named node").await;

    let other = Glance::start().await;
    let data = vec![0; disk().len()];
    other.add(json!({"name": "node"}), data).await;
    assert_refused(&other, "has other content").await;
}

#[tokio::test]
async fn a_kill_after_any_call_leaves_no_bad_image_and_is_mended() {
    for last_call in 1.. {
        let glance = Glance::start().await;
        let mut calls = glance.cloud.subscribe();
        let kill = async {
            for _ in 0..last_call {
                calls.recv().await;
            }
        };
        let has_finished = tokio::select! {
            biased;
            () = kill => false,
            result = glance.provide() => result.is_ok(),
        };
        let images = glance.images().await;
        assert!(
            images
                .iter()
                .all(|it| it["name"] != "node" || is_the_disk(it))
        );
        glance.provide().await.unwrap();
        glance.assert_holds_the_disk().await;
        if has_finished {
            return assert!(last_call > 6);
        }
    }
}

#[tokio::test]
async fn lost_replies_and_errors_leave_one_image() {
    for path in ["/images", "/file"] {
        for fault in [Fault::LostReply, Fault::Error(503), Fault::ExpiredToken] {
            let glance = Glance::start().await;
            glance.cloud.fail_next(path, fault);
            glance.provide().await.unwrap();
            let images = glance.cloud.inventory();
            assert!(images.len() == 1 && images[0].name == "node", "{images:?}");
        }
    }
}

#[tokio::test]
async fn two_runs_at_once_leave_one_image() {
    for seed in 0..8 {
        let glance = Glance::start().await;
        let ours = CallFaults {
            slow: 0.4,
            delay: Duration::from_millis(10 * seed),
            ..CallFaults::default()
        };
        glance.cloud.set_faults(Faults {
            seed,
            ours,
            ..Faults::default()
        });
        let other = glance.upload(OTHER_ID, &|_| {});
        tokio::try_join!(glance.provide(), other.provide()).unwrap();
        glance.assert_holds_the_disk().await;
    }
}

#[tokio::test]
async fn only_proven_copies_are_deleted_and_the_image_is_kept() {
    let glance = Glance::start().await;
    let target = Target {
        id: ID.to_owned(),
        claim: None,
        delete_volumes: true,
        disowned: BTreeSet::new(),
        may_be_closed: Vec::new(),
    };
    let down = async || {
        let inventory = glance.session.inventory(&target).await.unwrap();
        let swept = glance
            .session
            .sweep(&target, inventory, Duration::MAX, &|_| {});
        let swept = swept.await.unwrap();
        let names =
            |entries: Vec<Entry>| Vec::from_iter(entries.into_iter().map(|it| it.resource.name));
        json!([names(swept.deleted), names(swept.kept), names(swept.left)])
    };
    abandon(&glance, ID).await;
    abandon(&glance, OTHER_ID).await;
    assert_eq!(down().await, json!([["node.unfinished"], [], []]));
    assert_eq!(glance.images().await[0]["tags"], json!([OTHER_ID]));

    let look_alike = json!({"name": "node.unfinished", "tags": [OTHER_ID]});
    glance.add(look_alike, vec![1]).await;
    glance.provide().await.unwrap();
    assert_eq!(down().await, json!([[], ["node"], []]));
    let images = glance.images().await;
    assert!(images.len() == 2 && is_the_disk(&images[0]) && images[1]["size"] == 1);
    assert!(glance.session.installations().await.unwrap().is_empty());
}
