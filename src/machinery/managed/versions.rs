//! An entry names its fields as they are in the version through which it was written.

use std::collections::BTreeMap;

use serde_json::Value;

use super::compare::Changes;
use super::entries::Entries;
use super::shape::Shape;
use super::{ApplyError, Writer};
use crate::schema::Schema;

/// The versions of a kind.
pub trait Versions: Sync {
    /// `None` if the kind has no such version.
    fn schema(&self, api_version: &str) -> Option<&Schema>;

    /// The object in another of these versions, or why it cannot be had.
    fn convert(
        &self,
        object: Value,
        api_version: &str,
    ) -> impl Future<Output = Result<Value, String>> + Send;
}

pub(super) fn shape<'a>(versions: &'a impl Versions, api_version: &str) -> Shape<'a> {
    Shape::from(versions.schema(api_version))
}

pub(super) async fn convert(
    versions: &impl Versions,
    object: Value,
    api_version: &str,
) -> Result<Value, ApplyError> {
    let present = object["apiVersion"].as_str();
    if present.is_none_or(|present| present == api_version) {
        return Ok(object);
    }
    let converted = versions.convert(object, api_version).await;
    converted.map_err(ApplyError::Conversion)
}

/// What a write changes, by version: so far the writer's.
pub(super) fn changes_at_home(
    versions: &impl Versions,
    live: Option<&Value>,
    new: &Value,
    writer: &Writer<'_>,
) -> BTreeMap<String, Changes> {
    let own = Changes::between(shape(versions, writer.api_version), live, new);
    BTreeMap::from([(writer.api_version.to_owned(), own.within(writer.owns))])
}

/// Adds what it changes as seen in the other versions that have entries.
pub(super) async fn add_changes_abroad(
    versions: &impl Versions,
    entries: &Entries,
    live: Option<&Value>,
    new: &Value,
    changes: &mut BTreeMap<String, Changes>,
) -> Result<(), ApplyError> {
    let is_idle = |own: &Changes| own.written.is_empty() && own.removed.is_empty();
    if changes.values().all(is_idle) {
        return Ok(());
    }
    for api_version in entries.versions() {
        if changes.contains_key(api_version) {
            continue;
        }
        let live = match live {
            Some(live) => Some(convert(versions, live.clone(), api_version).await?),
            None => None,
        };
        let new = convert(versions, new.clone(), api_version).await?;
        let seen = Changes::between(shape(versions, api_version), live.as_ref(), &new);
        changes.insert(api_version.to_owned(), seen);
    }
    Ok(())
}
