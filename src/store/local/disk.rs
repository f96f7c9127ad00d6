//! The file's life: locked, verified, committed to and replaced.
//!
//! A new file is finished under another name and then renamed, so a kill at any instant leaves
//! either the old file or the new one.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use redb::backends::{FileBackend, InMemoryBackend};
use redb::{Builder, Database, StorageBackend};

use super::format;
use super::state::Snapshot;
use crate::{Change, Error};

/// Reads are served from memory, so this only has to hold the pages that commits walk through.
const CACHE_BYTES: usize = 1 << 20;

pub(super) struct Disk {
    path: PathBuf,
    /// `None` until the first write, and again after a failure.
    database: Option<Database>,
    _lock: Lock,
}

impl Disk {
    pub(super) fn open(path: &Path) -> Result<(Self, Snapshot), Error> {
        let mut disk = Self {
            path: path.into(),
            database: None,
            _lock: Lock::take(path)?,
        };
        let snapshot = match File::open(path) {
            Ok(file) => verify_and_load(file, path)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let empty = Snapshot::empty();
                disk.replace(&empty)?;
                empty
            }
            Err(error) => return Err(failure("open", path, error)),
        };
        Ok((disk, snapshot))
    }

    /// Makes `changes` durable. `published` gives the state that they follow.
    pub(super) fn commit(
        &mut self,
        changes: &[Change],
        published: impl FnOnce() -> Snapshot,
    ) -> Result<(), Error> {
        let Some(last) = changes.last() else {
            return Ok(());
        };
        let failed = |error| failure("write to", &self.path, error);
        // redb refuses all work after an I/O error, so the handle is put back only on success.
        let database = match self.database.take() {
            Some(database) => database,
            None => reopen(&self.path, &published()).map_err(failed)?,
        };
        let rows = changes.iter().map(|change| (&*change.key, change.entry()));
        format::save(&database, rows, last.revision).map_err(failed)?;
        self.database = Some(database);
        Ok(())
    }

    /// Replaces the file with one that has never held anything but `snapshot`.
    pub(super) fn replace(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.database = None;
        let created = create(&self.path, snapshot);
        self.database = Some(created.map_err(|error| failure("write to", &self.path, error))?);
        Ok(())
    }
}

/// Works on a copy in memory, because redb repairs and marks whatever it opens, and a file
/// that we refuse must stay as it is.
fn verify_and_load(file: File, path: &Path) -> Result<Snapshot, Error> {
    let damaged = |reason: &dyn Display| Error::Damaged {
        path: path.into(),
        reason: reason.to_string(),
    };
    let copy = copy_to_memory(file).map_err(|error| failure("read", path, error))?;
    let database = builder()
        .set_check_integrity_on_open(true)
        .create_with_backend(copy)
        .map_err(|error| damaged(&error))?;
    match format::version(&database).map_err(|error| damaged(&error))? {
        format::VERSION => format::load(&database).map_err(|error| damaged(&error)),
        found if found > format::VERSION => Err(Error::NewerFormat {
            path: path.into(),
            found,
            supported: format::VERSION,
        }),
        found => Err(damaged(&format_args!("there is no format {found}"))),
    }
}

fn copy_to_memory(mut file: File) -> Result<InMemoryBackend, redb::BackendError> {
    // A killed writer may have left its last commit in the page cache alone.
    file.sync_data()?;
    let copy = InMemoryBackend::new();
    copy.set_len(file.metadata()?.len())?;
    let mut buffer = vec![0; 64 << 10];
    let mut offset = 0;
    while let length @ 1.. = file.read(&mut buffer)? {
        copy.write(offset, &buffer[..length])?;
        offset += length as u64;
    }
    Ok(copy)
}

fn reopen(path: &Path, published: &Snapshot) -> Result<Database, redb::Error> {
    let database = builder().open(path)?;
    if format::revision(&database)? == published.revision {
        return Ok(database);
    }
    // A commit that was reported as failed has reached the file after all.
    drop(database);
    create(path, published)
}

fn create(path: &Path, snapshot: &Snapshot) -> Result<Database, redb::Error> {
    let draft = path.with_added_extension("new");
    let database = write_draft(&draft, snapshot).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })?;
    fs::rename(&draft, path)?;
    let directory = std::path::absolute(path)?.with_file_name("");
    File::open(directory)?.sync_all()?;
    Ok(database)
}

fn write_draft(draft: &Path, snapshot: &Snapshot) -> Result<Database, redb::Error> {
    let file = private_file().truncate(true).open(draft)?;
    let database = builder().create_with_backend(FileBackend::new(file))?;
    let entries = snapshot.entries.iter();
    let rows = entries.map(|(key, entry)| (&**key, Some(entry.clone())));
    format::save(&database, rows, snapshot.revision)?;
    Ok(database)
}

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).mode(0o600);
    options
}

pub(super) fn failure(action: &'static str, path: &Path, reason: impl Display) -> Error {
    Error::Io {
        action,
        path: path.into(),
        reason: reason.to_string(),
    }
}

/// A file of its own, because a lock on the data would not survive its replacement.
struct Lock(File);

impl Lock {
    fn take(path: &Path) -> Result<Self, Error> {
        let file = private_file()
            .open(path.with_added_extension("lock"))
            .map_err(|error| failure("open", path, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Error::InUse { path: path.into() }),
            Err(TryLockError::Error(error)) => Err(failure("lock", path, error)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}
