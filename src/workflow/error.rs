use std::io;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] config::Error),
    #[error("{origin}")]
    Rejected {
        origin: String,
        source: capi::ApiError,
    },
    #[error("another capo-boot is working on {}", .0.display())]
    Busy(PathBuf),
    #[error(
        "this directory belongs to the {field} {recorded:?}, but this run would use {found:?}; \
         use what it was first run with, or a new directory for a new cluster"
    )]
    Binding {
        field: &'static str,
        recorded: String,
        found: String,
    },
    #[error(
        "the project already holds resources with this cluster's names, which the controllers \
         would take over; give the cluster another name, or remove them:{}",
        listed(.0)
    )]
    Namesakes(Vec<String>),
    #[error(
        "a floating IP needs exactly one external network, and {} match; name one with \
         clusterNetworking.externalNetworkId, or spec.externalNetwork of the OpenStackCluster{}",
        .0.len(),
        listed(.0)
    )]
    ExternalNetwork(Vec<String>),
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
    #[error("the Secret {0}, which Cluster API makes for every cluster, is missing")]
    MissingSecret(String),
    #[error(
        "the cluster's controllers report the server {found} for {name}, which was {recorded} \
         before the pivot"
    )]
    OtherServer {
        name: String,
        recorded: String,
        found: String,
    },
    #[error("gave up after {}, while waiting for:{}", humantime::format_duration(*.0), listed(.1))]
    Timeout(Duration, Vec<String>),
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
    pub fn failure(&self) -> Failure {
        match self {
            Self::Input(_)
            | Self::Rejected { .. }
            | Self::Busy(_)
            | Self::Binding { .. }
            | Self::Namesakes(_)
            | Self::ExternalNetwork(_)
            | Self::NewerRecord(_) => Failure::BadInput,
            Self::Cloud(error) if error.is_bad_input() => Failure::BadInput,
            Self::Interrupted => Failure::Interrupted,
            _ => Failure::Resumable,
        }
    }
}

fn listed(lines: &[String]) -> String {
    lines.iter().flat_map(|line| ["\n  ", line]).collect()
}
