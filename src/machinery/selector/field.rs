use std::str::FromStr;

use super::Error;

/// Comparisons of fields with text, all of which must hold. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSelector {
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    field: String,
    equal: bool,
    value: String,
}

impl FieldSelector {
    /// The fields that it names, for the caller to check against those that it supports.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.field.as_str())
    }

    /// `field` looks up the value of a field. One that is missing counts as empty.
    pub fn matches(&self, field: impl Fn(&str) -> Option<String>) -> bool {
        self.terms
            .iter()
            .all(|term| (field(&term.field).unwrap_or_default() == term.value) == term.equal)
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }
}

impl FromStr for FieldSelector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut escaped = false;
        let terms = text
            .split(|character| {
                let separates = character == ',' && !escaped;
                escaped = character == '\\' && !escaped;
                separates
            })
            .filter(|term| !term.is_empty())
            .map(Term::parse)
            .collect::<Result<_, _>>()?;
        Ok(Self { terms })
    }
}

impl Term {
    fn parse(term: &str) -> Result<Self, Error> {
        let refuse = |problem| Error::Field(format!("in {term:?}, {problem}"));
        let (left, right) = term
            .split_once('=')
            .ok_or_else(|| refuse("expected =, == or !="))?;
        let (field, equal, value) = match left.strip_suffix('!') {
            Some(field) => (field, false, right),
            None => (left, true, right.strip_prefix('=').unwrap_or(right)),
        };
        let value = unescape(value)
            .ok_or_else(|| refuse(r"a value's '\', ',' and '=', and only those, need a '\'"))?;
        Ok(Self {
            field: field.into(),
            equal,
            value,
        })
    }
}

fn unescape(text: &str) -> Option<String> {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        value.push(match character {
            '\\' => characters.next().filter(|next| r"\,=".contains(*next))?,
            '=' => return None,
            plain => plain,
        });
    }
    Some(value)
}
