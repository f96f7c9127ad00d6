//! Prunes a schema that is itself a part of an object, as in a CRD.

use serde_json::Value;

use super::Pruner;
use crate::field::Trail;

/// The `format` of such a part.
pub(super) const FORMAT: &str = "json-schema";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    /// Even if false or empty.
    Always,
    UnlessEmpty,
}

impl Pruner {
    pub(super) fn prune_definition(&mut self, source: &mut Value, at: &Trail<'_>) {
        self.keep_only(source, at, keyword);
        for (name, value) in source.as_object_mut().into_iter().flatten() {
            let at = Trail::Field(at, name);
            match (name.as_str(), value) {
                ("properties", Value::Object(properties)) => {
                    for (name, property) in properties {
                        self.prune_definition(property, &Trail::Field(&at, name));
                    }
                }
                // kube-apiserver's decoder does not report what it drops within these two.
                ("items" | "additionalProperties", part) => {
                    let reported = self.unknown.len();
                    self.prune_definition(part, &at);
                    self.unknown.truncate(reported);
                }
                ("not", branch) => self.prune_definition(branch, &at),
                ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                    for (index, branch) in branches.iter_mut().enumerate() {
                        self.prune_definition(branch, &Trail::Index(&at, index));
                    }
                }
                ("x-kubernetes-validations", Value::Array(rules)) => {
                    for (index, rule) in rules.iter_mut().enumerate() {
                        self.keep_only(rule, &Trail::Index(&at, index), rule_field);
                    }
                }
                (_, value) => self.prune(None, value, true, &at),
            }
        }
    }

    fn keep_only(&mut self, node: &mut Value, at: &Trail<'_>, known: fn(&str) -> Option<Kept>) {
        let Value::Object(members) = node else {
            return;
        };
        members.retain(|name, value| match (known(name), &*value) {
            (None, _) => {
                self.note_unknown(&Trail::Field(at, name));
                false
            }
            (_, Value::Null) => false,
            (Some(Kept::Always), _) | (_, Value::Number(_)) => true,
            (_, Value::Bool(truth)) => *truth,
            (_, Value::String(text)) => !text.is_empty(),
            (_, Value::Array(items)) => !items.is_empty(),
            (_, Value::Object(members)) => !members.is_empty(),
        });
    }
}

fn keyword(name: &str) -> Option<Kept> {
    match name.strip_prefix("x-kubernetes-") {
        Some("list-type" | "map-type" | "preserve-unknown-fields") => Some(Kept::Always),
        Some("embedded-resource" | "int-or-string" | "list-map-keys" | "validations") => {
            Some(Kept::UnlessEmpty)
        }
        _ => match name {
            "$ref" | "default" | "example" | "externalDocs" | "items" | "not" => Some(Kept::Always),
            "additionalItems" | "additionalProperties" => Some(Kept::Always),
            "type" | "description" | "title" | "format" | "nullable" => Some(Kept::UnlessEmpty),
            "properties" | "required" | "enum" | "pattern" => Some(Kept::UnlessEmpty),
            "allOf" | "anyOf" | "oneOf" | "multipleOf" | "uniqueItems" => Some(Kept::UnlessEmpty),
            "minimum" | "maximum" | "minLength" | "maxLength" => Some(Kept::UnlessEmpty),
            "minItems" | "maxItems" | "minProperties" | "maxProperties" => Some(Kept::UnlessEmpty),
            "exclusiveMinimum" | "exclusiveMaximum" | "$schema" | "id" => Some(Kept::UnlessEmpty),
            "definitions" | "dependencies" | "patternProperties" => Some(Kept::UnlessEmpty),
            _ => None,
        },
    }
}

fn rule_field(name: &str) -> Option<Kept> {
    match name {
        "rule" | "reason" | "optionalOldSelf" => Some(Kept::Always),
        "message" | "messageExpression" | "fieldPath" => Some(Kept::UnlessEmpty),
        _ => None,
    }
}
