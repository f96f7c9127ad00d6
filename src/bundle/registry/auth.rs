//! Answers a registry's challenges, and keeps its tokens fresh.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::sync::{Mutex, OnceCell};
use url::{Url, form_urlencoded};

use super::challenge::Challenge;
use super::{Exchange, host_and_port};
use crate::Error;
use crate::login::{Login, docker_login};

const DEFAULT_TOKEN_SECONDS: u64 = 60;
const MAX_TOKEN_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Authenticator {
    registry: Url,
    client: Client,
    /// Looked up at the first challenge, so that an open registry runs no helper.
    login: OnceCell<Option<Login>>,
    docker_config: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    challenge: Option<Challenge>,
    by_scope: BTreeMap<String, Token>,
}

#[derive(Debug)]
struct Token {
    secret: SecretString,
    asked_at: Instant,
    lifetime: Duration,
}

/// What one request shows.
pub(super) enum Pass {
    Nothing,
    Password(String, SecretString),
    NewToken(SecretString),
    KeptToken(SecretString),
}

#[derive(Deserialize)]
struct TokenReply {
    token: Option<String>,
    access_token: Option<String>,
    expires_in: Option<u64>,
}

impl Pass {
    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    pub(super) fn show(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Nothing => request,
            Self::Password(user, password) => {
                request.basic_auth(user, Some(password.expose_secret()))
            }
            Self::NewToken(token) | Self::KeptToken(token) => {
                request.bearer_auth(token.expose_secret())
            }
        }
    }
}

impl Authenticator {
    pub(super) fn new(
        registry: Url,
        client: Client,
        login: Option<Login>,
        docker_config: Option<PathBuf>,
    ) -> Self {
        Self {
            registry,
            client,
            login: OnceCell::new_with(login.map(Some)),
            docker_config,
            state: Mutex::default(),
        }
    }

    pub(super) async fn pass(&self, scope: &str, exchange: &Exchange) -> Result<Pass, Error> {
        // Held while a token is fetched, so that parallel requests share it.
        let mut state = self.state.lock().await;
        let (realm, service) = match &state.challenge {
            None => return Ok(Pass::Nothing),
            Some(Challenge::Basic) => {
                return Ok(match self.login().await? {
                    Some(Login::Password(user, password)) => {
                        Pass::Password(user.clone(), password.clone())
                    }
                    _ => Pass::Nothing,
                });
            }
            Some(Challenge::Bearer { realm, service, .. }) => (realm, service.as_deref()),
        };
        // Renewed early, since an upload that is turned away has to be sent again.
        if let Some(token) = state.by_scope.get(scope)
            && token.asked_at.elapsed() < token.lifetime / 2
        {
            return Ok(Pass::KeptToken(token.secret.clone()));
        }
        if self.registry.scheme() == "https" && realm.scheme() != "https" {
            return Err(exchange.bad_reply("us to a token service without TLS"));
        }
        let request = self.token_request(realm, service, scope).await?;
        let token = fetch_token(request, &exchange.with(realm)).await?;
        let pass = Pass::NewToken(token.secret.clone());
        state.by_scope.insert(scope.to_owned(), token);
        Ok(pass)
    }

    /// Takes note of a 401, and tells whether it asks for another pass rather than refuses.
    pub(super) async fn learn(&self, headers: &HeaderMap, scope: &str, shown: &Pass) -> bool {
        let Some(challenge) = Challenge::in_headers(headers) else {
            return false;
        };
        let mut state = self.state.lock().await;
        match (shown, &challenge) {
            (Pass::Nothing, _) => {}
            (
                Pass::KeptToken(_),
                Challenge::Bearer {
                    is_denial: false, ..
                },
            ) => {
                state.by_scope.remove(scope);
            }
            _ => return false,
        }
        state.challenge = Some(challenge);
        true
    }

    async fn login(&self) -> Result<&Option<Login>, Error> {
        let look_up = || async {
            let Some(file) = &self.docker_config else {
                return Ok(None);
            };
            let search_path = env::var_os("PATH").unwrap_or_default();
            docker_login(file, host_and_port(&self.registry), &search_path).await
        };
        self.login.get_or_try_init(look_up).await
    }

    async fn token_request(
        &self,
        realm: &Url,
        service: Option<&str>,
        scope: &str,
    ) -> Result<RequestBuilder, Error> {
        let service = service.map(|service| ("service", service));
        let mut query: Vec<_> = scope.split(' ').map(|scope| ("scope", scope)).collect();
        query.extend(service);
        let get = self.client.get(realm.clone()).query(&query);
        Ok(match self.login().await? {
            None => get,
            Some(Login::Password(user, password)) => {
                get.basic_auth(user, Some(password.expose_secret()))
            }
            Some(Login::IdentityToken(token)) => {
                let form = form_urlencoded::Serializer::new(String::new())
                    .append_pair("grant_type", "refresh_token")
                    .append_pair("refresh_token", token.expose_secret())
                    .append_pair("client_id", "capo-boot")
                    .append_pair("scope", scope)
                    .extend_pairs(service)
                    .finish();
                let post = self.client.post(realm.clone());
                post.header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(form)
            }
        })
    }
}

async fn fetch_token(request: RequestBuilder, exchange: &Exchange) -> Result<Token, Error> {
    let asked_at = Instant::now();
    let response = exchange.send(request).await?;
    if !response.status().is_success() {
        return Err(exchange.status_error(response.status(), None));
    }
    let body = exchange.body(response, MAX_TOKEN_BYTES).await?;
    let no_token = || exchange.bad_reply("no token");
    let reply: TokenReply = serde_json::from_slice(&body).map_err(|_| no_token())?;
    let secret = reply
        .token
        .filter(|token| !token.is_empty())
        .or(reply.access_token);
    Ok(Token {
        secret: secret.ok_or_else(no_token)?.into(),
        asked_at,
        lifetime: Duration::from_secs(reply.expires_in.unwrap_or(DEFAULT_TOKEN_SECONDS)),
    })
}
