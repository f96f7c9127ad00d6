use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Credentials that are missing or unusable. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct CredentialsError {
    place: Place,
    problem: String,
}

/// Where a value was written: a file with line and key, or a variable.
#[derive(Clone, Debug)]
pub(super) struct Place {
    origin: Arc<Origin>,
    line: Option<usize>,
    key: String,
}

#[derive(Debug)]
enum Origin {
    File(PathBuf),
    Named(String),
}

impl Place {
    pub(super) fn file(path: &Path) -> Self {
        Self::of(Origin::File(path.to_owned()))
    }

    pub(super) fn named(name: &str) -> Self {
        Self::of(Origin::Named(name.to_owned()))
    }

    fn of(origin: Origin) -> Self {
        Self {
            origin: Arc::new(origin),
            line: None,
            key: String::new(),
        }
    }

    pub(super) fn at_line(&self, line: usize) -> Self {
        Self {
            line: Some(line),
            ..self.clone()
        }
    }

    pub(super) fn child(&self, key: &str, line: usize) -> Self {
        let separator = if self.key.is_empty() { "" } else { "." };
        Self {
            key: format!("{}{separator}{key}", self.key),
            ..self.at_line(line)
        }
    }

    /// The line alone, for a key that may be a stray piece of a secret.
    pub(super) fn without_key(&self) -> Self {
        Self {
            key: String::new(),
            ..self.clone()
        }
    }

    /// The folder that relative paths written here start from.
    pub(super) fn folder(&self) -> Option<&Path> {
        match &*self.origin {
            Origin::File(path) => path.parent(),
            Origin::Named(_) => None,
        }
    }

    pub(super) fn error(&self, problem: impl Into<String>) -> CredentialsError {
        CredentialsError {
            place: self.clone(),
            problem: problem.into(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.origin {
            Origin::File(path) => write!(formatter, "{}", path.display())?,
            Origin::Named(name) => formatter.write_str(name)?,
        }
        if let Some(line) = self.line {
            write!(formatter, ":{line}")?;
        }
        if !self.key.is_empty() {
            write!(formatter, ": {}", self.key)?;
        }
        Ok(())
    }
}
