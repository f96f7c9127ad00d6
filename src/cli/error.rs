use std::error::Error as _;
use std::io;

use workflow::Failure;
use workflow::check::Finding;
use workflow::watch::Stall;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Workflow(#[from] workflow::Error),
    /// An error of `up`, which can be run again.
    #[error(transparent)]
    Up(workflow::Error),
    /// An error of `down`, which can be run again.
    #[error(transparent)]
    Down(workflow::Error),
    #[error("some of the cluster's resources are left:{0}")]
    Left(String),
    #[error(
        "{0} refused these credentials, so some of the cluster's resources may be left there; \
         the record is kept, for credentials that are let in"
    )]
    Unproven(String),
    #[error("there is no terminal to ask at, so nothing was changed; pass --yes")]
    NobodyToAsk,
    #[error(
        "OpenShift has no bundle: mirror its release with oc-mirror, and set imageDigestSources"
    )]
    NoBundleForOpenShift,
    #[error("the answer was not yes, so nothing was changed")]
    Declined,
    #[error(transparent)]
    Input(#[from] config::Error),
    #[error(transparent)]
    Inspect(#[from] workflow::inspect::Error),
    #[error(transparent)]
    Simulator(#[from] rehearsal::Error),
    #[error("cannot write the rehearsal's temporary files")]
    Scratch(#[source] io::Error),
    #[error("the rehearsal cannot finish: {0}")]
    Stalled(String),
    #[error("cannot set up the process")]
    Runtime(#[source] io::Error),
    #[error("cannot write to standard output")]
    Output(#[source] io::Error),
    #[error("cannot write the manual pages")]
    Manual(#[source] io::Error),
}

impl Error {
    pub(super) fn failure(&self) -> Failure {
        match self {
            Self::Workflow(error) | Self::Up(error) | Self::Down(error) => error.failure(),
            Self::Inspect(error) => error.failure(),
            Self::Input(_) | Self::NobodyToAsk | Self::Declined | Self::NoBundleForOpenShift => {
                Failure::BadInput
            }
            _ => Failure::Resumable,
        }
    }

    pub(super) fn exit_code(&self) -> u8 {
        match self.failure() {
            Failure::Resumable => 1,
            Failure::BadInput => 2,
            Failure::Interrupted => 130,
        }
    }

    /// With all its causes.
    pub(super) fn message(&self) -> String {
        let causes = std::iter::successors(self.source(), |&cause| cause.source());
        causes.fold(self.to_string(), |text, cause| format!("{text}: {cause}"))
    }

    /// The stall that ended the run, if one did.
    pub(super) fn stall(&self) -> Option<Stall> {
        let (Self::Workflow(error) | Self::Up(error)) = self else {
            return None;
        };
        match error {
            workflow::Error::Stalled(stall) => Some(Stall::clone(stall)),
            workflow::Error::ServerFailed { name, cause } => Some(Stall::of_server(name, cause)),
            _ => None,
        }
    }

    /// Whether the user or the clock ended a wait.
    pub(super) fn is_giving_up(&self) -> bool {
        use workflow::Error::{Interrupted, Timeout};
        matches!(self, Self::Up(Timeout(..) | Interrupted))
    }

    /// What the checks found, if they ended the run.
    pub(super) fn findings(&self) -> Option<&[Finding]> {
        let (Self::Workflow(error) | Self::Up(error)) = self else {
            return None;
        };
        match error {
            workflow::Error::Check(failed) => Some(&failed.0.findings),
            _ => None,
        }
    }

    pub(super) fn hints(&self) -> Vec<String> {
        let resuming = match self {
            _ if self.failure() == Failure::BadInput => None,
            Self::Down(_) | Self::Left(_) | Self::Unproven(_) => {
                Some("the same command carries on from here")
            }
            Self::Up(_) => Some(
                "the state is kept, and the same command carries on from here; \
                 `capo-boot status DIR` and `capo-boot gather DIR` show more",
            ),
            _ => None,
        };
        let next = self.stall().map(|stall| stall.next);
        next.into_iter().chain(resuming.map(Into::into)).collect()
    }
}
