//! Stops the providers in a cluster, so that ours can stand in for them, and starts them again.

use std::time::Duration;

use embedded::{PROVIDERS, Provider};
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::components::WEBHOOK_KINDS;
use super::{ProviderError, inventory, until_running};
use crate::api::{Scope, Snapshot};
use crate::object::Known;
use crate::{ApiClient, ApiError, ServingCertificate};

/// A manager exits once it has failed to renew its leader's Lease for 10 s.
const LEADERSHIP: Duration = Duration::from_secs(15);

/// When this returns, no provider in the cluster can act, and no write waits for their webhooks.
pub async fn suspend(api: &ApiClient) -> Result<(), ApiError> {
    for provider in &PROVIDERS {
        scale(api, provider, |_| 0).await?;
        select(api, provider, |_| nothing()).await?;
    }
    join_all(PROVIDERS.iter().map(|it| until_stopped(api, it))).await;
    Ok(())
}

pub async fn resume(api: &ApiClient) -> Result<(), ApiError> {
    for provider in &PROVIDERS {
        let restore = |now: &Value| {
            if *now == nothing() {
                json!({})
            } else {
                now.clone()
            }
        };
        select(api, provider, restore).await?;
        scale(api, provider, |now| now.max(1)).await?;
    }
    until_running(api).await;
    Ok(())
}

/// Our controllers do not start without a certificate, though nothing calls their webhooks.
pub fn unused_certificate() -> Result<ServingCertificate, ProviderError> {
    let made = rcgen::generate_simple_self_signed([])?;
    Ok(ServingCertificate {
        certificate: made.cert.pem(),
        key: made.signing_key.serialize_pem(),
    })
}

/// A selector that no object matches. Unlike a deleted webhook, it can be undone without a record.
fn nothing() -> Value {
    json!({"matchLabels": {"capo-boot.suspended-for-repair": "true"}})
}

async fn scale(
    api: &ApiClient,
    provider: &Provider,
    replicas: impl Fn(u64) -> u64,
) -> Result<(), ApiError> {
    api.edit_all(
        Known::Deployment,
        &inventory::selector(provider),
        |deployment| {
            let now = deployment["spec"]["replicas"].as_u64().unwrap_or(1);
            machinery::patch::merge(deployment, &json!({"spec": {"replicas": replicas(now)}}));
        },
    )
    .await
}

async fn select(
    api: &ApiClient,
    provider: &Provider,
    objects: impl Fn(&Value) -> Value,
) -> Result<(), ApiError> {
    for kind in WEBHOOK_KINDS {
        api.edit_all(kind, &inventory::selector(provider), |configuration| {
            let webhooks = configuration
                .get_mut("webhooks")
                .and_then(Value::as_array_mut);
            for webhook in webhooks.into_iter().flatten().filter(|it| it.is_object()) {
                webhook["objectSelector"] = objects(&webhook["objectSelector"]);
            }
        })
        .await?;
    }
    Ok(())
}

/// A pod on a dead node never finishes terminating, and one on a cut-off node may still run.
/// So where pods remain, the proof is that nobody renews the leadership.
async fn until_stopped(api: &ApiClient, provider: &Provider) {
    let (namespace, selector) = (Some(provider.namespace), inventory::selector(provider));
    let pods = || Scope::labelled(Known::Pod, namespace, &selector);
    let awaited = || format!("the pods in {} to stop", provider.namespace);
    api.until(&[pods()], |snapshot| {
        let mut pods = snapshot.all(Known::Pod);
        let has_ended = |phase: &Value| *phase == "Failed" || *phase == "Succeeded";
        let are_ending = pods.all(|pod| {
            pod.metadata.deletion_timestamp.is_some() || has_ended(&pod.data["status"]["phase"])
        });
        are_ending.then_some(()).ok_or_else(awaited)
    })
    .await;

    let scopes = [pods(), Scope::all(Known::Lease, namespace)];
    let leases =
        |snapshot: &Snapshot| Vec::from_iter(snapshot.all(Known::Lease).map(|it| it.data.clone()));
    let mut seen = api.until(&scopes, |snapshot| Ok(leases(snapshot))).await;
    loop {
        let renewed = api.until(&scopes, |snapshot| match snapshot.all(Known::Pod).next() {
            None => Ok(None),
            Some(_) if leases(snapshot) == seen => Err(awaited()),
            Some(_) => Ok(Some(leases(snapshot))),
        });
        match timeout(LEADERSHIP, renewed).await {
            Ok(Some(now)) => seen = now,
            Ok(None) => return,
            // Silence proves nothing unless the API would have told us.
            Err(_) if api.until(&scopes, |it| Ok(leases(it))).await == seen => return,
            Err(_) => {}
        }
    }
}
