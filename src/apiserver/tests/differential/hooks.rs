//! Webhooks whose answers a case sets, and which either server can call.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::Fixture;
use crate::support::webhook::Webhook;

pub(super) struct Hooks {
    pub webhook: Webhook,
    /// By path.
    answers: Arc<Mutex<HashMap<String, Value>>>,
}

impl Hooks {
    pub(super) async fn start(fixture: &Fixture) -> Self {
        let answers: Arc<Mutex<HashMap<String, Value>>> = Arc::default();
        let set = answers.clone();
        let answer =
            move |path: String, request| respond(set.lock().unwrap()[&path].clone(), request);
        let webhook = Webhook::start(fixture, answer).await;
        Self { webhook, answers }
    }

    /// Gives the hook's `clientConfig`.
    pub(super) fn set(&self, name: &str, answer: Value) -> Value {
        let path = format!("/{name}");
        let url = format!("https://{}{path}", self.webhook.address);
        self.answers.lock().unwrap().insert(path, answer);
        json!({"url": url, "caBundle": self.webhook.ca_bundle})
    }

    /// The requests for admission since the last call. When a server converts is its own affair.
    pub(super) fn reviews(&self) -> Value {
        let reviews = self.webhook.take_reviews().into_iter();
        let admissions = reviews.filter(|review| review["kind"] == "AdmissionReview");
        let requests = admissions.map(|mut review| {
            let request = review["request"].as_object_mut().unwrap();
            request.retain(|key, _| key != "uid" && key != "userInfo");
            review["request"].take()
        });
        requests.collect()
    }
}

async fn respond(mut answer: Value, request: Value) -> Value {
    let fields = answer.as_object_mut().unwrap();
    if let Some(delay) = fields.remove("delay") {
        tokio::time::sleep(Duration::from_millis(delay.as_u64().unwrap())).await;
    }
    if let Some(names) = fields.get("rename") {
        return convert(names, &request);
    }
    if let Some(patch) = fields.get_mut("patch") {
        *patch = BASE64_STANDARD.encode(patch.to_string()).into();
        fields.entry("patchType").or_insert("JSONPatch".into());
    }
    answer
}

/// `names` gives, by version, the name of one field of `spec`.
fn convert(names: &Value, request: &Value) -> Value {
    let name_in = |api_version: &Value| {
        let (_, version) = api_version.as_str().unwrap().split_once('/').unwrap();
        names[version].as_str().unwrap()
    };
    let desired = &request["desiredAPIVersion"];
    let mut objects = request["objects"].clone();
    for object in objects.as_array_mut().unwrap() {
        let old_name = name_in(&object["apiVersion"]);
        if let Some(Value::Object(spec)) = object.get_mut("spec")
            && let Some(value) = spec.remove(old_name)
        {
            spec.insert(name_in(desired).to_owned(), value);
        }
        object["apiVersion"] = desired.clone();
    }
    json!({"convertedObjects": objects, "result": {"status": "Success"}})
}
