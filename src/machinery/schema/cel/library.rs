//! Calls into kube-cel, which has Kubernetes' functions for addresses, quantities and more.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, Expr, IdedExpr};
use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::{Context, functions};

use super::meter::{Fault, Meter, Outcome};
use super::signature::Function;
use super::{Scalar, Value};
use crate::schema::format;

/// More than enough terms, and too few for their sum to overflow.
const MAX_DURATION_BYTES: usize = 100;

thread_local! {
    static FUNCTIONS: Context<'static> = Context::default().with_all();
}

pub(super) fn call(function: &Function, args: &[Value], meter: &mut Meter) -> Outcome<Value> {
    for arg in args {
        arg.weigh(0, meter)?;
        meter.charge(arg.byte_length())?;
    }
    let node = |expr| IdedExpr { id: 0, expr };
    let names: Vec<String> = (0..args.len()).map(|index| format!("_{index}")).collect();
    let mut variables = names.iter().map(|name| node(Expr::Ident(name.clone())));
    let target = function.is_method.then(|| variables.next()).flatten();
    let call = node(Expr::Call(CallExpr {
        func_name: function.name.to_owned(),
        target: target.map(Box::new),
        args: variables.collect(),
    }));
    let resolve = |functions: &Context<'_>| {
        let mut scope = functions.new_inner_scope();
        for (name, arg) in names.iter().zip(args) {
            scope.add_variable_from_value(name.as_str(), export(arg));
        }
        scope.resolve(&call).ok()
    };
    // Its arithmetic is not all checked, and its messages quote operands, which may be secret.
    let result = panic::catch_unwind(AssertUnwindSafe(|| FUNCTIONS.with(resolve)));
    let result = result.map_err(|_| Fault::Failed(format!("{} broke down", function.name)))?;
    let is_optional = function.result.starts_with("optional_type");
    let result = result.map(|result| match import(&result) {
        Value::Scalar(Scalar::Null) if is_optional => Value::Optional(None),
        bare @ (Value::Scalar(_) | Value::List(_)) if is_optional => Value::optional(Some(bare)),
        value => value,
    });
    result.ok_or_else(|| Fault::Failed(format!("{} failed", function.name)))
}

pub(super) fn timestamp(text: &str) -> Option<Scalar> {
    functions::timestamp(text.to_owned().into()).ok()
}

pub(super) fn duration(text: &str) -> Option<Scalar> {
    if text.len() > MAX_DURATION_BYTES || !format::is_go_duration(text) {
        return None;
    }
    let plain = text.trim_start_matches('+').replace(['µ', 'μ'], "u");
    functions::duration(plain.into()).ok()
}

fn export(value: &Value) -> Scalar {
    match value {
        Value::Scalar(scalar) => scalar.clone(),
        Value::List(list) => Scalar::List(Vec::from_iter(list.items.iter().map(export)).into()),
        Value::Map(entries) | Value::Object(entries) => {
            let entries = entries.iter();
            let entries = entries.map(|(key, value)| (key.clone(), export(value)));
            entries.collect::<HashMap<_, _>>().into()
        }
        Value::Optional(content) => content.as_deref().map_or(Scalar::Null, export),
        Value::Type(name) => Scalar::from(&**name),
    }
}

fn import(result: &Scalar) -> Value {
    if let Scalar::Opaque(opaque) = result
        && let Some(optional) = opaque.downcast_ref::<OptionalValue>()
    {
        return Value::optional(optional.value().map(import));
    }
    match result {
        Scalar::List(items) => Value::list(items.iter().map(import)),
        Scalar::Map(map) => {
            let entries = map.map.iter();
            let entries = entries.map(|(key, value)| (key.clone(), import(value)));
            Value::Map(Rc::new(entries.collect()))
        }
        scalar => Value::Scalar(scalar.clone()),
    }
}
