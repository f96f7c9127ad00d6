//! The pivot's copy, between two local control planes with the real webhooks.

use capi::pivot::{self, Cargo};
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::json;

use crate::support::{CLOUDS, Dir, Served, VALUES, eventually};

const CORE: &str = "cluster.x-k8s.io/v1beta2";

const FILE_FROM_SECRET: &str = "
nodeGroupDefaults:
  kubeadmConfigSpec:
    files:
      - path: /etc/motd
        contentFrom: {secret: {name: motd, key: text}}
";

const SECRETS: &str = "\
{apiVersion: v1, kind: Secret, metadata: {name: motd}, stringData: {text: hello}}
---
{apiVersion: v1, kind: Secret, metadata: {name: unrelated}, stringData: {text: private}}
";

#[tokio::test]
async fn copies_arrive_paused_with_their_owners_managers_and_secrets() {
    let dir = Dir::with(&[
        ("clouds.yaml", CLOUDS),
        ("cluster.yaml", &format!("{VALUES}{FILE_FROM_SECRET}")),
        ("manifests/secrets.yaml", SECRETS),
    ]);
    let target_dir = Dir::with(&[]);
    let (source, target) = tokio::join!(Served::start(&dir), Served::start(&target_dir));
    source.api.apply_all(&dir.render()).await.unwrap();
    let sets = source.objects(CORE, "MachineSet");
    let set = eventually("a MachineSet", async || {
        sets.list(&ListParams::default()).await.unwrap().items.pop()
    })
    .await;
    pivot::pause(&source.api).await.unwrap();

    let cargo = Cargo::collect(&source.api).await.unwrap();
    // The second time stands for a run that resumes after a kill.
    cargo.copy(&target.api).await.unwrap();
    cargo.copy(&target.api).await.unwrap();

    let secrets = target.objects("v1", "Secret");
    assert!(secrets.get("demo-cloud-credentials").await.is_ok());
    assert_eq!(
        secrets.get("motd").await.unwrap().data["data"]["text"],
        "aGVsbG8="
    );
    assert!(secrets.get_opt("unrelated").await.unwrap().is_none());

    let copied_sets = target.objects(CORE, "MachineSet");
    let copy = copied_sets.get(&set.name_any()).await.unwrap();
    let deployments = target.objects(CORE, "MachineDeployment");
    let owner = deployments.get("demo-md-0").await.unwrap();
    assert_eq!(Some(&copy.owner_references()[0].uid), owner.uid().as_ref());
    let managers = json!(copy.managed_fields()).to_string();
    assert!(managers.contains("capi-machinedeployment") && !managers.contains("capo-boot"));

    let clusters = target.objects(CORE, "Cluster");
    assert_eq!(
        clusters.get("demo").await.unwrap().data["spec"]["paused"],
        true
    );
    cargo.resume(&target.api).await.unwrap();
    assert!(clusters.get("demo").await.unwrap().data["spec"]["paused"].is_null());
}
