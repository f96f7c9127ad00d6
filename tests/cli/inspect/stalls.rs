//! Stalls that only show by lasting.

use rustix::process::Signal;

use super::{assert_stall, stalls};
use crate::support::{Dir, Link, Running, Site, small_values};

#[tokio::test]
async fn capos_trouble_and_an_unreachable_api_are_named_and_the_run_goes_on() {
    let values = small_values() + "apiServer: {allowedCIDRs: [198.51.100.0/24]}\n";
    let dir = Dir::with(&[("cluster.yaml", &values)]);
    let site = Site::of(&dir).await;
    let up = ["up", "--no-pivot", "-o", "json", "--skip-check", "image"];

    // CAPO tells of a missing image only in its log.
    let mistaken = values.replace("machineImage: node", "machineImage: ndoe");
    dir.write("cluster.yaml", &mistaken);
    let mut running = site.start(&dir, &up);
    running.until(" stalled ").await;
    let interrupted = running
        .end(Signal::INT)
        .await
        .assert(130, &["hint: CAPO cannot"]);
    let words = ["CAPO cannot create the server", "ndoe", "keeps trying"];
    assert_stall(&stalls(&interrupted)[0], "controller", words);

    dir.write("cluster.yaml", &values);
    let link = Link::to(site.proxy_address()).await;
    link.set(false);
    let mut command = site.command(&dir, &up);
    command.env("HTTPS_PROXY", format!("http://{}", link.address));
    let mut running = Running::start(command);
    running.until("cannot be reached").await;
    link.set(true);
    let finished = running.finish().await.assert(0, &["that stall is over"]);
    let told = stalls(&finished);
    let stall = told.iter().find(|it| it["kind"] == "unreachable").unwrap();
    // Whether the connection was reset or just closed is a matter of timing.
    let evidence = stall["evidence"][0].as_str().unwrap();
    assert!(!evidence.is_empty());
    let words = [":6443 cannot be reached", evidence, "only 198.51.100.0/24"];
    assert_stall(stall, "unreachable", words);

    // The same on a later day, when there are no machines to follow.
    site.run(&dir, &["up"]).await.assert(0, &[]);
    link.set(false);
    let mut command = site.command(&dir, &["up"]);
    command.env("HTTPS_PROXY", format!("http://{}", link.address));
    let mut running = Running::start(command);
    running.until("cannot be reached").await;
    link.set(true);
    running
        .finish()
        .await
        .assert(0, &["VPN", "that stall is over"]);
}
