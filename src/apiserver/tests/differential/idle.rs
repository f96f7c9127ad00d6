//! Revisions that kube-apiserver makes for a write that changes nothing, as it may after an apply.
//! Whether it does depends on the clock. They are taken out of its answers, and never out of ours.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

#[derive(Default)]
pub(super) struct IdleRevisions {
    /// By UID: the latest revision, and what it held.
    latest: BTreeMap<String, (u64, Value)>,
    idle: BTreeSet<u64>,
}

impl IdleRevisions {
    /// `body` is an object or a list of events. Every write must be seen, in order.
    pub(super) fn sift(&mut self, body: &mut Value) {
        if let Value::Array(events) = body {
            events.retain(|event| revision(&event["object"]).is_none_or(|at| !self.contains(at)));
        } else if let Some((at, uid)) = revision(body).zip(body["metadata"]["uid"].as_str()) {
            let (latest, held) = self.latest.entry(uid.to_owned()).or_default();
            if at > *latest {
                let content = content(body);
                if content == *held {
                    self.idle.insert(at);
                }
                (*latest, *held) = (at, content);
            }
        }
    }

    pub(super) fn contains(&self, revision: u64) -> bool {
        self.idle.contains(&revision)
    }
}

fn revision(object: &Value) -> Option<u64> {
    object["metadata"]["resourceVersion"].as_str()?.parse().ok()
}

fn content(object: &Value) -> Value {
    let mut content = object.clone();
    content["metadata"]["resourceVersion"].take();
    if let Value::Array(entries) = &mut content["metadata"]["managedFields"] {
        entries
            .iter_mut()
            .for_each(|entry| entry["time"] = Value::Null);
        entries.sort_by_cached_key(Value::to_string);
    }
    content
}
