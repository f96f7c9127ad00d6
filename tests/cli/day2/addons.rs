use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::ResourceExt;
use kube::api::PostParams;
use rehearsal::cloud::Kind;
use serde_json::json;

use super::checkout;
use super::operator::{Kills, Operator, assert_in_order, merge};
use crate::support::{Dir, small_values};

const PLAIN: &str = "\
{apiVersion: v1, kind: Namespace, metadata: {name: tools}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ours, namespace: tools}, data: {level: one}}
";
const METRICS_OFF: &str = "metricsServer: {enabled: false}";
const METRICS_ON: &str = "metricsServer: {chart: {path: charts/metrics}}";
const METRICS: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: metrics}, data: {level: '{{ .Values.level }}'}}
";

pub(super) async fn addons_and_credentials_change_and_what_ages_is_renewed(kills: Kills) {
    let dir = Dir::with(&[
        ("cluster.yaml", &small_values()),
        ("addons/tools.yaml", PLAIN),
    ]);
    let operator = Operator::of(dir, kills).await;
    let servers = operator.site.names(Kind::Server);
    change_and_remove(&operator).await;
    rotate_credentials(&operator).await;
    renew_and_upgrade_providers(&operator).await;
    checkout::renew_the_files_of_auth(&operator).await;
    assert_eq!(operator.site.names(Kind::Server), servers);
    checkout::operate_from_another(&operator).await;
}

async fn change_and_remove(operator: &Operator) {
    let level = async |namespace, name| {
        let found = operator
            .api("v1", "ConfigMap", namespace)
            .get_opt(name)
            .await;
        found.unwrap().map(|it| it.data["data"]["level"].clone())
    };
    rehearsal::stand_in_chart(&operator.dir.path().join("charts"), "metrics").unwrap();
    operator
        .dir
        .write("charts/metrics/templates/map.yaml", METRICS);
    operator.edit("capo-boot.yaml", METRICS_OFF, METRICS_ON);
    operator.up(&[]).await;
    assert_eq!(level("kube-system", "metrics").await, Some(json!("")));

    operator.edit("addons/tools.yaml", "level: one", "level: two");
    let with_values = METRICS_ON.replace("{chart", "{release: {values: {level: two}}, chart");
    operator.edit("capo-boot.yaml", METRICS_ON, &with_values);
    operator.up(&[]).await;
    assert_eq!(level("kube-system", "metrics").await, Some(json!("two")));
    assert_eq!(level("tools", "ours").await, Some(json!("two")));

    let theirs = json!({"metadata": {"name": "theirs"}, "data": {"level": "own"}});
    let (maps, theirs) = (
        operator.api("v1", "ConfigMap", "tools"),
        serde_json::from_value(theirs),
    );
    maps.create(&PostParams::default(), &theirs.unwrap())
        .await
        .unwrap();
    fs::remove_dir_all(operator.dir.path().join("addons")).unwrap();
    operator.edit("capo-boot.yaml", &with_values, METRICS_OFF);
    let loss = [
        "Helm release metrics-server: removed",
        "Namespace tools: stays",
        "pass --yes",
    ];
    operator.refuses(&[], &loss).await;
    operator.up(&["--yes"]).await;
    assert_eq!(level("kube-system", "metrics").await, None);
    assert_eq!(level("tools", "ours").await, None);
    assert_eq!(level("tools", "theirs").await, Some(json!("own")));
    operator.is_at_rest(&[]).await;
}

async fn rotate_credentials(operator: &Operator) {
    let pods = operator.names("v1", "Pod").await;
    let clouds_yaml = operator.dir.path().join("clouds.yaml");
    operator.site.cloud().change_password("canary-rotated");
    operator
        .site
        .cloud()
        .write_clouds_yaml(&clouds_yaml)
        .unwrap();
    operator
        .refuses(&[], &["changes the cloud credentials", "pass --yes"])
        .await;
    let said = operator.up(&["--yes"]).await;
    assert!(!said.contains("canary"), "{said}");

    let mut holders = Vec::new();
    for secret in operator.cluster.all("v1", "Secret").await {
        if let Some(encoded) = secret.data["data"]["clouds.yaml"].as_str() {
            let text = String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap();
            assert!(text.contains("canary-rotated"), "{}", secret.name_any());
            holders.push(secret.name_any());
        }
    }
    assert_eq!(holders, ["demo-cloud-credentials", "cloud-config"]);
    let controller = pods
        .iter()
        .find(|name| name.starts_with("cloud-controller"));
    let restarted = async || {
        let now = operator.names("v1", "Pod").await;
        (!now.contains(controller.unwrap())).then_some(())
    };
    crate::support::eventually("the cloud controller's restart", restarted).await;
}

/// The inventory and the Secret are edited to stand for an older release and for the years.
async fn renew_and_upgrade_providers(operator: &Operator) {
    const INVENTORY: &str = "clusterctl.cluster.x-k8s.io/v1alpha3";
    const CERTIFICATE: &str = "capo-webhook-service-cert";
    let core = operator.api(INVENTORY, "Provider", "capi-system");
    let openstack = operator.api(INVENTORY, "Provider", "capo-system");
    let current = core.get("cluster-api").await.unwrap().data["version"].clone();
    let (release, _patch) = current.as_str().unwrap().rsplit_once('.').unwrap();
    merge(
        &core,
        "cluster-api",
        json!({"version": format!("{release}.0-rc.1")}),
    )
    .await;
    merge(
        &openstack,
        "infrastructure-openstack",
        json!({"version": "v9.0.0"}),
    )
    .await;
    let deployments = operator.api("apps/v1", "Deployment", "capi-system");
    let image = async || {
        let manager = deployments.get("capi-controller-manager").await.unwrap();
        manager.data["spec"]["template"]["spec"]["containers"][0]["image"].clone()
    };
    let stock = image().await;
    let path = "/spec/template/spec/containers/0/image";
    let older = json!([{"op": "replace", "path": path, "value": "older.invalid/manager"}]);
    let older = kube::api::Patch::Json::<()>(serde_json::from_value(older).unwrap());
    deployments
        .patch("capi-controller-manager", &Default::default(), &older)
        .await
        .unwrap();

    let secrets = operator.api("v1", "Secret", "capo-system");
    let (certificate, key) = checkout::expired_certificate();
    let expired = json!({"stringData": {"tls.crt": certificate, "tls.key": key}});
    merge(&secrets, CERTIFICATE, expired).await;

    let said = operator.up(&[]).await;
    let order = [
        "renewed the webhook certificate",
        "keeps infrastructure-openstack v9.0.0",
        "upgraded cluster-api",
    ];
    assert_in_order(&said, &order);
    assert_eq!(image().await, stock);
    assert_eq!(
        core.get("cluster-api").await.unwrap().data["version"],
        current
    );
    let kept = openstack.get("infrastructure-openstack").await.unwrap();
    assert_eq!(kept.data["version"], "v9.0.0");
    operator
        .refuses(&["--repair"], &["v9.0.0", "cannot stand in"])
        .await;
    operator.is_at_rest(&[]).await;
}
