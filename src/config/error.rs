//! What can be wrong with a directory.

use std::path::PathBuf;
use std::{fmt, io};

use serde_json::Value;

use crate::Origin;

/// How many faults one error shows.
const SHOWN_FAULTS: usize = 20;

/// Bad input. No variant quotes a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: io::Error },
    #[error("{}", listing(.0))]
    Invalid(Vec<Fault>),
    #[error(transparent)]
    Credentials(Box<openstack::CredentialsError>),
}

/// One mistake, displayed as `file:line: key: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub origin: Origin,
    pub message: String,
    /// For a value of the wrong type, the JSON Schema of a right one.
    pub(crate) wanted: Option<Box<Value>>,
}

impl Fault {
    pub(crate) fn wanting(self, schema: Value) -> Self {
        let wanted = Some(Box::new(schema));
        Self { wanted, ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin.with_key(), self.message)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Invalid(vec![fault])
    }
}

impl From<openstack::CredentialsError> for Error {
    fn from(error: openstack::CredentialsError) -> Self {
        Self::Credentials(Box::new(error))
    }
}

/// Fails if there are faults, listing each once, by file and line.
pub(crate) fn report(mut faults: Vec<Fault>) -> Result<(), Error> {
    faults.sort_by_cached_key(|fault| (fault.origin.position(), fault.to_string()));
    faults.dedup();
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::Invalid(faults))
    }
}

fn listing(faults: &[Fault]) -> String {
    let shown = faults.iter().take(SHOWN_FAULTS);
    let mut lines: Vec<String> = shown.map(Fault::to_string).collect();
    if faults.len() > SHOWN_FAULTS {
        lines.push(format!("and {} more", faults.len() - SHOWN_FAULTS));
    }
    lines.join("\n")
}
