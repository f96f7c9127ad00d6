//! Evaluates an expression, and charges for each step.

mod loops;

use std::rc::Rc;

use kube_cel::cel::objects::Key;
use regex::Regex;

use super::meter::{Fault, Meter, Outcome, UNIT};
use super::signature::{Function, type_named};
use super::syntax::{Expr, Field, Op};
use super::value::Entries;
use super::{Scalar, Value, call};
use crate::schema::pattern;

/// For compiling a pattern that is not a literal.
const COMPILATION_COST: usize = 5_000 * UNIT;

struct Evaluator<'a> {
    /// The innermost last.
    variables: Vec<(&'a str, Value)>,
    meter: &'a mut Meter,
    /// The last pattern that was not a literal, with its source.
    computed_pattern: Option<(String, Regex)>,
}

pub(in crate::schema) fn evaluate<'a>(
    expression: &'a Expr,
    variables: Vec<(&'a str, Value)>,
    meter: &'a mut Meter,
) -> Outcome<Value> {
    meter.begin_rule();
    let mut evaluator = Evaluator {
        variables,
        meter,
        computed_pattern: None,
    };
    evaluator.value(expression)
}

impl<'a> Evaluator<'a> {
    fn value(&mut self, expression: &'a Expr) -> Outcome<Value> {
        let Expr { op, args, .. } = expression;
        self.meter.charge(match op {
            Op::Name(_) | Op::Select(_) | Op::Index | Op::Call(_) => UNIT,
            _ => 1,
        })?;
        match (op, args.as_slice()) {
            (Op::Literal(literal), _) => Ok(Value::Scalar(literal.clone())),
            (Op::Pattern(pattern), _) => Ok(Value::Scalar(Scalar::String(pattern.source.clone()))),
            (Op::Name(name), _) => self.variable(name),
            (Op::And | Op::Or, _) => self.decide(matches!(op, Op::Or), args, Self::value),
            (Op::Choice, [condition, then, otherwise]) => {
                let holds = self.value(condition)?.truth()?;
                self.value(if holds { then } else { otherwise })
            }
            (Op::List | Op::Map, _) => self.literal(args, matches!(op, Op::Map)),
            (Op::Loop(kind, names), _) => self.repeat(*kind, names, args),
            (Op::Call(function), _) => self.call(function, args),
            (_, [operand]) => unary(op, &self.value(operand)?),
            (_, [left, right]) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match op {
                    Op::Binary(symbol) => call::binary(symbol, &left, &right, self.meter),
                    _ => {
                        right.weigh(0, self.meter)?;
                        let is_optional = matches!(op, Op::OptionalIndex);
                        look_up(&left, is_optional, &right.key()?, None)
                    }
                }
            }
            _ => Err(Fault::Overload),
        }
    }

    fn variable(&self, name: &str) -> Outcome<Value> {
        let mut variables = self.variables.iter().rev();
        match variables.find(|(known, _)| *known == name) {
            Some((_, value)) => Ok(value.clone()),
            None => match type_named(name) {
                Some(name) => Ok(Value::Type(name.into())),
                None => Err(Fault::Failed(format!("undeclared reference to '{name}'"))),
            },
        }
    }

    /// One operand with the `decisive` value settles the matter, even if others fail.
    fn decide<T>(
        &mut self,
        decisive: bool,
        operands: impl IntoIterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let mut failure = None;
        for operand in operands {
            match test(self, operand).and_then(|value| value.truth()) {
                Ok(truth) if truth == decisive => return Ok(Value::scalar(decisive)),
                Ok(_) => {}
                Err(fault) if fault.is_about_cost() => return Err(fault),
                Err(fault) => failure = failure.or(Some(fault)),
            }
        }
        failure.map_or(Ok(Value::scalar(!decisive)), Err)
    }

    /// A value that is about to become a part of another.
    fn part(&mut self, expression: &'a Expr) -> Outcome<Value> {
        let value = self.value(expression)?;
        value.weigh(0, self.meter).map(|()| value)
    }

    fn literal(&mut self, args: &'a [Expr], is_map: bool) -> Outcome<Value> {
        let (mut items, mut entries) = (Vec::new(), Entries::new());
        for entry in args.chunks(1 + usize::from(is_map)) {
            let (Some(first), Some(last)) = (entry.first(), entry.last()) else {
                continue;
            };
            let value = match (&last.op, self.part(last)?) {
                (Op::IfPresent, Value::Optional(None)) => continue,
                (Op::IfPresent, Value::Optional(Some(content))) => Value::clone(&content),
                (_, value) => value,
            };
            if is_map {
                entries.insert(self.part(first)?.key()?, value);
            } else {
                items.push(value);
            }
        }
        Ok(if is_map {
            Value::Map(Rc::new(entries))
        } else {
            Value::list(items)
        })
    }

    fn call(&mut self, function: &Function, args: &'a [Expr]) -> Outcome<Value> {
        let name = function.name;
        if let ("or" | "orValue", [optional, fallback]) = (name, args) {
            return match self.value(optional)? {
                Value::Optional(None) => self.value(fallback),
                Value::Optional(Some(content)) if name == "orValue" => Ok(Value::clone(&content)),
                present @ Value::Optional(_) => Ok(present),
                _ => Err(Fault::Overload),
            };
        }
        let mut values = Vec::new();
        for arg in args {
            values.push(self.value(arg)?);
        }
        if !function.takes(values.iter().map(Value::type_name)) {
            return Err(Fault::Overload);
        }
        match (name, args.get(1).zip(values.get(1))) {
            ("matches" | "find" | "findAll", Some((written, source))) => {
                self.search(name, written, source.text()?, &values)
            }
            _ => call::call(function, &values, self.meter),
        }
    }

    fn search(
        &mut self,
        name: &str,
        written: &Expr,
        source: &str,
        args: &[Value],
    ) -> Outcome<Value> {
        let regex = if let Op::Pattern(literal) = &written.op {
            literal.regex().as_ref().ok()
        } else {
            let last = &mut self.computed_pattern;
            self.meter.charge(source.len())?;
            if last.as_ref().is_none_or(|(known, _)| known != source) {
                self.meter.charge(COMPILATION_COST + source.len() * UNIT)?;
                *last = pattern::compile_small(source).map(|regex| (source.to_owned(), regex));
            }
            last.as_ref().map(|(_, regex)| regex)
        };
        let regex = regex.ok_or_else(|| Fault::failed("the pattern is invalid or too large"))?;
        call::search(name, regex, args, self.meter)
    }
}

