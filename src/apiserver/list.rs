//! Selecting objects, and listing them page by page.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use machinery::selector::{FieldSelector, LabelSelector};
use serde_json::Value;
use store::Revision;

use crate::api::Api;
use crate::kind::Resource;
use crate::object;
use crate::record::Record;
use crate::request::query::{self, Query};
use crate::request::route::Target;
use crate::status::{Result, Status};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

pub(crate) struct Page {
    pub records: Vec<Record>,
    pub revision: Revision,
    /// Present when objects remain.
    pub continuation: Option<String>,
}

pub(crate) struct Selection {
    resource: Resource,
    /// Set by a watch on one object.
    name: Option<String>,
    labels: LabelSelector,
    fields: FieldSelector,
}

impl Selection {
    pub(crate) fn parse(target: &Target, query: &Query) -> Result<Self> {
        let labels = query.text("labelSelector").parse();
        let fields = query.text("fieldSelector").parse();
        let selection = Self {
            resource: target.resource.clone(),
            name: target.name.clone(),
            labels: labels.map_err(Status::bad_request)?,
            fields: fields.map_err(Status::bad_request)?,
        };
        let is_known = |field| selection.path_of(field).is_some();
        if let Some(unknown) = selection.body_fields().find(|field| !is_known(field)) {
            let message = format!("field label not supported: {unknown}");
            return Err(Status::bad_request(message));
        }
        Ok(selection)
    }

    /// Reads only the metadata, unless a field selector reaches beyond it.
    pub(crate) async fn includes(&self, api: &Api, record: &Record) -> Result<bool> {
        if self.name.is_none() && self.labels.is_empty() && self.fields.is_empty() {
            return Ok(true);
        }
        let metadata = record.metadata()?;
        let label = |key: &str| metadata.labels.get(key).map(String::as_str);
        let is_another = self
            .name
            .as_ref()
            .is_some_and(|name| *name != metadata.name);
        if is_another || !self.labels.matches(label) {
            return Ok(false);
        }
        let body = if self.body_fields().count() > 0 {
            api.load(&self.resource, record).await?
        } else {
            Value::Null
        };
        Ok(self.fields.matches(|field| match field {
            NAME => Some(metadata.name.clone()),
            NAMESPACE => Some(metadata.namespace.clone().unwrap_or_default()),
            _ => Some(match object::get(&body, self.path_of(field)?) {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            }),
        }))
    }

    fn body_fields(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.fields();
        fields.filter(|field| ![NAME, NAMESPACE].contains(field))
    }

    fn path_of(&self, field: &str) -> Option<&str> {
        let mut selectable = self.resource.version.selectable_fields.iter();
        let (_, path) = selectable.find(|(name, _)| name == field)?;
        Some(path)
    }
}

impl Api {
    /// Refuses a resourceVersion that this store has never had.
    pub(crate) async fn check_reached(&self, query: &Query) -> Result<()> {
        let current = self.store.revision().await?;
        match query.revision()? {
            Some(wanted) if wanted > current => Err(Status::future_revision(wanted, current)),
            _ => Ok(()),
        }
    }

    pub(crate) async fn list(&self, target: &Target, query: &Query) -> Result<Page> {
        let selection = Selection::parse(target, query)?;
        self.check_reached(query).await?;
        let (revision, after) = starting_point(query)?;
        let limit = query.positive("limit")?.unwrap_or(u64::MAX);
        let listing = match revision {
            Some(revision) => self.store.list_at(&target.prefix(), revision).await?,
            None => self.store.list(&target.prefix()).await?,
        };
        let mut page = Page {
            records: Vec::new(),
            revision: listing.revision,
            continuation: None,
        };
        let entries = listing.entries.into_iter();
        for entry in entries.skip_while(|entry| *entry.key <= *after) {
            let record = Record::decode(entry)?;
            if !selection.includes(self, &record).await? {
                continue;
            }
            if page.records.len() as u64 == limit {
                let last = page.records.last();
                page.continuation = last.map(|last| write_token(page.revision, &last.key));
                break;
            }
            page.records.push(record);
        }
        Ok(page)
    }
}

/// The revision to list, unless it is the latest, and the key to list after.
fn starting_point(query: &Query) -> Result<(Option<Revision>, String)> {
    if query.boolean("sendInitialEvents").is_some() {
        return Err(Status::unprocessable(
            "sendInitialEvents is forbidden for list",
        ));
    }
    let token = query.text("continue");
    match (query.text("resourceVersionMatch"), query.revision()?) {
        ("", None) if !token.is_empty() => {
            let (revision, after) = read_token(token)
                .ok_or_else(|| query::invalid("continue", token, "the token of an earlier page"))?;
            Ok((Some(revision), after))
        }
        _ if !token.is_empty() => Err(Status::bad_request(
            "specifying resource version is not allowed when using continue",
        )),
        ("" | "NotOlderThan", _) => Ok((None, String::new())),
        ("Exact", Some(revision)) => Ok((Some(revision), String::new())),
        _ => Err(Status::unprocessable(
            "resourceVersionMatch must be NotOlderThan, or Exact with a resourceVersion",
        )),
    }
}

fn write_token(revision: Revision, key: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{revision} {key}"))
}

fn read_token(token: &str) -> Option<(Revision, String)> {
    let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (revision, key) = text.split_once(' ')?;
    Some((revision.parse().ok()?, key.to_owned()))
}
