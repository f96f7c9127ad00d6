//! The fields in which two states of an object differ.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// It holds what one version of a kind cannot say, and changes along with the fields themselves.
const CONVERSION_DATA: &str = "cluster.x-k8s.io/conversion-data";
/// Other text may be a password, in a file's content, a command or a variable.
const PUBLIC_TEXT: [&str; 9] = [
    "failureDomain",
    "flavor",
    "flavorID",
    "id",
    "name",
    "sshKeyName",
    "type",
    "version",
    "cidr",
];

#[derive(Debug, PartialEq)]
pub(super) struct Difference {
    /// An item of a list goes by its name or path, if all have one.
    pub(super) segments: Vec<String>,
    /// Null if absent.
    pub(super) before: Value,
    pub(super) after: Value,
}

impl Difference {
    pub(super) fn path(&self) -> String {
        self.segments.join(".")
    }

    /// Whether it is in, or holds, the field at this dotted path.
    pub(super) fn touches(&self, path: &str) -> bool {
        path.split('.').zip(&self.segments).all(|(a, b)| a == b)
    }

    pub(super) fn describe(&self, kind: &str) -> String {
        let field = self.segments.last().map_or("", String::as_str);
        let is_hidden = kind == "Secret" || self.segments.iter().any(|it| it == "variables");
        let shown = |value: &Value| match value {
            Value::Null => Some("none".to_owned()),
            _ if is_hidden => None,
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            Value::String(text) if PUBLIC_TEXT.contains(&field) => Some(text.clone()),
            _ => None,
        };
        let how = match (shown(&self.before), shown(&self.after)) {
            (Some(before), Some(after)) => format!("{before} -> {after}"),
            _ if self.before.is_null() => "added".to_owned(),
            _ if self.after.is_null() => "removed".to_owned(),
            _ => "changed".to_owned(),
        };
        format!("{}: {how}", self.path())
    }
}

/// Of the metadata only labels and annotations count, and the status does not.
pub(super) fn between(before: &Value, after: &Value) -> Vec<Difference> {
    let content = |object: &Value| {
        let metadata = &object["metadata"];
        let mut content = object.clone();
        let kept = json!({"labels": metadata["labels"], "annotations": metadata["annotations"]});
        for patch in [
            json!({"metadata": null, "status": null}),
            json!({"metadata": kept}),
            json!({"metadata": {"annotations": {CONVERSION_DATA: null}}}),
        ] {
            machinery::patch::merge(&mut content, &patch);
        }
        content
    };
    within(&content(before), &content(after), "")
}

/// With paths from the JSON pointer on.
pub(super) fn within(before: &Value, after: &Value, pointer: &str) -> Vec<Difference> {
    let [before, after] = [before, after].map(|it| it.pointer(pointer).unwrap_or(&Value::Null));
    let mut found = Vec::new();
    walk(before, after, &mut Vec::new(), &mut found);
    found
}

fn walk(before: &Value, after: &Value, segments: &mut Vec<String>, found: &mut Vec<Difference>) {
    if before == after {
        return;
    }
    let known = found.len();
    if let (Some(old), Some(new)) = (parts(before), parts(after)) {
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let [old, new] = [&old, &new].map(|parts| *parts.get(key).unwrap_or(&&Value::Null));
            segments.push((*key).to_owned());
            walk(old, new, segments, found);
            segments.pop();
        }
        // Otherwise only the order differs.
        if found.len() > known || !(before.is_array() && after.is_array()) {
            return;
        }
    }
    found.push(Difference {
        segments: segments.clone(),
        before: before.clone(),
        after: after.clone(),
    });
}

fn parts(value: &Value) -> Option<BTreeMap<&str, &Value>> {
    match value {
        Value::Null => Some(BTreeMap::new()),
        Value::Object(fields) => Some(fields.iter().map(|(key, it)| (key.as_str(), it)).collect()),
        Value::Array(items) => ["name", "path"].into_iter().find_map(|key| {
            let keyed = items.iter().map(|item| Some((item[key].as_str()?, item)));
            let keyed: BTreeMap<_, _> = keyed.collect::<Option<_>>()?;
            (keyed.len() == items.len()).then_some(keyed)
        }),
        _ => None,
    }
}
