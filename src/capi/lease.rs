//! A Lease in the cluster, which keeps runs from different checkouts apart.
//!
//! No clocks are compared: a holder counts as dead once it has been watched and has not renewed.

use std::time::Duration;

use jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::api::Scope;
use crate::object::{Known, text};
use crate::{ApiClient, ApiError};

const NAMESPACE: &str = "kube-system";
const NAME: &str = "capo-boot";
const DURATION: Duration = Duration::from_secs(20);
const RENEWAL_PAUSE: Duration = Duration::from_secs(3);
/// A connection to a control plane that is being replaced may hang, and a new one would work.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(5);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum LeaseError {
    #[error("another capo-boot has been working on this cluster since {0}")]
    Held(String),
    #[error("another capo-boot has taken over the cluster, while this one was out of touch")]
    Lost,
    #[error(transparent)]
    Api(#[from] ApiError),
}

pub struct Lease {
    holder: String,
    taken_in: watch::Sender<Option<ApiClient>>,
}

impl Lease {
    /// The caller vouches that no other live process goes by `holder`.
    pub fn new(holder: String) -> Self {
        Self {
            holder,
            taken_in: watch::Sender::new(None),
        }
    }

    /// Takes it only if someone holds it, so that a run with nothing to do writes nothing.
    pub async fn take_if_held(&self, api: &ApiClient) -> Result<(), LeaseError> {
        match read(api).await? {
            Some(_) => self.take(api).await,
            None => Ok(()),
        }
    }

    /// From here on, [`Self::keep`] must be polled.
    pub async fn take(&self, api: &ApiClient) -> Result<(), LeaseError> {
        while self.taken_in.borrow().is_none() {
            let found = read(api).await?;
            if let Some(theirs) = found.as_ref().filter(|it| !self.holds(it))
                && !is_abandoned(api, theirs).await?
            {
                continue;
            }
            let mut lease = DynamicObject::new(NAME, &Known::Lease.resource()).within(NAMESPACE);
            lease.metadata.resource_version = found.and_then(|it| it.metadata.resource_version);
            lease.data = json!({"spec": {
                "holderIdentity": self.holder,
                "leaseDurationSeconds": DURATION.as_secs(),
                "acquireTime": now(),
                "renewTime": now(),
            }});
            match api.put(&Known::Lease.resource(), &lease).await {
                Ok(_) => drop(self.taken_in.send_replace(Some(api.silent()))),
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Renews it once it is taken. Ends only if it is lost.
    pub async fn keep(&self) -> LeaseError {
        let mut taken_in = self.taken_in.subscribe();
        let taken = taken_in.wait_for(Option::is_some).await;
        let Some(api) = taken.ok().and_then(|api| api.clone()) else {
            return std::future::pending().await;
        };
        loop {
            sleep(RENEWAL_PAUSE).await;
            if let Ok(Err(error)) = timeout(RENEWAL_TIMEOUT, self.renew(&api)).await {
                return error;
            }
        }
    }

    async fn renew(&self, api: &ApiClient) -> Result<(), LeaseError> {
        let ours = read(api).await?.filter(|lease| self.holds(lease));
        let mut lease = ours.ok_or(LeaseError::Lost)?;
        lease.data["spec"]["renewTime"] = now().into();
        match api.put(&Known::Lease.resource(), &lease).await {
            // The next renewal finds out whose write came first.
            Err(error) if !error.is_conflict() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// If the cluster does not answer at once, the next run finds the Lease abandoned.
    pub async fn release(&self) {
        let Some(api) = self.taken_in.send_replace(None) else {
            return;
        };
        let release = async {
            match read(&api).await? {
                Some(lease) if self.holds(&lease) => {
                    api.delete(Known::Lease, NAMESPACE, NAME).await
                }
                _ => Ok(()),
            }
        };
        let _ = timeout(RELEASE_TIMEOUT, release).await;
    }

    fn holds(&self, lease: &DynamicObject) -> bool {
        lease.data["spec"]["holderIdentity"] == self.holder
    }
}

/// False if it was released meanwhile, and an error if it was renewed.
async fn is_abandoned(api: &ApiClient, theirs: &DynamicObject) -> Result<bool, LeaseError> {
    let scope = [Scope::named(Known::Lease, Some(NAMESPACE), NAME)];
    let renewed = api.until(&scope, |snapshot| {
        match snapshot.named(Known::Lease, NAME) {
            Some(now) if now.data == theirs.data => {
                Err("another run's Lease to run out".to_owned())
            }
            now => Ok(now.is_some()),
        }
    });
    match timeout(DURATION, renewed).await {
        Ok(true) => {
            let since = text(&theirs.data, "/spec/acquireTime").and_then(|it| it.parse().ok());
            let since = since.map(|time: Timestamp| format!("{time:.0}"));
            Err(LeaseError::Held(
                since.unwrap_or_else(|| "an unknown time".into()),
            ))
        }
        Ok(false) => Ok(false),
        Err(_) => Ok(true),
    }
}

async fn read(api: &ApiClient) -> Result<Option<DynamicObject>, ApiError> {
    api.get(&Known::Lease.resource(), Some(NAMESPACE), NAME)
        .await
}

fn now() -> String {
    format!("{:.6}", Timestamp::now())
}
