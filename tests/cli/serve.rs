use std::fs;
use std::os::unix::fs::PermissionsExt;

use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams};
use rustix::process::{Resource, Signal, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::durability::served;
use crate::support::{CLOUDS, Dir, Objects, Served, VALUES, eventually, parent_of, signal, stderr};

const CORE: &str = "cluster.x-k8s.io/v1beta2";

fn cluster(name: &str) -> Value {
    json!({
        "apiVersion": CORE,
        "kind": "Cluster",
        "metadata": {"name": name},
        "spec": {"infrastructureRef": {
            "apiGroup": "infrastructure.cluster.x-k8s.io",
            "kind": "OpenStackCluster",
            "name": name,
        }},
    })
}

async fn assert_reconciles(served: &Served, name: &str) {
    served.api.apply(&cluster(name)).await.unwrap();
    let clusters = served.objects(CORE, "Cluster");
    eventually("the Cluster's finalizer", async || {
        clusters.get(name).await.unwrap().metadata.finalizers
    })
    .await;
}

#[tokio::test]
async fn sigterm_leaves_nothing_running_and_keeps_the_objects() {
    let dir = Dir::with(&[]);
    let served = Served::start(&dir).await;
    assert_reconciles(&served, "first").await;
    for private in ["auth", ".capo-boot"] {
        let folder = dir.path().join(private);
        assert_eq!(
            folder.metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );
        assert_eq!(fs::read(folder.join(".gitignore")).unwrap(), b"*\n");
    }
    let second = dir.run(&["serve"]);
    assert_eq!(second.status.code(), Some(2));
    assert!(stderr(&second).contains("another capo-boot"));

    let children = served.children();
    assert_eq!(children.len(), 2);
    assert!(served.end(Signal::TERM).success());
    assert!(children.iter().all(|&pid| parent_of(pid).is_none()));
    assert!(!dir.path().join("auth/local-kubeconfig").exists());

    let served = Served::start(&dir).await;
    served.objects(CORE, "Cluster").get("first").await.unwrap();
}

#[tokio::test]
async fn a_connection_past_the_limit_is_refused_until_another_closes() {
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    setrlimit(Resource::Nofile, files).unwrap();
    let dir = Dir::with(&[]);
    let (_running, kubeconfig) = served(&dir, &[]).await;
    // It speaks HTTP/1.1, so each watch has a connection to itself.
    let objects = Objects::connect(&kubeconfig, None).await;
    let (secrets, all) = (objects.of("v1", "Secret", None), Default::default());
    let mut watches = Vec::new();
    for _ in 0..512 {
        watches.push(Box::pin(secrets.watch(&all, "0").await.unwrap()));
    }
    let mut config = kube::Config::from_custom_kubeconfig(
        kube::config::Kubeconfig::from_yaml(&kubeconfig).unwrap(),
        &Default::default(),
    )
    .await
    .unwrap();
    config.default_retry = false;
    let impatient = kube::Client::try_from(config).unwrap();
    let refusal = impatient.apiserver_version().await.unwrap_err();
    assert!(
        matches!(&refusal, kube::Error::Api(status) if status.code == 429),
        "{refusal}"
    );

    watches.pop();
    eventually("a place", async || impatient.apiserver_version().await.ok()).await;
}

#[tokio::test]
async fn crashed_controllers_are_restarted_and_none_outlives_a_kill() {
    let dir = Dir::with(&[]);
    let served = Served::start(&dir).await;
    let crashed = served.children();
    crashed.iter().for_each(|&pid| signal(pid, Signal::KILL));
    assert_reconciles(&served, "after-the-crash").await;
    let restarted = eventually("two new controllers", async || {
        let children = served.children();
        (children.len() == 2 && !children.iter().any(|pid| crashed.contains(pid)))
            .then_some(children)
    })
    .await;
    for log in ["capi.log", "capo.log"] {
        let log = dir.path().join(".capo-boot/logs").join(log);
        assert!(log.metadata().unwrap().len() > 0);
    }

    served.end(Signal::KILL);
    eventually("the controllers to exit", async || {
        let is_gone = |&pid| parent_of(pid).is_none();
        restarted.iter().all(is_gone).then_some(())
    })
    .await;
    assert_reconciles(&Served::start(&dir).await, "after-the-kill").await;
}

#[tokio::test]
async fn the_real_webhooks_default_refuse_and_convert() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    let served = Served::start(&dir).await;
    let objects = dir.render();
    served.api.apply_all(&objects).await.unwrap();

    let deployments = served.objects(CORE, "MachineDeployment");
    let defaulted = deployments.get("demo-md-0").await.unwrap();
    assert_eq!(defaulted.labels()["cluster.x-k8s.io/cluster-name"], "demo");

    let control_plane = objects.iter().find(|o| o["kind"] == "KubeadmControlPlane");
    let mut even = control_plane.unwrap().clone();
    even["spec"]["replicas"] = 2.into();
    let refusal = served.api.apply(&even).await.unwrap_err().to_string();
    assert!(refusal.contains("even number"), "{refusal}");

    let old = served.objects("cluster.x-k8s.io/v1beta1", "Cluster");
    let old = old.get("demo").await.unwrap();
    assert_eq!(
        old.data["spec"]["infrastructureRef"]["apiVersion"],
        "infrastructure.cluster.x-k8s.io/v1beta1"
    );
}

#[tokio::test]
async fn the_controllers_create_machines_by_apply_and_delete_them_again() {
    let dir = Dir::with(&[("clouds.yaml", CLOUDS), ("cluster.yaml", VALUES)]);
    let served = Served::start(&dir).await;
    served.api.apply_all(&dir.render()).await.unwrap();
    let all = ListParams::default();
    let sets = served.objects(CORE, "MachineSet");
    let set = eventually("a MachineSet", async || {
        sets.list(&all).await.unwrap().items.pop()
    })
    .await;
    let is_applied = |entry: &&_| {
        let entry = json!(entry);
        entry["manager"] == "capi-machinedeployment" && entry["operation"] == "Apply"
    };
    assert_eq!(set.managed_fields().iter().filter(is_applied).count(), 1);

    let deployments = served.objects(CORE, "MachineDeployment");
    let deleted = deployments
        .delete("demo-md-0", &DeleteParams::default())
        .await;
    assert!(deleted.unwrap().is_left(), "a finalizer holds it at first");
    eventually("the deployment and its set to go", async || {
        let left = [sets.list(&all).await, deployments.list(&all).await];
        left.into_iter()
            .all(|list| list.unwrap().items.is_empty())
            .then_some(())
    })
    .await;
}
