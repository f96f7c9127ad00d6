//! `x-kubernetes-validations`: which rules apply to an object, and what a failed one says.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::cel::{self, Expr, Fault, Meter};
use super::{Findings, ListType, Schema, Type};
use crate::field::{Error, Trail};

const MAX_MESSAGE_BYTES: usize = 5 << 10;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) rule: String,
    message: Option<String>,
    pub(super) message_expression: Option<String>,
    reason: Option<String>,
    field_path: Option<String>,
    pub(super) optional_old_self: Option<bool>,
    #[serde(skip)]
    parsed: OnceLock<Result<Expr, String>>,
    #[serde(skip)]
    parsed_message: OnceLock<Option<Result<Expr, String>>>,
}

/// A value under validation.
#[derive(Clone, Copy)]
struct Place<'a> {
    schema: &'a Schema,
    new: &'a Value,
    old: Option<&'a Value>,
    /// Whether it, or a value that encloses it, is as it was.
    is_unchanged: bool,
    at: Trail<'a>,
}

struct Walk<'a> {
    meter: Meter,
    findings: &'a mut Findings,
}

pub(super) fn evaluate(schema: &Schema, new: &Value, old: Option<&Value>, findings: &mut Findings) {
    let meter = Meter::default();
    let _ = Walk { meter, findings }.visit(Place {
        schema,
        new,
        old,
        is_unchanged: false,
        at: Trail::Root,
    });
}

impl Walk<'_> {
    /// Breaks when a limit on cost is reached.
    fn visit(&mut self, mut place: Place<'_>) -> ControlFlow<()> {
        let Place { schema, new, .. } = place;
        if !schema.has_rules || new.is_null() {
            return ControlFlow::Continue(());
        }
        place.is_unchanged = place.is_unchanged || place.old == Some(new);
        place.old = place.old.filter(|old| !old.is_null());
        if !schema.rules.is_empty() {
            self.apply_rules(place)?;
        }
        let mut descend = |schema, new, old, at| {
            self.visit(Place {
                schema,
                new,
                old,
                at,
                is_unchanged: place.is_unchanged,
            })
        };
        for (name, member) in new.as_object().into_iter().flatten() {
            let old = place.old.and_then(|old| old.get(name));
            if let Some(property) = schema.properties.get(name) {
                descend(property, member, old, Trail::Field(&place.at, name))?;
            } else if let Some(entry) = schema.additional_properties.as_deref() {
                descend(entry, member, old, Trail::Key(&place.at, name))?;
            }
        }
        if let (Some(item_schema), Some(items)) = (schema.items.as_deref(), new.as_array()) {
            let old = place.old.filter(|_| schema.list_type != ListType::Set);
            for (index, (item, old)) in schema.pair_items(items, old).into_iter().enumerate() {
                descend(item_schema, item, old, Trail::Index(&place.at, index))?;
            }
        }
        ControlFlow::Continue(())
    }

    fn apply_rules(&mut self, place: Place<'_>) -> ControlFlow<()> {
        let rules = &place.schema.rules;
        let read = |json| cel::Value::from_json(Some(place.schema), json);
        let new = read(place.new);
        let is_needed = rules.iter().any(Rule::is_transition);
        let old = place.old.filter(|_| is_needed).map(read);
        for rule in rules {
            let old = match (rule.optional_old_self, old.clone()) {
                (Some(true), old) => Some(cel::Value::optional(old)),
                (_, None) if rule.is_transition() => continue,
                (_, old) => old,
            };
            let mut variables = vec![("self", new.clone())];
            variables.extend(old.map(|old| ("oldSelf", old)));
            match rule.objection(variables, &mut self.meter) {
                Ok(None) => {}
                Ok(Some(detail)) if place.is_unchanged && !rule.is_transition() => {
                    self.findings.excused.push(rule.failure(place, detail));
                }
                Ok(Some(detail)) => self.findings.errors.push(rule.failure(place, detail)),
                Err(fault) => {
                    self.findings.errors.push(rule.breakdown(place, &fault));
                    if fault.is_about_cost() {
                        return ControlFlow::Break(());
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}

impl Rule {
    pub(super) fn test(&self) -> Result<&Expr, &String> {
        self.parsed.get_or_init(|| cel::parse(&self.rule)).as_ref()
    }

    pub(super) fn computed_message(&self) -> Option<Result<&Expr, &String>> {
        let parse = || self.message_expression.as_deref().map(cel::parse);
        let parsed = self.parsed_message.get_or_init(parse);
        parsed.as_ref().map(Result::as_ref)
    }

    pub(super) fn is_transition(&self) -> bool {
        self.test().is_ok_and(|test| test.mentions("oldSelf"))
    }

    /// The message, if the rule does not hold.
    fn objection(
        &self,
        variables: Vec<(&'static str, cel::Value)>,
        meter: &mut Meter,
    ) -> Result<Option<String>, Fault> {
        let test = self.test().map_err(|why| Fault::Failed(why.clone()))?;
        if cel::evaluate(test, variables.clone(), meter)?.truth()? {
            return Ok(None);
        }
        let computed = match self.computed_message() {
            Some(Ok(message)) => match cel::evaluate(message, variables, meter) {
                Err(fault) if fault.is_about_cost() => return Err(fault),
                outcome => outcome.ok(),
            },
            _ => None,
        };
        let computed = computed.as_ref().and_then(|value| value.text().ok());
        let is_fit =
            |text: &&str| (1..=MAX_MESSAGE_BYTES).contains(&text.len()) && !text.contains('\n');
        let chosen = computed.map(str::trim).filter(is_fit).or(self.message());
        let fallback = || format!("failed rule: {}", self.rule.trim());
        Ok(Some(chosen.map_or_else(fallback, str::to_owned)))
    }

    fn message(&self) -> Option<&str> {
        let message = self.message.as_deref().map(str::trim);
        message.filter(|message| !message.is_empty())
    }

    fn failure(&self, place: Place<'_>, detail: String) -> Error {
        let below = self.field_path.as_deref();
        let below = below.and_then(|path| place.schema.locate(path));
        let below = below.map(|(path, _)| path).unwrap_or_default();
        let path = place.at.path().join(&below);
        match self.reason.as_deref() {
            Some("FieldValueForbidden") => Error::forbidden(path, detail),
            Some("FieldValueRequired") => Error::required(path, detail),
            Some("FieldValueDuplicate") => Error::duplicate(path, &place.type_name()),
            _ => Error::invalid(path, &place.type_name(), detail),
        }
    }

    fn breakdown(&self, place: Place<'_>, fault: &Fault) -> Error {
        let name = self.message().unwrap_or(self.rule.trim());
        let detail = match fault {
            Fault::ObjectCost => fault.to_string(),
            Fault::RuleCost => format!(
                "'{fault}': no further validation rules will be run due to call cost exceeds limit for rule: {name}"
            ),
            Fault::Overload => format!(
                "'{fault}': call arguments did not match a supported operator, function or macro signature for rule: {name}"
            ),
            Fault::Failed(_) => format!("{fault} evaluating rule: {name}"),
        };
        Error::invalid(place.at.path(), &place.type_name(), detail)
    }
}

impl Place<'_> {
    fn type_name(&self) -> Value {
        self.schema.value_type.map_or("", Type::name).into()
    }
}
