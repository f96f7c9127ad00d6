//! The ways into a cluster that manages itself: the user's kubeconfig, or the files of `auth/`.

use std::os::unix::fs::MetadataExt;

use capi::{ApiClient, ApiError, Egress, Lease, Report, kubeconfig};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use crate::Error;
use crate::directory::{Auth, Directory};
use crate::record::{Record, Stage};
use crate::recovery::Recovery;

const RENEWAL_MARGIN: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Debug, thiserror::Error)]
pub enum NoAccess {
    #[error(
        "auth/ has neither a valid kubeconfig nor recovery.yaml, from which to issue one; \
         restore recovery.yaml, or pass --kubeconfig"
    )]
    NoKeys,
    #[error("the cluster does not accept this kubeconfig")]
    Rejected(#[source] ApiError),
    #[error(
        "the cluster at {0} has no record of capo-boot's: another tool made it, or its first `up` \
         has not handed it over yet"
    )]
    NoRecord(String),
    #[error(
        "the cluster does not answer, so its record cannot be had; `capo-boot list` shows its ID, \
         for `capo-boot down --id`"
    )]
    Silent,
    #[error("the kubeconfig leads to the installation {found}, but this directory's is {recorded}")]
    OtherInstallation { recorded: String, found: String },
}

/// A connection to a cluster, with the record that it keeps.
pub(crate) struct Access {
    pub(crate) api: ApiClient,
    pub(crate) kubeconfig: String,
    pub(crate) record: Record,
}

impl Access {
    /// `recorded` is DIR's own record, which must be of the same installation.
    pub(crate) async fn open(
        kubeconfig: String,
        recorded: Option<&Record>,
        egress: &Egress,
        report: Report,
    ) -> Result<Self, Error> {
        let api = ApiClient::new(&kubeconfig, egress, report).map_err(NoAccess::Rejected)?;
        let copy = match Record::from_cluster(&api).await {
            Err(Error::Api(error)) => return Err(NoAccess::Rejected(error).into()),
            copy => copy?,
        };
        let mut record = copy.ok_or_else(|| NoAccess::NoRecord(api.url().to_owned()))?;
        // Whatever was left to do locally is the business of the directory that made the cluster.
        record.stage = Stage::Retired;
        if let Some(recorded) = recorded {
            require_same(&recorded.id, &record)?;
        }
        Ok(Self {
            api,
            kubeconfig,
            record,
        })
    }
}

pub(crate) fn require_same(id: &str, copy: &Record) -> Result<(), NoAccess> {
    match id == copy.id {
        true => Ok(()),
        false => Err(NoAccess::OtherInstallation {
            recorded: id.to_owned(),
            found: copy.id.clone(),
        }),
    }
}

pub(crate) enum Admin {
    Kept(String),
    /// In place of one that is lost, or near or past its end. It has not been written yet.
    Issued(String),
}

impl Admin {
    /// Writes nothing.
    pub(crate) fn find(directory: &Directory, record: &Record) -> Result<Self, Error> {
        let exists = directory.path(Auth::Kubeconfig).exists();
        let kept = exists
            .then(|| directory.read(Auth::Kubeconfig))
            .transpose()?;
        let expiry = kept.as_deref().and_then(kubeconfig::expiry);
        let lasts = |span| expiry.is_none_or(|end| end.duration_since(Timestamp::now()) > span);
        if let Some(kept) = kept.as_ref().filter(|_| lasts(RENEWAL_MARGIN)) {
            return Ok(Self::Kept(kept.clone()));
        }
        match (Recovery::read(directory, record)?, kept) {
            (Some(recovery), _) => Ok(Self::Issued(recovery.admin_kubeconfig()?)),
            (None, Some(kept)) if lasts(SignedDuration::ZERO) => Ok(Self::Kept(kept)),
            (None, _) => Err(NoAccess::NoKeys.into()),
        }
    }

    pub(crate) fn into_text(self) -> String {
        let (Self::Kept(text) | Self::Issued(text)) = self;
        text
    }
}

/// The holder is this very checkout, so that a run takes over at once from one that was killed in
/// it. The directory's lock keeps out a live one. Another machine may have the same path.
pub(crate) fn lease(directory: &Directory) -> Lease {
    let folder = directory.logs().metadata().ok();
    let birth = folder.and_then(|it| Some((it.dev(), it.ino(), it.created().ok()?)));
    let identity = match birth {
        Some(birth) => format!("{:?} {birth:?}", directory.place()),
        None => uuid::Uuid::new_v4().to_string(),
    };
    let digest = Sha256::digest(identity);
    Lease::new(format!("checkout-{:.16}", hex::encode(digest)))
}
