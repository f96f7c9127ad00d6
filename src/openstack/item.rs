//! A resource of any kind, as its service describes it.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::Value;

use crate::transport::Request;
use crate::{Cloud, Error, Resource, ResourceKind, Service};

/// The first version of Cinder's API that shows a backup's metadata.
const BACKUP_MICROVERSION: &str = "volume 3.43";
/// Times are rounded down to seconds, and the cloud's hosts may differ a little.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) kind: ResourceKind,
    pub(crate) fields: Value,
}

impl Item {
    pub(crate) fn id(&self) -> &str {
        self.text("id")
    }

    pub(crate) fn name(&self) -> &str {
        self.text(match self.kind {
            ResourceKind::FloatingIp => "floating_ip_address",
            _ => "name",
        })
    }

    pub(crate) fn description(&self) -> &str {
        self.text("description")
    }

    pub(crate) fn status(&self) -> &str {
        self.text(match self.kind {
            ResourceKind::LoadBalancer => "provisioning_status",
            _ => "status",
        })
    }

    /// Empty if the field is absent or null.
    pub(crate) fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    pub(crate) fn list(&self, field: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.fields[field].as_array().into_iter().flatten()
    }

    pub(crate) fn texts(&self, field: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.list(field).filter_map(Value::as_str)
    }

    pub(crate) fn metadata(&self, key: &str) -> Option<&str> {
        self.fields["metadata"][key].as_str()
    }

    /// All services count in UTC, and only some say so.
    pub(crate) fn created(&self) -> Option<Timestamp> {
        let text = self.text(match self.kind {
            ResourceKind::Server => "created",
            _ => "created_at",
        });
        let time: DateTime = text.trim_end_matches('Z').parse().ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }

    pub(crate) fn predates(&self, time: Timestamp) -> bool {
        let created = self.created();
        created.is_some_and(|created| time.duration_since(created) > CLOCK_SLACK)
    }

    /// The IDs of the servers that this port or volume is attached to.
    pub(crate) fn servers(&self) -> impl Iterator<Item = &str> {
        let is_novas = self.text("device_owner").starts_with("compute:");
        let device = is_novas.then(|| self.text("device_id"));
        let attached = self
            .list("attachments")
            .filter_map(|it| it["server_id"].as_str());
        attached.chain(device).filter(|id| !id.is_empty())
    }

    pub(crate) fn resource(&self) -> Resource {
        Resource {
            kind: self.kind,
            name: self.name().to_owned(),
            id: self.id().to_owned(),
        }
    }
}

impl Cloud {
    pub(crate) async fn items(
        &self,
        kind: ResourceKind,
        query: &[(&str, &str)],
    ) -> Result<Vec<Item>, Error> {
        let (path, key) = kind.collection();
        let path = match kind.service() {
            _ if kind == ResourceKind::ServerGroup => path.to_owned(),
            Service::Compute | Service::Volume => format!("{path}/detail"),
            _ => path.to_owned(),
        };
        let mut request = self.request(kind.service(), &path, query)?;
        request.microversion = (kind == ResourceKind::Backup).then_some(BACKUP_MICROVERSION);
        let all: Vec<Value> = self.list(request, &format!("{key}s")).await?;
        let items = all.into_iter().map(|fields| Item { kind, fields });
        Ok(items.filter(is_present).collect())
    }

    /// `None` once it is gone.
    pub(crate) async fn item(&self, kind: ResourceKind, id: &str) -> Result<Option<Item>, Error> {
        let (path, key) = kind.collection();
        let request = self.request(kind.service(), &format!("{path}/{id}"), &[])?;
        match self.fetch(&request, key).await {
            Err(Error::Status { status: 404, .. }) => Ok(None),
            fields => Ok(Some(fields.map(|fields| Item { kind, fields })?).filter(is_present)),
        }
    }

    /// A request to the item's own path, with `rest` appended.
    pub(crate) fn request_to(
        &self,
        item: &Item,
        method: Method,
        rest: &str,
        body: Option<Value>,
    ) -> Result<Request, Error> {
        let path = format!("{}/{}{rest}", item.kind.collection().0, item.id());
        let request = self.request(item.kind.service(), &path, &[])?;
        Ok(request.with(method, body))
    }
}

/// Without an ID, a request to the item would go to its whole collection.
fn is_present(item: &Item) -> bool {
    !item.id().is_empty() && !item.status().eq_ignore_ascii_case("deleted")
}
