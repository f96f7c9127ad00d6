//! The keywords that restrict a value.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::Schema;
use super::pattern::Pattern;
use super::validate::in_body;
use crate::field::{Error, ErrorKind, Path, Trail};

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

impl Schema {
    pub(super) fn check_constraints(&self, value: &Value, at: &Trail<'_>, errors: &mut Vec<Error>) {
        let mut found = Vec::new();
        for constraint in &self.constraints {
            // Only the first fault of a string is reported, and a long one is never searched.
            let is_about_text = matches!(
                constraint,
                Constraint::MinLength(_) | Constraint::Pattern(_)
            );
            if !(is_about_text && found.iter().any(is_text_fault)) {
                found.extend(constraint.violation(value, at));
                found.extend(constraint.alternatives_violated(value, at));
            }
        }
        if !self.quotes_values() {
            found.iter_mut().for_each(|error| error.value = None);
        }
        errors.append(&mut found);
    }
}

fn is_text_fault(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::TooLong | ErrorKind::Invalid)
}

impl Constraint {
    /// The schemas that a logical keyword combines.
    fn branches(&self) -> Option<(&'static str, &[Schema])> {
        match self {
            Self::AllOf(branches) => Some(("allOf", branches)),
            Self::AnyOf(branches) => Some(("anyOf", branches)),
            Self::OneOf(branches) => Some(("oneOf", branches)),
            Self::Not(branch) => Some(("not", std::slice::from_ref(branch))),
            _ => None,
        }
    }

    fn violation(&self, value: &Value, at: &Trail<'_>) -> Option<Error> {
        let should = |shown: &Value, what: String| {
            Error::invalid(at.path(), shown, format!("{} should {what}", in_body(at)))
        };
        let too_few = |count: usize, limit: usize, what: &str| {
            (count < limit).then(|| should(&count.into(), format!("have at least {limit} {what}")))
        };
        let too_many =
            |count, limit| (count > limit).then(|| Error::too_many(at.path(), count, limit));
        match (self, value) {
            (Self::Enum(choices), _) if !choices.is_empty() && !is_among(value, choices) => {
                let name =
                    |choice: &Value| choice.as_str().map_or(choice.to_string(), String::from);
                let names: Vec<String> = choices.iter().map(name).collect();
                Some(Error::not_supported(at.path(), value, &names))
            }
            (Self::Pattern(pattern), Value::String(text)) => match pattern.regex() {
                Ok(regex) if regex.is_match(text) => None,
                Ok(_) => Some(should(value, format!("match '{}'", pattern.source))),
                Err(error) => Some(should(value, format!("match an invalid pattern: {error}"))),
            },
            (Self::MinLength(limit), Value::String(text)) if text.chars().count() < *limit => {
                Some(should(value, format!("be at least {limit} chars long")))
            }
            (Self::MaxLength(limit), Value::String(text)) if text.chars().count() > *limit => {
                Some(Error::too_long(at.path(), *limit))
            }
            (Self::MinItems(limit), Value::Array(items)) => too_few(items.len(), *limit, "items"),
            (Self::MaxItems(limit), Value::Array(items)) => too_many(items.len(), *limit),
            (Self::MinProperties(limit), Value::Object(map)) => {
                too_few(map.len(), *limit, "properties")
            }
            (Self::MaxProperties(limit), Value::Object(map)) => too_many(map.len(), *limit),
            (Self::Closed, Value::Object(map)) => map.keys().next().map(|name| {
                let detail = format!(
                    "{} is a forbidden property",
                    in_body(&Trail::Field(at, name))
                );
                Error::invalid(at.path(), &name.as_str().into(), detail)
            }),
            (Self::Minimum(bound), Value::Number(number)) => bound
                .unmet(number, Ordering::Greater, "greater")
                .map(|what| should(value, what)),
            (Self::Maximum(bound), Value::Number(number)) => bound
                .unmet(number, Ordering::Less, "less")
                .map(|what| should(value, what)),
            (Self::MultipleOf(factor), Value::Number(number)) if !divides(factor, number) => {
                Some(should(value, format!("be a multiple of {factor}")))
            }
            _ => None,
        }
    }

    fn alternatives_violated(&self, value: &Value, at: &Trail<'_>) -> Vec<Error> {
        let Some((keyword, branches)) = self.branches() else {
            return Vec::new();
        };
        let failures: Vec<Vec<Error>> = branches
            .iter()
            .map(|branch| branch.keyword_errors(value, None, at))
            .filter(|errors| !errors.is_empty())
            .collect();
        let passed = branches.len() - failures.len();
        let (demand, remark) = match (self, passed) {
            _ if branches.is_empty() => return Vec::new(),
            (Self::AllOf(_), 0) => ("validate all the schemas", ". None validated".to_owned()),
            (Self::AllOf(_), _) if !failures.is_empty() => {
                ("validate all the schemas", String::new())
            }
            (Self::AnyOf(_), 0) => ("validate at least one schema", String::new()),
            (Self::OneOf(_), 0) => (ONE_OF, ". Found none valid".to_owned()),
            (Self::OneOf(_), 2..) => (ONE_OF, format!(". Found {passed} valid alternatives")),
            (Self::Not(_), 1) => ("not validate the schema", String::new()),
            _ => return Vec::new(),
        };
        let detail = format!("\"{}\" must {demand} ({keyword}){remark}", at.path());
        let causes = match self {
            Self::AllOf(_) => failures.concat(),
            _ if passed == 0 => failures
                .into_iter()
                .min_by_key(Vec::len)
                .unwrap_or_default(),
            _ => Vec::new(),
        };
        [
            vec![Error::invalid(Path::root(), &"".into(), detail)],
            causes,
        ]
        .concat()
    }
}

const ONE_OF: &str = "validate one and only one schema";

impl Bound {
    /// What the number should be, if it is not on that side of the limit.
    fn unmet(&self, number: &Number, side: Ordering, word: &str) -> Option<String> {
        let order = compare(number, &self.limit);
        let or_equal = if self.exclusive { "" } else { " or equal to" };
        let is_met = order == Some(side) || (!self.exclusive && order == Some(Ordering::Equal));
        (!is_met).then(|| format!("be {word} than{or_equal} {}", self.limit))
    }
}

fn compare(a: &Number, b: &Number) -> Option<Ordering> {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => a.as_f64().partial_cmp(&b.as_f64()),
    }
}

fn is_among(value: &Value, choices: &[Value]) -> bool {
    choices.iter().any(|choice| match (choice, value) {
        (Value::Number(a), Value::Number(b)) => compare(a, b) == Some(Ordering::Equal),
        _ => choice == value,
    })
}

fn divides(factor: &Number, number: &Number) -> bool {
    if let (Some(factor), Some(number)) = (factor.as_i128(), number.as_i128()) {
        return number.checked_rem(factor) == Some(0);
    }
    let (Some(factor), Some(number)) = (factor.as_f64(), number.as_f64()) else {
        return false;
    };
    // 0.3 is a multiple of 0.1, though not in binary.
    let quotient = number / factor;
    (quotient - quotient.round()).abs() <= 1e-9 * quotient.abs()
}
