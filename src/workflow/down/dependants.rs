//! The guard against removing a cluster that manages others, which nothing would manage then.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use capi::{ApiClient, ApiError, Egress, census};
use openstack::{Inventory, ResourceKind};
use tokio::time::timeout;

use super::state::State;
use crate::Error;
use crate::directory::Auth;
use crate::progress::Progress;
use crate::record::Stage;

/// A dead cluster is a usual reason for `down`, and must not hold it up.
const PATIENCE: Duration = Duration::from_secs(4);

/// `local` are the other Clusters in DIR's own store.
pub(super) async fn refuse_any(
    state: &State,
    local: Vec<String>,
    inventory: &Inventory,
    progress: &Progress,
) -> Result<(), Error> {
    let mut others = BTreeSet::from_iter(local);
    let never_answered =
        state.stage() == Stage::Creating && !state.directory.path(Auth::Kubeconfig).exists();
    if has_servers(inventory) && !never_answered {
        match timeout(PATIENCE, ask_the_cluster(state)).await {
            Ok(Ok(managed)) => others.extend(managed),
            Ok(Err(Error::Api(refusal @ ApiError::Refused { .. }))) => {
                return Err(Error::CensusRefused(refusal));
            }
            Ok(Err(error)) => warn(progress, &error.to_string()),
            Err(_) => warn(progress, "its API does not answer"),
        }
    }
    match others.is_empty() {
        true => Ok(()),
        false => Err(Error::OtherClusters(Vec::from_iter(others))),
    }
}

async fn ask_the_cluster(state: &State) -> Result<Vec<String>, Error> {
    let kubeconfig = state.directory.read(Auth::Kubeconfig)?;
    let api = ApiClient::new(&kubeconfig, &Egress::default(), Arc::new(drop))?;
    Ok(census::other_clusters(&api, &state.cluster()).await?)
}

pub(super) fn has_servers(inventory: &Inventory) -> bool {
    let mut doomed = inventory.delete.iter();
    doomed.any(|entry| entry.resource.kind == ResourceKind::Server)
}

pub(super) fn warn(progress: &Progress, cause: &str) {
    progress.warn(format!(
        "cannot tell whether the cluster manages other Clusters: {cause}"
    ));
}
