//! Requests and replies with time and size limits, and their failures put into words.

use std::error::Error as StdError;
use std::time::Duration;
use std::{io, iter};

use bytes::Bytes;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde_json::Value;
use tokio::time::timeout;
use url::Url;

use super::host_and_port;
use crate::Error;

/// A limit on silence rather than on the whole, since a blob may take hours.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_COMPLAINT_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_CHARS: usize = 200;

/// Who is asked, and about which image or chart.
pub(crate) struct Exchange {
    subject: String,
    host: String,
}

impl Exchange {
    pub(super) fn new(subject: &str, url: &Url) -> Self {
        Self {
            subject: subject.to_owned(),
            host: host_and_port(url).to_owned(),
        }
    }

    pub(super) fn with(&self, url: &Url) -> Self {
        Self::new(&self.subject, url)
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.patiently(request.send()).await
    }

    pub(crate) async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Error> {
        self.patiently(response.chunk()).await
    }

    async fn patiently<T>(
        &self,
        step: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Error> {
        let outcome = timeout(PATIENCE, step).await.map_err(|_| self.silence())?;
        outcome.map_err(|error| self.connection_error(error))
    }

    pub(super) async fn body(&self, mut response: Response, limit: u64) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk(&mut response).await? {
            if (body.len() + chunk.len()) as u64 > limit {
                return Err(self.bad_reply(format!("more than the limit of {limit} bytes")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub(super) async fn successful(&self, response: Response) -> Result<Response, Error> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        // A complaint about a login might repeat it.
        let message = match status {
            StatusCode::UNAUTHORIZED => None,
            _ => self.body(response, MAX_COMPLAINT_BYTES).await.ok(),
        };
        Err(self.status_error(status, message.as_deref().and_then(message_in)))
    }

    pub(super) fn status_error(&self, status: StatusCode, message: Option<String>) -> Error {
        Error::Status {
            subject: self.subject.clone(),
            host: self.host.clone(),
            status: status.as_u16(),
            message,
        }
    }

    pub(super) fn connection_error(&self, error: reqwest::Error) -> Error {
        let is_refusal = |cause: &(dyn StdError + 'static)| {
            // hyper keeps the type of a proxy's refusal to itself.
            let text = cause.to_string();
            cause.is::<rustls::Error>()
                || text.ends_with("tunnel error: unsuccessful")
                || text.ends_with("proxy authorization required")
        };
        let may_pass =
            !error.is_builder() && !error.is_redirect() && !causes(&error).any(is_refusal);
        Error::Unreachable {
            subject: self.subject.clone(),
            // After a redirect it is another host that a firewall has to let through.
            host: error
                .url()
                .map_or(self.host.as_str(), host_and_port)
                .to_owned(),
            cause: root_cause(error),
            may_pass,
        }
    }

    pub(super) fn silence(&self) -> Error {
        self.interruption("no answer in time")
    }

    pub(crate) fn interruption(&self, cause: &str) -> Error {
        Error::Unreachable {
            subject: self.subject.clone(),
            host: self.host.clone(),
            cause: cause.to_owned(),
            may_pass: true,
        }
    }

    pub(crate) fn not_found(&self) -> Error {
        Error::NotFound {
            subject: self.subject.clone(),
            host: self.host.clone(),
        }
    }

    pub(crate) fn bad_reply(&self, problem: impl ToString) -> Error {
        Error::BadReply {
            subject: self.subject.clone(),
            host: self.host.clone(),
            problem: problem.to_string(),
        }
    }
}

fn message_in(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    let message = body.pointer("/errors/0/message")?.as_str()?;
    let printable = message.chars().filter(|character| !character.is_control());
    Some(printable.take(MAX_MESSAGE_CHARS).collect())
}

/// Without the URL, which may be signed.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    causes(&error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    iter::successors(Some(error as &(dyn StdError + 'static)), |&error| {
        // The `source` of an io::Error skips the error that it wraps.
        match error.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}
