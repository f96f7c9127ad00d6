//! HTTP responses.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, WARNING};
use http::{HeaderValue, StatusCode};
use serde_json::Value;

use crate::status::Status;

pub(crate) const JSON: &str = "application/json";

pub(crate) fn bytes(code: StatusCode, media_type: &'static str, body: impl Into<Body>) -> Response {
    (code, [(CONTENT_TYPE, media_type)], body.into()).into_response()
}

pub(crate) fn json(value: &Value) -> Response {
    bytes(StatusCode::OK, JSON, value.to_string())
}

pub(crate) fn failure(status: &Status) -> Response {
    bytes(status.code, JSON, status.to_json().to_string())
}

pub(super) fn add_warnings(response: &mut Response, warnings: &[String]) {
    for warning in warnings {
        let quoted = warning
            .replace(char::is_control, " ")
            .replace('\\', r"\\")
            .replace('"', r#"\""#);
        if let Ok(value) = HeaderValue::from_bytes(format!(r#"299 - "{quoted}""#).as_bytes()) {
            response.headers_mut().append(WARNING, value);
        }
    }
}
