//! A directory that keeps unpacked programs between runs, each under its digest.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use rustix::fs::{Access, access};
use rustix::process::geteuid;
use tempfile::NamedTempFile;

use super::Packed;

const OWNER_ONLY: u32 = 0o700;

/// The modification time of every program that we write: the start of 2000. Any later write
/// changes it, so one `stat` does the work of reading the whole file at each start.
const SEAL: Duration = Duration::from_secs(946_684_800);

pub(super) struct Cache {
    pub(super) root: PathBuf,
    /// Whether other users could have made `root`.
    is_exposed: bool,
}

impl Cache {
    /// In order of preference.
    pub(super) fn all() -> Vec<Self> {
        let absolute = |path: &PathBuf| path.is_absolute();
        let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let usual = || Some(env::home_dir().filter(absolute)?.join(".cache"));
        let own = named.filter(absolute).or_else(usual);
        let temporary = Some(env::temp_dir()).filter(absolute);
        let own = own.as_deref().map(Self::in_own);
        Vec::from_iter(
            own.into_iter()
                .chain(temporary.as_deref().map(Self::in_shared)),
        )
    }

    pub(super) fn in_own(directory: &Path) -> Self {
        Self {
            root: directory.join("capo-boot"),
            is_exposed: false,
        }
    }

    pub(super) fn in_shared(directory: &Path) -> Self {
        Self {
            root: directory.join(format!("capo-boot-cache-{}", geteuid().as_raw())),
            is_exposed: true,
        }
    }

    /// The program's path, after writing it if it is absent or has been changed.
    pub(super) fn provide(&self, program: &Packed) -> io::Result<PathBuf> {
        if self.is_exposed {
            make_private(&self.root)?;
            ensure_private(&self.root)?;
        }
        let directory = self.root.join(program.digest);
        let path = directory.join(program.name);
        if !is_sealed(&path, program) || ensure_runnable(&path).is_err() {
            write(program, &directory, &path)?;
        }
        Ok(path)
    }
}

fn is_sealed(path: &Path, program: &Packed) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| {
        found.is_file()
            && Some(found.len()) == program.size()
            && found.modified().ok() == Some(SystemTime::UNIX_EPOCH + SEAL)
    })
}

/// The file gets its name only once it is whole and on disk.
fn write(program: &Packed, directory: &Path, path: &Path) -> io::Result<()> {
    // Another process may be clearing the way too. What stays in it fails the steps below.
    if !directory.is_dir() {
        let _ = fs::remove_file(directory);
    } else if path.is_dir() {
        let _ = fs::remove_dir_all(path);
    }
    make_private(directory)?;
    let (file, draft) = NamedTempFile::new_in(directory)?.into_parts();
    file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
    ensure_runnable(&draft)?;
    program.write(&file)?;
    // Synced first, since on NFS a delayed write would break the seal.
    file.sync_all()?;
    file.set_modified(SystemTime::UNIX_EPOCH + SEAL)?;
    // Linux refuses to run a file that is open for writing.
    drop(file);
    Ok(draft.persist(path)?)
}

/// The kernel's answer covers a `noexec` mount as well as the file's mode.
fn ensure_runnable(path: &Path) -> io::Result<()> {
    access(path, Access::EXEC_OK).map_err(|_| refusal("programs may not run there"))
}

fn make_private(directory: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(OWNER_ONLY).create(directory)
}

/// The programs are handed the cloud's credentials, so nobody else may be able to replace them.
fn ensure_private(directory: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(directory)?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        Ok(())
    } else {
        Err(refusal("it is not this user's alone"))
    }
}

fn refusal(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}
