//! Requests and replies, apart from HTTP.

use http::Method;
use serde_json::Value;

use super::Service;
use super::refusal::{Answer, Refusal};

/// The default stands for something that the cloud does by itself.
#[derive(Default)]
pub(super) struct Request {
    pub service: Service,
    pub method: Method,
    /// The whole path, as it was sent.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub body: Value,
    /// The minor part of the microversion.
    pub microversion: u32,
    /// The token that a call to Keystone asks about.
    pub subject_token: String,
}

impl Request {
    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        let found = self.query.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    pub(super) fn is_set(&self, name: &str) -> bool {
        self.parameter(name)
            .is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The object that the body has under `key`.
    pub(super) fn object(&self, key: &str) -> Answer<&Value> {
        let object = self.body.get(key).filter(|value| value.is_object());
        object.ok_or_else(|| Refusal::invalid(format!("Unable to find '{key}' in request body")))
    }

    pub(super) fn no_route(&self) -> Refusal {
        let message = format!("The simulator has no route {} {}.", self.method, self.path);
        Refusal::new(404, message)
    }
}

pub(super) struct Reply {
    pub status: u16,
    /// Null for no body.
    pub body: Value,
    pub headers: Vec<(&'static str, String)>,
}

impl Reply {
    pub(super) fn new(status: u16, body: Value) -> Self {
        Self {
            status,
            body,
            headers: Vec::new(),
        }
    }

    pub(super) fn ok(body: Value) -> Self {
        Self::new(200, body)
    }

    pub(super) fn empty(status: u16) -> Self {
        Self::new(status, Value::Null)
    }

    pub(super) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
