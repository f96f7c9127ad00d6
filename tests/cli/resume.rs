//! `up` and `down` on a cloud that fails, is shared, or is come back to.

use std::process::Command;
use std::time::Duration;

use rehearsal::cloud::{CallFaults, Fault, Faults, Kind};
use rustix::process::Signal;

use crate::support::{Dir, Link, Running, Site, capo_boot, children_of, parent_of, small_values};

const OUTAGE: Duration = Duration::from_secs(4);

fn failing(share: f64) -> CallFaults {
    CallFaults {
        error: share * 0.4,
        rate_limit: share * 0.4,
        lost_reply: share * 0.1,
        expired_token: share * 0.1,
        ..CallFaults::default()
    }
}

#[tokio::test]
async fn up_and_down_finish_on_a_failing_cloud() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    site.cloud().set_faults(Faults {
        seed: 1,
        ours: failing(1.0 / 5.0),
        others: failing(1.0 / 50.0),
        ..Faults::default()
    });
    site.run(&dir, &["up", "--timeout", "10m"])
        .await
        .assert(0, &[]);
    for (kind, count) in [(Kind::Server, 2), (Kind::FloatingIp, 1), (Kind::Network, 1)] {
        assert_eq!(
            site.shape().get(&(kind, kind != Kind::FloatingIp)),
            Some(&count)
        );
    }
    site.assert_down_leaves_nothing(&dir).await;
    let calls = site.cloud().calls();
    for is_ours in [true, false] {
        assert!(
            calls
                .iter()
                .any(|call| call.is_ours() == is_ours && call.fault.is_some())
        );
    }
}

#[tokio::test]
async fn a_server_whose_creation_failed_in_passing_is_asked_for_again() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    site.cloud().fail_next("/servers", Fault::LostReply);
    let finished = site.run(&dir, &["up", "--no-pivot"]).await;
    finished.assert(0, &["asking again for the server"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn up_carries_on_after_the_cloud_and_the_cluster_were_out_of_reach() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let link = Link::to(site.proxy_address()).await;
    let mut command = capo_boot();
    command.env("HTTPS_PROXY", format!("http://{}", link.address));
    command
        .args(["up", "-v", "--timeout", "5m"])
        .arg(dir.path());
    let mut running = Running::start(command);

    for moment in ["the first node is Ready", "pausing the local controllers"] {
        running.until(moment).await;
        let dead = CallFaults {
            error: 1.0,
            ..CallFaults::default()
        };
        site.cloud().set_faults(Faults {
            ours: dead.clone(),
            others: dead,
            ..Faults::default()
        });
        link.set(false);
        running.until(":6443 to answer").await;
        tokio::time::sleep(OUTAGE).await;
        link.set(true);
        site.cloud().set_faults(Faults::default());
    }
    running.finish().await.assert(0, &["manages itself"]);
    assert_eq!(site.names(Kind::Server).len(), 2);
}

#[tokio::test]
async fn three_clusters_share_a_project_and_one_leaves_alone() {
    let values = small_values();
    let dirs = ["a", "a-md", "a-md-0"].map(|name| Dir::named(name, &[("cluster.yaml", &values)]));
    let site = Site::of(&dirs[0]).await;
    dirs[1..].iter().for_each(|dir| site.prepare(dir));
    let running = dirs
        .each_ref()
        .map(|dir| site.start(dir, &["up", "-o", "json", "--timeout", "10m"]));
    let mut ids = Vec::new();
    for running in running {
        let result = running.finish().await.assert(0, &[]).json();
        ids.push(result["cluster"]["id"].as_str().unwrap().to_owned());
    }
    let before = site.cloud().inventory();
    let each = site
        .shape()
        .into_iter()
        .map(|(kind, count)| (kind, count / 3));
    let two_thirds = each.map(|(kind, count)| (kind, count * 2)).collect();

    site.run(&dirs[0], &["down", "--yes"]).await.assert(0, &[]);
    let after = site.cloud().inventory();
    assert_eq!(site.shape(), two_thirds);
    assert!(
        after
            .iter()
            .all(|it| before.contains(it) && !it.tags.contains(&ids[0]))
    );
    for dir in &dirs[1..] {
        site.run(dir, &["up"]).await.assert(0, &[]);
    }
}

#[tokio::test]
async fn a_signal_stops_everything_and_a_second_process_is_refused() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    for signal in [Signal::INT, Signal::TERM] {
        let mut running = site.start(&dir, &["up"]);
        running.until("applied").await;
        for command in [&["up"][..], &["down", "--yes"]] {
            site.run(&dir, command)
                .await
                .assert(2, &["another capo-boot"]);
        }
        let controllers = children_of(running.pid);
        running
            .end(signal)
            .await
            .assert(130, &["the same command carries on"]);
        assert!(controllers.iter().all(|&pid| parent_of(pid).is_none()));
        assert!(!dir.path().join("auth/local-kubeconfig").exists());
    }
    site.assert_down_leaves_nothing(&dir).await;
}

#[tokio::test]
async fn a_full_disk_is_named_and_loses_nothing() {
    let dir = Dir::with(&[("cluster.yaml", &small_values())]);
    let site = Site::of(&dir).await;
    let mut running = site.start(&dir, &["up", "--no-pivot"]);
    running.until("applied").await;
    running.end(Signal::TERM).await;
    let floating_ips = site.names(Kind::FloatingIp);

    // Writes beyond the store's first megabyte fail, as on a full disk.
    let binary = capo_boot();
    let mut limited = Command::new("/bin/sh");
    limited.env_clear().envs(
        binary
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    limited.env("HTTPS_PROXY", site.simulator.proxy_url());
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 2048; exec \"$0\" up --timeout 5m \"$1\"",
    ]);
    limited.arg(binary.get_program()).arg(dir.path());
    Running::start(limited)
        .finish()
        .await
        .assert(1, &[".capo-boot/store", "File too large"]);

    site.run(&dir, &["up", "--no-pivot"]).await.assert(0, &[]);
    assert_eq!(site.names(Kind::FloatingIp), floating_ips);
    assert_eq!(site.names(Kind::Server).len(), 2);
}
