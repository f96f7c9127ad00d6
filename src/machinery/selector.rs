//! Label and field selectors.

mod field;
mod label;
#[cfg(test)]
mod tests;

pub use field::FieldSelector;
pub use label::LabelSelector;

/// A selector that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid label selector: {0}")]
    Label(String),
    #[error("invalid field selector: {0}")]
    Field(String),
}
