//! The objects that `kubeadm init` leaves in a cluster. CoreDNS is left out.

use machinery::yaml;
use serde_json::{Value, json};

use super::api::{Api, Refusal, Result};
use crate::json::text;

pub(super) async fn plant(api: &Api, cluster: &Value, has_kube_proxy: bool) -> Result<()> {
    let configuration = yaml::to_string(cluster).map_err(Refusal::internal)?;
    let kubelet = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
    let mut objects = vec![
        namespace("kube-node-lease"),
        config_map(
            "kubeadm-config",
            json!({"ClusterConfiguration": configuration}),
        ),
        config_map("kubelet-config", json!({"kubelet": kubelet})),
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"namespace": "default", "name": "kubernetes"},
            "spec": {"type": "ClusterIP", "ports": [{"name": "https", "port": 443}]},
        }),
    ];
    objects.extend(has_kube_proxy.then(|| kube_proxy(cluster)));
    for object in objects {
        api.create(&object).await?;
    }
    Ok(())
}

/// As it is now: the control plane's controller rewrites it before an upgrade.
pub(super) async fn cluster_configuration(api: &Api) -> Result<Value> {
    let found = api
        .get("/api/v1/namespaces/kube-system/configmaps/kubeadm-config")
        .await?;
    yaml::from_str(text(&found, "/data/ClusterConfiguration")).map_err(Refusal::internal)
}

pub(super) fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

fn config_map(name: &str, data: Value) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"namespace": "kube-system", "name": name},
        "data": data,
    })
}

fn kube_proxy(cluster: &Value) -> Value {
    let image = format!(
        "registry.k8s.io/kube-proxy:{}",
        text(cluster, "/kubernetesVersion")
    );
    everywhere("kube-system", "kube-proxy", &image, "/lib/modules")
}

/// A DaemonSet for every node, which needs no pod network and mounts `host_path`.
pub(super) fn everywhere(namespace: &str, name: &str, image: &str, host_path: &str) -> Value {
    let labels = json!({"k8s-app": name});
    json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "hostNetwork": true,
                    "tolerations": [{"operator": "Exists"}],
                    "containers": [{"name": name, "image": image}],
                    "volumes": [{"name": "host", "hostPath": {"path": host_path}}],
                },
            },
        },
    })
}
