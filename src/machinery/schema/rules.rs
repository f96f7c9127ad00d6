//! CEL rules.

#[derive(Debug, serde::Deserialize)]
pub(super) struct Rule {}
