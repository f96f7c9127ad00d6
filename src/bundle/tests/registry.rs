//! A small registry on loopback.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use url::form_urlencoded;

use crate::digest::Digest;

pub(super) const USER: &str = "robot";
pub(super) const PASSWORD: &str = "canary-password";
pub(super) const IDENTITY_TOKEN: &str = "canary-identity";

#[derive(Clone, Copy, Default, Debug)]
pub(super) enum Auth {
    #[default]
    Open,
    Basic,
    Bearer,
}

#[derive(Debug)]
pub(super) enum Fault {
    Status(u16),
    /// Closes the connection after so many bytes of a blob.
    Break(usize),
    Redirect(String),
}

#[derive(Default)]
pub(super) struct Contents {
    host: String,
    pub(super) auth: Auth,
    pub(super) ignores_ranges: bool,
    pub(super) token_seconds: Option<u64>,
    /// Each token, with its scopes.
    pub(super) tokens: BTreeMap<String, BTreeSet<String>>,
    /// Each is used once, by the first request whose line holds the text.
    pub(super) faults: Vec<(String, Fault)>,
    /// By repository, and tag or digest.
    pub(super) manifests: BTreeMap<(String, String), Bytes>,
    pub(super) blobs: BTreeMap<(String, String), Bytes>,
    /// `METHOD URI [RANGE] [authorized]`.
    pub(super) log: Vec<String>,
}

pub(super) struct Registry {
    pub(super) host: String,
    contents: Arc<Mutex<Contents>>,
}

impl Registry {
    pub(super) async fn start(auth: Auth) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let contents = Arc::new(Mutex::new(Contents {
            host: host.clone(),
            auth,
            ..Contents::default()
        }));
        let router = Router::new().fallback(handle).with_state(contents.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { host, contents }
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    pub(super) fn requests(&self, text: &str) -> usize {
        self.contents()
            .log
            .iter()
            .filter(|line| line.contains(text))
            .count()
    }

    pub(super) fn fail(&self, text: &str, fault: Fault) {
        self.contents().faults.push((text.to_owned(), fault));
    }

    pub(super) fn digest_of(&self, path: &str, version: &str) -> Option<String> {
        let contents = self.contents();
        let manifest = contents
            .manifests
            .get(&(path.to_owned(), version.to_owned()))?;
        Some(Digest::of(manifest).to_string())
    }
}

async fn handle(State(contents): State<Arc<Mutex<Contents>>>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    match to_bytes(body, usize::MAX).await {
        Ok(body) => contents.lock().unwrap().answer(&request, body),
        Err(_) => StatusCode::BAD_REQUEST.into_response(),
    }
}

fn header_of<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}

fn values(form: &[u8], name: &str) -> Vec<String> {
    let pairs = form_urlencoded::parse(form).filter(|(key, _)| key == name);
    pairs.map(|(_, value)| value.into_owned()).collect()
}

fn query(request: &Parts, name: &str) -> Vec<String> {
    values(request.uri.query().unwrap_or_default().as_bytes(), name)
}

fn has_password(request: &Parts) -> bool {
    let expected = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}"))
    );
    header_of(request, "authorization") == Some(&expected)
}

