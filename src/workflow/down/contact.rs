//! What `down` has to do with the cluster's API, if that still answers.

use std::sync::Arc;
use std::time::Duration;

use capi::{ApiClient, ApiError, Egress, LeaseError, census};
use openstack::{Inventory, ResourceKind};
use tokio::time::timeout;

use super::state::State;
use crate::access::{self, Access, Admin, NoAccess};
use crate::directory::Auth;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::{Error, Step};

/// A dead cluster is a usual reason for `down`, and must not hold it up.
const PATIENCE: Duration = Duration::from_secs(4);
/// For what `down` cannot do without, and for another run's Lease to run out.
const LONG_PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Contact {
    /// There is no API to ask.
    Needless,
    Failed(String),
    Refused(Arc<ApiError>),
    Made {
        api: ApiClient,
        other_clusters: Vec<String>,
    },
}

impl Contact {
    pub(super) async fn make(state: &State, inventory: &Inventory) -> Result<Self, Error> {
        // Before the pivot, only the directory that ran `up` has the kubeconfig.
        let ran_here = state
            .record()
            .is_some_and(|record| record.directory == state.directory.place());
        let never_answered = state.stage() == Stage::Creating
            && !state.directory.path(Auth::Kubeconfig).exists()
            && (ran_here || !state.directory.has_shared_store());
        // OpenShift has no record of ours, and manages no Clusters for us.
        if never_answered || openstack::is_infra_id(state.id()) || !has_servers(inventory) {
            return Ok(Self::Needless);
        }
        // Who passes a kubeconfig expects the cluster to answer.
        let patience = match state.kubeconfig {
            Some(_) => LONG_PATIENCE,
            None => PATIENCE,
        };
        Ok(match timeout(patience, Self::ask(state)).await {
            Ok(Ok(made)) => made,
            Ok(Err(error @ Error::NoAccess(NoAccess::OtherInstallation { .. }))) => {
                return Err(error);
            }
            Ok(Err(Error::Api(refusal @ ApiError::Refused { .. }))) => {
                Self::Refused(refusal.into())
            }
            Ok(Err(error)) => Self::Failed(error.to_string()),
            Err(_) => Self::Failed("its API does not answer".to_owned()),
        })
    }

    async fn ask(state: &State) -> Result<Self, Error> {
        let kubeconfig = match (&state.kubeconfig, state.record()) {
            (Some(given), _) => given.clone(),
            (None, Some(record)) => Admin::find(&state.directory, record)?.into_text(),
            (None, None) => state.directory.read(Auth::Kubeconfig)?,
        };
        let api = ApiClient::new(&kubeconfig, &state.egress, Arc::new(drop))?;
        if let Some(copy) = Record::from_cluster(&api).await? {
            access::require_same(state.id(), &copy)?;
        }
        let other_clusters = census::other_clusters(&api, &state.cluster()).await?;
        Ok(Self::Made {
            api,
            other_clusters,
        })
    }

    /// It is never renewed or released, since the API is among the first things to go.
    pub(super) async fn take_lease(&self, state: &State, progress: &Progress) -> Result<(), Error> {
        let Self::Made { api, .. } = self else {
            return Ok(());
        };
        let (api, lease) = (
            api.reporting(progress.report(Step::Plan)),
            access::lease(&state.directory),
        );
        match timeout(LONG_PATIENCE, lease.take(&api)).await {
            Ok(Err(held @ LeaseError::Held(_))) => Err(held.into()),
            _ => Ok(()),
        }
    }
}

/// For a directory that has none.
pub(super) async fn record(
    kubeconfig: &str,
    egress: &Egress,
    progress: &Progress,
) -> Result<Record, Error> {
    let report = progress.report(Step::Plan);
    let access = timeout(
        LONG_PATIENCE,
        Access::open(kubeconfig.to_owned(), None, egress, report),
    );
    Ok(access.await.map_err(|_| NoAccess::Silent)??.record)
}

pub(super) fn has_servers(inventory: &Inventory) -> bool {
    let mut doomed = inventory.delete.iter();
    doomed.any(|entry| entry.resource.kind == ResourceKind::Server)
}
