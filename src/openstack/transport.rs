//! HTTP: trust, time-outs, retries, and failures put into words.

mod data;
mod retry;

use std::error::Error as StdError;
use std::time::Duration;
use std::{io, iter};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::{ACCEPT, DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Certificate, Client, ClientBuilder, Method, RequestBuilder, redirect};
use rustls::CertificateError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use url::{Host, Url};

pub(crate) use self::data::download;
pub(crate) use self::retry::{Retries, Setback};
use crate::{Credentials, Error, Route, Service};

const USER_AGENT: &str = concat!("capo-boot/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const CONCURRENT_REQUESTS: usize = 16;
const MAX_MESSAGE_CHARS: usize = 400;

pub(crate) struct Request {
    pub(crate) service: Service,
    pub(crate) url: Url,
    pub(crate) method: Method,
    pub(crate) body: Option<Value>,
    /// Of Nova's or Cinder's API, where the request needs a later one than our usual.
    pub(crate) microversion: Option<&'static str>,
    /// The token that a request to Keystone is about.
    pub(crate) subject_token: Option<HeaderValue>,
    /// Whether sending it twice does no harm.
    pub(crate) is_repeatable: bool,
    /// Whether to wait for a host that takes no connection. One never reached may be mistyped.
    pub(crate) awaits_host: bool,
}

pub(crate) struct Reply {
    pub(crate) headers: HeaderMap,
    body: Vec<u8>,
    pub(crate) status: u16,
}

pub(crate) struct Transport {
    client: Client,
    slots: Semaphore,
}

impl Request {
    pub(crate) fn new(service: Service, root: &Url, path: &str) -> Self {
        let mut url = root.clone();
        url.set_path(&format!("{}/{path}", root.path().trim_end_matches('/')));
        Self {
            service,
            url,
            method: Method::GET,
            body: None,
            microversion: None,
            subject_token: None,
            is_repeatable: true,
            awaits_host: true,
        }
    }

    pub(crate) fn with(self, method: Method, body: Option<Value>) -> Self {
        Self {
            method,
            body,
            ..self
        }
    }

    fn describe(&self) -> String {
        format!("{} {}", self.method, self.url)
    }

    pub(crate) fn malformed(&self, problem: impl ToString) -> Error {
        Error::Malformed {
            service: self.service,
            request: self.describe(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn decode<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, Error> {
        serde_json::from_slice(&reply.body).map_err(|error| self.malformed(error))
    }
}

impl Reply {
    async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.bytes().await?.into(),
        })
    }

    fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// When it was sent by the cloud's clock, rounded down to a second.
    pub(crate) fn date(&self) -> Option<Timestamp> {
        self.time(DATE)
    }

    fn time(&self, header: HeaderName) -> Option<Timestamp> {
        let text = self.headers.get(header)?.as_bytes();
        DateTimeParser::new().parse_timestamp(text).ok()
    }

    /// `Retry-After` is a number of seconds, or a date.
    fn retry_after(&self) -> Option<Duration> {
        match self.headers.get(RETRY_AFTER)?.to_str().ok()?.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => {
                let now = self.date().unwrap_or_else(Timestamp::now);
                self.time(RETRY_AFTER)?.duration_since(now).try_into().ok()
            }
        }
    }
}

