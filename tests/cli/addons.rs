//! The add-ons, through the real Helm, into a simulated cluster. Every chart is local.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use rehearsal::cloud::Kind;
use rehearsal::stand_in_chart;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Dir, Finished, Objects, Running, Site, capo_boot};

const EVERYTHING: &str = include_str!("../../src/config/tests/addons/everything.yaml");
const AWKWARD: &str = "007 \"a\" 'b' \\ $apiHost ${HOME} {{ .x }}\n; #é";

/// One machine, and the keys that `EVERYTHING` lacks.
const SMALLEST: &str = "\
kubernetesVersion: 1.34.3
machineImage: node
controlPlane: {machineFlavor: small, machineCount: 1}
nodeGroupDefaults: {machineFlavor: small}
";

const OVN: &str = "apiServer: {loadBalancerProvider: ovn}";

async fn rehearse(dir: &Dir, more: &[&str]) -> Finished {
    let mut command = capo_boot();
    command.args(["up", "--rehearse", "--timeout", "5m", "-o", "json"]);
    command.args(more).arg(dir.path());
    Running::start(command).finish().await
}

#[tokio::test]
async fn every_add_on_rehearses() {
    let issuer = "{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: a}}";
    let dir = Dir::with(&[
        ("cluster.yaml", &format!("{SMALLEST}{EVERYTHING}")),
        ("addons/issuer.yaml", issuer),
    ]);
    let finished = rehearse(&dir, &[]).await;
    let finished = finished.assert(0, &["their kinds: ClusterIssuer, GlobalNetworkPolicy"]);
    let charts = finished.json()["rehearsal"]["standInCharts"].clone();
    assert_eq!(charts.as_array().unwrap().len(), 23);
    for chart in charts.as_array().unwrap() {
        let line = format!("{}: 0.0.0 installed", chart.as_str().unwrap());
        assert!(
            finished.stderr.contains(&line),
            "{line}\n{}",
            finished.stderr
        );
    }
}

#[tokio::test]
async fn a_custom_chart_rehearses_as_the_cni() {
    let addons = "
nodeGroups: []
addons:
  cni: {enabled: false}
  openstack: {enabled: false}
  custom:
    flannel:
      kind: HelmRelease
      spec: {namespace: net, chart: {repo: 'https://charts.invalid', name: flannel, version: 1.0.0}}
";
    let dir = Dir::with(&[("cluster.yaml", &format!("{SMALLEST}{addons}"))]);
    let finished = rehearse(&dir, &["--no-pivot"]).await;
    finished.assert(0, &["flannel: 0.0.0 installed"]);
}

/// A stand-in that also shows its values, in a ConfigMap named after the release.
fn showing_chart(dir: &Dir, release: &str) -> Value {
    let shown = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-values\n\
                 data:\n  json: {{ toJson .Values | quote }}\n";
    stand_in_chart(&dir.path().join("charts"), release).unwrap();
    dir.write(&format!("charts/{release}/templates/values.yaml"), shown);
    json!({"path": format!("charts/{release}")})
}

/// The first in any namespace that has this name.
async fn find(cluster: &Objects, kind: &str, name: &str) -> Option<(Option<String>, Value)> {
    let mut all = cluster.all("v1", kind).await.into_iter();
    let found = all.find(|object| object.metadata.name.as_deref() == Some(name))?;
    Some((found.metadata.namespace, found.data["data"].clone()))
}

async fn values_of(cluster: &Objects, release: &str) -> Option<Value> {
    let (_, data) = find(cluster, "ConfigMap", &format!("{release}-values")).await?;
    Some(serde_json::from_str(data["json"].as_str().unwrap()).unwrap())
}

#[tokio::test]
async fn values_arrive_intact_and_the_autoscaler_waits_for_the_pivot() {
    let dir = Dir::with(&[]);
    let manifests = [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "text"}, "data": {"a": AWKWARD}}),
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "a"}}),
    ];
    let addons = json!({
        "cni": {"type": "cilium", "cilium": {"chart": showing_chart(&dir, "cni-cilium")}},
        "clusterAutoscaler": {"chart": showing_chart(&dir, "cluster-autoscaler")},
        "openstack": {"cloudConfig": {"LoadBalancer": {"node-selector": "a=b;c"}}},
        "custom": {
            "own": {"kind": "HelmRelease", "spec": {
                "namespace": "mine",
                "chart": showing_chart(&dir, "own"),
                "values": {"password": AWKWARD},
            }},
            "plain": {"kind": "Manifests", "spec": {
                "namespace": "theirs",
                "manifests": {"a.yaml": manifests[0].to_string(), "b.yaml": manifests[1].to_string()},
            }},
        },
    });
    let group = "{name: md-0, autoscale: true, machineCountMin: 1, machineCountMax: 2}";
    dir.write(
        "cluster.yaml",
        &format!("{SMALLEST}nodeGroups: [{group}]\n{OVN}\naddons: {addons}\n"),
    );
    let site = Site::of(&dir).await;
    site.cloud().withdraw(Kind::BalancerProvider, "amphora");
    let arguments = ["up", "--no-pivot", "-o", "json"];
    let summary = site.run(&dir, &arguments).await.assert(0, &[]).json();

    let cluster = site.cluster(&dir).await.unwrap();
    let cilium = values_of(&cluster, "cni-cilium").await.unwrap();
    let (host, port) = (
        cilium["k8sServiceHost"].as_str().unwrap(),
        &cilium["k8sServicePort"],
    );
    assert_eq!(
        summary["cluster"]["endpoint"],
        format!("https://{host}:{port}")
    );
    assert_eq!(
        values_of(&cluster, "own").await,
        Some(json!({"password": AWKWARD}))
    );
    let text = find(&cluster, "ConfigMap", "text").await;
    assert_eq!(text, Some((Some("theirs".into()), json!({"a": AWKWARD}))));
    let (_, secret) = find(&cluster, "Secret", "cloud-config").await.unwrap();
    let cloud_conf = BASE64_STANDARD.decode(secret["cloud.conf"].as_str().unwrap());
    let cloud_conf = String::from_utf8(cloud_conf.unwrap()).unwrap();
    let lines = "lb-method=SOURCE_IP_PORT\nlb-provider=ovn\nnode-selector=\"a=b;c\"\n";
    assert!(cloud_conf.contains(lines), "{cloud_conf}");
    assert_eq!(values_of(&cluster, "cluster-autoscaler").await, None);

    // A broken chart holds the run between the pivot and the autoscaler, however late the kill is.
    let servers = BTreeSet::from_iter(site.names(Kind::Server));
    let broken = "charts/cluster-autoscaler/templates/broken.yaml";
    dir.write(broken, "{{ fail \"not yet\" }}");
    let mut running = site.start(&dir, &["up"]);
    running.until("manages itself").await;
    running.end(Signal::KILL).await;
    assert_eq!(values_of(&cluster, "cluster-autoscaler").await, None);

    dir.write(broken, "");
    site.run(&dir, &["up"]).await.assert(0, &[]);
    let autoscaler = values_of(&cluster, "cluster-autoscaler").await.unwrap();
    assert_eq!(autoscaler["autoDiscovery"]["clusterName"], "demo");
    assert_eq!(BTreeSet::from_iter(site.names(Kind::Server)), servers);
}
