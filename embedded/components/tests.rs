use serde_json::json;

use super::*;

fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects.iter().filter(|o| o["kind"] == kind).collect();
    assert_eq!(found.len(), 1, "objects of kind {kind}");
    found[0]
}

fn manager(provider: &Provider) -> Value {
    let components = provider.components().unwrap();
    only(&components, "Deployment")["spec"]["template"]["spec"]["containers"][0].clone()
}

#[test]
fn each_provider_has_its_own_crds() {
    let expected = [
        "Cluster",
        "KubeadmConfig",
        "KubeadmControlPlane",
        "OpenStackCluster",
    ];
    for (provider, kind) in PROVIDERS.iter().zip(expected) {
        let crds = provider.crds().unwrap();
        assert!(crds.iter().any(|crd| crd["spec"]["names"]["kind"] == kind));
        for crd in crds {
            assert_eq!(crd["kind"], "CustomResourceDefinition");
            assert_eq!(
                crd["metadata"]["labels"]["cluster.x-k8s.io/provider"],
                provider.name
            );
        }
    }
}

#[test]
fn components_begin_with_the_namespace_and_hold_no_crd() {
    for provider in PROVIDERS {
        let components = provider.components().unwrap();
        assert_eq!(components[0]["kind"], "Namespace");
        assert_eq!(components[0]["metadata"]["name"], provider.namespace);
        for object in &components {
            assert_ne!(object["kind"], "CustomResourceDefinition");
            if let Some(namespace) = object["metadata"].get("namespace") {
                assert_eq!(namespace, provider.namespace);
            }
        }
    }
}

#[test]
fn deployments_run_the_released_images() {
    let repositories = [
        "cluster-api/cluster-api-controller",
        "cluster-api/kubeadm-bootstrap-controller",
        "cluster-api/kubeadm-control-plane-controller",
        "capi-openstack/capi-openstack-controller",
    ];
    for (provider, repository) in PROVIDERS.iter().zip(repositories) {
        let image = format!("registry.k8s.io/{repository}:{}", provider.version);
        assert_eq!(provider.image, image);
        let manager = manager(provider);
        assert_eq!(manager["image"], image);
        assert_eq!(manager["imagePullPolicy"], "IfNotPresent");
    }
}

#[test]
fn no_variable_is_left_and_our_gates_are_on() {
    for provider in PROVIDERS {
        let text = json!(provider.components().unwrap()).to_string();
        assert!(!text.contains("${") && !text.contains("$("));
        assert!(!text.contains("ClusterTopology=false"));
        assert!(!text.contains("Ignition=false"));
    }
    for provider in [PROVIDERS[0], PROVIDERS[2]] {
        let arguments = manager(&provider)["args"].to_string();
        assert!(arguments.contains("ClusterTopology=true"), "{arguments}");
    }
}

#[test]
fn the_certificate_is_for_the_service_that_every_webhook_calls() {
    for provider in PROVIDERS {
        let components = provider.components().unwrap();
        let service = &only(&components, "Service")["metadata"]["name"];
        let certificate = only(&components, "Certificate");
        let host = format!("{}.{}.svc", service.as_str().unwrap(), provider.namespace);
        assert_eq!(certificate["spec"]["dnsNames"][0], host);

        let pod = &only(&components, "Deployment")["spec"]["template"]["spec"];
        assert_eq!(
            pod["volumes"][0]["secret"]["secretName"],
            certificate["spec"]["secretName"]
        );
        let configuration = only(&components, "ValidatingWebhookConfiguration");
        for webhook in configuration["webhooks"].as_array().unwrap() {
            assert_eq!(&webhook["clientConfig"]["service"]["name"], service);
        }
    }
}

#[test]
fn an_unknown_provider_is_an_error() {
    let provider = Provider {
        name: "other",
        ..PROVIDERS[0]
    };
    assert!(matches!(
        provider.crds(),
        Err(Error::UnknownProvider("other"))
    ));
}

#[test]
fn the_other_files_are_the_right_ones() {
    assert_eq!(
        image_crd().unwrap()["metadata"]["name"],
        "images.openstack.k-orc.cloud"
    );
    assert_eq!(
        inventory_crd().unwrap()["metadata"]["name"],
        "providers.clusterctl.cluster.x-k8s.io"
    );
    assert!(stock_template().contains("kind: OpenStackCluster\n"));
    assert!(stock_template().contains("${CLUSTER_NAME}"));
}
