//! What etcd holds under the prefix.
//!
//! | Key | Value |
//! |---|---|
//! | `head` | `FORMAT REVISION`. Every later format must keep the first word |
//! | `entries/KEY` | The entry's revision, a line feed, and its value |
//! | `lock` | Who holds the store. It goes with their lease |

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use etcd_client::{Compare, CompareOp, DeleteOptions, GetOptions, KeyValue, TxnOp};

use crate::engine::Snapshot;
use crate::{Change, Entry, Error, Revision};

const VERSION: u64 = 1;
/// The revision of a store that has no head yet.
const UNWRITTEN: Revision = 1;

pub(super) struct Keys {
    pub(super) head: String,
    pub(super) lock: String,
    entries: String,
}

pub(super) fn head(revision: Revision) -> String {
    format!("{VERSION} {revision}")
}

pub(super) fn revision(head: Option<&KeyValue>, place: &str) -> Result<Revision, Error> {
    let Some(head) = head else {
        return Ok(UNWRITTEN);
    };
    let words = head.value_str().unwrap_or_default().split(' ');
    let mut numbers = words.map_while(|word| word.parse::<u64>().ok());
    match (numbers.next(), numbers.next()) {
        (Some(VERSION), Some(revision)) if revision > UNWRITTEN => Ok(revision),
        (Some(found), _) if found > VERSION => Err(Error::NewerFormat {
            place: place.to_owned(),
            found,
            supported: VERSION,
        }),
        _ => Err(damaged(place, head)),
    }
}

impl Keys {
    pub(super) fn under(prefix: &str) -> Self {
        Self {
            head: format!("{prefix}/head"),
            lock: format!("{prefix}/lock"),
            entries: format!("{prefix}/entries/"),
        }
    }

    pub(super) fn is_at(&self, revision: Revision) -> Compare {
        match revision {
            UNWRITTEN => Compare::version(&*self.head, CompareOp::Equal, 0),
            _ => Compare::value(&*self.head, CompareOp::Equal, head(revision)),
        }
    }

    pub(super) fn get_all(&self) -> TxnOp {
        TxnOp::get(&*self.entries, Some(GetOptions::new().with_prefix()))
    }

    pub(super) fn remove_all(&self, prefix: &str) -> TxnOp {
        TxnOp::delete(self.entry(prefix), Some(DeleteOptions::new().with_prefix()))
    }

    pub(super) fn save(&self, changes: &[Change]) -> Vec<TxnOp> {
        // A transaction may write a key only once, so its last change stands for all.
        let mut last = BTreeMap::new();
        last.extend(changes.iter().map(|change| (&*change.key, change)));
        let operation = |change: &Change| match &change.value {
            Some(value) => {
                let stored = [format!("{}\n", change.revision).as_bytes(), value].concat();
                TxnOp::put(self.entry(&change.key), stored, None)
            }
            None => TxnOp::delete(self.entry(&change.key), None),
        };
        last.into_values().map(operation).collect()
    }

    pub(super) fn load(
        &self,
        head: Option<&KeyValue>,
        rows: Vec<KeyValue>,
        place: &str,
    ) -> Result<Snapshot, Error> {
        let revision = revision(head, place)?;
        let mut entries = BTreeMap::new();
        for row in rows {
            let entry = self.parse(&row).filter(|entry| entry.revision <= revision);
            let entry = entry.ok_or_else(|| damaged(place, &row))?;
            entries.insert(entry.key.clone(), entry);
        }
        Ok(Snapshot { entries, revision })
    }

    fn parse(&self, row: &KeyValue) -> Option<Entry> {
        let mut parts = row.value().splitn(2, |byte| *byte == b'\n');
        Some(Entry {
            key: Arc::from(row.key_str().ok()?.strip_prefix(&self.entries)?),
            revision: str::from_utf8(parts.next()?).ok()?.parse().ok()?,
            value: Bytes::copy_from_slice(parts.next()?),
        })
    }

    fn entry(&self, key: &str) -> String {
        format!("{}{key}", self.entries)
    }
}

fn damaged(place: &str, row: &KeyValue) -> Error {
    let key = String::from_utf8_lossy(row.key());
    Error::Damaged {
        place: place.to_owned(),
        reason: format!("{key} is not as this program left it"),
    }
}
