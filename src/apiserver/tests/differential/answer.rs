//! Takes from an answer what two sound servers need not agree on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use super::idle::IdleRevisions;

/// The key of an answer's message, which is shown with a fault but never compared or recorded.
pub(super) const MESSAGE: &str = "message";
const TIMES: [&str; 4] = [
    "creationTimestamp",
    "deletionTimestamp",
    "lastTransitionTime",
    "time",
];
/// Cases write their own times in this year, and those are compared.
const YEAR_OF_CASES: &str = "2001-";
const GENERATED_SUFFIX_LENGTH: usize = 5;
/// A span of time or a recent instant, in a table.
static AGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^((\d+[smhdy]){1,2}|20[2-9][-\dT:]+Z)$").unwrap());

/// What a case has seen so far.
#[derive(Default)]
pub(super) struct Normaliser {
    /// In order of appearance.
    uids: Vec<String>,
    /// By UID.
    revisions: BTreeMap<String, BTreeSet<u64>>,
    /// Texts that vary from run to run, with what stands for them.
    pub aliases: Vec<(String, String)>,
    /// Only for the real server's answers to a random sequence.
    pub idle: Option<IdleRevisions>,
}

impl Normaliser {
    pub(super) fn normalise(&mut self, answer: &Value) -> Value {
        self.note_generated_name(&answer["body"]["metadata"]);
        let mut text = answer.to_string();
        for (varying, alias) in &self.aliases {
            text = text.replace(varying, alias);
        }
        let mut answer: Value = serde_json::from_str(&text).unwrap();
        if let Some((idle, body)) = self.idle.as_mut().zip(answer.get_mut("body")) {
            idle.sift(body);
        }
        self.walk(&mut answer);
        answer
    }

    fn note_generated_name(&mut self, metadata: &Value) {
        let (name, start) = (metadata["name"].as_str(), metadata["generateName"].as_str());
        if let Some((name, start)) = name.zip(start)
            && let Some(length) = name.len().checked_sub(GENERATED_SUFFIX_LENGTH)
            && let Some(kept) = name.get(..length)
            && !kept.is_empty()
            && start.starts_with(kept)
        {
            self.aliases
                .insert(0, (name.into(), format!("{kept}?????")));
        }
    }

    fn walk(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item)),
            Value::Object(fields) => {
                self.replace_revision(fields);
                if fields.get("kind").is_some_and(|kind| kind == "Status") {
                    shorten_status(fields);
                }
                for (key, value) in fields {
                    self.walk(value);
                    self.normalise_field(key, value);
                }
            }
            _ => {}
        }
    }

    /// An object's revision becomes its rank among that object's. A list's depends on other cases.
    fn replace_revision(&mut self, fields: &mut Map<String, Value>) {
        let text = |key| fields.get(key).and_then(Value::as_str);
        let Some(Ok(revision)) = text("resourceVersion").map(str::parse::<u64>) else {
            return;
        };
        let rank = text("uid").map_or("any".into(), |uid| {
            let seen = self.revisions.entry(uid.to_owned()).or_default();
            if !self
                .idle
                .as_ref()
                .is_some_and(|idle| idle.contains(revision))
            {
                seen.insert(revision);
            }
            seen.range(..=revision).count().to_string()
        });
        fields["resourceVersion"] = rank.into();
    }

    fn normalise_field(&mut self, key: &str, value: &mut Value) {
        match (key, &mut *value) {
            ("uid", Value::String(uid)) if uuid::Uuid::try_parse(uid).is_ok() => {
                *value = format!("uid{}", self.number_of(uid)).into();
            }
            ("continue", Value::String(token)) if !token.is_empty() => *value = "token".into(),
            (_, Value::String(time))
                if TIMES.contains(&key) && !time.starts_with(YEAR_OF_CASES) =>
            {
                *value = "time".into();
            }
            // Their order depends on the second in which each was written.
            ("managedFields", Value::Array(entries)) => {
                let identity = ["manager", "operation", "apiVersion", "subresource"];
                entries.sort_by_cached_key(|entry| identity.map(|key| entry[key].to_string()));
                for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
                    self.name_owners(entry);
                }
            }
            ("cells", Value::Array(cells)) => {
                let ages = cells.iter_mut();
                for cell in ages.filter(|cell| cell.as_str().is_some_and(|text| AGE.is_match(text)))
                {
                    *cell = "age".into();
                }
            }
            ("columnDefinitions", Value::Array(columns)) => {
                for column in columns.iter_mut().filter_map(Value::as_object_mut) {
                    column.remove("description");
                }
            }
            _ => {}
        }
    }

    /// The keys of `ownerReferences` in a set of fields hold UIDs.
    fn name_owners(&self, entry: &mut Map<String, Value>) {
        if let Some(fields) = entry.get_mut("fieldsV1")
            && fields["f:metadata"].get("f:ownerReferences").is_some()
        {
            let mut text = fields.to_string();
            for (uid, number) in self.uids.iter().zip(1..) {
                text = text.replace(uid, &format!("uid{number}"));
            }
            *fields = serde_json::from_str(&text).unwrap();
        }
    }

    fn number_of(&mut self, uid: &str) -> usize {
        let known = self.uids.iter().position(|known| known == uid);
        1 + known.unwrap_or_else(|| {
            self.uids.push(uid.to_owned());
            self.uids.len() - 1
        })
    }
}

/// Leaves what programs act on: the wording is each server's own.
fn shorten_status(status: &mut Map<String, Value>) {
    status.retain(|key, value| key != "message" && !(key == "details" && *value == json!({})));
    let details = status.get_mut("details");
    if let Some(Value::Array(causes)) = details.and_then(|details| details.get_mut("causes")) {
        for cause in causes.iter_mut() {
            let [field, reason] = ["field", "reason"].map(|key| cause[key].as_str());
            *cause = json!([field, reason].map(Option::unwrap_or_default).join(" "));
        }
        causes.sort_by_key(Value::to_string);
        causes.dedup();
    }
}

/// The values at these pointers, each where it was. With no pointers, all of the answer.
pub(super) fn select(answer: Value, pointers: &[String]) -> Value {
    if pointers.is_empty() {
        return answer;
    }
    let mut selected = json!({});
    for pointer in pointers {
        let segments = Vec::from_iter(pointer.split('/').skip(1));
        copy(&answer, &segments, &mut selected);
    }
    selected
}

fn copy(source: &Value, segments: &[&str], target: &mut Value) {
    match (segments.split_first(), source) {
        (None, _) => *target = source.clone(),
        (Some((&"*", rest)), Value::Array(items)) => {
            if !target.is_array() {
                *target = vec![Value::Null; items.len()].into();
            }
            for (index, item) in items.iter().enumerate() {
                copy(item, rest, &mut target[index]);
            }
        }
        (Some((segment, rest)), Value::Array(items)) if segment.contains('=') => {
            let (path, wanted) = segment.split_once('=').unwrap();
            let pointer = format!("/{}", path.replace('.', "/"));
            let is_wanted = |item: &&Value| {
                item.pointer(&pointer)
                    .is_some_and(|is| *is == wanted.replace("~1", "/"))
            };
            if let Some(item) = items.iter().find(is_wanted) {
                copy(item, rest, &mut target[segment]);
            }
        }
        (Some((segment, rest)), _) => {
            if let Some(child) = source.pointer(&format!("/{segment}")) {
                copy(child, rest, &mut target[segment.replace("~1", "/")]);
            }
        }
    }
}
