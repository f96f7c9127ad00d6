//! Makes a resource exist exactly once, however many replies are lost on the way.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::transport::{Request, Retries, Setback};
use crate::{Cloud, Error, ResourceKind, Service};

/// Octavia answers 409 while any change to a load balancer is under way.
const BUSY_PAUSE: Duration = Duration::from_millis(500);
const BUSY_TRIES: u32 = 1200;

pub(crate) struct Wanted<'a> {
    pub(crate) service: Service,
    /// Of the collection.
    pub(crate) path: String,
    /// Of one item in a request.
    pub(crate) key: &'a str,
    pub(crate) fields: Value,
    /// Those of the fields that tell it from all others. They must prove it ours.
    pub(crate) identity: &'a [&'a str],
}

impl<'a> Wanted<'a> {
    pub(crate) fn of(kind: ResourceKind, fields: Value, identity: &'a [&'a str]) -> Self {
        let (path, key) = kind.collection();
        Self {
            service: kind.service(),
            path: path.to_owned(),
            key,
            fields,
            identity,
        }
    }
}

impl Cloud {
    /// Finds or creates it, and returns its fields.
    pub(crate) async fn ensure(&self, wanted: &Wanted<'_>) -> Result<Value, Error> {
        let body = json!({wanted.key: wanted.fields});
        let request = self.request(wanted.service, &wanted.path, &[])?;
        let mut request = request.with(Method::POST, Some(body));
        request.is_repeatable = false;

        let (mut retries, mut busy) = (Retries::new(), 0..BUSY_TRIES);
        loop {
            if let Some(found) = self.only(wanted).await? {
                return Ok(found);
            }
            match self.send(&request).await {
                // An earlier request, given up for lost, may have been carried out since.
                Ok(_) => break,
                Err(error) if is_busy(&error) && busy.next().is_some() => sleep(BUSY_PAUSE).await,
                Err(error) if may_have_worked(&error) && retries.remain() => {
                    retries.pause(None).await;
                }
                Err(error) => return Err(error),
            }
        }
        let found = self.only(wanted).await?;
        found.ok_or_else(|| request.malformed(format!("the new {} is not listed", wanted.key)))
    }

    /// Of several, keeps the one in use or else the oldest.
    async fn only(&self, wanted: &Wanted<'_>) -> Result<Option<Value>, Error> {
        let text = |key: &str| wanted.fields[key].as_str();
        let filters = wanted.identity.iter();
        let mut query = Vec::from_iter(filters.filter_map(|key| Some((*key, text(key)?))));
        match wanted.service {
            Service::Network => query.push(("project_id", &self.identity().project_id)),
            Service::Compute => query.clear(),
            _ => {}
        }
        let request = self.request(wanted.service, &wanted.path, &query)?;
        let mut found: Vec<Value> = self.list(request, &format!("{}s", wanted.key)).await?;
        // A database may match without regard to case.
        found.retain(|it| {
            wanted
                .identity
                .iter()
                .all(|key| it[key] == wanted.fields[key])
        });

        let is_idle = |it: &Value| it["port_id"].is_null() && it["members"][0].is_null();
        found.sort_by_key(|it| {
            (
                is_idle(it),
                it["created_at"].to_string(),
                it["id"].to_string(),
            )
        });
        for surplus in found.iter().skip(1).filter(|it| is_idle(it)) {
            self.remove(wanted.service, &wanted.path, surplus).await?;
        }
        Ok(found.into_iter().next())
    }

    /// Deletes an item of the collection at `path`, unless it is gone.
    pub(crate) async fn remove(
        &self,
        service: Service,
        path: &str,
        item: &Value,
    ) -> Result<(), Error> {
        let Some(id) = item["id"].as_str().filter(|id| !id.is_empty()) else {
            return Ok(());
        };
        let request = self.request(service, &format!("{path}/{id}"), &[])?;
        self.send_unless_gone(&request.with(Method::DELETE, None))
            .await
    }

    pub(crate) async fn send_unless_gone(&self, request: &Request) -> Result<(), Error> {
        let mut busy = 0..BUSY_TRIES;
        loop {
            match self.send(request).await {
                Ok(_) | Err(Error::Status { status: 404, .. }) => return Ok(()),
                Err(error) if is_busy(&error) && busy.next().is_some() => sleep(BUSY_PAUSE).await,
                Err(error) => return Err(error),
            }
        }
    }
}

fn is_busy(error: &Error) -> bool {
    matches!(
        error,
        Error::Status {
            service: Service::LoadBalancer,
            status: 409,
            ..
        }
    )
}

fn may_have_worked(error: &Error) -> bool {
    match error.status() {
        Some(status) => Setback::of_status(status, false) == Setback::Uncertain,
        None => matches!(error, Error::Unreachable { .. }),
    }
}
