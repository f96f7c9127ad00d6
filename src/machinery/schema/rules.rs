//! `x-kubernetes-validations`: CEL rules, with Kubernetes' functions from kube-cel.
//!
//! The walk is ours, so that it visits only nodes with rules and pairs list items by key.

use std::sync::{Arc, OnceLock};

use kube_cel::KubeCelExt;
use kube_cel::cel::extractors::This;
use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::parser::{Expression, Parser};
use kube_cel::cel::{self, Context, ExecutionError, FunctionContext};
use serde::Deserialize;
use serde_json::Value;

use super::{ListType, Schema, cel_value, type_name};
use crate::field::{Error, ErrorKind, Path, Trail};

/// Macros that the parser leaves as calls, which would fail only when evaluated.
/// The first four are here for their forms with two variables.
const MISSING_MACROS: [&str; 9] = [
    "all",
    "exists",
    "exists_one",
    "existsOne",
    "bind",
    "sortBy",
    "transformList",
    "transformMap",
    "transformMapEntry",
];

thread_local! {
    static FUNCTIONS: Context<'static> = {
        let mut context = Context::default().with_all();
        context.add_function("size", size);
        context
    };
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) rule: String,
    message: Option<String>,
    message_expression: Option<String>,
    reason: Option<Reason>,
    field_path: Option<String>,
    optional_old_self: Option<bool>,
    #[serde(skip)]
    compiled: OnceLock<Result<Compiled, String>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Reason {
    #[serde(rename = "FieldValueInvalid")]
    Invalid,
    #[serde(rename = "FieldValueForbidden")]
    Forbidden,
    #[serde(rename = "FieldValueRequired")]
    Required,
    #[serde(rename = "FieldValueDuplicate")]
    Duplicate,
}

#[derive(Debug)]
pub(super) struct Compiled {
    test: Expression,
    message: Option<Expression>,
    pub(super) is_transition: bool,
}

/// `unchanged` says that an enclosing value is as it was, so only transition rules apply.
pub(super) fn evaluate(
    schema: &Schema,
    new: &Value,
    old: Option<&Value>,
    unchanged: bool,
    at: &Trail<'_>,
    errors: &mut Vec<Error>,
) {
    if !schema.has_rules || new.is_null() {
        return;
    }
    let unchanged = unchanged || old == Some(new);
    let old = old.filter(|old| !old.is_null());
    for rule in &schema.rules {
        if !unchanged || rule.rule.contains("oldSelf") {
            errors.extend(rule.violation(schema, new, old, at));
        }
    }
    for (name, member) in new.as_object().into_iter().flatten() {
        let (schema, at) = match (schema.properties.get(name), &schema.additional_properties) {
            (Some(property), _) => (property, Trail::Field(at, name)),
            (None, Some(entry)) => (&**entry, Trail::Key(at, name)),
            (None, None) => continue,
        };
        let old = old.and_then(|old| old.get(name));
        evaluate(schema, member, old, unchanged, &at, errors);
    }
    if let (Some(item_schema), Some(items)) = (&schema.items, new.as_array()) {
        let old = old.filter(|_| schema.list_type != ListType::Set);
        for (index, (item, old)) in schema.pair_items(items, old).into_iter().enumerate() {
            let at = Trail::Index(at, index);
            evaluate(item_schema, item, old, unchanged, &at, errors);
        }
    }
}

impl Rule {
    pub(super) fn compiled(&self) -> &Result<Compiled, String> {
        self.compiled.get_or_init(|| {
            let test = compile(&self.rule)?;
            Ok(Compiled {
                message: self
                    .message_expression
                    .as_deref()
                    .map(compile)
                    .transpose()?,
                is_transition: test.references().has_variable("oldSelf"),
                test,
            })
        })
    }

