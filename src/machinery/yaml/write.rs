//! Writes values so that every string is read back as the same string.

use std::fmt::Display;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::{DoubleQuoted, SerializerOptions};

use super::{Error, Problem, scalar};

pub(super) fn document(value: &Value) -> Result<String, Error> {
    let mut options = SerializerOptions::default();
    options.folded_wrap_chars = usize::MAX;
    serde_saphyr::to_string_with_options(&Guarded(value), options).map_err(unwritable)
}

pub(super) fn unwritable(error: impl Display) -> Error {
    Problem::Unwritable(error.to_string()).into()
}

/// A value whose strings are quoted wherever Go's rules differ from the library's.
struct Guarded<'a>(&'a Value);

impl Serialize for Guarded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => Text(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Guarded)),
            Value::Object(map) => {
                serializer.collect_map(map.iter().map(|(key, value)| (Text(key), Guarded(value))))
            }
            other => other.serialize(serializer),
        }
    }
}

struct Text<'a>(&'a str);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.0;
        let stays_text = scalar::plain(text).is_ok_and(|value| value.is_string());
        // YAML 1.1 has three more line breaks than 1.2, and Go refuses a block that opens with a tab.
        let needs_escapes = text.contains(['\u{85}', '\u{2028}', '\u{2029}'])
            || text.starts_with(char::is_whitespace);
        if stays_text && !needs_escapes {
            serializer.serialize_str(text)
        } else {
            DoubleQuoted(text).serialize(serializer)
        }
    }
}
