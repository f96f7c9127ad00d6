//! Downloads blobs into a folder, going on from what an earlier run left there.

use std::collections::BTreeMap;
use std::fs::TryLockError;
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::resolve::Origins;
use crate::artifact::{Artifact, shared_blobs};
use crate::blob::{CHUNK_BYTES, Source};
use crate::digest::{Digest, Hasher};
use crate::layout::Content;
use crate::manifest::Descriptor;
use crate::parallel::in_parallel;
use crate::progress::{Countdown, Gauge, Meter};
use crate::registry::{Repository, Retries};
use crate::{Error, Report};

pub(super) struct Downloads {
    folder: PathBuf,
    _lock: std::fs::File,
}

/// The start of a blob on disk.
struct Part<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    length: u64,
    hasher: Hasher,
}

impl Downloads {
    pub(super) fn open(folder: &Path) -> Result<Self, Error> {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let lock = std::fs::File::open(folder).map_err(Error::io(folder))?;
        // Any other failure is a file system without locks, where the digests still protect us.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Busy(folder.to_owned()));
        }
        Ok(Self {
            folder: folder.to_owned(),
            _lock: lock,
        })
    }

    /// Fetches each configuration and layer once.
    pub(super) async fn fetch(
        &self,
        images: &[Artifact],
        origins: &Origins,
        report: &Report,
    ) -> Result<BTreeMap<Digest, Content>, Error> {
        let blobs = shared_blobs(&Vec::from_iter(images));
        let meter = &Meter::new(report, blobs.iter().map(|blob| blob.descriptor.size));
        let owners = blobs.iter().flat_map(|blob| &blob.owners);
        let countdown = &Countdown::new(report, owners.map(|owner| &owner.name));
        let mut jobs = Vec::new();
        for blob in &blobs {
            jobs.push(async move {
                let path = self.folder.join(blob.descriptor.digest.hex());
                let origin = origins.of(blob.first_owner);
                download(origin, blob.descriptor, &path, &meter.gauge()).await?;
                for owner in &blob.owners {
                    countdown.finish_part_of(&owner.name);
                }
                Ok((
                    blob.descriptor.digest.clone(),
                    content(path, blob.descriptor),
                ))
            });
        }
        Ok(in_parallel(jobs).await?.into_iter().collect())
    }
}

/// Opens the file only when it is read, since there may be more blobs than file descriptors.
fn content(path: PathBuf, blob: &Descriptor) -> Content {
    let (size, digest) = (blob.size, blob.digest.clone());
    let opened = stream::once(async move {
        let changed = Error::io(&path)(std::io::Error::other("it changed after its download"));
        Ok::<_, Error>(Source::open(&path)?.checked(0..size, digest, changed))
    });
    Content {
        size,
        chunks: opened.try_flatten().boxed(),
    }
}

async fn download(
    origin: &Repository,
    blob: &Descriptor,
    path: &Path,
    gauge: &Gauge,
) -> Result<(), Error> {
    let mut part = Part::open(path).await?;
    // What an earlier run left may be damaged, so it earns a second try from nothing.
    let tries = if part.length > 0 { 2 } else { 1 };
    for _ in 0..tries {
        part.complete(origin, blob, gauge).await?;
        if part.length == blob.size && part.hasher.digest() == blob.digest {
            gauge.reach(blob.size);
            return Ok(());
        }
        part.clear().await?;
    }
    Err(origin.wrong_content(&blob.digest))
}

impl<'a> Part<'a> {
    async fn open(path: &'a Path) -> Result<Self, Error> {
        let file = File::options().append(true).create(true).open(path).await;
        let file = file.map_err(Error::io(path))?;
        let source = Source::open(path)?;
        let (mut unread, mut hasher) = (0..source.size, Hasher::default());
        while !unread.is_empty() {
            source.next_chunk(&mut unread, &mut hasher).await?;
        }
        Ok(Self {
            path,
            file: BufWriter::with_capacity(CHUNK_BYTES, file),
            length: source.size,
            hasher,
        })
    }

    async fn complete(
        &mut self,
        origin: &Repository,
        blob: &Descriptor,
        gauge: &Gauge,
    ) -> Result<(), Error> {
        let (mut retries, mut furthest) = (Retries::default(), self.length);
        while self.length < blob.size {
            let outcome = self.receive(origin, blob, gauge).await;
            self.file.flush().await.map_err(Error::io(self.path))?;
            // A line that keeps breaking is worth it for as long as each try gets further.
            if self.length > furthest {
                (retries, furthest) = (Retries::default(), self.length);
            }
            if let Err(error) = outcome {
                retries.after(error).await?;
            }
        }
        Ok(())
    }

    async fn receive(
        &mut self,
        origin: &Repository,
        blob: &Descriptor,
        gauge: &Gauge,
    ) -> Result<(), Error> {
        let (mut response, start) = origin.blob_from(&blob.digest, self.length).await?;
        if start != self.length {
            self.clear().await?;
        }
        while let Some(chunk) = origin.exchange.chunk(&mut response).await? {
            if self.length + chunk.len() as u64 > blob.size {
                return Err(origin.wrong_content(&blob.digest));
            }
            self.file
                .write_all(&chunk)
                .await
                .map_err(Error::io(self.path))?;
            self.hasher.update(&chunk);
            self.length += chunk.len() as u64;
            gauge.reach(self.length);
        }
        if self.length < blob.size {
            return Err(origin.exchange.interruption("a blob ended early"));
        }
        Ok(())
    }

    async fn clear(&mut self) -> Result<(), Error> {
        (self.length, self.hasher) = (0, Hasher::default());
        self.file
            .get_ref()
            .set_len(0)
            .await
            .map_err(Error::io(self.path))
    }
}
