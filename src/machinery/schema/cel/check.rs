//! Finds the mistakes in an expression that need no object, and estimates its cost.
//!
//! Where in doubt it lets pass, and its estimate is never above kube-apiserver's: evaluation
//! checks types and cost again.

use super::meter::Meter;
use super::signature::{Function, type_named};
use super::syntax::{Expr, Field, Macro, Op};
use super::types::Type;
use super::value::scalar_type;
use super::{Scalar, evaluate};

const NUMBERS: [&str; 3] = ["int", "uint", "double"];
const ORDERED: [&str; 5] = ["bool", "string", "bytes", "timestamp", "duration"];

type Checked<'s> = Result<Type<'s>, String>;

struct Checker<'s> {
    variables: Vec<(&'s str, Type<'s>)>,
    /// In kube-apiserver's units, at the worst.
    cost: u64,
    /// Within the arguments of `format`, whose list may hold several types.
    may_mix: bool,
}

/// The estimated cost of an expression whose result must be of the type `wanted`.
pub(in crate::schema) fn check<'s>(
    expression: &'s Expr,
    variables: Vec<(&'s str, Type<'s>)>,
    wanted: &str,
) -> Result<u64, String> {
    let mut checker = Checker {
        variables,
        cost: 0,
        may_mix: false,
    };
    if checker.type_of(expression)?.may_be(&[wanted]) {
        Ok(checker.cost)
    } else {
        Err(format!("the expression must evaluate to a {wanted}"))
    }
}

