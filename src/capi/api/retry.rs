//! Which failures pass by themselves. A new cluster's API comes and goes while its control plane
//! grows, and its webhooks answer a moment after their pods are ready.

use std::error::Error;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{ApiClient, ApiError};

pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(45);

impl ApiClient {
    pub(super) async fn retrying<T, F>(
        &self,
        what: &str,
        attempt: impl Fn() -> F,
    ) -> Result<T, ApiError>
    where
        F: Future<Output = Result<T, kube::Error>>,
    {
        let mut pause = FIRST_PAUSE;
        loop {
            match timeout(ANSWER_TIMEOUT, attempt()).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) if is_transient(&error) => self.report_trouble(&error),
                Ok(Err(kube::Error::Api(status))) => {
                    let what = what.to_owned();
                    return Err(ApiError::Refused { what, status });
                }
                Ok(Err(error)) => {
                    let (what, source) = (what.to_owned(), Box::new(error));
                    return Err(ApiError::Request { what, source });
                }
                Err(elapsed) => self.report_trouble(&elapsed),
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub(super) fn report_trouble(&self, error: &(dyn Error + 'static)) {
        let chain = std::iter::successors(Some(error), |&error| error.source());
        let cause = chain.last().unwrap_or(error);
        (self.report)(format!("{} to answer ({cause})", self.url));
    }
}

fn is_transient(error: &kube::Error) -> bool {
    match error {
        // kube-apiserver answers 500 to an applied object with a misspelt field.
        kube::Error::Api(status) if status.message.contains("typed patch object") => false,
        kube::Error::Api(status) => status.code == 429 || status.code >= 500,
        kube::Error::HyperError(_) | kube::Error::Service(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use kube::core::Status;

    use super::is_transient;

    fn answer(code: u16, message: &str) -> kube::Error {
        kube::Error::Api(Status::failure(message, "").with_code(code).boxed())
    }

    #[test]
    fn only_the_servers_own_trouble_is_retried() {
        assert!(is_transient(&answer(500, "failed calling webhook")));
        assert!(is_transient(&answer(429, "slow down")));
        assert!(!is_transient(&answer(422, "spec.replicas: Invalid value")));
        assert!(!is_transient(&answer(
            500,
            "failed to create typed patch object: .spec.replica: field not declared in schema"
        )));
    }
}
