//! Moves a cluster's objects from one API server to another.
//!
//! The source is only read, and is thrown away whole afterwards. The copies arrive paused, so the
//! target's controllers do nothing until [`resume`]. Every step can be repeated.

mod copy;
mod graph;
mod references;
mod usage;

use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use serde_json::{Value, json};

pub use self::usage::{in_use, is_carried};
use crate::object::{CLUSTERCTL_LABEL, Known, items, text};
use crate::{ApiClient, ApiError};

const PAUSED_ANNOTATION: &str = "cluster.x-k8s.io/paused";

#[derive(Debug, thiserror::Error)]
pub enum PivotError {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("these objects own each other, so none can be created first: {}", .0.join(", "))]
    OwnerCycle(Vec<String>),
    #[error("the cluster's copy of {0} is missing or differs from the original")]
    Mismatch(String),
}

/// An object with the kind that it was listed as.
#[derive(Clone, Debug)]
struct Listed {
    resource: ApiResource,
    object: DynamicObject,
}

impl Listed {
    fn kind(&self) -> &str {
        &self.resource.kind
    }

    fn describe(&self) -> String {
        format!("{} {}", self.kind(), self.object.name_any())
    }

    /// The merge patch that pauses or resumes this object, if it is of a kind that others obey.
    fn pause_patch(&self, paused: bool) -> Option<Value> {
        match self.kind() {
            "Cluster" => Some(json!({"spec": {"paused": paused.then_some(true)}})),
            "ClusterClass" | "ClusterResourceSet" => {
                let annotations = json!({PAUSED_ANNOTATION: paused.then_some("")});
                Some(json!({"metadata": {"annotations": annotations}}))
            }
            _ => None,
        }
    }
}

/// The objects to move, in layers. An object's owners are all in earlier layers.
pub struct Cargo {
    layers: Vec<Vec<Listed>>,
}

impl Cargo {
    /// Finds what must move. The source's controllers should be stopped.
    pub async fn collect(source: &ApiClient) -> Result<Self, PivotError> {
        let mut resources = provider_resources(source).await?;
        resources.extend([Known::Secret.resource(), Known::ConfigMap.resource()]);
        let layers = graph::layers(list_all(source, &resources).await?)?;
        Ok(Self { layers })
    }

    pub fn count(&self) -> usize {
        self.objects().count()
    }

    /// Creates paused copies in `target`, and reads them back to check them.
    pub async fn copy(&self, target: &ApiClient) -> Result<(), PivotError> {
        copy::write(self, &target.impatient().await?).await?;
        copy::verify(self, target).await
    }

    /// Unpauses the copies. From here the target's controllers are in charge.
    pub async fn resume(&self, target: &ApiClient) -> Result<(), ApiError> {
        let target = target.impatient().await?;
        // Clusters go last, since they wait for their class to be reconciled.
        let (clusters, others): (Vec<_>, Vec<_>) = self
            .objects()
            .partition(|listed| listed.kind() == "Cluster");
        for listed in others.into_iter().chain(clusters) {
            if let Some(patch) = listed.pause_patch(false) {
                match target.merge(&listed.resource, &listed.object, &patch).await {
                    // It is the user's by now, and theirs to delete.
                    Err(error) if error.is_not_found() => {}
                    patched => patched?,
                }
            }
        }
        Ok(())
    }

    fn objects(&self) -> impl Iterator<Item = &Listed> {
        self.layers.iter().flatten()
    }
}

/// Pauses every Cluster. This needs the webhooks, so the controllers must still be running.
pub async fn pause(source: &ApiClient) -> Result<(), ApiError> {
    for cluster in list_all(source, &[Known::Cluster.resource()]).await? {
        if let Some(patch) = cluster.pause_patch(true) {
            source
                .merge(&cluster.resource, &cluster.object, &patch)
                .await?;
        }
    }
    Ok(())
}

/// The providers' kinds at their storage versions, which can be read with no conversion webhook.
async fn provider_resources(api: &ApiClient) -> Result<Vec<ApiResource>, ApiError> {
    let labelled = ListParams::default().labels(CLUSTERCTL_LABEL);
    let crds = Known::CustomResourceDefinition.resource();
    let stored = |crd: &Value| {
        let mut versions = items(crd, "/spec/versions").iter();
        let version = versions.find(|version| version["storage"] == true)?;
        let kind = GroupVersionKind::gvk(
            text(crd, "/spec/group")?,
            text(version, "/name")?,
            text(crd, "/spec/names/kind")?,
        );
        let plural = text(crd, "/spec/names/plural")?;
        Some(ApiResource::from_gvk_with_plural(&kind, plural))
    };
    let crds = api.list(&crds, &labelled).await?;
    let resources = crds.iter().filter_map(|crd| stored(&crd.data));
    // The inventory describes one side's own providers.
    Ok(resources.filter(|r| r.group != CLUSTERCTL_LABEL).collect())
}

async fn list_all(api: &ApiClient, resources: &[ApiResource]) -> Result<Vec<Listed>, ApiError> {
    let mut all = Vec::new();
    for resource in resources {
        let objects = api.list(resource, &ListParams::default()).await?;
        all.extend(objects.into_iter().map(|object| Listed {
            resource: resource.clone(),
            object,
        }));
    }
    Ok(all)
}
