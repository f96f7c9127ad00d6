//! Watches: the store's changes as a stream of events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use serde_json::json;
use store::{Change, Entry, Revision};
use tokio::time::{Instant, sleep_until};

use crate::api::Api;
use crate::kind::Resource;
use crate::list::{self, Selection};
use crate::object;
use crate::record::Record;
use crate::request::query::Query;
use crate::request::route::Target;
use crate::status::{Result, Status};
use crate::view::Format;

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
const MAX_SECONDS: u64 = 3600;
/// Initial events are converted this many at a time.
const BATCH_SIZE: usize = 100;
/// A watcher that stops reading holds on to a whole batch.
const BATCH_BYTES: usize = 64 << 10;

struct Watcher {
    api: Arc<Api>,
    resource: Resource,
    selection: Selection,
    format: Format,
    /// What existed at the start, and has yet to be sent.
    initial: VecDeque<Entry>,
    /// The revision of the initial events, until the bookmark that ends them is sent.
    initial_end: Option<Revision>,
    changes: store::Watch,
    /// `None` for a client that takes no bookmarks.
    next_bookmark: Option<Instant>,
    deadline: Instant,
    finished: bool,
}

pub(crate) async fn start(
    api: Arc<Api>,
    target: &Target,
    query: &Query,
    format: Format,
) -> Result<Body> {
    let selection = Selection::parse(target, query)?;
    let send_initial = query.boolean("sendInitialEvents");
    list::check_options(query, true)?;
    let seconds = query.positive("timeoutSeconds")?.unwrap_or(MAX_SECONDS);
    let bookmarks = query.flag("allowWatchBookmarks");
    api.check_reached(query).await?;

    let prefix = target.prefix();
    let (initial, revision) = match (send_initial, query.revision()?) {
        (Some(true), _) | (None, None) => {
            let listing = api.store.list(&prefix).await?;
            (listing.entries, listing.revision)
        }
        (_, Some(revision)) => (Vec::new(), revision),
        (Some(false), None) => (Vec::new(), api.store.revision().await?),
    };
    let changes = match api.store.watch(&prefix, revision).await {
        Ok(changes) => changes,
        // Clients look for an expired revision in the stream, not in the HTTP status.
        Err(error) => return Ok(error_event(&error.into()).into()),
    };
    let now = Instant::now();
    let watcher = Watcher {
        api,
        resource: target.resource.clone(),
        selection,
        format,
        initial: initial.into(),
        initial_end: (bookmarks && send_initial == Some(true)).then_some(revision),
        changes,
        next_bookmark: bookmarks.then_some(now + BOOKMARK_INTERVAL),
        deadline: now + Duration::from_secs(seconds.min(MAX_SECONDS)),
        finished: false,
    };
    let events = futures::stream::unfold(watcher, |mut watcher| async {
        let events = watcher.next().await?;
        Some((Ok::<_, Infallible>(Bytes::from(events)), watcher))
    });
    Ok(Body::from_stream(events))
}

impl Watcher {
    async fn next(&mut self) -> Option<Vec<u8>> {
        while !self.finished {
            match self.step().await {
                Ok(events) if events.is_empty() => {}
                Ok(events) => return Some(events),
                Err(status) => {
                    self.finished = true;
                    return Some(error_event(&status));
                }
            }
        }
        None
    }

    /// Waits for one thing to happen, and returns its events, if any.
    async fn step(&mut self) -> Result<Vec<u8>> {
        if !self.initial.is_empty() {
            return self.initial_events().await;
        }
        if let Some(revision) = self.initial_end.take() {
            return Ok(self.bookmark(revision, true));
        }
        let wake = self.next_bookmark.unwrap_or(self.deadline);
        tokio::select! {
            biased;
            () = self.api.stopping.cancelled() => self.finished = true,
            () = sleep_until(wake.min(self.deadline)) => {
                let now = Instant::now();
                self.finished = now >= self.deadline;
                if let Some(next) = &mut self.next_bookmark {
                    *next = now + BOOKMARK_INTERVAL;
                    return Ok(self.bookmark(self.changes.progress(), false));
                }
            }
            change = self.changes.next() => return self.change_event(change?).await,
            // The client comes back, and is then served by the new definition.
            () = self.resource.kind.retired.cancelled() => self.finished = true,
        }
        Ok(Vec::new())
    }

    async fn initial_events(&mut self) -> Result<Vec<u8>> {
        let size = match self.format {
            Format::Table(form) if form.has_heading => 1,
            _ => BATCH_SIZE,
        };
        let (mut records, mut bytes) = (Vec::new(), 0);
        while records.len() < size
            && bytes < BATCH_BYTES
            && let Some(entry) = self.initial.pop_front()
        {
            bytes += entry.value.len();
            records.extend(self.selected(Some(entry)).await?);
        }
        self.events("ADDED", &records).await
    }

    async fn change_event(&mut self, change: Change) -> Result<Vec<u8>> {
        let revision = change.revision;
        let current = change.value.map(|value| Entry {
            key: change.key,
            value,
            revision,
        });
        let before = self.selected(change.previous).await?;
        match (before, self.selected(current).await?) {
            (None, None) => Ok(Vec::new()),
            (None, Some(record)) => self.events("ADDED", &[record]).await,
            (Some(_), Some(record)) => self.events("MODIFIED", &[record]).await,
            (Some(record), None) => {
                self.events("DELETED", &[Record { revision, ..record }])
                    .await
            }
        }
    }

    async fn selected(&self, entry: Option<Entry>) -> Result<Option<Record>> {
        let Some(record) = entry.map(Record::decode).transpose()? else {
            return Ok(None);
        };
        let included = self.selection.includes(&self.api, &record).await?;
        Ok(included.then_some(record))
    }

    async fn events(&mut self, event_type: &str, records: &[Record]) -> Result<Vec<u8>> {
        let objects = self.api.render_each(&self.resource, records, self.format);
        let events = objects.await?.into_iter();
        let events: Vec<_> = events.map(|object| event(event_type, &object)).collect();
        if let Format::Table(form) = &mut self.format {
            form.has_heading &= events.is_empty();
        }
        Ok(events.concat())
    }

    fn bookmark(&self, revision: Revision, ends_initial_events: bool) -> Vec<u8> {
        let (api_version, kind) = self.format.type_of(&self.resource);
        let mut object = json!({"apiVersion": api_version, "kind": kind});
        object::set(&mut object, object::RESOURCE_VERSION, revision.to_string());
        if ends_initial_events {
            let annotations = json!({"k8s.io/initial-events-end": "true"});
            object::set(&mut object, "metadata.annotations", annotations);
        }
        event("BOOKMARK", object.to_string().as_bytes())
    }
}

fn error_event(status: &Status) -> Vec<u8> {
    event("ERROR", status.to_json().to_string().as_bytes())
}

fn event(event_type: &str, object: &[u8]) -> Vec<u8> {
    let opening = format!(r#"{{"type":"{event_type}","object":"#);
    [opening.as_bytes(), object, b"}\n"].concat()
}
