//! What an API server's objects say about a cluster that is to be mended or removed.

use kube::api::DynamicObject;
use serde_json::Value;

use crate::object::{Known, text};
use crate::{ApiClient, ApiError, ClusterRef};

/// The Clusters there besides `own`, as `NAMESPACE/NAME`.
pub async fn other_clusters(api: &ApiClient, own: &ClusterRef) -> Result<Vec<String>, ApiError> {
    let own = format!("{}/{}", own.namespace, own.name);
    let clusters = api.list_in(Known::Cluster, None).await?;
    let names = clusters.iter().map(full_name);
    Ok(names.filter(|name| *name != own).collect())
}

/// The spec of the cluster's OpenStackCluster, once CAPO can have acted on it.
pub async fn infrastructure_spec(
    api: &ApiClient,
    cluster: &ClusterRef,
) -> Result<Option<Value>, ApiError> {
    let named = |objects: Vec<DynamicObject>, name: &str| {
        let wanted = format!("{}/{name}", cluster.namespace);
        objects.into_iter().find(|it| full_name(it) == wanted)
    };
    let found = named(api.list_in(Known::Cluster, None).await?, &cluster.name);
    let reference = found.as_ref().map(|found| &found.data);
    let Some(name) = reference.and_then(|data| text(data, "/spec/infrastructureRef/name")) else {
        return Ok(None);
    };
    let infrastructure = named(api.list_in(Known::OpenStackCluster, None).await?, name);
    Ok(infrastructure.map(|object| object.data["spec"].clone()))
}

fn full_name(object: &DynamicObject) -> String {
    let namespace = object.metadata.namespace.as_deref().unwrap_or_default();
    let name = object.metadata.name.as_deref().unwrap_or_default();
    format!("{namespace}/{name}")
}
