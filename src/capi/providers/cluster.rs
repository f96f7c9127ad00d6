//! Installs the providers in the new cluster, with upstream's stock images.

use embedded::{PROVIDERS, Provider};
use futures::future::try_join_all;
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use super::{ProviderError, certificate, components, inventory};
use crate::ApiClient;
use crate::api::Scope;
use crate::object::{Known, is_observed};

const FIT_ANNOTATION: &str = "capo-boot.site";

/// What the site changes in the providers' components.
pub struct Fit {
    /// `None` if it changes nothing.
    pub digest: Option<String>,
    pub edit: Box<Edit>,
}

/// Takes a provider's namespace and components.
type Edit = dyn Fn(&str, &mut Vec<Value>) + Send + Sync;

impl Fit {
    pub(super) fn is_that_of(&self, deployment: &DynamicObject) -> bool {
        deployment.annotations().get(FIT_ANNOTATION) == self.digest.as_ref()
    }

    pub(super) fn apply(&self, provider: &Provider, mut objects: Vec<Value>) -> Vec<Value> {
        (self.edit)(provider.namespace, &mut objects);
        let mark = json!({"metadata": {"annotations": {FIT_ANNOTATION: self.digest}}});
        for object in &mut objects {
            if self.digest.is_some() && object["kind"] == "Deployment" {
                machinery::patch::merge(object, &mark);
            }
        }
        objects
    }
}

/// Applies every component. Repeating it changes nothing.
pub async fn install(api: &ApiClient, fit: &Fit) -> Result<(), ProviderError> {
    api.apply_all(&[inventory::crd()?, embedded::image_crd()?])
        .await?;
    // A controller that starts before a kind that it watches exists may crash, and then backs off.
    let workloads = PROVIDERS.iter().map(async |provider| {
        Ok::<_, ProviderError>(fit.apply(provider, prepare(api, provider).await?))
    });
    let workloads = try_join_all(workloads).await?.concat();
    api.apply_all(&workloads).await?;
    api.apply_all(&PROVIDERS.each_ref().map(inventory::entry))
        .await?;
    Ok(())
}

/// Applies a provider's namespace, certificate and CRDs, and returns the rest of its components.
pub(super) async fn prepare(
    api: &ApiClient,
    provider: &Provider,
) -> Result<Vec<Value>, ProviderError> {
    let mut objects = provider.components()?;
    let request = certificate::Request::find(provider, &objects)?;
    api.ensure_namespace(provider.namespace).await?;
    let ca_pem = request.fulfil(api).await?;

    objects.retain(|object| !components::is_cert_managers(object));
    let mut crds = provider.crds()?;
    for object in crds.iter_mut().chain(&mut objects) {
        inventory::label(object, provider);
        components::trust(object, &ca_pem);
        components::tolerate_control_plane(object);
    }
    api.apply_all(&crds).await?;
    Ok(objects)
}

/// Waits until each provider's Deployment has its pods ready, and no older ones.
pub async fn until_running(api: &ApiClient) {
    let scope = Scope::labelled(Known::Deployment, None, inventory::PROVIDER_LABEL);
    api.until(&[scope], |snapshot| {
        let is_running = |provider: &Provider| {
            snapshot.all(Known::Deployment).any(|deployment| {
                let count = |field: &str| deployment.data["status"][field].as_u64().unwrap_or(0);
                deployment.metadata.namespace.as_deref() == Some(provider.namespace)
                    && is_observed(deployment)
                    && count("availableReplicas") > 0
                    && count("updatedReplicas") == count("replicas")
            })
        };
        let pending = PROVIDERS.iter().filter(|provider| !is_running(provider));
        let pending: Vec<&str> = pending.map(|provider| provider.namespace).collect();
        match pending.is_empty() {
            true => Ok(()),
            false => Err(format!("the pods in {}", pending.join(", "))),
        }
    })
    .await;
}
