//! The macros that bind variables.

use std::rc::Rc;

use super::Evaluator;
use crate::schema::cel::Value;
use crate::schema::cel::call::count;
use crate::schema::cel::meter::{Fault, Outcome, UNIT};
use crate::schema::cel::syntax::{Expr, Macro};
use crate::schema::cel::value::Entries;

/// A list's index and item, or a map's key and value.
type Turn = [Value; 2];

impl<'a> Evaluator<'a> {
    pub(super) fn repeat(
        &mut self,
        kind: Macro,
        names: &'a [String],
        args: &'a [Expr],
    ) -> Outcome<Value> {
        let [range, filter @ .., body] = args else {
            return Err(Fault::Overload);
        };
        let range = self.value(range)?;
        let is_optional = matches!(kind, Macro::OptionalMap | Macro::OptionalFlatMap);
        let turns: Box<dyn Iterator<Item = Turn>> = match (&range, is_optional) {
            (Value::Optional(None), true) => return Ok(Value::Optional(None)),
            (Value::Optional(Some(content)), true) => {
                let mapped = self.bound(names, &[Value::clone(content)], body)?;
                mapped.weigh(0, self.meter)?;
                return Ok(match kind {
                    Macro::OptionalMap => Value::optional(Some(mapped)),
                    _ => mapped,
                });
            }
            (Value::List(list), false) => {
                let items = list.items.iter().enumerate();
                Box::new(items.map(|(index, item)| [count(index), item.clone()]))
            }
            (Value::Map(entries) | Value::Object(entries), false) => {
                let entries = entries.iter();
                Box::new(entries.map(|(key, value)| [Value::scalar(key), value.clone()]))
            }
            _ => return Err(Fault::Overload),
        };
        // A lone variable is a list's item, but a map's key.
        let first = usize::from(names.len() == 1 && matches!(range, Value::List(_)));
        if let Macro::All | Macro::Exists = kind {
            let test = |this: &mut Self, turn: Turn| this.bound(names, &turn[first..], body);
            return self.decide(kind == Macro::Exists, turns, test);
        }
        let mut results = Vec::new();
        for turn in turns {
            let values = &turn[first..];
            if let [filter] = filter
                && !self.bound(names, values, filter)?.truth()?
            {
                continue;
            }
            let result = self.bound(names, values, body)?;
            result.weigh(0, self.meter)?;
            if !matches!(kind, Macro::ExistsOne | Macro::Filter) || result.truth()? {
                results.push((values[0].clone(), result));
            }
        }
        gather(kind, results)
    }

    fn bound(&mut self, names: &'a [String], values: &[Value], body: &'a Expr) -> Outcome<Value> {
        self.meter.charge(UNIT)?;
        let outer = self.variables.len();
        let names = names.iter().map(String::as_str);
        self.variables.extend(names.zip(values.iter().cloned()));
        let result = self.value(body);
        self.variables.truncate(outer);
        result
    }
}

/// Each result is the first variable's value, then the body's.
fn gather(kind: Macro, results: Vec<(Value, Value)>) -> Outcome<Value> {
    let results = results.into_iter();
    match kind {
        Macro::ExistsOne => return Ok(Value::scalar(results.len() == 1)),
        Macro::Filter => return Ok(Value::list(results.map(|(kept, _)| kept))),
        Macro::List => return Ok(Value::list(results.map(|(_, mapped)| mapped))),
        _ => {}
    }
    let mut entries = Entries::new();
    for (key, mapped) in results {
        let added = match (kind, mapped) {
            (Macro::Map, value) => Entries::from([(key.key()?, value)]),
            (_, Value::Map(added)) => Rc::unwrap_or_clone(added),
            _ => return Err(Fault::Overload),
        };
        for (key, value) in added {
            if entries.insert(key, value).is_some() {
                return Err(Fault::failed("insert failed: a key already exists"));
            }
        }
    }
    Ok(Value::Map(Rc::new(entries)))
}
