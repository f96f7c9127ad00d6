//! What `clusterctl init` would leave behind, so that clusterctl takes the cluster for its own.

use embedded::Provider;
use serde_json::{Value, json};

use crate::object::{CLUSTERCTL_LABEL, Known};
use crate::{ApiClient, ApiError};

pub(super) const PROVIDER_LABEL: &str = "cluster.x-k8s.io/provider";
const CORE_LABEL: &str = "clusterctl.cluster.x-k8s.io/core";
const CERT_MANAGER: &str = "cert-manager";

pub(super) fn label(object: &mut Value, provider: &Provider) {
    let labels = json!({CLUSTERCTL_LABEL: "", PROVIDER_LABEL: provider.name});
    machinery::patch::merge(object, &json!({"metadata": {"labels": labels}}));
}

/// Selects a provider's components.
pub(super) fn selector(provider: &Provider) -> String {
    format!("{PROVIDER_LABEL}={}", provider.name)
}

pub(super) fn crd() -> Result<Value, embedded::Error> {
    let mut crd = embedded::inventory_crd()?;
    let labels = json!({CLUSTERCTL_LABEL: "", CORE_LABEL: "inventory"});
    machinery::patch::merge(&mut crd, &json!({"metadata": {"labels": labels}}));
    Ok(crd)
}

pub(super) fn entry(provider: &Provider) -> Value {
    let mut entry = json!({
        "apiVersion": "clusterctl.cluster.x-k8s.io/v1alpha3",
        "kind": "Provider",
        "metadata": {
            "name": provider.name,
            "namespace": provider.namespace,
            "labels": {CORE_LABEL: "inventory"},
        },
        "providerName": provider.provider_name,
        "type": provider.provider_type,
        "version": provider.version,
    });
    label(&mut entry, provider);
    entry
}

/// Tells `clusterctl upgrade apply` that cert-manager is its to install. Without the marker it
/// would delete the providers and then fail on their Certificates. A cluster that has a
/// cert-manager of its own gets none, or clusterctl would install over that one.
pub async fn mark_cert_manager(api: &ApiClient) -> Result<(), ApiError> {
    let crds = Known::CustomResourceDefinition.resource();
    let own = api.get(&crds, None, "certificates.cert-manager.io").await?;
    if own.is_some() {
        return Ok(());
    }
    api.ensure_namespace(CERT_MANAGER).await?;
    api.apply(&json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "name": "capo-boot-marker",
            "namespace": CERT_MANAGER,
            "labels": {CLUSTERCTL_LABEL: "", CORE_LABEL: CERT_MANAGER},
        },
        "data": {
            "purpose": "Makes clusterctl install cert-manager before it upgrades a provider. \
                        Delete this if you install cert-manager yourself.",
        },
    }))
    .await
}
