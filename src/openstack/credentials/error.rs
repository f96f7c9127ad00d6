use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, iter};

/// Credentials that are missing or unusable. The message never quotes a secret.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct CredentialsError {
    place: Place,
    problem: String,
}

impl CredentialsError {
    /// If the fault is in [`super::Hints::clouds`], the keys that lead to it, and the problem.
    pub fn in_values(&self) -> Option<(Vec<&str>, &str)> {
        let is_in_values = matches!(*self.place.origin, Origin::Values(_));
        is_in_values.then(|| (self.place.keys(), self.problem.as_str()))
    }
}

/// Where a value was written: a file with line and key, or a variable.
#[derive(Clone, Debug)]
pub(super) struct Place {
    origin: Arc<Origin>,
    line: Option<usize>,
    key: Option<Arc<Key>>,
}

#[derive(Debug)]
enum Origin {
    File(PathBuf),
    /// With the cluster's directory.
    Values(PathBuf),
    Named(String),
}

/// Keys share their parents, so a place costs the same at any depth.
#[derive(Debug)]
struct Key {
    parent: Option<Arc<Key>>,
    name: String,
}

impl Place {
    pub(super) fn file(path: &Path) -> Self {
        Self::of(Origin::File(path.to_owned()))
    }

    pub(super) fn values(dir: &Path) -> Self {
        Self::of(Origin::Values(dir.to_owned()))
    }

    pub(super) fn named(name: &str) -> Self {
        Self::of(Origin::Named(name.to_owned()))
    }

    fn of(origin: Origin) -> Self {
        Self {
            origin: Arc::new(origin),
            line: None,
            key: None,
        }
    }

    pub(super) fn at_line(&self, line: usize) -> Self {
        Self {
            line: Some(line),
            ..self.clone()
        }
    }

    pub(super) fn child(&self, key: &str, line: usize) -> Self {
        let (parent, name) = (self.key.clone(), key.to_owned());
        Self {
            key: Some(Arc::new(Key { parent, name })),
            ..self.at_line(line)
        }
    }

    /// The line alone, for a key that may be a stray piece of a secret.
    pub(super) fn without_key(&self) -> Self {
        Self {
            key: None,
            ..self.clone()
        }
    }

    fn keys(&self) -> Vec<&str> {
        let keys = iter::successors(self.key.as_deref(), |key| key.parent.as_deref());
        let mut names: Vec<_> = keys.map(|key| key.name.as_str()).collect();
        names.reverse();
        names
    }

    /// The folder that relative paths written here start from.
    pub(super) fn folder(&self) -> Option<&Path> {
        match &*self.origin {
            Origin::File(path) => path.parent(),
            Origin::Values(dir) => Some(dir),
            Origin::Named(_) => None,
        }
    }

    /// The file, without line or key.
    pub(super) fn source(&self) -> String {
        match &*self.origin {
            Origin::File(path) => path.display().to_string(),
            Origin::Values(_) => "`clouds` in the values".to_owned(),
            Origin::Named(name) => name.clone(),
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
        formatter.write_str(&self.source())?;
        match (&*self.origin, self.line) {
            (Origin::Values(_), _) | (_, None) => {}
            (_, Some(line)) => write!(formatter, ":{line}")?,
        }
        if self.key.is_some() {
            write!(formatter, ": {}", self.keys().join("."))?;
        }
        Ok(())
    }
}
