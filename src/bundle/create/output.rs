//! A file that appears whole or not at all.

use std::path::{Path, PathBuf};

use futures::TryStreamExt;
use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;

use crate::Error;
use crate::blob::Chunks;

pub(super) struct Output {
    path: PathBuf,
    /// A fixed name, so that the next run reuses the gigabytes that a killed one left.
    temporary: PathBuf,
    file: File,
}

impl Output {
    pub(super) async fn begin(path: &Path) -> Result<Self, Error> {
        // The rename would fail on a folder only at the very end, and would replace a device.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Error::bad_file(path, "it is not a regular file"));
        }
        let temporary = path.with_added_extension("unfinished");
        Ok(Self {
            file: File::create(&temporary).await.map_err(Error::io(path))?,
            path: path.to_owned(),
            temporary,
        })
    }

    pub(super) async fn finish(mut self, mut chunks: Chunks) -> Result<(), Error> {
        let failed = Error::io(&self.path);
        while let Some(chunk) = chunks.try_next().await? {
            self.file.write_all(&chunk).await.map_err(&failed)?;
        }
        self.file.flush().await.map_err(&failed)?;
        self.file.sync_all().await.map_err(&failed)?;
        fs::rename(&self.temporary, &self.path)
            .await
            .map_err(&failed)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // After the rename there is nothing to remove.
        let _ = std::fs::remove_file(&self.temporary);
    }
}
