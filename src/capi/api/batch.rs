//! Applying a set of objects that depend on each other.

use std::time::Duration;

use futures::stream::{FuturesUnordered, TryStreamExt};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use super::{ApiClient, ApiError};

/// An object may be waiting for a later one: for its webhook's pod, or for the CNI that pod needs.
const TURN: Duration = Duration::from_secs(2);
/// Long enough for an operator to start and define a kind. Discovery cannot be watched.
const NEW_KIND_PATIENCE: Duration = Duration::from_secs(180);
const NEW_KIND_PAUSE: Duration = Duration::from_millis(250);

impl ApiClient {
    /// Applies Namespaces and CRDs first, then the rest in the order given. An object that has to
    /// wait keeps trying while the others go ahead.
    pub async fn apply_all(&self, objects: &[Value]) -> Result<(), ApiError> {
        let (foundations, rest): (Vec<&Value>, Vec<&Value>) = objects.iter().partition(|object| {
            object["kind"] == "Namespace" || object["kind"] == "CustomResourceDefinition"
        });
        for object in foundations {
            self.apply(object).await?;
        }
        let mut pending = FuturesUnordered::new();
        for object in rest {
            pending.push(self.apply_once_served(object));
            if let Ok(applied) = timeout(TURN, pending.try_next()).await {
                applied?;
            }
        }
        pending.try_collect().await
    }

    async fn apply_once_served(&self, object: &Value) -> Result<(), ApiError> {
        let deadline = Instant::now() + NEW_KIND_PATIENCE;
        loop {
            match self.apply(object).await {
                Err(ApiError::UnknownKind { kind, api_version }) if Instant::now() < deadline => {
                    (self.report)(format!("the kind {kind} of {api_version} to be served"));
                    sleep(NEW_KIND_PAUSE).await;
                }
                applied => return applied,
            }
        }
    }
}
