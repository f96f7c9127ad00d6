//! The keywords that restrict a value.

use std::sync::OnceLock;

use regex::Regex;
use serde_json::{Number, Value};

use super::Schema;

#[derive(Debug)]
pub(super) enum Constraint {
    Enum(Vec<Value>),
    Pattern(Pattern),
    MinLength(usize),
    MaxLength(usize),
    MinItems(usize),
    MaxItems(usize),
    MinProperties(usize),
    MaxProperties(usize),
    /// `additionalProperties: false`.
    Closed,
    Minimum(Bound),
    Maximum(Bound),
    MultipleOf(Number),
    AllOf(Vec<Schema>),
    AnyOf(Vec<Schema>),
    OneOf(Vec<Schema>),
    Not(Box<Schema>),
}

#[derive(Debug)]
pub(super) struct Bound {
    pub(super) limit: Number,
    pub(super) exclusive: bool,
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) source: String,
    compiled: OnceLock<Box<Result<Regex, regex::Error>>>,
}

impl Pattern {
    pub(super) fn new(source: String) -> Self {
        Self {
            source,
            compiled: OnceLock::new(),
        }
    }
}
