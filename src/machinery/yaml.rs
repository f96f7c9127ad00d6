//! YAML and JSON, read as kubectl reads them and written so that Go reads them back unchanged.
//!
//! Where kubectl would drop something silently (a repeated key, an unknown tag), this is an error.
//! No error quotes the source, which may hold a password.

mod file;
mod node;
mod parse;
mod scalar;
mod write;

#[cfg(test)]
mod tests;

use serde::Serialize;
use serde_json::Value;

pub use file::read_file;
pub use node::{Content, Entry, Node};

/// The most text that one input may hold, also once its aliases are expanded.
pub const MAX_BYTES: usize = 16 << 20;
/// The most values that one input may hold, once its aliases are expanded.
const MAX_VALUES: usize = 500_000;
/// The deepest nesting of lists and maps.
pub const MAX_DEPTH: usize = 100;
/// The longest key, in bytes. YAML itself allows 1024 characters, unless `?` precedes the key.
const MAX_KEY_BYTES: usize = 4096;

/// Why a text is not acceptable, or a value cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{problem}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct Error {
    /// Counted from 1.
    pub line: Option<usize>,
    pub problem: Problem,
}

/// An [`Error`] without its position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("invalid YAML: {0}")]
    Syntax(String),
    #[error("a no-break space, as in text from a web page, stands where YAML needs a plain one")]
    NoBreakSpace,
    #[error("this is a Markdown fence; delete the lines that start with ```")]
    MarkdownFence,
    #[error("this key is already set on line {first}")]
    RepeatedKey { first: usize },
    #[error("a key must be text; put quotes around a value that starts with `{{` or `[`")]
    UnusableKey,
    #[error("`<<` takes a map or a list of maps")]
    UnusableMerge,
    #[error("the tag is unknown or does not fit; put quotes around a value that starts with `!`")]
    UnusableTag,
    #[error("the alias names no complete value; put quotes around a value that starts with `*`")]
    UnusableAlias,
    #[error("JSON has no infinite or undefined number; put quotes around it if it is text")]
    NotFinite,
    #[error("a second document starts here, but only one is expected")]
    SeveralDocuments,
    #[error("more than {} MiB of text", MAX_BYTES >> 20)]
    TooLarge,
    #[error("more than {MAX_VALUES} values")]
    TooManyValues,
    #[error("a key is longer than {MAX_KEY_BYTES} bytes")]
    KeyTooLong,
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("cannot write YAML: {0}")]
    Unwritable(String),
}

impl Problem {
    fn at(self, line: usize) -> Error {
        Error {
            line: Some(line),
            problem: self,
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self {
            line: None,
            problem,
        }
    }
}

/// The one document of `text`. No document at all is null.
pub fn from_str(text: &str) -> Result<Value, Error> {
    Ok(node(text)?.map_or(Value::Null, |node| node.to_value()))
}

/// Every document of `text` that is not empty.
pub fn documents(text: &str) -> Result<Vec<Value>, Error> {
    Ok(nodes(text)?.iter().map(Node::to_value).collect())
}

/// Like [`from_str`], with line numbers and each scalar's spelling.
pub fn node(text: &str) -> Result<Option<Node>, Error> {
    let mut documents = nodes(text)?.into_iter();
    let first = documents.next();
    match documents.next() {
        Some(second) => Err(Problem::SeveralDocuments.at(second.line)),
        None => Ok(first),
    }
}

/// Like [`documents`], with line numbers and each scalar's spelling.
pub fn nodes(text: &str) -> Result<Vec<Node>, Error> {
    parse::documents(text)
}

/// One document with sorted keys and no `---`, ending in a newline.
pub fn to_string(value: &impl Serialize) -> Result<String, Error> {
    let value = serde_json::to_value(value).map_err(write::unwritable)?;
    write::document(&value)
}
