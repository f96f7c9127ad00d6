//! One case on one server.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use store::Store;
use tokio::time::{sleep, timeout};

use super::answer::{MESSAGE, Normaliser, select};
use super::case::{Case, Step};
use super::hooks::Hooks;
use super::peer::Peer;
use super::request::Request;
use super::variables::Variables;
use crate::support::client::{Client, Events, Reply};
use crate::support::{Fixture, NAMESPACES, named};

/// kube-controller-manager takes up to 30 s to find a new kind.
const REAL_PATIENCE: Duration = Duration::from_secs(50);
const OUR_PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(100);
/// For a CRD or webhook configuration to come into force in kube-apiserver.
const SETTLING: Duration = Duration::from_millis(1500);

pub(super) struct Session {
    client: Client,
    /// The fixture's, which the real server does not use.
    store: Store,
    is_real: bool,
    hooks: Hooks,
    variables: Variables,
    normaliser: Normaliser,
    watches: HashMap<String, Events>,
}

impl Session {
    /// Gives an answer for each step, from the peer or else from the fixture's server.
    pub(super) async fn run(case: &Case, fixture: &Fixture, peer: Option<&Peer>) -> Vec<Value> {
        let client = match peer {
            Some(peer) => peer.connect().await,
            None => fixture.client.clone(),
        };
        let namespace = format!("case-{:08x}", fastrand::u32(..));
        client.create(NAMESPACES, named(&namespace)).await;
        let hooks = Hooks::start(fixture).await;
        let mut session = Self {
            client,
            store: fixture.store.clone(),
            is_real: peer.is_some(),
            variables: Variables::new(&namespace),
            normaliser: Normaliser::default(),
            watches: HashMap::new(),
            hooks,
        };
        let webhook = &session.hooks.webhook;
        session.normaliser.aliases = vec![
            (format!("{namespace}.example.test"), "$group".into()),
            (namespace, "$ns".into()),
            (webhook.address.to_string(), "$hooks".into()),
            (webhook.ca_bundle.clone(), "$bundle".into()),
        ];
        session.normaliser.idle = (session.is_real && case.is_random()).then(Default::default);
        let mut answers = Vec::new();
        for step in &case.steps {
            answers.push(session.take(step).await);
            if session.is_real && case.is_random() && step.action.contains_key("define") {
                // A cache that kube-apiserver fills later would begin after the first revisions.
                let watch = Case::new("", "", &[json!({"watch": "$widgets"})]);
                session.take(&watch.steps[0]).await;
            }
        }
        answers
    }

    async fn take(&mut self, step: &Step) -> Value {
        let (action, argument) = step.action.first_key_value().unwrap();
        let name = argument.as_str().unwrap_or_default();
        let body = match action.as_str() {
            "pause" => {
                self.pause(Duration::from_millis(argument.as_u64().unwrap()))
                    .await;
                return json!({});
            }
            "hook" => {
                let answer = self.variables.expand(step.body.as_ref().unwrap());
                self.variables.set(name, self.hooks.set(name, answer));
                return json!({});
            }
            "forget" => {
                let prefix = self.variables.expand_text(name);
                let prefix = format!("{}{prefix}", apiserver::KEY_PREFIX);
                self.store.wipe(&prefix).await.unwrap();
                return json!({});
            }
            "reviews" => self.hooks.reviews(),
            "events" => self.events(name, step).await,
            _ => {
                let request = Request::new(step, action, argument, &self.variables);
                return self.ask(step, &request).await;
            }
        };
        self.conclude(step, json!({"body": body}), &step.only)
    }

    async fn ask(&mut self, step: &Step, request: &Request) -> Value {
        let deadline = Instant::now() + self.patience();
        let answer = loop {
            let answer = self.send(step, request).await;
            let is_met = self.variables.are_met(&step.until, &answer);
            // kube-apiserver's answer while it fills the cache of a new kind.
            let is_early = self.is_real && answer["code"] == 429;
            if (is_met && !is_early) || Instant::now() > deadline {
                break answer;
            }
            sleep(POLL).await;
        };
        if request.configures() && answer["code"].as_u64() < Some(300) {
            self.pause(SETTLING).await;
        }
        self.conclude(step, answer, &request.only)
    }

    async fn send(&mut self, step: &Step, request: &Request) -> Value {
        let Request {
            method, path, body, ..
        } = request;
        let headers = [
            ("content-type", &*request.media_type),
            ("accept", &*request.accept),
        ];
        let response = self.client.open(method, path, &headers, body.clone()).await;
        if step.action.contains_key("watch") && response.status() == 200 {
            let name = step.save.clone().unwrap_or_default();
            self.watches.insert(name, Events::of(response));
            return json!({"code": 200});
        }
        let reply = Reply::read(response).await;
        let mut answer = json!({"code": reply.code, "body": reply.body});
        if !reply.warnings.is_empty() {
            answer["warnings"] = reply.warnings.into();
        }
        answer
    }

    async fn events(&mut self, name: &str, step: &Step) -> Value {
        let patience = self.patience();
        let Some(watch) = self.watches.get_mut(name) else {
            return "no watch".into();
        };
        let mut events = Vec::new();
        let is_last = |event: &Value| {
            event.is_string()
                || (!step.until.is_empty() && self.variables.are_met(&step.until, event))
        };
        while Some(events.len()) != step.count && !events.last().is_some_and(is_last) {
            let next = timeout(patience, watch.next()).await;
            events.push(next.map_or("silence".into(), |event| event.unwrap_or("end".into())));
        }
        events.into()
    }

    fn conclude(&mut self, step: &Step, raw: Value, only: &[String]) -> Value {
        if let Some(name) = &step.save
            && raw["body"]["kind"] != "Status"
        {
            self.variables.set(name, raw["body"].clone());
        }
        let mut answer = select(self.normaliser.normalise(&raw), only);
        let message = raw["body"]["message"].as_str();
        if let Some(message) = message {
            answer[MESSAGE] = message.into();
        }
        if !step.says.is_empty() {
            let says = |words: &String| {
                let words = self.variables.expand_text(words);
                message.is_some_and(|message| message.contains(&words))
            };
            answer["says"] = step.says.iter().map(says).collect();
        }
        answer
    }

    async fn pause(&self, duration: Duration) {
        if self.is_real {
            sleep(duration).await;
        }
    }

    fn patience(&self) -> Duration {
        if self.is_real {
            REAL_PATIENCE
        } else {
            OUR_PATIENCE
        }
    }
}
