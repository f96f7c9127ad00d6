//! The part of JSONPath that printer columns use.

mod parse;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use serde_json::Value;

/// A path such as `.status.conditions[?(@.type=="Ready")].status`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonPath {
    steps: Vec<Step>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot read this JSONPath past character {position}: \
     expected .key, ['key'], [index], [*], or a filter with == or !="
)]
pub struct Error {
    position: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Key(String),
    /// From the end if negative.
    Index(isize),
    Every,
    /// The items of a list in which this path leads to a value that meets the condition.
    Filter(Vec<Step>, Condition),
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Condition {
    Exists,
    Equals(Value),
    Differs(Value),
}

impl JsonPath {
    /// The first match in document order, which is the one that a column shows.
    pub fn first<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        first(&self.steps, object)
    }
}

impl FromStr for JsonPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parser = parse::Parser::new(text);
        match parser.steps() {
            Some(steps) if !steps.is_empty() && parser.rest.is_empty() => Ok(Self { steps }),
            _ => Err(Error {
                position: text.chars().count() - parser.rest.chars().count(),
            }),
        }
    }
}

/// Every step goes one level down, so the value's depth bounds the recursion.
fn first<'a>(steps: &[Step], value: &'a Value) -> Option<&'a Value> {
    let Some((step, rest)) = steps.split_first() else {
        return Some(value);
    };
    let descend = |child: &'a Value| first(rest, child);
    match (step, value) {
        (Step::Key(key), Value::Object(members)) => descend(members.get(key)?),
        (Step::Index(index), Value::Array(items)) => {
            let base = if *index < 0 { items.len() } else { 0 };
            descend(items.get(base.checked_add_signed(*index)?)?)
        }
        (Step::Every, Value::Object(members)) => members.values().find_map(descend),
        (Step::Every, Value::Array(items)) => items.iter().find_map(descend),
        (Step::Filter(path, condition), Value::Array(items)) => items
            .iter()
            .filter(|item| first(path, item).is_some_and(|found| condition.holds(found)))
            .find_map(descend),
        _ => None,
    }
}

impl Condition {
    fn holds(&self, found: &Value) -> bool {
        match self {
            Self::Exists => true,
            Self::Equals(expected) => found == expected,
            Self::Differs(unwanted) => found != unwanted,
        }
    }
}
