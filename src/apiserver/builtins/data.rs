//! Secrets and ConfigMaps. No error here shows a value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use machinery::field::{Error, ErrorKind, Path};
use serde_json::{Map, Value};

use crate::object;

const MAX_DATA_BYTES: usize = 1 << 20;
const MAX_KEY_LENGTH: usize = 253;

pub(super) fn drop_empty_maps(new: &mut Value) {
    for field in ["data", "binaryData"] {
        if new[field].as_object().is_some_and(Map::is_empty) {
            object::remove(new, field);
        }
    }
}

/// Checks the values before the schema does, since the schema's errors would quote them.
pub(super) fn normalize_secret(secret: &mut Value) -> Vec<Error> {
    let mut errors = Vec::new();
    let mut data = Map::new();
    for field in ["data", "stringData"] {
        let entries = match object::remove(secret, field) {
            None => continue,
            Some(Value::Object(entries)) => entries,
            Some(_) => return vec![Error::new(ErrorKind::TypeInvalid, field, "must be a map")],
        };
        for (key, value) in entries {
            let bytes = match (value, field) {
                (Value::String(text), "stringData") => Ok(text.into_bytes()),
                (Value::String(text), _) => decode(&text).ok_or("must be base64"),
                _ => Err("must be a string"),
            };
            match bytes {
                Ok(bytes) => drop(data.insert(key, BASE64_STANDARD.encode(bytes).into())),
                Err(why) => {
                    errors.push(Error::new(
                        ErrorKind::Invalid,
                        Path::from(field).key(key),
                        why,
                    ));
                }
            }
        }
    }
    object::set(secret, "data", data);
    object::set_if_absent(secret, "type", "Opaque");
    drop_empty_maps(secret);
    errors
}

pub(super) fn validate_secret(old: Option<&Value>, new: &Value) -> Vec<Error> {
    let mut errors = validate_entries(new, &[("data", true)]);
    errors.extend(validate_immutable(old, new));
    if old.is_some_and(|old| old["type"] != new["type"]) {
        errors.push(Error::invalid("type", &new["type"], "field is immutable"));
    }
    let required: &[&str] = match object::text(new, "type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        _ => &[],
    };
    for key in required.iter().filter(|key| new["data"][**key].is_null()) {
        errors.push(Error::required(Path::from("data").key(*key), ""));
    }
    errors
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
            let decoded = encoded.then(|| decode(text)).flatten();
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

/// `base64` wraps its output in lines, and Kubernetes takes them.
fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()
}

fn is_file_name(key: &str) -> bool {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    (1..=MAX_KEY_LENGTH).contains(&key.len())
        && key.chars().all(allowed)
        && key != "."
        && !key.starts_with("..")
}
