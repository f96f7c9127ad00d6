//! Failures as clients see them: `Status` objects, worded as kube-apiserver words them.

use std::fmt::{self, Display};

use http::StatusCode;
use machinery::field;
use machinery::patch::PatchError;
use serde_json::{Value, json};

use crate::kind::Kind;
use crate::object;

pub(crate) type Result<T, E = Status> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct Status {
    pub code: StatusCode,
    pub reason: String,
    pub message: String,
    pub details: Value,
}

impl Status {
    pub(crate) fn new(code: StatusCode, reason: &str, message: impl Display) -> Self {
        Self {
            code,
            reason: reason.to_owned(),
            message: message.to_string(),
            details: Value::Null,
        }
    }

    pub(crate) fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BadRequest", message)
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        let message = format!("Internal error occurred: {message}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "InternalError", message)
    }

    pub(crate) fn unavailable() -> Self {
        let code = StatusCode::SERVICE_UNAVAILABLE;
        Self::new(code, "ServiceUnavailable", "the server is shutting down")
    }

    pub(crate) fn unknown_path() -> Self {
        let message = "the server could not find the requested resource";
        Self::new(StatusCode::NOT_FOUND, "NotFound", message).with_details(json!({}))
    }

    pub(crate) fn method_not_allowed() -> Self {
        let message = "the server does not allow this method on the requested resource";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "MethodNotAllowed", message)
    }

    pub(crate) fn too_large(why: impl Display) -> Self {
        let message = format!("Request entity too large: {why}");
        let code = StatusCode::PAYLOAD_TOO_LARGE;
        Self::new(code, "RequestEntityTooLarge", message)
    }

    pub(crate) fn over_size_limit() -> Self {
        Self::too_large(format!("limit is {}", crate::MAX_BODY_BYTES))
    }

    pub(crate) fn unsupported_media_type(accepted: &str) -> Self {
        let message = format!(
            "the body of the request was in an unknown format - accepted media types include: {accepted}"
        );
        let code = StatusCode::UNSUPPORTED_MEDIA_TYPE;
        Self::new(code, "UnsupportedMediaType", message)
    }

    pub(crate) fn unprocessable(message: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", message)
    }

    /// Clients know this one by its cause, and list again from the present.
    pub(crate) fn future_revision(wanted: u64, current: u64) -> Self {
        let message = format!("Timeout: Too large resource version: {wanted}, current: {current}");
        let cause =
            json!({"reason": "ResourceVersionTooLarge", "message": "Too large resource version"});
        Self::new(StatusCode::GATEWAY_TIMEOUT, "Timeout", message)
            .with_details(json!({"causes": [cause], "retryAfterSeconds": 1}))
    }

    pub(crate) fn not_found(kind: &Kind, name: &str) -> Self {
        let message = format!("{kind} {name:?} not found");
        Self::new(StatusCode::NOT_FOUND, "NotFound", message).about(kind, name)
    }

    pub(crate) fn already_exists(kind: &Kind, name: &str) -> Self {
        let message = format!("{kind} {name:?} already exists");
        Self::new(StatusCode::CONFLICT, "AlreadyExists", message).about(kind, name)
    }

    pub(crate) fn conflict(kind: &Kind, name: &str, why: impl Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {kind} {name:?}: {why}");
        Self::new(StatusCode::CONFLICT, "Conflict", message).about(kind, name)
    }

    pub(crate) fn forbidden(kind: &Kind, name: &str, why: impl Display) -> Self {
        let message = format!("{kind} {name:?} is forbidden: {why}");
        Self::new(StatusCode::FORBIDDEN, "Forbidden", message).about(kind, name)
    }

    /// Succeeds when there are no `errors`.
    pub(crate) fn check(kind: &Kind, name: &str, errors: &[field::Error]) -> Result<()> {
        if errors.is_empty() {
            return Ok(());
        }
        // A view of another kind is validated as that kind.
        let (group, _) = kind.storage.split_once('/').unwrap_or_default();
        Err(Self::invalid(group, &kind.names.kind, name, errors))
    }

    /// `kind` is such as `ListOptions`.
    pub(crate) fn check_options(kind: &str, errors: &[field::Error]) -> Result<()> {
        match errors {
            [] => Ok(()),
            _ => Err(Self::invalid("meta.k8s.io", kind, "", errors)),
        }
    }

    pub(crate) fn invalid(group: &str, kind: &str, name: &str, errors: &[field::Error]) -> Self {
        let errors = &errors[..errors.len().min(field::MAX_FAULTS)];
        let sentences: Vec<String> = errors.iter().map(ToString::to_string).collect();
        let summary = match sentences.as_slice() {
            [only] => only.clone(),
            several => format!("[{}]", several.join(", ")),
        };
        let describe = |error: &field::Error| {
            let field = error.path.to_string();
            json!({"reason": error.reason(), "message": error.message(), "field": field})
        };
        let causes: Vec<Value> = errors.iter().map(describe).collect();
        let details = json!({"name": name, "group": group, "kind": kind, "causes": causes});
        let subject = match group {
            "" => kind.to_owned(),
            _ => format!("{kind}.{group}"),
        };
        Self::unprocessable(format!("{subject} {name:?} is invalid: {summary}"))
            .with_details(details)
    }

    pub(crate) fn with_details(mut self, details: Value) -> Self {
        self.details = details;
        self
    }

    pub(crate) fn about(self, kind: &Kind, name: &str) -> Self {
        self.with_details(json!({"name": name, "group": kind.group, "kind": kind.names.plural}))
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut status = json!({
            "apiVersion": "v1",
            "kind": "Status",
            "metadata": {},
            "status": "Failure",
            "code": self.code.as_u16(),
            "reason": self.reason,
            "message": self.message,
        });
        if !self.details.is_null() {
            object::set(&mut status, "details", self.details.clone());
            object::drop_empty_members(&mut status, "details");
        }
        if self.reason.is_empty() {
            object::remove(&mut status, "reason");
        }
        status
    }
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl From<PatchError> for Status {
    fn from(error: PatchError) -> Self {
        match error {
            PatchError::Malformed(why) => Self::bad_request(why),
            PatchError::Failed(why) => Self::unprocessable(why),
            PatchError::TooLarge(why) => Self::too_large(why),
        }
    }
}

impl From<store::Error> for Status {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Expired { .. } => {
                Self::new(StatusCode::GONE, "Expired", "too old resource version")
            }
            store::Error::FutureRevision { requested, current } => {
                Self::future_revision(requested, current)
            }
            store::Error::TooLarge { .. } => Self::too_large(error.to_string()),
            store::Error::Closed => Self::unavailable(),
            other => Self::internal(other),
        }
    }
}