    fn violation(
        &self,
        schema: &Schema,
        new: &Value,
        old: Option<&Value>,
        at: &Trail<'_>,
    ) -> Option<Error> {
        let broken = |detail| Some(Error::invalid(at.path(), &type_name(new).into(), detail));
        let compiled = match self.compiled() {
            Ok(compiled) => compiled,
            Err(error) => return broken(format!("rule compile error: {error}")),
        };
        let old = old
            .filter(|_| compiled.is_transition)
            .map(|old| cel_value::convert(Some(schema), old, Some(new)));
        let old = match old {
            _ if self.optional_old_self == Some(true) => {
                let optional = old.map_or_else(OptionalValue::none, OptionalValue::of);
                cel::Value::Opaque(Arc::new(optional))
            }
            None if compiled.is_transition => return None,
            old => old.unwrap_or(cel::Value::Null),
        };
        FUNCTIONS.with(|functions| {
            let mut scope = functions.new_inner_scope();
            scope.add_variable_from_value("self", cel_value::convert(Some(schema), new, None));
            scope.add_variable_from_value("oldSelf", old);
            match scope.resolve(&compiled.test) {
                Ok(cel::Value::Bool(true)) => None,
                Ok(_) => {
                    let message = compiled.message.as_ref().map(|text| scope.resolve(text));
                    Some(self.failure(schema, new, message.and_then(Result::ok), at))
                }
                Err(error) => {
                    let name = self.message.as_ref().unwrap_or(&self.rule).trim();
                    broken(format!("{} evaluating rule: {name}", describe(&error)))
                }
            }
        })
    }

    fn failure(
        &self,
        schema: &Schema,
        value: &Value,
        computed: Option<cel::Value>,
        at: &Trail<'_>,
    ) -> Error {
        let detail = match (computed, &self.message) {
            (Some(cel::Value::String(text)), _)
                if !text.trim().is_empty() && !text.contains('\n') =>
            {
                text.trim().to_owned()
            }
            (_, Some(message)) if !message.is_empty() => message.trim().to_owned(),
            _ => format!("failed rule: {}", self.rule.trim()),
        };
        let path = descend(at.path(), self.field_path.as_deref().unwrap_or_default());
        let mut error = match self.reason.unwrap_or(Reason::Invalid) {
            Reason::Forbidden => return Error::forbidden(path, detail),
            Reason::Required => return Error::required(path, detail),
            Reason::Duplicate => Error::new(ErrorKind::Duplicate, path, ""),
            Reason::Invalid => Error::new(ErrorKind::Invalid, path, detail),
        };
        if schema.quotes_values() && !value.is_object() && !value.is_array() {
            error.value = Some(value.to_string());
        }
        error
    }
}

fn compile(source: &str) -> Result<Expression, String> {
    let parser = Parser::new().enable_optional_syntax(true);
    let expression = parser.parse(source).map_err(|error| error.to_string())?;
    let references = expression.references();
    match MISSING_MACROS
        .iter()
        .find(|name| references.has_function(name))
    {
        Some(name) => Err(format!("this form of {name} is not supported")),
        None => Ok(expression),
    }
}

/// Follows a rule's `fieldPath`, such as `.limits['cpu']`.
fn descend(mut path: Path, mut rest: &str) -> Path {
    while !rest.is_empty() {
        if let Some((key, tail)) = rest.strip_prefix("['").and_then(|key| key.split_once("']")) {
            (path, rest) = (path.key(key), tail);
        } else {
            let name = rest.strip_prefix('.').unwrap_or(rest);
            let end = name.find(['.', '[']).filter(|end| *end > 0);
            let (name, tail) = name.split_at(end.unwrap_or(name.len()));
            (path, rest) = (path.field(name), tail);
        }
    }
    path
}

/// The interpreter's other messages quote their operands, which may be secret.
fn describe(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
        ExecutionError::UndeclaredReference(name) => format!("undeclared reference to '{name}'"),
        ExecutionError::FunctionError { function, .. } => format!("{function} failed"),
        _ => "an operation failed".to_owned(),
    }
}

/// The size of a string is in characters, where the interpreter's own function counts bytes.
fn size(context: &FunctionContext, This(this): This<cel::Value>) -> Result<i64, ExecutionError> {
    match this {
        cel::Value::String(text) => Ok(text.chars().count() as i64),
        other => cel::functions::size(context, This(other)),
    }
}
