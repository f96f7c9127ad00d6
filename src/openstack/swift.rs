//! Swift, where OpenShift's image registry makes a container.

use futures::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use crate::item::Item;
use crate::transport::{Reply, Request};
use crate::{Cloud, Error, OPENSHIFT_KEY, ResourceKind, Service};

const OWNER_HEADER: &str = "x-container-meta-openshiftclusterid";
const AT_ONCE: usize = 16;

#[derive(Deserialize)]
struct Listed {
    name: String,
}

impl Cloud {
    /// The containers that name an OpenShift cluster. A container's name is its ID.
    pub(crate) async fn containers(&self) -> Result<Vec<Item>, Error> {
        let mut found = Vec::new();
        for name in self.swift_names(&[]).await? {
            let reply = self.send_to_swift(Method::HEAD, &[&name], "").await?;
            let owner = reply.as_ref().and_then(|it| it.headers.get(OWNER_HEADER));
            found.extend(owner.and_then(|it| it.to_str().ok()).map(|owner| Item {
                kind: ResourceKind::Container,
                fields: json!({"id": name, "name": name, "metadata": {OPENSHIFT_KEY: owner}}),
            }));
        }
        Ok(found)
    }

    /// Deletes its objects, and returns the request that deletes the container itself.
    pub(crate) async fn empty_container(&self, name: &str) -> Result<Request, Error> {
        let deletions = stream::iter(self.swift_names(&[name]).await?).map(async |object| {
            let path = Vec::from_iter([name].into_iter().chain(object.split('/')));
            self.send_to_swift(Method::DELETE, &path, "")
                .await
                .map(drop)
        });
        let done = deletions.buffer_unordered(AT_ONCE).try_collect::<()>();
        done.await?;
        self.swift_request(Method::DELETE, &[name])
    }

    /// Of the account's containers, or of one container's objects.
    async fn swift_names(&self, path: &[&str]) -> Result<Vec<String>, Error> {
        let mut names: Vec<String> = Vec::new();
        loop {
            let marker = names.last().map_or("", String::as_str);
            let reply = self.send_to_swift(Method::GET, path, marker).await?;
            let request = self.swift_request(Method::GET, path)?;
            let page: Vec<Listed> = match reply {
                Some(reply) if reply.status != 204 => request.decode(&reply)?,
                _ => Vec::new(),
            };
            match page.last() {
                None => return Ok(names),
                Some(last) if last.name == marker => {
                    return Err(request.malformed("its pages form a loop"));
                }
                Some(_) => names.extend(page.into_iter().map(|it| it.name)),
            }
        }
    }

    /// `None` if there is no such thing.
    async fn send_to_swift(
        &self,
        method: Method,
        path: &[&str],
        marker: &str,
    ) -> Result<Option<Reply>, Error> {
        let mut request = self.swift_request(method, path)?;
        if request.method == Method::GET {
            let query = [("format", "json"), ("marker", marker)];
            request.url.query_pairs_mut().extend_pairs(query);
        }
        match self.send(&request).await {
            Err(Error::Status { status: 404, .. }) => Ok(None),
            reply => reply.map(Some),
        }
    }

    /// Names are any text, so each is escaped.
    fn swift_request(&self, method: Method, path: &[&str]) -> Result<Request, Error> {
        let mut request = self.request(Service::ObjectStore, "", &[])?;
        if let Ok(mut segments) = request.url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Ok(request.with(method, None))
    }
}
