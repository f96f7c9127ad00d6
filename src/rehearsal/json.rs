//! Reading loosely typed objects. What is absent, or of another type, reads as empty.

use serde_json::Value;

pub(crate) fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    let found = object.pointer(pointer).and_then(Value::as_str);
    found.unwrap_or_default()
}

pub(crate) fn items<'a>(object: &'a Value, pointer: &str) -> &'a [Value] {
    let found = object.pointer(pointer).and_then(Value::as_array);
    found.map_or(&[], Vec::as_slice)
}

pub(crate) fn texts<'a>(
    object: &'a Value,
    pointer: &str,
) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    items(object, pointer).iter().filter_map(Value::as_str)
}

pub(crate) fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

pub(crate) fn namespace(object: &Value) -> &str {
    text(object, "/metadata/namespace")
}
