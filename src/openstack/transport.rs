//! HTTP: trust, time-outs, retries, and failures put into words.

use std::error::Error as StdError;
use std::time::Duration;
use std::{io, iter};

use reqwest::header::{ACCEPT, HeaderMap, RETRY_AFTER};
use reqwest::{Certificate, Client, Method, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url};

use crate::{Credentials, Error, Service};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const MAX_MESSAGE_CHARS: usize = 400;

pub(crate) struct Request {
    pub(crate) service: Service,
    pub(crate) url: Url,
    /// With a body it is a POST, and without one a GET.
    pub(crate) body: Option<Value>,
}

pub(crate) struct Reply {
    pub(crate) headers: HeaderMap,
    body: Vec<u8>,
    status: u16,
}

pub(crate) struct Transport(Client);

impl Request {
    pub(crate) fn new(service: Service, root: &Url, path: &str) -> Self {
        let mut url = root.clone();
        url.set_path(&format!("{}/{path}", root.path().trim_end_matches('/')));
        Self {
            service,
            url,
            body: None,
        }
    }

    fn method(&self) -> Method {
        if self.body.is_some() {
            Method::POST
        } else {
            Method::GET
        }
    }

    /// Asking twice for a token does no harm.
    fn is_repeatable(&self) -> bool {
        self.body.is_none() || self.service == Service::Identity
    }

    fn describe(&self) -> String {
        format!("{} {}", self.method(), self.url)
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

impl Transport {
    pub(crate) fn new(credentials: &Credentials) -> Result<Self, Error> {
        // reqwest takes the process's provider. An error means that there is one already.
        #[allow(deprecated, reason = "ring is the only provider in this build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let failed = |error: reqwest::Error| Error::Client(root_cause(&error));
        let mut builder = Client::builder()
            .user_agent(concat!("capo-boot/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            // A redirect would carry the password or the token to wherever it points.
            .redirect(redirect::Policy::none())
            .tls_danger_accept_invalid_certs(!credentials.verifies_tls());
        if let Some(pem) = credentials.ca_pem() {
            builder = builder
                .tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes()).map_err(failed)?);
        }
        // As in Go, and so in CAPO.
        if is_loopback(credentials.keystone_url()) {
            builder = builder.no_proxy();
        }
        builder.build().map(Self).map_err(failed)
    }

    /// Returns a successful reply. A request that is safe to repeat outlasts a brief fault.
    pub(crate) async fn send(
        &self,
        request: &Request,
        headers: &HeaderMap,
    ) -> Result<Reply, Error> {
        let mut retries = 0;
        loop {
            let (error, pause) = match self.send_once(request, headers).await {
                Ok(reply) if (200..300).contains(&reply.status) => return Ok(reply),
                Ok(reply) => (status_error(request, &reply), retry_after(&reply)),
                Err(error) => (connection_error(request, &error), None),
            };
            let may_pass = matches!(
                error,
                Error::Unreachable { .. }
                    | Error::Status {
                        status: 429 | 500 | 502..=504,
                        ..
                    }
            );
            if !may_pass || !request.is_repeatable() || retries == RETRIES {
                return Err(error);
            }
            let pause = pause.unwrap_or(FIRST_PAUSE * 2_u32.pow(retries));
            tokio::time::sleep(pause.min(LONGEST_PAUSE)).await;
            retries += 1;
        }
    }

    async fn send_once(&self, request: &Request, headers: &HeaderMap) -> reqwest::Result<Reply> {
        let mut builder = self.0.request(request.method(), request.url.clone());
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let response = builder
            .header(ACCEPT, "application/json")
            .headers(headers.clone())
            .send()
            .await?;
        Ok(Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.bytes().await?.into(),
        })
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    let seconds = reply
        .headers
        .get(RETRY_AFTER)?
        .to_str()
        .ok()?
        .parse()
        .ok()?;
    Some(Duration::from_secs(seconds))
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
    let is_distrust = |cause: &(dyn StdError + 'static)| {
        matches!(
            cause.downcast_ref(),
            Some(rustls::Error::InvalidCertificate(_))
        )
    };
    if causes(error).any(is_distrust) {
        Error::Untrusted {
            service,
            url,
            cause,
        }
    } else {
        Error::Unreachable {
            service,
            url,
            cause,
        }
    }
}

fn root_cause(error: &reqwest::Error) -> String {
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
