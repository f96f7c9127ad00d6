//! A session with one project: its token, and the requests that every service shares.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use reqwest::header::{HeaderMap, HeaderValue};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::catalog::{self, Catalog};
use crate::transport::{Request, Transport};
use crate::{Credentials, Error, Resource, ResourceKind, Service};

/// The first version of Nova's API with server tags.
const NOVA_MICROVERSION: &str = "2.26";

/// An authenticated client. Clones share its connections and token.
#[derive(Clone)]
pub struct Cloud(Arc<Session>);

struct Session {
    transport: Transport,
    credentials: Credentials,
    identity: Identity,
    catalog: Catalog,
    token: Mutex<HeaderValue>,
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

#[derive(Deserialize)]
struct Token {
    project: Named,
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
        let (token, details) = authenticate(&transport, credentials).await?;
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
        Ok(Self(Arc::new(Session {
            transport,
            credentials: credentials.clone(),
            identity,
            catalog,
            token: Mutex::new(token),
        })))
    }

    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    /// Whether the catalog lists the service for our region and interface.
    pub fn offers(&self, service: Service) -> bool {
        self.0.catalog.root(service).is_ok()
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
        member(request, &self.call(request).await?, key)
    }

    /// Every item under `key`, from all pages.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        mut request: Request,
        key: &str,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        let mut seen = BTreeSet::new();
        loop {
            let page = self.call(&request).await?;
            items.extend(member::<Vec<T>>(&request, &page, key)?);
            let Some(marker) = next_page(&page, key) else {
                return Ok(items);
            };
            if !seen.insert(marker.clone()) {
                return Err(request.malformed("its pages form a loop"));
            }
            let filters = request.url.query_pairs().into_owned();
            let filters: Vec<_> = filters.filter(|(name, _)| name != "marker").collect();
            request
                .url
                .query_pairs_mut()
                .clear()
                .extend_pairs(filters)
                .append_pair("marker", &marker);
        }
    }

    pub(crate) async fn resources(
        &self,
        kind: ResourceKind,
        query: &[(&str, &str)],
    ) -> Result<Vec<Resource>, Error> {
        let (service, path, key) = kind.collection();
        let items: Vec<Named> = self.list(self.request(service, path, query)?, key).await?;
        let resource = |item: Named| Resource {
            kind,
            id: item.id,
            name: item.name.unwrap_or_default(),
        };
        Ok(items.into_iter().map(resource).collect())
    }

    async fn call(&self, request: &Request) -> Result<Value, Error> {
        let transport = &self.0.transport;
        let token = self.0.token.lock().await.clone();
        let reply = match transport
            .send(request, &headers(request.service, &token))
            .await
        {
            Err(Error::Status { status: 401, .. }) => {
                let token = self.renew(&token).await?;
                transport
                    .send(request, &headers(request.service, &token))
                    .await
            }
            outcome => outcome,
        };
        request.decode(&reply?)
    }

    /// Calls that fail together share one new token.
    async fn renew(&self, expired: &HeaderValue) -> Result<HeaderValue, Error> {
        let mut token = self.0.token.lock().await;
        if *token == *expired {
            *token = authenticate(&self.0.transport, &self.0.credentials)
                .await?
                .0;
        }
        Ok(token.clone())
    }
}

async fn authenticate(
    transport: &Transport,
    credentials: &Credentials,
) -> Result<(HeaderValue, Token), Error> {
    let request = Request {
        body: Some(credentials.auth.token_request()),
        ..Request::new(Service::Identity, credentials.keystone_url(), "auth/tokens")
    };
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
    Ok((token, member(&request, &request.decode(&reply)?, "token")?))
}

/// Keystone answers 404 to an unknown application credential, as any server does to a wrong URL.
async fn is_rejection(error: &Error, transport: &Transport, credentials: &Credentials) -> bool {
    let version = Request::new(Service::Identity, credentials.keystone_url(), "");
    matches!(error, Error::Status { status: 401, .. })
        || transport.send(&version, &HeaderMap::new()).await.is_ok()
}

fn headers(service: Service, token: &HeaderValue) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("x-auth-token", token.clone());
    if service == Service::Compute {
        headers.insert(
            "x-openstack-nova-api-version",
            HeaderValue::from_static(NOVA_MICROVERSION),
        );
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
    let links = page.get(format!("{key}_links"))?.as_array()?;
    links.iter().find(|link| link["rel"] == "next")?;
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
