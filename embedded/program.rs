//! The two Go programs, and finding a place from which they can run.

mod cache;
mod memory;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use self::cache::Cache;
use crate::Error;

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
    in_memory: OnceLock<File>,
}

static CAPI: Packed = Packed {
    name: "capi",
    digest: env!("CAPI_DIGEST"),
    compressed: built!("capi.zst"),
    in_memory: OnceLock::new(),
};

static CAPO: Packed = Packed {
    name: "capo",
    digest: env!("CAPO_DIGEST"),
    compressed: built!("capo.zst"),
    in_memory: OnceLock::new(),
};

impl Program {
    pub const ALL: [Self; 2] = [Self::Capi, Self::Capo];

    /// The name of the executable.
    pub fn name(self) -> &'static str {
        self.packed().name
    }

    /// The path of the executable, which the first call puts into the user's cache, or else into
    /// the temporary directory, or else into memory. It holds for this process and its children.
    ///
    /// Blocks. Any number of threads and processes may call it at once.
    pub fn unpack(self) -> Result<PathBuf, Error> {
        self.packed().unpack(&Cache::all())
    }

    /// Removes what [`Self::unpack`] gave if any byte of it is wrong, and says whether it did.
    ///
    /// Reading it all is too slow for every start, so this is for a program that has failed.
    pub fn discard_if_damaged(self, path: &Path) -> bool {
        self.packed().discard_if_damaged(path)
    }

    fn packed(self) -> &'static Packed {
        match self {
            Self::Capi => &CAPI,
            Self::Capo => &CAPO,
        }
    }
}

impl Packed {
    fn unpack(&self, caches: &[Cache]) -> Result<PathBuf, Error> {
        if let Some(file) = self.in_memory.get() {
            return Ok(memory::path(file));
        }
        let mut refusals = Vec::new();
        for cache in caches {
            match cache.provide(self) {
                Ok(path) => return Ok(path),
                Err(error) => refusals.push((cache.root.display().to_string(), error)),
            }
        }
        let file = memory::file(self.name).and_then(|file| self.write(&file).map(|()| file));
        match file {
            Ok(file) => Ok(memory::path(self.in_memory.get_or_init(|| file))),
            Err(error) => {
                refusals.push(("memory".to_owned(), error));
                Err(Error::Unpack(refusals))
            }
        }
    }

    fn discard_if_damaged(&self, path: &Path) -> bool {
        zstd::decode_all(self.compressed)
            .is_ok_and(|whole| !fs::read(path).is_ok_and(|found| found == whole))
            && fs::remove_file(path).is_ok()
    }

    fn size(&self) -> Option<u64> {
        zstd::zstd_safe::get_frame_content_size(self.compressed).ok()?
    }

    fn write(&self, file: &File) -> io::Result<()> {
        zstd::stream::copy_decode(self.compressed, file)
    }
}

#[cfg(test)]
mod tests;
