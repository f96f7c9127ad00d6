//! What capo-boot keeps in DIR. The user's own files there are never written.

mod home;
mod shared_auth;

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use store::Store;

use crate::Error;
use home::Home;
pub(crate) use home::Misplaced;

const STATE: &str = ".capo-boot";
const AUTH: &str = "auth";
const OWNER_ONLY: u32 = 0o700;

/// A file in `auth/`.
#[derive(Clone, Copy)]
pub(crate) enum Auth {
    Kubeconfig,
    LocalKubeconfig,
    Recovery,
    /// These two are OpenShift's.
    Metadata,
    Password,
}

/// DIR, held by this process alone. Children do not inherit the lock.
pub(crate) struct Directory {
    root: PathBuf,
    home: Home,
    _lock: File,
}

impl Directory {
    pub(crate) fn lock(root: &Path) -> Result<Self, Error> {
        Self::lock_on(root, &[])
    }

    /// `endpoints` of etcd, if there are any, replace those of `capo-boot.yaml`.
    pub(crate) fn lock_on(root: &Path, endpoints: &[String]) -> Result<Self, Error> {
        make_private(&root.join(STATE))?;
        let path = root.join(STATE).join("lock");
        let lock = File::create(&path).map_err(cannot("create", &path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy(root.to_owned()),
            TryLockError::Error(error) => cannot("lock", &path)(error),
        })?;
        let directory = Self {
            root: root.to_owned(),
            home: Home::of(root, endpoints)?,
            _lock: lock,
        };
        make_private(&root.join(AUTH))?;
        fs::create_dir_all(directory.logs()).map_err(cannot("create", &directory.logs()))?;
        // A killed run leaves it behind, pointing at nothing.
        directory.remove(Auth::LocalKubeconfig)?;
        Ok(directory)
    }

    /// DIR's absolute path, with links resolved.
    pub(crate) fn place(&self) -> Option<String> {
        let path = self.root.canonicalize().ok()?;
        Some(path.to_string_lossy().into_owned())
    }

    /// Whether capo-boot may have kept anything for this directory. Creates nothing.
    pub(crate) fn has_store(root: &Path) -> Result<bool, Error> {
        Home::of(root, &[])?.may_hold_anything()
    }

    /// A copy of the store, for a command that only reads. It stands in no other run's way.
    pub(crate) async fn peek_store(root: &Path) -> Result<Store, Error> {
        Home::of(root, &[])?.peek().await
    }

    pub(crate) async fn open_store(&self) -> Result<Store, Error> {
        self.home.open().await
    }

    /// Ties the directory to its store, and restores `auth/` from a shared one. Call it once the
    /// binding is checked, or a wrong prefix would bring in another cluster's keys.
    pub(crate) async fn adopt(&self, store: &Store) -> Result<(), Error> {
        self.home.remember()?;
        shared_auth::restore(self, store).await
    }

    /// Keeps the files of `auth/` where another checkout finds them, if the store is shared.
    pub(crate) async fn share_auth(&self, store: &Store) -> Result<(), Error> {
        match self.home.is_shared() {
            true => shared_auth::save(self, store).await,
            false => Ok(()),
        }
    }

    pub(crate) fn has_shared_store(&self) -> bool {
        self.home.is_shared()
    }

    pub(crate) fn logs(&self) -> PathBuf {
        self.root.join(STATE).join("logs")
    }

    /// The local API server's CA.
    pub(crate) fn pki(&self) -> PathBuf {
        self.root.join(STATE).join("pki")
    }

    pub(crate) fn remove_pki(&self) -> Result<(), Error> {
        unless_absent(fs::remove_dir_all(self.pki())).map_err(cannot("remove", &self.pki()))
    }

    /// Where OpenShift's installer works. What a killed run has left there holds secrets.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.root.join(STATE).join("scratch")
    }

    pub(crate) fn remove_scratch(&self) -> Result<(), Error> {
        unless_absent(fs::remove_dir_all(self.scratch())).map_err(cannot("remove", &self.scratch()))
    }

    pub(crate) fn path(&self, file: Auth) -> PathBuf {
        self.root.join(AUTH).join(match file {
            Auth::Kubeconfig => "kubeconfig",
            Auth::LocalKubeconfig => "local-kubeconfig",
            Auth::Recovery => "recovery.yaml",
            Auth::Metadata => "metadata.json",
            Auth::Password => "kubeadmin-password",
        })
    }

    pub(crate) fn read(&self, file: Auth) -> Result<String, Error> {
        fs::read_to_string(self.path(file)).map_err(cannot("read", &self.path(file)))
    }

    pub(crate) fn write(&self, file: Auth, content: &str) -> Result<(), Error> {
        write_private(&self.path(file), content.as_bytes())
    }

    /// Removes our files from `auth/` and from the store, and the folder unless the user keeps
    /// others there. The directory is then free to use another store.
    pub(crate) async fn remove_auth(&self, store: &Store, has_users: bool) -> Result<(), Error> {
        shared_auth::remove(store).await?;
        self.home.forget()?;
        let users = [Auth::Kubeconfig, Auth::Password]
            .into_iter()
            .filter(|_| !has_users);
        for file in users.chain([Auth::LocalKubeconfig, Auth::Recovery, Auth::Metadata]) {
            self.remove(file)?;
        }
        let folder = self.root.join(AUTH);
        let remove = || match fs::read_dir(&folder)?.count() {
            // Only the .gitignore.
            ..=1 => fs::remove_dir_all(&folder),
            _ => Ok(()),
        };
        unless_absent(remove()).map_err(cannot("remove", &folder))
    }

    pub(crate) fn remove(&self, file: Auth) -> Result<(), Error> {
        unless_absent(fs::remove_file(self.path(file))).map_err(cannot("remove", &self.path(file)))
    }
}

/// Durable and all or nothing, with mode 0600.
fn write_private(path: &Path, content: &[u8]) -> Result<(), Error> {
    let folder = path.with_file_name("");
    let write = || {
        let mut new = tempfile::NamedTempFile::new_in(&folder)?;
        new.write_all(content)?;
        new.as_file().sync_all()?;
        new.persist(path)?;
        File::open(&folder)?.sync_all()
    };
    write().map_err(cannot("write", path))
}

/// Makes a folder that neither other users nor git see into.
fn make_private(folder: &Path) -> Result<(), Error> {
    let make = || {
        if let Some(parent) = folder.parent() {
            fs::create_dir_all(parent)?;
        }
        DirBuilder::new()
            .recursive(true)
            .mode(OWNER_ONLY)
            .create(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(OWNER_ONLY))?;
        let ignore = folder.join(".gitignore");
        match fs::metadata(&ignore) {
            Ok(existing) if existing.len() > 0 => Ok(()),
            _ => fs::write(ignore, "*\n"),
        }
    };
    make().map_err(cannot("create", folder))
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error + use<> {
    let path = path.to_owned();
    move |source| Error::File {
        action,
        path,
        source,
    }
}
