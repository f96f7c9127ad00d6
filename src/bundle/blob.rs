//! Reads part of a file in flat memory, and checks its digest.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};

use crate::Error;
use crate::digest::{Digest, Hasher};

pub(crate) const CHUNK_BYTES: usize = 1 << 20;

pub(crate) type Chunks = BoxStream<'static, Result<Bytes, Error>>;

/// An open file. Readers share it, and are safe from its being replaced.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) size: u64,
    file: File,
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Arc<Self>, Error> {
        let metadata = path.metadata().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::bad_file(path, "there is no such file"),
            _ => Error::io(path)(error),
        })?;
        // Before opening it, which would wait for ever on a pipe.
        if !metadata.is_file() {
            return Err(Error::bad_file(path, "it is not a regular file"));
        }
        Ok(Arc::new(Self {
            path: path.to_owned(),
            size: metadata.len(),
            file: File::open(path).map_err(Error::io(path))?,
        }))
    }

    /// Blocks. The caller limits the length.
    pub(crate) fn read(&self, range: Range<u64>) -> Result<Bytes, Error> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file
            .read_exact_at(&mut bytes, range.start)
            .map_err(Error::io(&self.path))?;
        Ok(bytes.into())
    }

    /// Takes a chunk off the front of `range`, reading and hashing it on another thread.
    pub(crate) async fn next_chunk(
        self: &Arc<Self>,
        range: &mut Range<u64>,
        hasher: &mut Hasher,
    ) -> Result<Bytes, Error> {
        let part = range.start..range.end.min(range.start + CHUNK_BYTES as u64);
        range.start = part.end;
        let (source, mut moved) = (self.clone(), std::mem::take(hasher));
        let task = tokio::task::spawn_blocking(move || {
            let chunk = source.read(part)?;
            moved.update(&chunk);
            Ok::<_, Error>((chunk, moved))
        });
        let chunk;
        (chunk, *hasher) = task
            .await
            .map_err(|error| Error::io(&self.path)(error.into()))??;
        Ok(chunk)
    }

    /// Gives `mismatch` in place of the last chunk, so that nobody receives a damaged blob whole.
    pub(crate) fn checked(
        self: Arc<Self>,
        range: Range<u64>,
        expected: Digest,
        mismatch: Error,
    ) -> Chunks {
        let start = Some((self, range, Hasher::default(), expected, mismatch));
        stream::try_unfold(start, |state| async move {
            let Some((source, mut range, mut hasher, expected, mismatch)) = state else {
                return Ok(None);
            };
            let chunk = source.next_chunk(&mut range, &mut hasher).await?;
            if !range.is_empty() {
                Ok(Some((
                    chunk,
                    Some((source, range, hasher, expected, mismatch)),
                )))
            } else if hasher.digest() == expected {
                Ok(Some((chunk, None)))
            } else {
                Err(mismatch)
            }
        })
        .boxed()
    }
}
