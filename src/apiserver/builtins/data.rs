//! Secrets and ConfigMaps. No error here shows a value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use machinery::field::{Error, ErrorKind, Path};
use machinery::schema::decode_bytes;
use serde_json::{Map, Value};

use crate::object;

const MAX_DATA_BYTES: usize = 1 << 20;
const MAX_KEY_LENGTH: usize = 253;

/// Moves `stringData` into `data`.
pub(super) fn normalize_secret(secret: &mut Value) {
    object::set_if_absent(secret, "type", "Opaque");
    let Some(Value::Object(texts)) = object::remove(secret, "stringData") else {
        return;
    };
    object::set_if_absent(secret, "data", Map::new());
    if let Some(Value::Object(data)) = secret.get_mut("data") {
        let encode = |text: Value| BASE64_STANDARD.encode(text.as_str().unwrap_or_default());
        data.extend(
            texts
                .into_iter()
                .map(|(key, text)| (key, encode(text).into())),
        );
    }
}

pub(super) fn validate_secret(old: Option<&Value>, new: &Value) -> Vec<Error> {
    let mut errors = validate_entries(new, &[("data", true)]);
    errors.extend(validate_immutable(old, new));
    if old.is_some_and(|old| old["type"] != new["type"]) {
        errors.push(Error::invalid("type", &new["type"], "field is immutable"));
    }
    errors.extend(validate_type(new));
    errors
}

fn validate_type(secret: &Value) -> Vec<Error> {
    const ACCOUNT: &str = "kubernetes.io/service-account.name";
    let value = |key: &str| secret["data"][key].as_str();
    let missing = |key: &str| Error::required(Path::from("data").key(key), "");
    let json_map = |key: &str| {
        let Some(bytes) = value(key).and_then(decode_bytes) else {
            return vec![missing(key)];
        };
        match serde_json::from_slice(&bytes) {
            Ok(Value::Object(_) | Value::Null) => Vec::new(),
            _ => {
                let path = Path::from("data").key(key);
                vec![Error::new(
                    ErrorKind::Invalid,
                    path,
                    "must be a JSON object",
                )]
            }
        }
    };
    match object::text(secret, "type") {
        "kubernetes.io/tls" => {
            let keys = ["tls.crt", "tls.key"].into_iter();
            keys.filter(|key| value(key).is_none())
                .map(missing)
                .collect()
        }
        "kubernetes.io/dockercfg" => json_map(".dockercfg"),
        "kubernetes.io/dockerconfigjson" => json_map(".dockerconfigjson"),
        "kubernetes.io/ssh-auth" if value("ssh-privatekey").is_none_or(str::is_empty) => {
            vec![missing("ssh-privatekey")]
        }
        "kubernetes.io/basic-auth" if value("username").or(value("password")).is_none() => {
            vec![missing("username"), missing("password")]
        }
        "kubernetes.io/service-account-token"
            if object::is_empty(&secret["metadata"]["annotations"][ACCOUNT]) =>
        {
            vec![Error::required(
                Path::from("metadata.annotations").key(ACCOUNT),
                "",
            )]
        }
        _ => Vec::new(),
    }
}

pub(super) fn validate_config_map(old: Option<&Value>, new: &Value) -> Vec<Error> {
    let mut errors = validate_entries(new, &[("data", false), ("binaryData", true)]);
    errors.extend(validate_immutable(old, new));
    for (key, _) in entries(new, "data").filter(|(key, _)| !new["binaryData"][key].is_null()) {
        let detail = "duplicate of key present in binaryData";
        errors.push(Error::new(
            ErrorKind::Invalid,
            Path::from("data").key(key),
            detail,
        ));
    }
    errors
}

/// `fields` names each map, and says whether its values are base64.
fn validate_entries(object: &Value, fields: &[(&str, bool)]) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut size = 0;
    for &(field, encoded) in fields {
        for (key, value) in entries(object, field) {
            let text = value.as_str().unwrap_or_default();
            let decoded = encoded.then(|| decode_bytes(text)).flatten();
            size += decoded.map_or(text.len(), |bytes| bytes.len());
            if !is_file_name(key) {
                let detail =
                    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
                let path = Path::from(field).key(key);
                errors.push(Error::invalid(path, &key.as_str().into(), detail));
            }
        }
    }
    if size > MAX_DATA_BYTES {
        errors.push(Error::too_long("data", MAX_DATA_BYTES));
    }
    errors
}

fn validate_immutable(old: Option<&Value>, new: &Value) -> Vec<Error> {
    let Some(old) = old.filter(|old| old["immutable"] == true) else {
        return Vec::new();
    };
    ["immutable", "data", "binaryData"]
        .into_iter()
        .filter(|field| old[field] != new[field])
        .map(|field| Error::forbidden(field, "field is immutable when `immutable` is set"))
        .collect()
}

fn entries<'a>(object: &'a Value, field: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    object[field].as_object().into_iter().flatten()
}

fn is_file_name(key: &str) -> bool {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    (1..=MAX_KEY_LENGTH).contains(&key.len())
        && key.chars().all(allowed)
        && key != "."
        && !key.starts_with("..")
}
