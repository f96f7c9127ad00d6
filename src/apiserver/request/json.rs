//! Reads JSON, and notes the keys that it repeats. The last of them counts.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// No response could name more.
const MAX_REPEATS: usize = 100;

/// The value, and the paths of its repeated keys.
pub(super) fn parse(bytes: &[u8]) -> serde_json::Result<(Value, Vec<String>)> {
    let mut repeated = Vec::new();
    let mut parser = serde_json::Deserializer::from_slice(bytes);
    let value = Reader(&mut repeated).deserialize(&mut parser)?;
    parser.end()?;
    for path in &mut repeated {
        *path = path.strip_prefix('.').unwrap_or(path).to_owned();
    }
    Ok((value, repeated))
}

/// A path is built backwards, as the readers around the repeated key return.
struct Reader<'a>(&'a mut Vec<String>);

impl Reader<'_> {
    fn prefix_since(&mut self, known: usize, step: fmt::Arguments<'_>) {
        for path in self.0.iter_mut().skip(known) {
            *path = format!("{step}{path}");
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        loop {
            let known = self.0.len();
            let Some(item) = access.next_element_seed(Reader(self.0))? else {
                return Ok(items.into());
            };
            self.prefix_since(known, format_args!("[{}]", items.len()));
            items.push(item);
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            let known = self.0.len();
            if known < MAX_REPEATS && members.contains_key(&key) {
                self.0.push(String::new());
            }
            let member = access.next_value_seed(Reader(self.0))?;
            self.prefix_since(known, format_args!(".{key:.256}"));
            members.insert(key, member);
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn repeated_keys_are_named_and_the_last_counts() {
        let text = r#"{"a": [0, {"b": 1, "b": -2.5}], "c": null, "c": {"d": true, "d": "e"}}"#;
        let (value, repeated) = super::parse(text.as_bytes()).unwrap();
        assert_eq!(value, text.parse::<serde_json::Value>().unwrap());
        assert_eq!(repeated, ["a[1].b", "c", "c.d"]);
    }
}
