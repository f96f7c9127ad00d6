use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] config::Error),
    #[error(transparent)]
    Check(#[from] crate::check::Failed),
    #[error(transparent)]
    Stalled(#[from] Box<crate::watch::Stall>),
    #[error(transparent)]
    Image(#[from] crate::machine_image::Failed),
    #[error(transparent)]
    OpenShift(#[from] crate::openshift::Error),
    #[error(transparent)]
    Supply(#[from] crate::supply::SupplyError),
    #[error(transparent)]
    Delivery(#[from] capi::delivery::DeliveryError),
    #[error("cannot set up a temporary file or socket")]
    Scratch(#[source] io::Error),
    #[error(transparent)]
    Misplaced(#[from] crate::directory::Misplaced),
    #[error(transparent)]
    Refused(#[from] crate::change::Refused),
    #[error(transparent)]
    NoAccess(#[from] crate::access::NoAccess),
    #[error(transparent)]
    Recovery(#[from] crate::recovery::Unusable),
    #[error(transparent)]
    Kubeconfig(#[from] capi::kubeconfig::Error),
    #[error(transparent)]
    Lease(#[from] capi::LeaseError),
    #[error("{origin}")]
    Rejected {
        origin: String,
        source: capi::ApiError,
    },
    #[error(
        "{origin}: this cannot be changed once it is applied; undo the edit, or run \
         `capo-boot down` and start again"
    )]
    Immutable {
        origin: String,
        source: capi::ApiError,
    },
    #[error("another capo-boot is working on {}", .0.display())]
    Busy(PathBuf),
    #[error(
        "this directory belongs to the {field} {recorded:?}, but this run would use {found:?}; \
         use what it was first run with, or for a new cluster a new directory (with `store:`, \
         a new prefix too)"
    )]
    Binding {
        field: &'static str,
        recorded: String,
        found: String,
    },
    #[error(
        "the project already holds resources with this cluster's names, which the controllers \
         would take over; if they are this cluster's, made from another checkout, pass \
         --kubeconfig; otherwise give the cluster another name, or remove them:{}",
        listed(.0)
    )]
    Namesakes(Vec<String>),
    #[error(
        "since the last run, something else has taken this cluster's names, and the controllers \
         would take it over; remove it, or run `capo-boot down` and start under another name:{}",
        listed(.0)
    )]
    Contested(Vec<String>),
    #[error(
        "a floating IP needs exactly one external network, and {} match; name one with \
         clusterNetworking.externalNetworkId, or spec.externalNetwork of the OpenStackCluster{}",
        .0.len(),
        listed(.0)
    )]
    ExternalNetwork(Vec<String>),
    #[error("`capo-boot down` has begun to remove this cluster; run it again to finish that first")]
    Deleting,
    #[error(
        "the cluster manages other Clusters, which nothing would manage afterwards; move or \
         delete them, or pass --orphan-clusters:{}",
        listed(.0)
    )]
    OtherClusters(Vec<String>),
    #[error(
        "the cluster's API is alive, but does not tell this kubeconfig whether it manages other \
         Clusters; pass a working one with --kubeconfig, or pass --orphan-clusters"
    )]
    CensusRefused(#[source] Arc<capi::ApiError>),
    #[error(
        "this directory has the record of the cluster {0}, but may be a copy that is meant for \
         another; to remove {0}, pass --name {0}. Its files cannot tell"
    )]
    Unconfirmed(String, #[source] config::Error),
    #[error("{0:?} is no installation's ID; `capo-boot list` shows them")]
    NoId(String),
    #[error("the record has format {0}, which only a newer capo-boot can read")]
    NewerRecord(u64),
    #[error("the record is damaged")]
    DamagedRecord(#[source] serde_json::Error),
    #[error("cannot {action} {}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("the server {name} could not be created: {cause}")]
    ServerFailed { name: String, cause: String },
    #[error("cannot install the add-on {name}")]
    Addon {
        name: String,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    #[error("cannot remove the add-on {name}")]
    AddonRemoval {
        name: String,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    #[error("the Secret {0}, which Cluster API makes for every cluster, is missing")]
    MissingSecret(String),
    #[error(transparent)]
    OtherServer(#[from] capi::readiness::OtherServer),
    #[error(
        "the cluster's controllers have replaced or removed servers since they took over; if that \
         is as it should be, run the same command again:{}",
        listed(.0)
    )]
    VanishedServers(Vec<String>),
    #[error("gave up after {}, while waiting for:{}", humantime::format_duration(*.0), listed(.1))]
    Timeout(Duration, Vec<String>),
    /// Bad input that only showed once the cloud may have been changed.
    #[error(transparent)]
    Midway(Box<Error>),
    #[error("interrupted")]
    Interrupted,

    #[error(transparent)]
    Api(#[from] capi::ApiError),
    #[error(transparent)]
    Cloud(#[from] openstack::Error),
    #[error(transparent)]
    Controllers(#[from] capi::SupervisorError),
    #[error("the pivot failed")]
    Pivot(#[from] capi::pivot::PivotError),
    #[error("cannot install the providers")]
    Providers(#[from] capi::providers::ProviderError),
    #[error("the local API server failed")]
    Server(#[from] apiserver::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("cannot write YAML")]
    Yaml(#[from] machinery::yaml::Error),
}

/// What an error means for the person who ran the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Nothing was changed, and the input has to be.
    BadInput,
    /// The same command carries on from where this one stopped.
    Resumable,
    Interrupted,
}

impl Error {
    /// For an error that came after a change, and so must not say that nothing was changed.
    pub(crate) fn midway(self) -> Self {
        match self.failure() {
            Failure::BadInput => Self::Midway(Box::new(self)),
            _ => self,
        }
    }

    pub fn failure(&self) -> Failure {
        match self {
            Self::Input(_)
            | Self::Check(_)
            | Self::Refused(_)
            | Self::NoAccess(_)
            | Self::Recovery(_)
            | Self::Kubeconfig(_)
            | Self::Lease(capi::LeaseError::Held(_))
            | Self::Rejected { .. }
            | Self::Busy(_)
            | Self::Misplaced(_)
            | Self::Binding { .. }
            | Self::Namesakes(_)
            | Self::Contested(_)
            | Self::ExternalNetwork(_)
            | Self::Deleting
            | Self::OtherClusters(_)
            | Self::CensusRefused(_)
            | Self::Unconfirmed(..)
            | Self::NoId(_)
            | Self::NewerRecord(_) => Failure::BadInput,
            Self::Cloud(error) if error.is_bad_input() => Failure::BadInput,
            Self::Image(error) if error.is_bad_input() => Failure::BadInput,
            Self::OpenShift(error) if error.is_bad_input() => Failure::BadInput,
            Self::Supply(error) if error.is_bad_input() => Failure::BadInput,
            Self::Store(error) if error.is_refusal() => Failure::BadInput,
            Self::Interrupted => Failure::Interrupted,
            _ => Failure::Resumable,
        }
    }
}

fn listed(lines: &[String]) -> String {
    lines.iter().flat_map(|line| ["\n  ", line]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_input_after_a_change_is_resumable_and_reads_the_same() {
        let rejected = Error::Cloud(openstack::Error::Rejected {
            url: "https://keystone.example.org/v3".to_owned(),
            credentials: "a revoked credential".to_owned(),
            advice: "check it",
        });
        assert_eq!(rejected.failure(), Failure::BadInput);
        let message = rejected.to_string();
        let midway = rejected.midway();
        assert_eq!(midway.failure(), Failure::Resumable);
        assert_eq!(midway.to_string(), message);
        assert_eq!(Error::Interrupted.midway().failure(), Failure::Interrupted);
    }
}
