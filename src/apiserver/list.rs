//! Selecting objects, and listing them page by page.

mod cursor;

use machinery::field::Error;
use machinery::selector::{FieldSelector, LabelSelector};
use serde_json::Value;
use store::Revision;

use crate::api::Api;
use crate::kind::Resource;
use crate::object;
use crate::record::Record;
use crate::request::query::Query;
use crate::request::route::Target;
use crate::status::{Result, Status};
use cursor::{Cursor, write_token};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

pub(crate) struct Page {
    pub records: Vec<Record>,
    pub revision: Revision,
    /// Present when objects remain.
    pub continuation: Option<String>,
    /// How many, unless a selector would have to be tried on each.
    pub remaining: Option<usize>,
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
        let is_known = |field| selection.paths_of(field).next().is_some();
        if let Some(unknown) = selection.body_fields().find(|field| !is_known(field)) {
            let message = format!("field label not supported: {unknown}");
            return Err(Status::bad_request(message));
        }
        Ok(selection)
    }

    /// Reads only the metadata, unless a field selector reaches beyond it.
    pub(crate) async fn includes(&self, api: &Api, record: &Record) -> Result<bool> {
        if self.is_everything() {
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
            _ => {
                let mut values = self.paths_of(field).map(|path| object::get(&body, path));
                Some(match values.find(|value| !value.is_null()) {
                    None => String::new(),
                    Some(Value::String(text)) => text.clone(),
                    Some(other) => other.to_string(),
                })
            }
        }))
    }

    fn is_everything(&self) -> bool {
        self.name.is_none() && self.labels.is_empty() && self.fields.is_empty()
    }

    fn body_fields(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.fields();
        fields.filter(|field| ![NAME, NAMESPACE].contains(field))
    }

    fn paths_of(&self, field: &str) -> impl Iterator<Item = &str> {
        let selectable = self.resource.version.selectable_fields.iter();
        selectable.filter_map(move |(name, path)| (name == field).then_some(path.as_str()))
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
        check_options(query, false)?;
        self.check_reached(query).await?;
        let mut cursor = Cursor::open(&self.store, target, query).await?;
        // kube-apiserver answers a list "of any revision" whole, from its cache.
        let is_cached = query.text("resourceVersion") == "0" && query.text("continue").is_empty();
        let limit = query.positive("limit")?.filter(|_| !is_cached);
        let mut page = Page {
            records: Vec::new(),
            revision: cursor.revision,
            continuation: None,
            remaining: None,
        };
        let mut after_page = 0;
        while let Some(entry) = cursor.next().await? {
            let record = Record::decode(entry)?;
            if !selection.includes(self, &record).await? {
                continue;
            }
            if limit == Some(page.records.len() as u64) {
                page.remaining = selection.is_everything().then_some(after_page);
                let token = |last: &Record| write_token(page.revision, after_page, &last.key);
                page.continuation = page.records.last().map(token);
                break;
            }
            page.records.push(record);
            after_page = cursor.remaining;
        }
        Ok(page)
    }
}

pub(crate) fn check_options(query: &Query, is_watch: bool) -> Result<()> {
    const MATCH: &str = "resourceVersionMatch";
    let (wanted, revision) = (query.text(MATCH), query.text("resourceVersion"));
    let has_initial = query.boolean("sendInitialEvents").is_some();
    let mut errors = Vec::new();
    let mut forbid = |path: &str, is_broken: bool, rule: &str| {
        errors.extend(is_broken.then(|| Error::forbidden(path, rule)));
    };
    let is_continued = !wanted.is_empty() && !query.text("continue").is_empty();
    forbid(MATCH, is_continued, "may not be used with continue");
    let supported: &[&str] = if is_watch {
        let is_paired = wanted == if has_initial { "NotOlderThan" } else { "" };
        let rule = "a watch takes it only as NotOlderThan, together with sendInitialEvents";
        forbid(MATCH, !is_paired, rule);
        &["NotOlderThan"]
    } else {
        let is_unbounded = !wanted.is_empty() && revision.is_empty();
        forbid(MATCH, is_unbounded, "needs a resourceVersion");
        let is_exactly_any = wanted == "Exact" && revision == "0";
        forbid(
            MATCH,
            is_exactly_any,
            "Exact needs a resourceVersion above 0",
        );
        forbid("sendInitialEvents", has_initial, "is only for a watch");
        &["Exact", "NotOlderThan"]
    };
    if !wanted.is_empty() && !supported.contains(&wanted) {
        errors.push(Error::not_supported(MATCH, &wanted.into(), supported));
    }
    Status::check_options("ListOptions", &errors)
}
