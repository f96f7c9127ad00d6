//! The cloud as a program on one of its servers has it, without HTTP.

use std::net::SocketAddr;
use std::sync::Weak;

use serde_json::{Value, json};

use super::fields::Fields;
use super::message::Request;
use super::state::State;
use super::{Kind, Route, Service, Shared, glance, route};

/// It does not keep the cloud running.
#[derive(Clone, Default)]
pub(crate) struct Inside(pub(super) Weak<Shared>);

impl Inside {
    fn with<T>(&self, act: impl FnOnce(&mut State) -> T) -> Option<T> {
        let shared = self.0.upgrade()?;
        let outcome = act(&mut shared.lock());
        Some(outcome)
    }

    pub(crate) fn route(&self, address: SocketAddr) -> Route {
        self.with(|state| route::follow(state, address))
            .unwrap_or(Route::Unknown)
    }

    pub(crate) fn all(&self, kind: Kind) -> Vec<Value> {
        let all = self.with(|state| state.all(kind).map(|item| Value::clone(item)).collect());
        all.unwrap_or_default()
    }

    /// An image's text or an HTTP status, if the URL is Glance's.
    pub(crate) fn download(&self, url: &str, token: &str) -> Option<Result<String, &'static str>> {
        self.with(|state| {
            let path = url.strip_prefix(&state.endpoint(Service::Image))?;
            let id = path
                .strip_prefix("/v2/images/")
                .and_then(|it| it.strip_suffix("/file"));
            Some(match state.find(Kind::Image, id.unwrap_or_default()) {
                _ if !state.accounts.is_valid(token) => Err("Unauthorized"),
                Some(image) => Ok(image.text(glance::TEXT).to_owned()),
                None => Err("Not Found"),
            })
        })?
    }

    /// Creates a resource on behalf of a server, unless that has stopped. Returns its ID.
    pub(crate) fn create(
        &self,
        server_id: &str,
        kind: Kind,
        mut fields: Value,
    ) -> Result<String, String> {
        let request = Request {
            body: json!({"os:scheduler_hints": fields.unset("scheduler_hints")}),
            ..Request::default()
        };
        let created = self.with(|state| {
            let server = state.find(Kind::Server, server_id)?;
            let runs =
                server.text("status") == "ACTIVE" && server["OS-EXT-STS:task_state"].is_null();
            runs.then(|| state.atomically(|state| state.create_for(&request, kind, fields)))
        });
        self.0
            .upgrade()
            .inspect(|shared| shared.changed.notify_one());
        let created = created.flatten().ok_or("its server has stopped")?;
        created
            .map(|item| item.id().to_owned())
            .map_err(|refusal| refusal.message)
    }
}
