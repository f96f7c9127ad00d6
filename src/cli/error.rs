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
    #[error("cannot set up the process")]
    Runtime(#[source] io::Error),
    #[error("cannot write to standard output")]
    Output(#[source] io::Error),
}

impl Error {
    fn failure(&self) -> Failure {
        match self {
            Self::Workflow(error) | Self::Up(error) => error.failure(),
            Self::Runtime(_) | Self::Output(_) => Failure::Resumable,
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
        let resumes = matches!(self, Self::Up(_)) && self.failure() != Failure::BadInput;
        resumes.then_some(
            "the state is kept, and the same command carries on from here; \
             the controllers' logs are in the directory's .capo-boot/logs",
        )
    }
}
