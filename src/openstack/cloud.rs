//! A session with one project: its token, and the requests that every service shares.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Body, Method};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use crate::catalog::{self, Catalog};
use crate::transport::{Reply, Request, Transport};
use crate::{Credentials, Error, Service};

/// The first version of Nova's API with server tags.
const NOVA_MICROVERSION: &str = "2.26";
/// How often one call may get a new token, and one listing may start over.
const FRESH_STARTS: u32 = 8;

/// An authenticated client. Clones share its connections and token.
#[derive(Clone)]
pub struct Cloud(Arc<Session>);

struct Session {
    transport: Transport,
    credentials: Credentials,
    identity: Identity,
    account: Account,
    catalog: Catalog,
    token: Mutex<HeaderValue>,
    /// The time of the login, by the cloud's clock and by ours.
    login: Option<(Timestamp, Instant)>,
}

/// The project and region that the credentials lead to, however they were written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Ends in `/v3`, with the host in lower case and no default port.
    pub keystone_url: String,
    pub project_id: String,
    pub project_name: String,
    pub region: String,
}

/// Who is logged in.
pub(crate) struct Account {
    pub(crate) user_id: String,
    pub(crate) roles: Vec<String>,
    pub(crate) application_credential: Option<String>,
}

#[derive(Deserialize)]
struct Token {
    project: Named,
    user: Option<Named>,
    application_credential: Option<Named>,
    #[serde(default)]
    roles: Vec<Named>,
    #[serde(default)]
    catalog: Vec<catalog::Entry>,
}

#[derive(Deserialize)]
struct Named {
    id: String,
    name: Option<String>,
}

impl Cloud {
    /// Authenticates, and checks that the region has Nova and Neutron.
    pub async fn connect(credentials: &Credentials) -> Result<Self, Error> {
        let transport = Transport::new(credentials)?;
        let (token, details, date) = authenticate(&transport, credentials, false).await?;
        let catalog = Catalog::new(
            &details.catalog,
            credentials.region(),
            credentials.interface,
        )?;
        let identity = Identity {
            keystone_url: credentials.keystone_url().to_string(),
            project_id: details.project.id,
            project_name: details.project.name.unwrap_or_default(),
            region: catalog.region.clone(),
        };
        let roles = details.roles.into_iter();
        let account = Account {
            user_id: details.user.map(|user| user.id).unwrap_or_default(),
            roles: roles.filter_map(|role| role.name).collect(),
            application_credential: details.application_credential.map(|it| it.id),
        };
        Ok(Self(Arc::new(Session {
            transport,
            credentials: credentials.clone(),
            identity,
            account,
            catalog,
            token: Mutex::new(token),
            login: date.map(|date| (date, Instant::now())),
        })))
    }

    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    pub(crate) fn account(&self) -> &Account {
        &self.0.account
    }

    pub(crate) fn keystone_url(&self) -> &Url {
        self.0.credentials.keystone_url()
    }

    /// By the cloud's clock, which dates its resources, and never ahead of it.
    pub fn now(&self) -> Timestamp {
        let login = self.0.login;
        let now = login.and_then(|(date, then)| date.checked_add(then.elapsed()).ok());
        now.unwrap_or_else(Timestamp::now)
    }

    /// Whether the catalog lists the service for our region and interface.
    pub fn offers(&self, service: Service) -> bool {
        self.0.catalog.root(service).is_ok()
    }

    /// Whether the catalog has a service of this type, such as `sharev2`.
    pub fn lists(&self, service_type: &str) -> bool {
        self.0.catalog.types.contains(service_type)
    }

    pub(crate) fn request(
        &self,
        service: Service,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<Request, Error> {
        let mut request = Request::new(service, self.0.catalog.root(service)?, path);
        if !query.is_empty() {
            request.url.query_pairs_mut().extend_pairs(query);
        }
        Ok(request)
    }

    /// Sends the request, and returns what the answer has under `key`.
    pub(crate) async fn fetch<T: DeserializeOwned>(
        &self,
        request: &Request,
        key: &str,
    ) -> Result<T, Error> {
        member(request, &request.decode(&self.send(request).await?)?, key)
    }

    /// Every item under `key`, from all pages.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        mut request: Request,
        key: &str,
    ) -> Result<Vec<T>, Error> {
        let first_page = request.url.clone();
        let mut items = Vec::new();
        let mut markers = BTreeSet::new();
        let mut starts = 0..FRESH_STARTS;
        loop {
            let reply = self.send(&request).await;
            request.url = first_page.clone();
            let page: Value = match reply {
                // The item that marks the page has been deleted meanwhile.
                Err(Error::Status {
                    status: 400 | 404, ..
                }) if !markers.is_empty() && starts.next().is_some() => {
                    items.clear();
                    markers.clear();
                    continue;
                }
                reply => request.decode(&reply?)?,
            };
            items.extend(member::<Vec<T>>(&request, &page, key)?);
            let Some(marker) = next_page(&page, key) else {
                return Ok(items);
            };
            request.url.query_pairs_mut().append_pair("marker", &marker);
            if !markers.insert(marker) {
                return Err(request.malformed("its pages form a loop"));
            }
        }
    }

