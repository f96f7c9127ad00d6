//! Brings the providers in a cluster up to the embedded ones, and never back.

use embedded::{PROVIDERS, Provider};
use kube::ResourceExt;
use kube::api::ListParams;
use semver::Version;

use super::cluster::{Fit, prepare};
use super::{ProviderError, inventory, until_running};
use crate::object::{Known, text};
use crate::{ApiClient, ApiError};

/// Cluster API supports upgrades across no more minor versions than this.
const LONGEST_STEP: u64 = 3;

/// A provider that the cluster has in another version than ours.
pub struct Stranger {
    pub provider: &'static Provider,
    pub version: String,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Older,
    /// Beyond one upgrade.
    TooOld,
    /// Or of a version that cannot be compared.
    Newer,
}

/// By clusterctl's inventory.
pub async fn strangers(api: &ApiClient) -> Result<Vec<Stranger>, ApiError> {
    let entries = api
        .list(&Known::Provider.resource(), &ListParams::default())
        .await?;
    let stranger = |provider: &'static Provider| {
        let entry = entries.iter().find(|it| it.name_any() == provider.name)?;
        let version = text(&entry.data, "/version")?;
        Some(Stranger {
            provider,
            version: version.to_owned(),
            standing: standing(version, provider.version)?,
        })
    };
    Ok(PROVIDERS.iter().filter_map(stranger).collect())
}

/// Those of our own version that were fitted to other settings of the site. [`upgrade`] mends them.
pub async fn misfits(api: &ApiClient, fit: &Fit) -> Result<Vec<Stranger>, ApiError> {
    let (strangers, params) = (
        strangers(api).await?,
        ListParams::default().labels(inventory::PROVIDER_LABEL),
    );
    let deployments = api.list(&Known::Deployment.resource(), &params).await?;
    let is_misfit = |provider: &&Provider| {
        let mut own = deployments
            .iter()
            .filter(|it| it.metadata.namespace.as_deref() == Some(provider.namespace));
        strangers.iter().all(|it| it.provider != *provider) && own.any(|it| !fit.is_that_of(it))
    };
    let misfit = |provider: &'static Provider| Stranger {
        provider,
        version: provider.version.to_owned(),
        standing: Standing::Older,
    };
    Ok(PROVIDERS.iter().filter(is_misfit).map(misfit).collect())
}

fn standing(theirs: &str, ours: &str) -> Option<Standing> {
    let parse = |text: &str| text.trim_start_matches('v').parse::<Version>().ok();
    match parse(theirs).zip(parse(ours)) {
        Some((theirs, ours)) if theirs == ours => None,
        Some((theirs, ours)) if theirs < ours => {
            let is_near = theirs.major == ours.major && theirs.minor + LONGEST_STEP >= ours.minor;
            Some(if is_near {
                Standing::Older
            } else {
                Standing::TooOld
            })
        }
        _ => Some(Standing::Newer),
    }
}

/// The inventory is written last, so an upgrade that was cut short is found due again.
pub async fn upgrade(api: &ApiClient, older: &[Stranger], fit: &Fit) -> Result<(), ProviderError> {
    if older.is_empty() {
        return Ok(());
    }
    let mut workloads = Vec::new();
    for stranger in older {
        workloads.extend(fit.apply(stranger.provider, prepare(api, stranger.provider).await?));
    }
    api.apply_all(&workloads).await?;
    until_running(api).await;
    for stranger in older {
        api.apply(&inventory::entry(stranger.provider)).await?;
    }
    Ok(())
}

/// Upgrades only the CRDs, which our own controllers need to work on the cluster's objects.
pub async fn prepare_for_ours(api: &ApiClient, older: &[Stranger]) -> Result<(), ProviderError> {
    for stranger in older {
        prepare(api, stranger.provider).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_version_within_reach_below_ours_is_upgraded() {
        for (theirs, expected) in [
            ("v1.14.2", None),
            ("v1.14.1", Some(Standing::Older)),
            ("v1.11.0", Some(Standing::Older)),
            ("v1.10.9", Some(Standing::TooOld)),
            ("v1.14.10", Some(Standing::Newer)),
            ("nightly", Some(Standing::Newer)),
        ] {
            assert_eq!(standing(theirs, "v1.14.2"), expected, "{theirs}");
        }
    }
}