impl Transport {
    pub(crate) fn new(credentials: &Credentials) -> Result<Self, Error> {
        let failed = |error: reqwest::Error| Error::Client(root_cause(&error));
        let mut builder = client_for(credentials.keystone_url(), &credentials.route)
            .map_err(failed)?
            .timeout(REQUEST_TIMEOUT)
            // A redirect would carry the password or the token to wherever it points.
            .redirect(redirect::Policy::none())
            .tls_danger_accept_invalid_certs(!credentials.verifies_tls());
        if let Some(pem) = credentials.ca_pem() {
            builder = builder
                .tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes()).map_err(failed)?);
        }
        Ok(Self {
            client: builder.build().map_err(failed)?,
            slots: Semaphore::new(CONCURRENT_REQUESTS),
        })
    }

    /// Returns a successful reply, after as many tries as are safe and have a chance.
    pub(crate) async fn send(
        &self,
        request: &Request,
        headers: &HeaderMap,
    ) -> Result<Reply, Error> {
        let mut retries = Retries::new();
        loop {
            let (error, setback, pause) = match self.send_once(request, headers).await {
                Ok(reply) if reply.is_success() => return Ok(reply),
                Ok(reply) => {
                    let pause = reply.retry_after();
                    let setback = Setback::of_status(reply.status, pause.is_some());
                    (status_error(request, &reply), setback, pause)
                }
                Err(cause) => {
                    let error = connection_error(request, &cause);
                    let setback = match error {
                        Error::Untrusted { .. } => Setback::Final,
                        _ if cause.is_connect() => Setback::NoConnection,
                        _ if cause.is_timeout() => Setback::Silence,
                        _ => Setback::Uncertain,
                    };
                    (error, setback, None)
                }
            };
            if !retries.allow(request, setback) {
                return Err(error);
            }
            retries.pause(pause).await;
        }
    }

    async fn send_once(&self, request: &Request, headers: &HeaderMap) -> reqwest::Result<Reply> {
        let _slot = self.slots.acquire().await;
        let mut builder = self
            .client
            .request(request.method.clone(), request.url.clone());
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let builder = builder.header(ACCEPT, "application/json");
        Reply::to(builder.headers(headers.clone())).await
    }
}

/// What every client has in common.
fn client_for(url: &Url, route: &Route) -> reqwest::Result<ClientBuilder> {
    // reqwest takes the process's provider. An error means that there is one already.
    #[allow(deprecated, reason = "ring is the only provider in this build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT);
    let builder = route.direct(builder)?;
    // As in Go, and so in CAPO.
    Ok(match is_loopback(url) {
        true => builder.no_proxy(),
        false => builder,
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn status_error(request: &Request, reply: &Reply) -> Error {
    // Keystone's complaints about a request can repeat it, secret included.
    let message = (request.service != Service::Identity).then(|| message_in(&reply.body));
    Error::Status {
        service: request.service,
        request: request.describe(),
        status: reply.status,
        message: message.flatten(),
    }
}

/// Octavia writes `faultstring`; the others put `message` in an object named after the fault.
fn message_in(body: &[u8]) -> Option<String> {
    let body: Value = serde_json::from_slice(body).ok()?;
    let nested = || {
        body.as_object()?
            .values()
            .find_map(|fault| fault.get("message"))
    };
    let message = body.get("faultstring").or_else(nested)?.as_str()?;
    let printable = |character: char| {
        if character.is_control() {
            ' '
        } else {
            character
        }
    };
    Some(
        message
            .trim_end_matches('.')
            .chars()
            .map(printable)
            .take(MAX_MESSAGE_CHARS)
            .collect(),
    )
}

fn connection_error(request: &Request, error: &reqwest::Error) -> Error {
    let (service, url) = (request.service, request.url.origin().ascii_serialization());
    let cause = if error.is_timeout() {
        "no answer in time".to_owned()
    } else {
        root_cause(error)
    };
    let distrust = causes(error).find_map(|cause| match cause.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(reason)) => Some(reason),
        _ => None,
    });
    match distrust {
        Some(reason) => Error::Untrusted {
            service,
            url,
            cause,
            advice: advice_on_certificate(reason),
        },
        None => Error::Unreachable {
            service,
            url,
            cause,
        },
    }
}

fn advice_on_certificate(reason: &CertificateError) -> &'static str {
    match reason {
        CertificateError::Expired
        | CertificateError::ExpiredContext { .. }
        | CertificateError::NotValidYet
        | CertificateError::NotValidYetContext { .. } => {
            "check this host's clock; if that is right, the cloud needs a new certificate"
        }
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "use a host name that the certificate has"
        }
        _ => {
            "if the cloud has a private CA, name its file with cacert in clouds.yaml or with \
             OS_CACERT"
        }
    }
}

pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    causes(error)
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

#[cfg(test)]
mod tests;
