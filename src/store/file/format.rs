//! What the file holds. Keys are strings and values are bytes, because redb has changed its
//! encoding of other types between releases. Numbers are eight bytes, big-endian.

use std::sync::Arc;

use bytes::Bytes;
use redb::{Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition};

use crate::engine::Snapshot;
use crate::{Entry, Revision};

pub(super) const VERSION: u64 = 1;

/// The numbers `format` and `revision`. Every later format must keep the first where it is.
const META: TableDefinition<&str, &[u8]> = TableDefinition::new("meta");
/// For each key, its revision and then its value.
const ENTRIES: TableDefinition<&str, &[u8]> = TableDefinition::new("entries");

pub(super) fn version(database: &Database) -> Result<u64, redb::Error> {
    number(&database.begin_read()?, "format")
}

pub(super) fn revision(database: &Database) -> Result<Revision, redb::Error> {
    number(&database.begin_read()?, "revision")
}

pub(super) fn load(database: &Database) -> Result<Snapshot, redb::Error> {
    let transaction = database.begin_read()?;
    let mut snapshot = Snapshot::empty();
    snapshot.revision = number(&transaction, "revision")?;
    for row in transaction.open_table(ENTRIES)?.iter()? {
        let (key, stored) = row?;
        let key: Arc<str> = key.value().into();
        let (revision, value) = stored
            .value()
            .split_first_chunk()
            .ok_or_else(|| redb::Error::Corrupted(format!("{key} has no revision")))?;
        let entry = Entry {
            key: key.clone(),
            value: Bytes::copy_from_slice(value),
            revision: Revision::from_be_bytes(*revision),
        };
        snapshot.entries.insert(key, entry);
    }
    Ok(snapshot)
}

/// Durably sets or removes these keys, in one transaction that brings the file to `revision`.
pub(super) fn save<'a>(
    database: &Database,
    rows: impl Iterator<Item = (&'a str, Option<Entry>)>,
    revision: Revision,
) -> Result<(), redb::Error> {
    let transaction = database.begin_write()?;
    {
        let mut entries = transaction.open_table(ENTRIES)?;
        for (key, entry) in rows {
            match entry {
                Some(entry) => {
                    let stored = [&entry.revision.to_be_bytes(), &*entry.value].concat();
                    entries.insert(key, stored.as_slice())?
                }
                None => entries.remove(key)?,
            };
        }
        let mut meta = transaction.open_table(META)?;
        meta.insert("format", VERSION.to_be_bytes().as_slice())?;
        meta.insert("revision", revision.to_be_bytes().as_slice())?;
    }
    Ok(transaction.commit()?)
}

fn number(transaction: &ReadTransaction, name: &str) -> Result<u64, redb::Error> {
    let meta = transaction.open_table(META)?;
    let stored = meta.get(name)?;
    stored
        .and_then(|stored| stored.value().try_into().ok())
        .map(u64::from_be_bytes)
        .ok_or_else(|| redb::Error::Corrupted(format!("it does not state its {name}")))
}
