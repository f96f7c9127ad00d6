//! Fields that an apply would take from their owners.

use serde_json::Value;

use super::entries::Owner;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub manager: String,
    pub subresource: Option<String>,
    /// The version through which the owner wrote, unless it applied.
    pub api_version: Option<String>,
    /// Such as `.spec.ports[port=80].name`: the `field` of a cause in a Status.
    pub path: String,
}

impl Conflict {
    pub(super) fn new(owner: &Owner, path: String) -> Self {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Self {
            manager: owner.manager.clone(),
            subresource: given(&owner.subresource),
            api_version: given(&owner.api_version),
            path,
        }
    }

    /// The `message` of a cause in a Status.
    pub fn message(&self) -> String {
        format!("conflict with {}", self.owner())
    }

    fn owner(&self) -> String {
        let mut owner = Value::from(self.manager.as_str()).to_string();
        if let Some(subresource) = &self.subresource {
            owner += &format!(" with subresource \"{subresource}\"");
        }
        if let Some(api_version) = &self.api_version {
            owner += &format!(" using {api_version}");
        }
        owner
    }
}

/// The conflicts of one owner must be adjacent.
pub(super) fn summary(conflicts: &[Conflict]) -> String {
    if let [only] = conflicts {
        let (message, path) = (only.message(), &only.path);
        return format!("Apply failed with 1 conflict: {message}: {path}");
    }
    let mut lines = Vec::new();
    for group in conflicts.chunk_by(|a, b| a.owner() == b.owner()) {
        let heading = |first: &Conflict| format!("conflicts with {}:", first.owner());
        lines.extend(group.first().map(heading));
        lines.extend(group.iter().map(|conflict| format!("- {}", conflict.path)));
    }
    let count = conflicts.len();
    format!("Apply failed with {count} conflicts: {}", lines.join("\n"))
}
