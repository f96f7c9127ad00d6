//! Secrets and ConfigMaps: making, reading, checking and hiding them. No message shows a value.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::document::Document;
use crate::fields::{self, Fields};
use crate::tree::Tree;
use crate::{Error, Fault, Origin, scalars};

const HIDDEN: &str = "REDACTED";
const LAST_APPLIED: &str =
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration";

/// Hides a Secret's values, and leaves any other object as it is.
pub fn redact(object: &mut Value) {
    if object.get("kind").and_then(Value::as_str) != Some("Secret") {
        return;
    }
    for pointer in ["/data", "/stringData", LAST_APPLIED] {
        match object.pointer_mut(pointer) {
            Some(Value::Object(entries)) => {
                entries
                    .values_mut()
                    .for_each(|value| *value = HIDDEN.into());
            }
            Some(Value::Null) | None => {}
            Some(other) => *other = HIDDEN.into(),
        }
    }
}

pub(crate) fn new<'a>(
    name: &str,
    entries: impl IntoIterator<Item = (&'a str, &'a str)>,
    origin: &Origin,
) -> Document {
    let mut document = Document::new("v1", "Secret", name, origin);
    let data: Value = entries
        .into_iter()
        .map(|(key, text)| (key, encode(text)))
        .collect();
    document.tree.put("data", data);
    document
}

pub(crate) fn encode(text: &str) -> String {
    BASE64_STANDARD.encode(text)
}

/// The entry under `key`, as written. As on the server, `stringData` wins.
pub(crate) fn entry<'a>(secret: &'a Document, key: &str) -> Option<&'a Tree> {
    let within = |field: &str| secret.tree.get(field)?.entry(key);
    within("stringData").or_else(|| within("data"))
}

/// The decoded text under `key`.
pub(crate) fn text(secret: &Document, key: &str) -> Result<Option<String>, Fault> {
    let within = |field: &str| secret.tree.get(field)?.entry(key);
    match (within("stringData"), within("data")) {
        (Some(plain), _) => string(plain).map(Some),
        (None, Some(encoded)) => String::from_utf8(decode(encoded)?)
            .map(Some)
            .map_err(|_| encoded.fault("must hold UTF-8 text")),
        (None, None) => Ok(None),
    }
}

/// Checks a Secret or ConfigMap, which have no CRD to be checked against.
pub(crate) fn check(document: &Document) -> Result<(), Error> {
    fields::read(&document.tree, |fields| {
        for key in ["apiVersion", "kind", "metadata"] {
            fields.require(key);
        }
        fields.optional("immutable", scalars::flag);
        let (plain, encoded) = if document.kind == "Secret" {
            fields.optional("type", string);
            ("stringData", "data")
        } else {
            ("data", "binaryData")
        };
        check_entries(fields, plain, string);
        check_entries(fields, encoded, decode);
    })
}

fn check_entries<T>(fields: &mut Fields, field: &'static str, read: fn(&Tree) -> Result<T, Fault>) {
    let Some(entries) = fields.optional(field, scalars::map) else {
        return;
    };
    for (key, tree) in entries.entries() {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        if key.is_empty() || !key.bytes().all(allowed) {
            fields.refuse(tree.fault("a key may hold only letters, digits, `-`, `.` and `_`"));
        } else if !tree.is_null()
            && let Err(fault) = read(tree)
        {
            fields.refuse(fault);
        }
    }
}

fn string(tree: &Tree) -> Result<String, Fault> {
    let text = tree.scalar().and_then(Value::as_str).map(str::to_owned);
    text.ok_or_else(|| tree.fault("must be text, in quotes"))
}

fn decode(tree: &Tree) -> Result<Vec<u8>, Fault> {
    // Like Go, skip the line breaks that the base64 command writes.
    let encoded = string(tree)?.replace(['\r', '\n'], "");
    let decoded = BASE64_STANDARD.decode(encoded);
    decoded.map_err(|_| tree.fault("must be base64"))
}
