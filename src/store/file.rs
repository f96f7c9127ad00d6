//! The file's life: locked, verified, committed to and replaced.
//!
//! A new file is finished under another name and then renamed, so a kill at any instant leaves
//! either the old file or the new one.

mod format;
mod lock;

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use redb::backends::{FileBackend, InMemoryBackend};
use redb::{Builder, Database, StorageBackend};

use crate::engine::Snapshot;
use crate::medium::Medium;
use crate::{Change, Error};
use lock::Lock;

/// Reads are served from memory, so this only has to hold the pages that commits walk through.
const CACHE_BYTES: usize = 1 << 20;
const READ_ATTEMPTS: usize = 5;

pub(crate) struct Disk {
    path: PathBuf,
    /// `None` until the first write, and again after a failure.
    database: Option<Database>,
    lock: Lock,
}

impl Disk {
    pub(crate) fn open(path: &Path) -> Result<(Self, Snapshot), Error> {
        let mut disk = Self {
            path: path.into(),
            database: None,
            lock: Lock::take(path)?,
        };
        let snapshot = match File::open(path) {
            Ok(file) => verify_and_load(file, path)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let empty = Snapshot::empty();
                disk.lock.note(empty.revision);
                disk.replace(&empty)?;
                empty
            }
            Err(error) => return Err(failure("open", path, error)),
        };
        lock::check_none_lost(path, lock::noted(path), snapshot.revision)?;
        Ok((disk, snapshot))
    }

    /// Replaces the file with one that has never held anything but `snapshot`.
    fn replace(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.database = None;
        let created = create(&self.path, snapshot);
        self.database = Some(created.map_err(|error| failure("write to", &self.path, error))?);
        Ok(())
    }
}

impl Medium for Disk {
    fn batch_bytes(&self) -> usize {
        4 << 20
    }

    fn commit(
        &mut self,
        changes: &[Change],
        published: &dyn Fn() -> Snapshot,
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
        self.lock.note(last.revision);
        Ok(())
    }

    /// Even with nothing removed now, the file's free pages may hold earlier values.
    fn wipe(&mut self, _prefix: &str, kept: &Snapshot) -> Result<(), Error> {
        self.replace(kept)?;
        self.lock.note(kept.revision);
        Ok(())
    }
}

/// What the file holds, without its lock. Commits may tear a reading, which then fails its checks.
pub(crate) fn read_unlocked(path: &Path) -> Result<Snapshot, Error> {
    let first = lock::noted(path);
    let read = || {
        let acknowledged = lock::noted(path);
        let snapshot = match File::open(path) {
            Ok(file) => verify_and_load(file, path)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Snapshot::empty()),
            Err(error) => return Err(failure("open", path, error)),
        };
        lock::check_none_lost(path, acknowledged, snapshot.revision).map(|()| snapshot)
    };
    match (1..READ_ATTEMPTS).fold(read(), |earlier, _| earlier.or_else(|_| read())) {
        Err(_) if lock::noted(path) != first => Err(Error::InUse { path: path.into() }),
        outcome => outcome,
    }
}

/// Works on a copy in memory, because redb repairs and marks whatever it opens, and a file
/// that we refuse must stay as it is.
fn verify_and_load(file: File, path: &Path) -> Result<Snapshot, Error> {
    let damaged = |reason: &dyn Display| Error::Damaged {
        place: path.display().to_string(),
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
            place: path.display().to_string(),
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

fn failure(action: &'static str, path: &Path, reason: impl Display) -> Error {
    Error::io(action, path.display(), reason)
}
