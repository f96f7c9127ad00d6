//! Requests to the cluster's API server from within this process.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{CONTENT_TYPE, USER_AGENT};
use http::{Method, Request, StatusCode};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};

use crate::json::{name, namespace, text};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Refusal {
    code: StatusCode,
    message: String,
}

pub(super) type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    /// Somebody else wrote first, and that write is itself a reason to look again.
    pub(super) fn is_race(&self) -> bool {
        matches!(self.code, StatusCode::CONFLICT | StatusCode::NOT_FOUND)
    }

    pub(super) fn internal(error: impl ToString) -> Self {
        Self {
            code: StatusCode::INTERNAL_SERVER_ERROR,
            message: error.to_string(),
        }
    }
}

pub(crate) struct Api(TowerToHyperService<Router>);

impl Api {
    pub(crate) fn new(router: Router) -> Self {
        Self(TowerToHyperService::new(router))
    }

    pub(crate) async fn forward(&self, request: Request<Body>) -> Response {
        let Ok(response) = self.0.call(request).await;
        response
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, None).await
    }

    pub(crate) async fn list(&self, path: &str) -> Result<Vec<Value>> {
        match self.get(path).await?.get_mut("items").map(Value::take) {
            Some(Value::Array(objects)) => Ok(objects),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) async fn create(&self, object: &Value) -> Result<Value> {
        self.send(Method::POST, &collection(object), Some(object))
            .await
    }

    /// A merge patch.
    pub(crate) async fn patch(&self, object: &Value, patch: &Value) -> Result<Value> {
        self.send(Method::PATCH, &path(object), Some(patch)).await
    }

    /// Sets those fields of the status, unless they already are so or the object has changed.
    pub(super) async fn report(&self, object: &mut Value, status: Value) -> Result<()> {
        let mut fields = status.as_object().into_iter().flatten();
        if fields.any(|(field, value)| object["status"][field] != *value) {
            let revision = &object["metadata"]["resourceVersion"];
            let patch = json!({"metadata": {"resourceVersion": revision}, "status": status});
            let path = format!("{}/status", path(object));
            *object = self.send(Method::PATCH, &path, Some(&patch)).await?;
        }
        Ok(())
    }

    pub(crate) async fn delete(&self, object: &Value) -> Result<()> {
        self.send(Method::DELETE, &path(object), None)
            .await
            .map(drop)
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let media_type = match method {
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(CONTENT_TYPE, media_type)
            .header(USER_AGENT, "simulated-nodes")
            .body(body.map_or_else(Body::empty, |body| body.to_string().into()));
        let response = self.forward(request.map_err(Refusal::internal)?).await;
        let code = response.status();
        let bytes = to_bytes(response.into_body(), usize::MAX).await;
        let answer = serde_json::from_slice(&bytes.map_err(Refusal::internal)?);
        let answer: Value = answer.map_err(Refusal::internal)?;
        if code.is_success() {
            return Ok(answer);
        }
        let message = text(&answer, "/message").to_owned();
        Err(Refusal { code, message })
    }
}

/// Right for the kinds that the stand-ins write, whose plurals all just add an s.
fn collection(object: &Value) -> String {
    let root = match text(object, "/apiVersion") {
        "v1" => "/api/v1".to_owned(),
        api_version => format!("/apis/{api_version}"),
    };
    let kind = text(object, "/kind").to_ascii_lowercase();
    match namespace(object) {
        "" => format!("{root}/{kind}s"),
        namespace => format!("{root}/namespaces/{namespace}/{kind}s"),
    }
}

fn path(object: &Value) -> String {
    format!("{}/{}", collection(object), name(object))
}

pub(crate) fn secret_text(secret: &Value, key: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(secret["data"][key].as_str()?);
    String::from_utf8(bytes.ok()?).ok()
}
