//! Where a value was written.

use std::fmt;
use std::sync::Arc;

use machinery::field::{Path, Segment};

use crate::Fault;

/// A file, line and key. It displays as `cluster.yaml:12`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    file: Arc<str>,
    /// None for what capo-boot supplies on the file's behalf.
    line: Option<usize>,
    key: Option<Arc<Step>>,
}

/// Keys share their parents, so an origin costs the same at any depth.
#[derive(Debug, PartialEq, Eq)]
struct Step {
    parent: Option<Arc<Step>>,
    segment: Segment,
}

impl Origin {
    pub(crate) fn file(name: &str) -> Self {
        Self {
            file: name.into(),
            line: None,
            key: None,
        }
    }

    pub(crate) fn at_line(&self, line: Option<usize>) -> Self {
        Self {
            line,
            ..self.clone()
        }
    }

    pub(crate) fn field(&self, name: &str) -> Self {
        self.child(Segment::Field(name.to_owned()))
    }

    pub(crate) fn child(&self, segment: Segment) -> Self {
        let parent = self.key.clone();
        Self {
            key: Some(Arc::new(Step { parent, segment })),
            ..self.clone()
        }
    }

    /// In a file, or after a flag such as `--set`.
    pub(crate) fn is_written_by_user(&self) -> bool {
        self.line.is_some() || self.file.starts_with("--")
    }

    pub(crate) fn position(&self) -> (Arc<str>, Option<usize>) {
        (self.file.clone(), self.line)
    }

    pub(crate) fn key(&self) -> Path {
        let steps = std::iter::successors(self.key.as_deref(), |step| step.parent.as_deref());
        let segments: Vec<Segment> = steps.map(|step| step.segment.clone()).collect();
        segments.into_iter().rev().collect()
    }

    /// Such as `cluster.yaml:12: controlPlane.machineCount`.
    pub(crate) fn with_key(&self) -> String {
        match self.key {
            Some(_) => format!("{self}: {}", self.key()),
            None => self.to_string(),
        }
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault {
            origin: self.clone(),
            message: message.into(),
            wanted: None,
        }
    }

    /// A line for the plan's notes.
    pub(crate) fn warning(&self, message: impl Into<String>) -> String {
        format!("Warning: {}", self.fault(message))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}
