//! Errors, in the shape that each service gives them.

use http::StatusCode;
use serde_json::json;

use super::Service;
use super::message::Reply;

pub(super) type Answer<T = ()> = Result<T, Refusal>;

#[derive(Debug)]
pub(super) struct Refusal {
    pub status: u16,
    pub message: String,
    /// The exception's class, which only Neutron tells.
    class: Option<String>,
}

impl Refusal {
    pub(super) fn new(status: u16, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            class: None,
        }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::new(409, message)
    }

    pub(super) fn unauthorized() -> Self {
        Self::new(401, "The request you have made requires authentication.")
    }

    /// For what a real cloud may well accept.
    pub(super) fn not_simulated(what: &str) -> Self {
        Self::invalid(format!("The simulator does not implement {what}."))
    }

    pub(super) fn class(mut self, class: impl Into<String>) -> Self {
        self.class = Some(class.into());
        self
    }

    pub(super) fn reply(self, service: Service) -> Reply {
        let (code, message) = (self.status, self.message);
        let status = StatusCode::from_u16(code).ok();
        let title = status.and_then(|status| status.canonical_reason());
        let title = title.unwrap_or_default();
        // Every service leaves authentication to Keystone's middleware.
        let voice = match code {
            401 => Service::Identity,
            _ => service,
        };
        let body = match voice {
            Service::Identity => {
                json!({"error": {"code": code, "title": title, "message": message}})
            }
            Service::Compute | Service::Volume => {
                json!({fault_name(code): {"code": code, "message": message}})
            }
            Service::Network => {
                let plain = || format!("HTTP{}", title.replace(' ', ""));
                let class = self.class.unwrap_or_else(plain);
                json!({"NeutronError": {"type": class, "message": message, "detail": ""}})
            }
            Service::LoadBalancer => {
                let side = if code < 500 { "Client" } else { "Server" };
                json!({"faultcode": side, "faultstring": message, "debuginfo": null})
            }
            Service::Image => {
                json!({"code": format!("{code} {title}"), "title": title, "message": message})
            }
        };
        Reply::new(code, body)
    }
}

fn fault_name(status: u16) -> &'static str {
    match status {
        400 => "badRequest",
        403 => "forbidden",
        404 => "itemNotFound",
        405 => "badMethod",
        409 => "conflictingRequest",
        413 | 429 => "overLimit",
        503 => "serviceUnavailable",
        _ => "computeFault",
    }
}
