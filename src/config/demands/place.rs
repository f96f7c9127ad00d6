//! An origin, in a form that can be shown and sorted.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::tree::Tree;
use crate::{Origin, Plan, document};

/// It displays as `cluster.yaml:12: controlPlane.machineFlavor`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    /// `None` for a default, or a key that is absent.
    pub line: Option<usize>,
    pub key: Option<String>,
}

impl Place {
    pub fn file(name: &str) -> Self {
        Self::from(&Origin::file(name))
    }

    pub(crate) fn origin(&self) -> Origin {
        let origin = Origin::file(&self.file).at_line(self.line);
        let keys = self.key.iter().flat_map(|key| key.split('.'));
        keys.fold(origin, |origin, key| origin.field(key))
    }

    /// A map with one entry, such as `{filter: {name: x}}`, may have been made around the one
    /// value that the user wrote.
    pub(super) fn of(mut tree: &Tree) -> Self {
        while let Some(only) = tree.map().filter(|map| map.len() == 1)
            && let Some(child) = only.values().next()
        {
            tree = child;
        }
        Self::from(&tree.origin)
    }
}

impl From<&Origin> for Place {
    fn from(origin: &Origin) -> Self {
        let (file, line) = origin.position();
        let key = origin.key();
        Self {
            file: file.to_string(),
            line,
            key: (!key.segments().is_empty()).then(|| key.to_string()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        self.key.iter().try_for_each(|key| write!(f, ": {key}"))
    }
}

impl Plan {
    /// Where the user wrote a field of one of the plan's objects, given as an API server names it:
    /// `spec.files[0].path`. Of a field that is absent, the nearest parent.
    pub fn place_of(&self, object: &Value, field: &str) -> Option<Place> {
        let (kind, name) = (&object["kind"], &object["metadata"]["name"]);
        let mut tree = &document::find(&self.documents, kind.as_str()?, name.as_str()?)?.tree;
        for step in field.split(['.', '[', ']']).filter(|it| !it.is_empty()) {
            let item = || tree.items().get(step.parse::<usize>().ok()?);
            match tree.entry(step).or_else(item) {
                Some(child) => tree = child,
                None => break,
            }
        }
        Some(Place::from(&tree.origin))
    }
}
