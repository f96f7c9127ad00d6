//! A client for the OCI distribution API.
//!
//! `oci-client` would read a manifest of any size into memory, and cannot keep loopback off the
//! environment's proxy.

mod auth;
mod challenge;
mod exchange;
mod pull;
mod push;
mod retry;

use std::sync::Arc;

use reqwest::{Client, RequestBuilder, Response, StatusCode};
use url::{Position, Url};

use self::auth::Authenticator;
pub(crate) use self::exchange::{Exchange, root_cause};
pub(crate) use self::retry::Retries;
use crate::access::is_loopback;
use crate::login::Login;
use crate::reference::DOCKER_HUB;
use crate::{Access, Error};

#[derive(Debug)]
pub(crate) struct Registry {
    url: Url,
    client: Client,
    authenticator: Authenticator,
}

/// One name in a registry, on behalf of one image or chart.
pub(crate) struct Repository {
    registry: Arc<Registry>,
    path: String,
    pub(crate) exchange: Exchange,
}

impl Registry {
    pub(crate) fn new(url: Url, login: Option<Login>, client: Client, access: &Access) -> Self {
        let docker_config = access.docker_config.clone();
        Self {
            authenticator: Authenticator::new(url.clone(), client.clone(), login, docker_config),
            url,
            client,
        }
    }

    /// The registry that an image's name begins with. One on loopback is taken to have no TLS.
    pub(crate) fn of_host(host: &str, client: Client, access: &Access) -> Result<Self, Error> {
        let host = if host == DOCKER_HUB {
            "registry-1.docker.io"
        } else {
            host
        };
        let parse = |scheme| {
            Url::parse(&format!("{scheme}://{host}")).map_err(|_| Error::BadReference {
                kind: "registry",
                reference: host.to_owned(),
                problem: "it is not HOST or HOST:PORT",
            })
        };
        let plain = parse("http")?;
        let is_local = plain.host_str().is_some_and(is_loopback);
        let url = if is_local { plain } else { parse("https")? };
        Ok(Self::new(url, None, client, access))
    }
}

impl Repository {
    pub(crate) fn new(registry: &Arc<Registry>, path: String, subject: &str) -> Self {
        Self {
            registry: registry.clone(),
            path,
            exchange: Exchange::new(subject, &registry.url),
        }
    }

    fn url(&self, rest: &str) -> Url {
        let mut url = self.registry.url.clone();
        url.set_path(&format!("/v2/{}/{rest}", self.path));
        url
    }

    fn scope(&self, actions: &str) -> String {
        format!("repository:{}:{actions}", self.path)
    }

    /// Sends a request with what the registry wants for `scope`. It is sent again only to answer
    /// a first challenge, or to replace a token that has run out.
    async fn send(
        &self,
        scope: &str,
        request: impl Fn(&Client) -> RequestBuilder,
    ) -> Result<Response, Error> {
        let Registry {
            url,
            client,
            authenticator,
        } = &*self.registry;
        let pass = authenticator.pass(scope, &self.exchange).await?;
        let response = self.exchange.send(pass.show(request(client))).await?;
        // A host that we were redirected to has no claim on the login.
        let is_challenge = response.status() == StatusCode::UNAUTHORIZED
            && response.url().origin() == url.origin();
        if !is_challenge || !authenticator.learn(response.headers(), scope, &pass).await {
            return Ok(response);
        }
        let pass = authenticator.pass(scope, &self.exchange).await?;
        if pass.is_empty() {
            return Ok(response);
        }
        self.exchange.send(pass.show(request(client))).await
    }
}

fn host_and_port(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}
