use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use super::Error;
use crate::schema::NameRule;

/// Requirements on labels, all of which must hold. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Absent,
    Above(i64),
    Below(i64),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ObjectForm {
    match_labels: Option<BTreeMap<String, String>>,
    match_expressions: Option<Vec<Expression>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expression {
    key: String,
    operator: String,
    values: Option<Vec<String>>,
}

impl LabelSelector {
    /// Reads `matchLabels` and `matchExpressions`. Null is the empty selector.
    pub fn from_object(object: &Value) -> Result<Self, Error> {
        let form = Option::<ObjectForm>::deserialize(object)
            .map_err(|error| Error::Label(error.to_string()))?
            .unwrap_or_default();
        let labels = form.match_labels.into_iter().flatten();
        let expressions = form.match_expressions.into_iter().flatten();
        let requirements = labels
            .map(|(key, value)| Requirement::new(&key, Test::In(vec![value])))
            .chain(expressions.map(Requirement::from_expression))
            .collect::<Result<_, _>>()?;
        Ok(Self { requirements })
    }

    /// `label` looks up the value of a label.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.requirements
            .iter()
            .all(|requirement| requirement.test.passes(label(&requirement.key)))
    }

    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }
}

impl FromStr for LabelSelector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        });
        let requirements = terms.map(Requirement::parse).collect::<Result<_, _>>()?;
        Ok(Self { requirements })
    }
}

impl Requirement {
    fn new(key: &str, test: Test) -> Result<Self, Error> {
        if !NameRule::Qualified.check(key).is_empty() {
            return Err(Error::Label(format!("{key:?} is not a valid label key")));
        }
        if let Test::In(values) | Test::NotIn(values) = &test
            && let Some(bad) = values.iter().find(|value| !is_label_value(value))
        {
            return Err(Error::Label(format!("{bad:?} is not a valid label value")));
        }
        let key = key.into();
        Ok(Self { key, test })
    }

    fn from_expression(expression: Expression) -> Result<Self, Error> {
        let values = expression.values.unwrap_or_default();
        let operator = expression.operator.as_str();
        let refuse = |problem| Err(Error::Label(format!("operator {operator:?} {problem}")));
        let test = match (operator, values.is_empty()) {
            ("In", false) => Test::In(values),
            ("NotIn", false) => Test::NotIn(values),
            ("Exists", true) => Test::Exists,
            ("DoesNotExist", true) => Test::Absent,
            ("In" | "NotIn", true) => return refuse("needs values"),
            ("Exists" | "DoesNotExist", false) => return refuse("takes no values"),
            _ => return refuse("is not In, NotIn, Exists or DoesNotExist"),
        };
        Self::new(&expression.key, test)
    }

    fn parse(term: &str) -> Result<Self, Error> {
        let term = term.trim_ascii();
        if let Some(key) = term.strip_prefix('!') {
            return Self::new(key.trim_ascii(), Test::Absent);
        }
        let ends_key = |c: char| c.is_ascii_whitespace() || "=!<>()".contains(c);
        let (key, rest) = term.split_at(term.find(ends_key).unwrap_or(term.len()));
        let test = Test::parse(rest.trim_ascii()).ok_or_else(|| {
            Error::Label(format!(
                "in {term:?}, expected =, ==, != and a value, in or notin and (values), \
                 or > or < and a whole number"
            ))
        })?;
        Self::new(key, test)
    }
}

impl Test {
    /// Reads what follows the key.
    fn parse(text: &str) -> Option<Self> {
        let after = |operator| text.strip_prefix(operator).map(str::trim_ascii);
        if text.is_empty() {
            Some(Self::Exists)
        } else if let Some(value) = after("==").or_else(|| after("=")) {
            Some(Self::In(vec![value.into()]))
        } else if let Some(value) = after("!=") {
            Some(Self::NotIn(vec![value.into()]))
        } else if let Some(set) = after("in") {
            parse_set(set).map(Self::In)
        } else if let Some(set) = after("notin") {
            parse_set(set).map(Self::NotIn)
        } else if let Some(bound) = after(">") {
            parse_bound(bound).map(Self::Above)
        } else {
            parse_bound(after("<")?).map(Self::Below)
        }
    }

    fn passes(&self, label: Option<&str>) -> bool {
        let among = |values: &[String]| values.iter().any(|value| label == Some(value));
        let number = || label?.parse::<i64>().ok();
        match self {
            Self::In(values) => among(values),
            Self::NotIn(values) => !among(values),
            Self::Exists => label.is_some(),
            Self::Absent => label.is_none(),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

/// As in Kubernetes, a missing item is the empty value, also in `()`.
fn parse_set(text: &str) -> Option<Vec<String>> {
    let items = text.strip_prefix('(')?.strip_suffix(')')?.split(',');
    Some(items.map(|item| item.trim_ascii().into()).collect())
}

/// A bound must be a label value too, so it has no sign.
fn parse_bound(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| is_label_value(text))
}

fn is_label_value(text: &str) -> bool {
    NameRule::LabelValue.check(text).is_empty()
}
