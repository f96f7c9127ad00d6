use std::io;
use std::process::ExitCode;

use workflow::Failure;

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
    #[error("there is no terminal to ask at, so nothing was deleted; pass --yes")]
    NobodyToAsk,
    #[error("the answer was not yes, so nothing was deleted")]
    Declined,
    #[error(transparent)]
    Input(#[from] config::Error),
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
}

impl Error {
    pub(super) fn failure(&self) -> Failure {
        match self {
            Self::Workflow(error) | Self::Up(error) | Self::Down(error) => error.failure(),
            Self::Input(_) | Self::NobodyToAsk | Self::Declined => Failure::BadInput,
            _ => Failure::Resumable,
        }
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self.failure() {
            Failure::Resumable => 1,
            Failure::BadInput => 2,
            Failure::Interrupted => 130,
        })
    }

    pub(super) fn hint(&self) -> Option<&'static str> {
        if matches!(self, Self::Down(_) | Self::Left(_) | Self::Unproven(_))
            && self.failure() != Failure::BadInput
        {
            return Some("the same command carries on from here");
        }
        let resumes = matches!(self, Self::Up(_)) && self.failure() != Failure::BadInput;
        resumes.then_some(
            "the state is kept, and the same command carries on from here; \
             the controllers' logs are in the directory's .capo-boot/logs",
        )
    }
}
