//! Applying a set of objects that depend on each other.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{ApiClient, ApiError};

/// How long after its CRD a kind may take to be served. Discovery cannot be watched.
const NEW_KIND_PATIENCE: Duration = Duration::from_secs(20);
const NEW_KIND_PAUSE: Duration = Duration::from_millis(250);

impl ApiClient {
    /// Applies Namespaces and CRDs first, then the rest in the order given.
    pub async fn apply_all(&self, objects: &[Value]) -> Result<(), ApiError> {
        let (foundations, rest): (Vec<&Value>, Vec<&Value>) = objects.iter().partition(|object| {
            object["kind"] == "Namespace" || object["kind"] == "CustomResourceDefinition"
        });
        for object in foundations.into_iter().chain(rest) {
            let deadline = Instant::now() + NEW_KIND_PATIENCE;
            loop {
                match self.apply(object).await {
                    Err(ApiError::UnknownKind { kind, .. }) if Instant::now() < deadline => {
                        (self.report)(format!("the kind {kind} to be served"));
                        sleep(NEW_KIND_PAUSE).await;
                    }
                    applied => break applied?,
                }
            }
        }
        Ok(())
    }
}
