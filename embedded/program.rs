//! The two Go programs, and unpacking them into the user's cache.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

use crate::Error;

const OWNER_ONLY: u32 = 0o700;

/// A Go program inside this binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Program {
    /// Cluster API's core, kubeadm bootstrap and kubeadm control plane controllers, and Helm.
    Capi,
    /// The controllers of the OpenStack provider.
    Capo,
}

struct Packed {
    name: &'static str,
    digest: &'static str,
    compressed: &'static [u8],
}

static CAPI: Packed = Packed {
    name: "capi",
    digest: env!("CAPI_DIGEST"),
    compressed: built!("capi.zst"),
};

static CAPO: Packed = Packed {
    name: "capo",
    digest: env!("CAPO_DIGEST"),
    compressed: built!("capo.zst"),
};

impl Program {
    pub const ALL: [Self; 2] = [Self::Capi, Self::Capo];

    /// The name of the executable.
    pub fn name(self) -> &'static str {
        self.packed().name
    }

    /// The path of the executable in the user's cache, where the first call puts it.
    ///
    /// Blocks. Any number of threads and processes may call it at once.
    pub fn unpack(self) -> Result<PathBuf, Error> {
        let places = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
        self.packed().unpack(&places.cache_dir())
    }

    fn packed(self) -> &'static Packed {
        match self {
            Self::Capi => &CAPI,
            Self::Capo => &CAPO,
        }
    }
}

impl Packed {
    fn unpack(&self, cache: &Path) -> Result<PathBuf, Error> {
        let directory = cache.join("capo-boot").join(self.digest);
        let path = directory.join(self.name);
        if path.is_file() {
            return Ok(path);
        }
        match self.write(&directory, &path) {
            Ok(()) => Ok(path),
            Err(source) => Err(Error::Unpack { path, source }),
        }
    }

    /// The file gets its name only once it is whole and on disk, so its presence is proof enough.
    fn write(&self, directory: &Path, path: &Path) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(OWNER_ONLY)
            .create(directory)?;
        let mut file = NamedTempFile::new_in(directory)?;
        zstd::stream::copy_decode(self.compressed, &mut file)?;
        file.as_file()
            .set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.as_file().sync_all()?;
        // Closed before the rename: Linux refuses to run a file that is open for writing.
        file.into_temp_path().persist(path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
