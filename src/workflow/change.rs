//! How a change to a running cluster is shown, agreed to or refused.

pub use capi::change::Risk;
use futures::future::LocalBoxFuture;
use serde::Serialize;

/// Shown the changes before any is made. An error ends the run.
pub type Review = Box<dyn Fn(Vec<Change>) -> LocalBoxFuture<'static, Result<(), Withheld>>>;

/// Why the user's consent was not given.
pub type Withheld = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub action: Action,
    /// An object's kind, or `Addon`, `Provider` or `Certificate`.
    pub kind: String,
    pub name: String,
    pub details: Vec<String>,
    pub risk: Option<Risk>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Add,
    Change,
    Remove,
}

impl Change {
    pub(crate) fn new(action: Action, kind: &str, name: &str) -> Self {
        Self {
            action,
            kind: kind.to_owned(),
            name: name.to_owned(),
            details: Vec::new(),
            risk: None,
        }
    }

    pub(crate) fn of_addon(action: Action, name: &str) -> Self {
        Self::new(action, "Addon", name)
    }

    pub(crate) fn with_detail(mut self, detail: String) -> Self {
        self.details.push(detail);
        self
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("{origin}")]
    Edit {
        origin: String,
        source: Box<capi::change::Reason>,
    },
    #[error(transparent)]
    Consent(Withheld),
    #[error(
        "the Cluster is paused, so no change would take effect; set its spec.paused to false, or \
         finish the `up` that is handing it over"
    )]
    Paused,
    #[error("the cluster was changed while the plan was shown; run the same command again")]
    Overtaken,
    #[error(
        "the Secret {0}, with the key that etcd is encrypted with, is gone from the cluster, and \
         a new key could read nothing; put auth/recovery.yaml back, or the Secret into manifests/"
    )]
    KeyLost(String),
    #[error(
        "the cluster has {provider} {found}, and this capo-boot's controllers ({ours}) cannot \
         stand in for those; repair it with a capo-boot that is nearer to them"
    )]
    OtherProviders {
        provider: &'static str,
        found: String,
        ours: &'static str,
    },
    #[error(
        "{0} is for a cluster that manages itself, and this directory has none; `up` without it \
         creates or finishes one, and --kubeconfig reaches one that another checkout made"
    )]
    NotHandedOver(&'static str),
}
