use super::*;
use crate::json::{items, text};

const NO_CNI: &str = "no CNI runs on it: ";

fn workload(kind: &str, name: &str, pod: Value) -> Value {
    json!({
        "apiVersion": if kind == "Job" { "batch/v1" } else { "apps/v1" },
        "kind": kind,
        "metadata": {"namespace": "default", "name": name},
        "spec": {"template": {"spec": pod}},
    })
}

fn change(pod: Value) -> Value {
    json!({"spec": {"template": {"spec": pod}}})
}

fn tolerant() -> Value {
    json!({"tolerations": [{"operator": "Exists"}]})
}

fn cni() -> Value {
    let volumes = json!([{"name": "cni", "hostPath": {"path": "/etc/cni/net.d"}}]);
    workload("DaemonSet", "any-cni", json!({"volumes": volumes}))
}

async fn taints(cluster: &Cluster) -> Vec<String> {
    let node = cluster.node("first").await;
    Vec::from_iter(
        items(&node, "/spec/taints")
            .iter()
            .map(|taint| text(taint, "/key").into()),
    )
}

#[tokio::test]
async fn a_node_is_ready_only_with_a_cni_that_can_be_placed_on_it() {
    let cluster = Cluster::new().await;
    let api = &cluster.guest.api;
    cluster
        .until_diagnosed(&format!("{NO_CNI}none is installed"))
        .await;
    let cni = cluster.create(cni()).await;
    cluster
        .until_diagnosed("default/any-cni does not tolerate node-role")
        .await;

    let elsewhere = json!({"tolerations": [{"operator": "Exists"}], "nodeSelector": {"a": "b"}});
    api.patch(&cni, &change(elsewhere)).await.unwrap();
    cluster
        .until_diagnosed("default/any-cni selects no node")
        .await;
    cluster.until_ready_is("first", "False").await;

    api.patch(&cni, &change(json!({"nodeSelector": null})))
        .await
        .unwrap();
    cluster.until_ready_is("first", "True").await;
}

#[tokio::test]
async fn a_node_is_initialised_only_by_a_cloud_controller_that_has_its_secret() {
    let cluster = Cluster::new().await;
    cluster
        .until_diagnosed("no cloud controller runs: none is installed")
        .await;
    let pod = json!({
        "tolerations": [
            {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"},
            {"key": "node.cloudprovider.kubernetes.io/uninitialized", "value": "true"},
        ],
        "volumes": [{"name": "config", "secret": {"secretName": "cloud"}}],
    });
    let controller = cluster
        .create(workload("Deployment", "my-cloud-controller-manager", pod))
        .await;
    cluster
        .until_diagnosed("manager does not tolerate node.kubernetes.io/not-ready")
        .await;

    cluster
        .guest
        .api
        .patch(&controller, &change(tolerant()))
        .await
        .unwrap();
    cluster
        .until_diagnosed("lacks the Secret default/cloud")
        .await;
    let node = cluster.node("first").await;
    assert!(items(&node, "/status/addresses").is_empty() && node["spec"]["providerID"].is_null());

    let metadata = json!({"namespace": "default", "name": "cloud"});
    cluster
        .create(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}))
        .await;
    until(async || cluster.node("first").await["spec"]["providerID"] == "openstack:///id-first")
        .await;
    assert_eq!(
        cluster.node("first").await["status"]["addresses"][0]["address"],
        "10.0.0.7"
    );
    assert_eq!(
        taints(&cluster).await,
        [
            "node-role.kubernetes.io/control-plane",
            "node.kubernetes.io/not-ready"
        ]
    );
}

#[tokio::test]
async fn calicos_operator_needs_its_installation() {
    let cluster = Cluster::new().await;
    let pod = json!({"hostNetwork": true, "tolerations": [{"operator": "Exists"}]});
    cluster
        .create(workload("Deployment", "tigera-operator", pod))
        .await;
    cluster.until_diagnosed("finds no Installation").await;

    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "installations.operator.tigera.io"},
        "spec": {
            "group": "operator.tigera.io",
            "scope": "Cluster",
            "names": {"kind": "Installation", "plural": "installations"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    cluster.create(definition).await;
    let metadata = json!({"name": "default"});
    cluster
        .create(json!({
            "apiVersion": "operator.tigera.io/v1",
            "kind": "Installation",
            "metadata": metadata,
        }))
        .await;
    cluster.until_ready_is("first", "True").await;
}

#[tokio::test]
async fn ordinary_workloads_wait_for_the_cni_and_follow_their_replicas() {
    const WEB: &str = "/apis/apps/v1/namespaces/default/deployments/web";
    const HOOK: &str = "/apis/batch/v1/namespaces/default/jobs/hook";
    let cluster = Cluster::new().await;
    let api = &cluster.guest.api;
    let once = json!({"restartPolicy": "Never", "tolerations": [{"operator": "Exists"}]});
    cluster.create(workload("Job", "hook", once)).await;
    let web = cluster
        .create(workload("Deployment", "web", tolerant()))
        .await;
    until(async || cluster.get(WEB).await["status"]["replicas"] == 1).await;
    assert_eq!(cluster.get(WEB).await["status"]["readyReplicas"], 0);

    api.patch(&cluster.create(cni()).await, &change(tolerant()))
        .await
        .unwrap();
    until(async || cluster.get(HOOK).await["status"]["conditions"][0]["type"] == "Complete").await;
    for replicas in [3, 0] {
        api.patch(&web, &json!({"spec": {"replicas": replicas}}))
            .await
            .unwrap();
        until(async || cluster.get(WEB).await["status"]["readyReplicas"] == replicas).await;
        assert_eq!(
            cluster.get(&format!("{WEB}/scale")).await["status"]["replicas"],
            replicas
        );
    }
}

#[tokio::test]
async fn an_add_ons_webhooks_are_not_called() {
    let cluster = Cluster::new().await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let hook = |name: &str, mut client: Value| {
        client["caBundle"] = BASE64_STANDARD.encode(cluster.ca.0.pem()).into();
        json!({
            "name": format!("{name}.example.test"),
            "clientConfig": client,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 1,
            "rules": [{
                "operations": ["*"],
                "apiGroups": ["*"],
                "apiVersions": ["*"],
                "resources": ["*"],
            }],
        })
    };
    let webhooks = [
        hook(
            "url",
            json!({"url": format!("https://{}/", listener.local_addr().unwrap())}),
        ),
        hook(
            "service",
            json!({"service": {"namespace": "default", "name": "hooks"}}),
        ),
    ];
    cluster
        .create(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "hooks"},
            "webhooks": webhooks,
        }))
        .await;
    cluster.create(cni()).await;
    assert!(listener.accept().is_err());
}