impl Contents {
    fn answer(&mut self, request: &Parts, body: Bytes) -> Response {
        let range = header_of(request, "range").unwrap_or_default();
        let authorized = header_of(request, "authorization").map_or("", |_| "authorized");
        let line = format!("{} {} {range} {authorized}", request.method, request.uri);
        let fault = self.faults.iter().position(|(text, _)| line.contains(text));
        self.log.push(line);
        let break_after = match fault.map(|position| self.faults.remove(position).1) {
            Some(Fault::Status(status)) => {
                return StatusCode::from_u16(status).unwrap().into_response();
            }
            Some(Fault::Redirect(url)) => {
                return (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, url)]).into_response();
            }
            Some(Fault::Break(length)) => Some(length),
            None => None,
        };
        let Some(rest) = request.uri.path().strip_prefix("/v2/") else {
            return self.give_token(request, &body);
        };
        let (path, kind, version) = ["/manifests/", "/blobs/uploads/", "/blobs/"]
            .into_iter()
            .find_map(|kind| {
                rest.split_once(kind)
                    .map(|(path, version)| (path, kind, version))
            })
            .unwrap();
        if let Some(challenge) = self.challenge(request, path) {
            return (
                StatusCode::UNAUTHORIZED,
                [(header::WWW_AUTHENTICATE, challenge)],
            )
                .into_response();
        }
        let key = (path.to_owned(), version.to_owned());
        match (request.method.as_str(), kind) {
            ("PUT", "/manifests/") => self.put_manifest(key, request, body).into_response(),
            (_, "/manifests/") => self
                .manifests
                .get(&key)
                .cloned()
                .ok_or(StatusCode::NOT_FOUND)
                .into_response(),
            ("POST", _) => self.begin_upload(path, request),
            ("PUT", _) => {
                let digest = Digest::of(&body).to_string();
                if query(request, "digest") != [digest.as_str()]
                    || query(request, "state") != ["kept"]
                {
                    return StatusCode::BAD_REQUEST.into_response();
                }
                self.blobs.insert((key.0, digest), body);
                StatusCode::CREATED.into_response()
            }
            _ => self.get_blob(&key, range, break_after),
        }
    }

    fn challenge(&self, request: &Parts, path: &str) -> Option<String> {
        match self.auth {
            Auth::Open => None,
            Auth::Basic => (!has_password(request)).then(|| r#"Basic realm="test""#.to_owned()),
            Auth::Bearer => {
                let token = header_of(request, "authorization")
                    .and_then(|text| text.strip_prefix("Bearer "));
                let scopes = token.and_then(|token| self.tokens.get(token));
                let allows = |actions| {
                    scopes.is_some_and(|scopes| {
                        scopes.contains(&format!("repository:{path}:{actions}"))
                    })
                };
                let is_allowed = allows("pull,push") || (request.method == "GET" && allows("pull"));
                let scope = format!("repository:{path}:pull,push");
                (!is_allowed).then(|| {
                    format!(
                        r#"Bearer scope="{scope}",realm="http://{}/token",service="test""#,
                        self.host
                    )
                })
            }
        }
    }

    fn give_token(&mut self, request: &Parts, body: &[u8]) -> Response {
        let (field, scopes) = if has_password(request) && query(request, "service") == ["test"] {
            ("token", query(request, "scope"))
        } else if values(body, "refresh_token") == [IDENTITY_TOKEN] {
            ("access_token", values(body, "scope"))
        } else {
            return StatusCode::UNAUTHORIZED.into_response();
        };
        let token = format!("canary-token-{}", self.log.len());
        self.tokens
            .insert(token.clone(), scopes.into_iter().collect());
        json!({field: token, "expires_in": self.token_seconds})
            .to_string()
            .into_response()
    }

    /// Like a real one, it refuses a manifest whose parts it lacks.
    fn put_manifest(
        &mut self,
        (path, version): (String, String),
        request: &Parts,
        body: Bytes,
    ) -> StatusCode {
        let manifest: Value = serde_json::from_slice(&body).unwrap();
        let key = |part: &Value| (path.clone(), part["digest"].as_str().unwrap().to_owned());
        let list = |field| manifest[field].as_array().into_iter().flatten();
        let mut blobs = list("layers").chain(manifest.get("config"));
        if !blobs.all(|blob| self.blobs.contains_key(&key(blob)))
            || !list("manifests").all(|child| self.manifests.contains_key(&key(child)))
            || header_of(request, "content-type") != manifest["mediaType"].as_str()
        {
            return StatusCode::BAD_REQUEST;
        }
        self.manifests
            .insert((path.clone(), Digest::of(&body).to_string()), body.clone());
        self.manifests.insert((path, version), body);
        StatusCode::CREATED
    }

    fn begin_upload(&mut self, path: &str, request: &Parts) -> Response {
        if let Some(key) = query(request, "from")
            .pop()
            .zip(query(request, "mount").pop())
            && let Some(blob) = self.blobs.get(&key).cloned()
        {
            self.blobs.insert((path.to_owned(), key.1), blob);
            return StatusCode::CREATED.into_response();
        }
        let location = format!("/v2/{path}/blobs/uploads/1?state=kept");
        (StatusCode::ACCEPTED, [(header::LOCATION, location)]).into_response()
    }

    fn get_blob(
        &self,
        key: &(String, String),
        range: &str,
        break_after: Option<usize>,
    ) -> Response {
        let Some(mut blob) = self.blobs.get(key).cloned() else {
            return StatusCode::NOT_FOUND.into_response();
        };
        let mut response = Response::builder();
        if let Some(start) = range
            .strip_prefix("bytes=")
            .filter(|_| !self.ignores_ranges)
        {
            let range = format!("bytes {start}{}/{}", blob.len() - 1, blob.len());
            response = response.status(206).header(header::CONTENT_RANGE, range);
            blob = blob.slice(start.trim_end_matches('-').parse::<usize>().unwrap()..);
        }
        let Some(length) = break_after else {
            return response.body(blob.into()).unwrap();
        };
        let failure = stream::once(async {
            // Lets the first part leave.
            tokio::time::sleep(Duration::from_millis(10)).await;
            Err(io::Error::other("broken on purpose"))
        });
        let chunks = stream::iter([Ok(blob.slice(..length))]).chain(failure);
        response
            .header(header::CONTENT_LENGTH, blob.len())
            .body(Body::from_stream(chunks))
            .unwrap()
    }
}
