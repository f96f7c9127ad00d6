//! The HTTP request that a step stands for.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use prost::encoding::{WireType, encode_key, encode_varint};
use serde_json::{Value, json};

use super::case::Step;
use super::variables::Variables;
use crate::support::client::{APPLY, JSON, JSON_PATCH, MERGE, STRATEGIC, add_widget_type};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

pub(super) struct Request {
    pub method: &'static str,
    pub path: String,
    pub media_type: String,
    pub accept: String,
    pub body: Bytes,
    /// Pointers to the parts of the answer that count. None is all of it.
    pub only: Vec<String>,
}

impl Request {
    pub(super) fn new(step: &Step, action: &str, argument: &Value, variables: &Variables) -> Self {
        let (method, media_type) = match action {
            "get" | "watch" => ("GET", JSON),
            "post" | "define" | "widget" => ("POST", JSON),
            "put" => ("PUT", JSON),
            "delete" => ("DELETE", JSON),
            "merge" => ("PATCH", MERGE),
            "jsonpatch" => ("PATCH", JSON_PATCH),
            "strategic" => ("PATCH", STRATEGIC),
            "apply" => ("PATCH", APPLY),
            _ => panic!("no such action in {}", step.source),
        };
        let verdict = "/code /body/details/causes /warnings";
        let (path, body, only) = match action {
            "define" => ("$crds", Some(definition(argument)), verdict.to_owned()),
            "widget" => {
                let body = json!({"metadata": {"name": "dry"}, "spec": argument});
                (
                    "$widgets?dryRun=All",
                    Some(body),
                    format!("{verdict} /body/spec"),
                )
            }
            _ => (argument.as_str().unwrap(), step.body.clone(), String::new()),
        };
        let mut path = variables.expand_text(path).replace(' ', "%20");
        if action == "watch" {
            path += if path.contains('?') { "&" } else { "?" };
            path += "watch=true";
        }
        let body = body.map(|body| {
            let mut body = variables.expand(&body);
            if matches!(action, "post" | "put" | "apply" | "widget") {
                add_widget_type(&mut body, &path);
            }
            if let Some(edit) = &step.edit {
                machinery::patch::merge(&mut body, &variables.expand(edit));
            }
            body
        });
        let (media_type, body) = match (step.media_type.as_deref(), &step.text, body) {
            (Some("protobuf"), _, Some(body)) => (PROTOBUF, envelope(&body)),
            (given, Some(text), _) => (
                given.unwrap_or(media_type),
                variables.expand_text(text).into(),
            ),
            (given, None, body) => {
                let text = body.map(|body| body.to_string()).unwrap_or_default();
                (given.unwrap_or(media_type), text.into())
            }
        };
        let mut only = Vec::from_iter(only.split_whitespace().map(str::to_owned));
        if !step.only.is_empty() {
            only.clone_from(&step.only);
        }
        Self {
            method,
            path,
            media_type: media_type.to_owned(),
            accept: step.accept.as_deref().unwrap_or(JSON).to_owned(),
            body: Bytes::from(body),
            only,
        }
    }

    /// Whether it changes what kube-apiserver learns of only a moment later.
    pub(super) fn configures(&self) -> bool {
        let groups = ["/apis/apiextensions.", "/apis/admissionregistration."];
        self.method != "GET"
            && !self.path.contains("dryRun")
            && groups.iter().any(|group| self.path.starts_with(group))
    }
}

fn definition(spec: &Value) -> Value {
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"type": "object", "properties": {"spec": spec, "status": status}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.$group"},
        "spec": {
            "group": "$group",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}},
            }],
        },
    })
}

/// `body` has `apiVersion`, `kind`, and the fields of the message by number.
fn envelope(body: &Value) -> Vec<u8> {
    let mut message = body.clone();
    let fields = message.as_object_mut().unwrap();
    let header = json!({"1": fields.remove("apiVersion"), "2": fields.remove("kind")});
    [
        b"k8s\0".to_vec(),
        encode(&json!({"1": header, "2": message})),
    ]
    .concat()
}

/// A list is a repeated field, and a string that starts with `base64:` is bytes.
fn encode(message: &Value) -> Vec<u8> {
    let mut wire = Vec::new();
    for (number, value) in message.as_object().unwrap() {
        let number = number.parse().unwrap();
        for value in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            let bytes = match value {
                Value::Object(_) => encode(value),
                Value::String(text) => match text.strip_prefix("base64:") {
                    Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
                    None => text.clone().into_bytes(),
                },
                scalar => {
                    let integer = scalar.as_i64().or(scalar.as_bool().map(i64::from));
                    encode_key(number, WireType::Varint, &mut wire);
                    encode_varint(integer.unwrap().cast_unsigned(), &mut wire);
                    continue;
                }
            };
            prost::encoding::bytes::encode(number, &bytes, &mut wire);
        }
    }
    wire
}