impl<'s> Checker<'s> {
    fn type_of(&mut self, expression: &'s Expr) -> Checked<'s> {
        if let Op::Loop(kind, names) = &expression.op {
            return self.repeat(*kind, names, &expression.args);
        }
        let (mut types, mut costs) = (Vec::new(), Vec::new());
        let (before, could_mix) = (self.cost, self.may_mix);
        self.may_mix |= matches!(expression.op, Op::Call(function) if function.name == "format");
        for arg in &expression.args {
            self.cost = 0;
            types.push(self.type_of(arg)?);
            costs.push(self.cost);
        }
        self.may_mix = could_mix;
        if let (Op::Choice, [_, then, otherwise]) = (&expression.op, costs.as_mut_slice()) {
            *std::cmp::min(then, otherwise) = 0;
        }
        costs.push(own_cost(&expression.op, &types));
        self.cost = costs.into_iter().fold(before, u64::saturating_add);
        self.combine(expression, &types)
    }

    fn combine(&self, expression: &'s Expr, types: &[Type<'s>]) -> Checked<'s> {
        let boolean = Type::named("bool");
        let found = match (&expression.op, types) {
            (Op::Literal(literal), _) => Some(match literal {
                Scalar::String(text) => Type::named("string").sized(text.chars().count() as u64),
                _ => Type::named(scalar_type(literal)),
            }),
            (Op::Pattern(pattern), _) => match pattern.regex() {
                Ok(_) => Some(Type::named("string").sized(pattern.source.chars().count() as u64)),
                Err(error) => return Err(format!("invalid regular expression: {error}")),
            },
            (Op::Name(name), _) => return self.variable(name),
            (Op::Select(field), [holder]) => return select(holder, field, false),
            (Op::OptionalSelect(field), [holder]) => return select(holder, field, true),
            (Op::Has(field), [holder]) => return select(holder, field, false).map(|_| boolean),
            (Op::Index, [holder, key]) => index(holder, key, false),
            (Op::OptionalIndex, [holder, key]) => index(holder, key, true),
            (Op::IfPresent, [optional]) => {
                optional.may_be(&["optional_type"]).then(|| optional.item())
            }
            (Op::List | Op::Map, _) if !self.may_mix && is_mixed(&expression.op, types) => {
                return Err("the entries of a literal must be of one type".to_owned());
            }
            (Op::List, _) => Some(collection("list", types.iter())),
            (Op::Map, _) => Some(collection("map", types.iter().skip(1).step_by(2))),
            (Op::And | Op::Or | Op::Not, _) => {
                let are_boolean = types.iter().all(|each| each.may_be(&["bool"]));
                are_boolean.then_some(boolean)
            }
            (Op::Negate, [number]) => number.may_be(&["int", "double"]).then(|| number.clone()),
            (Op::Choice, [condition, then, otherwise]) => {
                let fits = condition.may_be(&["bool"]) && then.agrees_with(otherwise);
                fits.then(|| common([then, otherwise]))
            }
            (Op::Binary(symbol), [left, right]) => binary(symbol, left, right),
            (Op::Call(function), _) => call(function, expression, types)?,
            _ => None,
        };
        found.ok_or_else(|| {
            let names: Vec<&str> = types.iter().map(|each| each.name).collect();
            let operation = match &expression.op {
                Op::Call(function) => format!(" for '{}'", function.name),
                Op::Binary(symbol) => format!(" for '_{symbol}_'"),
                _ => String::new(),
            };
            let names = names.join(", ");
            format!("found no matching overload{operation} applied to '({names})'")
        })
    }

    fn variable(&self, name: &str) -> Checked<'s> {
        let mut variables = self.variables.iter().rev();
        match variables.find(|(known, _)| *known == name) {
            Some((_, found)) => Ok(found.clone()),
            None if type_named(name).is_some() => Ok(Type::named("type")),
            None => Err(format!("undeclared reference to '{name}'")),
        }
    }

    fn repeat(&mut self, kind: Macro, names: &'s [String], args: &'s [Expr]) -> Checked<'s> {
        let [range, filter @ .., body] = args else {
            return Err("a macro lacks its body".to_owned());
        };
        let range = self.type_of(range)?;
        let is_optional = matches!(kind, Macro::OptionalMap | Macro::OptionalFlatMap);
        let bound = match (range.name, names.len(), is_optional) {
            ("list" | "dyn", 1, false) | ("optional_type" | "dyn", _, true) => vec![range.item()],
            ("list", _, false) => vec![Type::named("int"), range.item()],
            ("map" | "dyn", _, false) => vec![Type::named("dyn"), range.item()],
            (other, ..) => return Err(format!("a {other} cannot be the range of this macro")),
        };
        let (outer, before) = (self.variables.len(), std::mem::take(&mut self.cost));
        let names = names.iter().map(String::as_str);
        self.variables.extend(names.zip(bound.iter().cloned()));
        let filter = filter.first().map(|test| self.type_of(test)).transpose()?;
        let body = self.type_of(body)?;
        self.variables.truncate(outer);
        let turns = self.cost.saturating_add(2).saturating_mul(range.size);
        self.cost = before.saturating_add(turns);

        let (test, result) = match kind {
            Macro::All | Macro::Exists | Macro::ExistsOne => (Some(body), Type::named("bool")),
            Macro::Filter => (Some(body), Type::holding("list", bound[0].clone())),
            Macro::List => (filter, Type::holding("list", body)),
            Macro::Map => (filter, Type::holding("map", body)),
            Macro::OptionalMap => (None, body.optional()),
            Macro::MapEntry | Macro::OptionalFlatMap => (filter, body),
        };
        match test.filter(|test| !test.may_be(&["bool"])) {
            Some(test) => Err(format!("a condition must be a bool, not {}", test.name)),
            None => Ok(result),
        }
    }
}

