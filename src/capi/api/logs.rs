//! Reads that serve a person who is looking for a fault.

use std::error::Error;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::{DynamicObject, ListParams, LogParams};
use tokio::time::timeout;

use super::{ApiClient, ApiError};
use crate::object::Known;

/// Longer than it takes to give up on a connection, which says more than silence does.
const PROBE_TIMEOUT: Duration = Duration::from_secs(7);

impl ApiClient {
    /// Asks once, and says why there was no answer.
    pub async fn probe(&self) -> Result<(), String> {
        let namespaces = self.api(&Known::Namespace.resource(), None);
        match timeout(PROBE_TIMEOUT, namespaces.get_opt("kube-system")).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(kube::Error::Api(status))) => {
                Err(format!("it answers {}: {}", status.code, status.message))
            }
            Ok(Err(error)) => {
                let error: &dyn Error = &error;
                let causes = std::iter::successors(Some(error), |&error| error.source());
                Err(causes.last().unwrap_or(error).to_string())
            }
            Err(_) => Err("no answer came in time".to_owned()),
        }
    }

    /// The last lines of a container's log, or with `previous` those of its last run. It asks
    /// once, because a kubelet that cannot be reached looks like a passing failure.
    pub async fn pod_log(
        &self,
        (namespace, pod): (&str, &str),
        container: &str,
        previous: bool,
        lines: u16,
    ) -> Result<String, ApiError> {
        let params = LogParams {
            container: Some(container.to_owned()),
            previous,
            tail_lines: Some(lines.into()),
            ..LogParams::default()
        };
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), namespace);
        let log = pods.logs(pod, &params).await;
        log.map_err(|error| ApiError::Request {
            what: format!("the log of {pod}"),
            source: Box::new(error),
        })
    }

    /// A server that lacks the kind has none.
    pub(crate) async fn list_in(
        &self,
        kind: Known,
        namespace: Option<&str>,
    ) -> Result<Vec<DynamicObject>, ApiError> {
        let resource = kind.resource();
        let (api, params) = (self.api(&resource, namespace), ListParams::default());
        match self.retrying(&resource.plural, || api.list(&params)).await {
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            listed => Ok(listed?.items),
        }
    }
}
