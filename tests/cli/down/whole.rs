//! `down` of what the real controllers built.

use rehearsal::cloud::Kind;
use serde_json::json;

use crate::support::{CLOUDS, Dir, Site, small_values};

fn with_root_volumes() -> Dir {
    let values = Dir::with(&[("cluster.yaml", &small_values()), ("clouds.yaml", CLOUDS)]);
    let mut documents = Vec::new();
    for mut object in values.render() {
        if object["kind"] == "OpenStackMachineTemplate" {
            object["spec"]["template"]["spec"]["rootVolume"] = json!({"sizeGiB": 20});
        }
        if object["kind"] != "Secret" || object["data"]["clouds.yaml"].is_null() {
            documents.push(machinery::yaml::to_string(&object).unwrap());
        }
    }
    Dir::with(&[("cluster.yaml", &documents.join("---\n"))])
}

#[tokio::test]
async fn a_live_cluster_makes_nothing_meanwhile_and_its_directory_serves_again() {
    let dir = with_root_volumes();
    let site = Site::of(&dir).await;
    let first = site.run(&dir, &["up", "-o", "json"]).await.assert(0, &[]);
    assert!(site.simulator.has_controllers());
    assert_eq!(site.names(Kind::Volume).len(), 2);

    let earlier = site.cloud().calls().len();
    let down = site.run(&dir, &["down", "--yes"]).await.assert(0, &[]);
    assert!(!down.stderr.contains("warning"), "{}", down.stderr);
    assert_eq!(site.cloud().inventory(), []);
    let calls = site.cloud().calls();
    let mut others = calls[earlier..].iter().filter(|call| !call.is_ours());
    assert_eq!(
        others.find(|call| call.is_write() && call.method == "POST"),
        None
    );

    let again = ["up", "--no-pivot", "-o", "json"];
    let second = site.run(&dir, &again).await.assert(0, &[]);
    assert_ne!(
        first.json()["cluster"]["id"],
        second.json()["cluster"]["id"]
    );
    site.assert_down_leaves_nothing(&dir).await;
}