fn own_cost(op: &Op, types: &[Type<'_>]) -> u64 {
    let reading = |text: &Type<'_>| text.size / 10;
    match (op, types) {
        (Op::Name(_), _) => 1,
        (Op::Select(_), [holder]) => u64::from(holder.name != "dyn"),
        (Op::Binary("in"), [_, list]) if list.name == "list" => list.size,
        (Op::Binary("==" | "!="), [a, b]) => reading(a).min(reading(b)),
        (Op::Call(function), [text, rest @ ..]) if text.name == "string" => {
            match (function.name, rest) {
                ("matches" | "find" | "findAll", [pattern, ..]) => {
                    reading(text).saturating_mul(pattern.size.div_ceil(4))
                }
                ("contains", [part]) => reading(text).saturating_mul(part.size.div_ceil(10)),
                ("lowerAscii" | "upperAscii" | "trim" | "split" | "replace", _) => reading(text),
                _ => 0,
            }
        }
        _ => 0,
    }
}

fn select<'s>(holder: &Type<'s>, field: &Field, is_optional: bool) -> Checked<'s> {
    if holder.name == "optional_type" {
        return select(&holder.item(), field, true);
    }
    match holder.field(&field.property.to_string()) {
        Some(found) if is_optional => Ok(found.optional()),
        Some(found) => Ok(found),
        None => Err(format!("undefined field '{}'", field.written)),
    }
}

fn index<'s>(holder: &Type<'s>, key: &Type<'s>, is_optional: bool) -> Option<Type<'s>> {
    let item = match holder.name {
        "optional_type" => return index(&holder.item(), key, true),
        "list" if key.may_be(&["int"]) => holder.item(),
        "map" | "dyn" => holder.item(),
        _ => return None,
    };
    Some(if is_optional { item.optional() } else { item })
}

/// Whether a literal's items, keys or values differ in type.
fn is_mixed(op: &Op, types: &[Type<'_>]) -> bool {
    let stride = if matches!(op, Op::Map) { 2 } else { 1 };
    let mut neighbours = types.iter().zip(types.iter().skip(stride));
    neighbours.any(|(one, next)| !one.agrees_with(next))
}

fn collection<'a, 's: 'a>(
    name: &'s str,
    parts: impl ExactSizeIterator<Item = &'a Type<'s>>,
) -> Type<'s> {
    let size = parts.len() as u64;
    Type::holding(name, common(parts)).sized(size)
}

/// The type of several values, if it is a plain one that they share.
fn common<'a, 's: 'a>(types: impl IntoIterator<Item = &'a Type<'s>>) -> Type<'s> {
    let mut names = types.into_iter().map(|each| each.name);
    let first = names.next().filter(|name| *name != "object");
    let shared = first.filter(|first| names.all(|name| name == *first));
    Type::named(shared.unwrap_or("dyn"))
}

fn binary<'s>(symbol: &str, left: &Type<'s>, right: &Type<'s>) -> Option<Type<'s>> {
    let both = |names: &[&str]| left.may_be(names) && right.may_be(names);
    let same = left.agrees_with(right);
    let holds = match (symbol, left.name, right.name) {
        ("==" | "!=", ..) => same,
        ("<" | "<=" | ">" | ">=", ..) => both(&NUMBERS) || (same && both(&ORDERED)),
        ("in", _, "list") => left.agrees_with(&right.item()),
        ("in", ..) => right.may_be(&["map"]),
        (_, "dyn", _) | (_, _, "dyn") => return Some(Type::named("dyn")),
        ("-", "timestamp", "timestamp") => return Some(Type::named("duration")),
        ("+" | "-", "timestamp", "duration") | ("+", "duration", "timestamp") => {
            return Some(Type::named("timestamp"));
        }
        ("+", "list", _) if same => return Some(left.clone()),
        ("+", "string" | "bytes", _)
        | ("+" | "-", "duration", _)
        | (_, "int" | "uint", _)
        | ("+" | "-" | "*" | "/", "double", _) => return same.then(|| Type::named(left.name)),
        _ => false,
    };
    holds.then(|| Type::named("bool"))
}

fn call<'s>(
    function: &Function,
    expression: &Expr,
    types: &[Type<'s>],
) -> Result<Option<Type<'s>>, String> {
    if let ("duration" | "timestamp", [only]) = (function.name, expression.args.as_slice())
        && matches!(only.op, Op::Literal(_))
        && evaluate(expression, Vec::new(), &mut Meter::default()).is_err()
    {
        return Err(format!("invalid {} argument", function.name));
    }
    let fits = function.takes(types.iter().map(|each| each.name));
    Ok(fits.then(|| Type::result(function.result, types.first())))
}