fn unary(op: &Op, operand: &Value) -> Outcome<Value> {
    let select = |field: &Field, is_optional| {
        look_up(operand, is_optional, &field.written, Some(&field.property))
    };
    match (op, operand) {
        (Op::Select(field), _) => select(field, false),
        (Op::OptionalSelect(field), _) => select(field, true),
        (Op::Has(field), _) => {
            let found = select(field, true)?;
            Ok(Value::scalar(matches!(found, Value::Optional(Some(_)))))
        }
        (Op::IfPresent, Value::Optional(_)) => Ok(operand.clone()),
        (Op::Not, _) => Ok(Value::scalar(!operand.truth()?)),
        (Op::Negate, Value::Scalar(Scalar::Float(double))) => Ok(Value::scalar(-double)),
        (Op::Negate, Value::Scalar(integer)) => {
            call::arithmetic("-", Scalar::Int(0), integer.clone())
        }
        _ => Err(Fault::Overload),
    }
}

/// What is looked up in an optional is itself optional.
fn look_up(holder: &Value, is_optional: bool, key: &Key, property: Option<&Key>) -> Outcome<Value> {
    let found = match (holder, key) {
        (Value::Optional(None), _) => return Ok(holder.clone()),
        (Value::Optional(Some(content)), _) => return look_up(content, true, key, property),
        (Value::Map(entries), _) => entries.get(key),
        (Value::Object(entries), _) => entries.get(property.unwrap_or(key)),
        (Value::List(list), Key::Int(index)) => {
            let index = usize::try_from(*index).ok();
            index.and_then(|index| list.items.get(index))
        }
        _ => return Err(Fault::Overload),
    };
    match (found.cloned(), holder) {
        (found, _) if is_optional => Ok(Value::optional(found)),
        (Some(found), _) => Ok(found),
        (None, Value::List(_)) => Err(Fault::Failed(format!("index out of bounds: {key}"))),
        (None, _) => Err(Fault::Failed(format!("no such key: {key}"))),
    }
}
