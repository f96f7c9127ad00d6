//! The patch formats other than apply. A patch that fails leaves its target as it was.

mod operations;
mod strategic;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use operations::{MAX_DEPTH, MAX_OPERATIONS, json};
pub use strategic::strategic;

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    /// Not a patch of this format. kube-apiserver answers 400.
    #[error("{0}")]
    Malformed(String),
    /// A JSON patch that does not fit the object, or whose test fails. kube-apiserver answers 422.
    #[error("{0}")]
    Failed(String),
    /// Past one of the limits of a JSON patch. kube-apiserver answers 413.
    #[error("{0}")]
    TooLarge(String),
}

/// Applies a JSON merge patch (RFC 7386).
pub fn merge(target: &mut Value, patch: &Value) {
    json_patch::merge(target, patch);
}
