//! A place in a listing, and the continue token that leads back to it.

use std::sync::Arc;
use std::vec;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use store::{Entry, Revision, Store};

use crate::request::query::{self, Query};
use crate::request::route::Target;
use crate::status::{Result, Status};

/// Only the first page reads the whole listing, to count it. Later ones read this many at a time.
const BATCH_SIZE: usize = 512;

pub(super) struct Cursor<'a> {
    store: &'a Store,
    prefix: String,
    pub revision: Revision,
    /// How many entries have yet to be given.
    pub remaining: usize,
    batch: vec::IntoIter<Entry>,
    /// The key that the next batch follows, if there may be one.
    batch_end: Option<Arc<str>>,
}

impl<'a> Cursor<'a> {
    pub(super) async fn open(store: &'a Store, target: &Target, query: &Query) -> Result<Self> {
        let prefix = target.prefix();
        let (revision, remaining, entries, batch_end) = match query.text("continue") {
            "" => {
                let listing = match exact_revision(query)? {
                    Some(revision) => store.list_at(&prefix, revision).await?,
                    None => store.list(&prefix).await?,
                };
                let count = listing.entries.len();
                (listing.revision, count, listing.entries, None)
            }
            _ if query.revision()?.is_some() => {
                return Err(Status::bad_request(
                    "specifying resource version is not allowed when using continue",
                ));
            }
            token => {
                let invalid = || query::invalid("continue", token, "the token of an earlier page");
                let (revision, remaining, after) = read_token(token).ok_or_else(invalid)?;
                (revision, remaining, Vec::new(), Some(after))
            }
        };
        Ok(Self {
            store,
            prefix,
            revision,
            remaining,
            batch: entries.into_iter(),
            batch_end,
        })
    }

    pub(super) async fn next(&mut self) -> Result<Option<Entry>> {
        if let Some(after) = self.batch_end.take_if(|_| self.batch.len() == 0) {
            let (store, prefix) = (self.store, &self.prefix);
            let batch = store.list_after(prefix, self.revision, &after, BATCH_SIZE);
            let batch = batch.await?;
            self.batch_end = batch.last().map(|last| last.key.clone());
            self.batch = batch.into_iter();
        }
        self.remaining = self.remaining.saturating_sub(1);
        Ok(self.batch.next())
    }
}

fn exact_revision(query: &Query) -> Result<Option<Revision>> {
    let is_exact = match query.text("resourceVersionMatch") {
        "" => query.positive("limit")?.is_some(),
        wanted => wanted == "Exact",
    };
    Ok(query.revision()?.filter(|_| is_exact))
}

/// `remaining` entries follow `key`.
pub(super) fn write_token(revision: Revision, remaining: usize, key: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{revision} {remaining} {key}"))
}

fn read_token(token: &str) -> Option<(Revision, usize, Arc<str>)> {
    let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (revision, rest) = text.split_once(' ')?;
    let (remaining, key) = rest.split_once(' ')?;
    Some((revision.parse().ok()?, remaining.parse().ok()?, key.into()))
}