    /// Sends the request, with a new token if ours has expired or been revoked.
    pub(crate) async fn send(&self, request: &Request) -> Result<Reply, Error> {
        let mut token = self.0.token.lock().await.clone();
        let mut renewals = 0..FRESH_STARTS;
        loop {
            let headers = headers(request, &token);
            match self.0.transport.send(request, &headers).await {
                Err(Error::Status { status: 401, .. }) if renewals.next().is_some() => {
                    token = self.renew(&token).await?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Sends the request once, with a stream for its body.
    pub(crate) async fn send_data(
        &self,
        request: &Request,
        body: Body,
        length: Option<u64>,
    ) -> Result<(), Error> {
        let headers = headers(request, &*self.0.token.lock().await);
        let transport = &self.0.transport;
        transport.send_data(request, headers, body, length).await
    }

    /// A token that this session does not use, and Glance's public root as that token's catalog has it.
    pub(crate) async fn separate_token(&self) -> Result<(HeaderValue, Url), Error> {
        let (token, details, _) =
            authenticate(&self.0.transport, &self.0.credentials, true).await?;
        let catalog = Catalog::new(&details.catalog, self.0.credentials.region(), "public")?;
        Ok((token, catalog.root(Service::Image)?.clone()))
    }

    /// Calls that fail together share one new token.
    async fn renew(&self, expired: &HeaderValue) -> Result<HeaderValue, Error> {
        let mut token = self.0.token.lock().await;
        if *token == *expired {
            *token = authenticate(&self.0.transport, &self.0.credentials, true)
                .await?
                .0;
        }
        Ok(token.clone())
    }
}

async fn authenticate(
    transport: &Transport,
    credentials: &Credentials,
    is_renewal: bool,
) -> Result<(HeaderValue, Token, Option<Timestamp>), Error> {
    let mut request = Request::new(Service::Identity, credentials.keystone_url(), "auth/tokens")
        .with(Method::POST, Some(credentials.auth.token_request()));
    request.awaits_host = is_renewal;
    let reply = match transport.send(&request, &HeaderMap::new()).await {
        Err(
            error @ Error::Status {
                status: 400 | 401 | 403 | 404,
                ..
            },
        ) if is_rejection(&error, transport, credentials).await => Err(Error::Rejected {
            url: credentials.keystone_url().to_string(),
            credentials: credentials.source().to_owned(),
            advice: credentials.auth.advice(),
        }),
        outcome => outcome,
    }?;
    let token = reply.headers.get("x-subject-token").cloned();
    let mut token = token.ok_or_else(|| request.malformed("it has no token"))?;
    token.set_sensitive(true);
    let details = member(&request, &request.decode(&reply)?, "token")?;
    Ok((token, details, reply.date()))
}

/// Keystone answers 404 to an unknown application credential, as any server does to a wrong URL.
async fn is_rejection(error: &Error, transport: &Transport, credentials: &Credentials) -> bool {
    let version = Request::new(Service::Identity, credentials.keystone_url(), "");
    matches!(error, Error::Status { status: 401, .. })
        || transport.send(&version, &HeaderMap::new()).await.is_ok()
}

fn headers(request: &Request, token: &HeaderValue) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("x-auth-token", token.clone());
    if let Some(subject) = &request.subject_token {
        headers.insert("x-subject-token", subject.clone());
    }
    let (name, version) = match request.service {
        Service::Compute => (
            "x-openstack-nova-api-version",
            request.microversion.or(Some(NOVA_MICROVERSION)),
        ),
        _ => ("openstack-api-version", request.microversion),
    };
    if let Some(version) = version {
        headers.insert(name, HeaderValue::from_static(version));
    }
    if (request.service, &request.method) == (Service::Image, &Method::PATCH) {
        let patch = HeaderValue::from_static("application/openstack-images-v2.1-json-patch");
        headers.insert(CONTENT_TYPE, patch);
    }
    headers
}

fn member<T: DeserializeOwned>(request: &Request, body: &Value, key: &str) -> Result<T, Error> {
    let value = body
        .get(key)
        .ok_or_else(|| request.malformed(format!("it has no `{key}`")))?;
    T::deserialize(value).map_err(|error| request.malformed(error))
}

/// The last item's ID, if more follow. The link itself is not used: behind a proxy it
/// often names an inner host, and the token must go only where the catalog says.
fn next_page(page: &Value, key: &str) -> Option<String> {
    // Only Glance has its link at the top.
    if !page["next"].is_string() {
        let links = page.get(format!("{key}_links"))?.as_array()?;
        links.iter().find(|link| link["rel"] == "next")?;
    }
    Some(
        page.get(key)?
            .as_array()?
            .last()?
            .get("id")?
            .as_str()?
            .to_owned(),
    )
}

impl fmt::Debug for Cloud {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Cloud")
            .field(self.identity())
            .finish()
    }
}
