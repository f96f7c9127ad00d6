//! Where each entry of the tar is, from its headers alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tar::Header;

use crate::blob::Source;
use crate::digest::Digest;
use crate::layout::{BLOBS, BLOCK, Content, FOLDERS, INDEX, LOCK, MARKER, TRAILER, blob_name};
use crate::{Error, Lock};

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
const MISMATCH: &str = "does not match its digest";
const MISSING: &str = "is missing";

#[derive(Debug)]
pub(super) struct Entries {
    pub(super) source: Arc<Source>,
    pub(super) blobs: BTreeMap<Digest, Range<u64>>,
    documents: BTreeMap<String, Range<u64>>,
}

impl Entries {
    pub(super) fn scan(path: &Path) -> Result<Self, Error> {
        let mut entries = Self {
            source: Source::open(path)?,
            blobs: BTreeMap::new(),
            documents: BTreeMap::new(),
        };
        let (mut names, mut previous, mut position) = (BTreeSet::new(), None, 0);
        while let Some((header, size)) = entries.header_at(position, previous.as_deref())? {
            let name = String::from_utf8_lossy(&header.path_bytes()).into_owned();
            let refuse = |problem| Err(Error::damaged(&name, &[], problem));
            let start = position + BLOCK;
            if size > entries.source.size - start {
                return refuse("is cut short: the file is truncated");
            }
            if !names.insert(name.clone()) {
                return refuse("appears twice");
            }
            entries.add(&name, &header, start..start + size)?;
            position = start + size.next_multiple_of(BLOCK);
            previous = Some(name);
        }
        if !entries.documents.contains_key(LOCK) {
            return Err(entries.foreign(format!("it has no {LOCK}")));
        }
        Ok(entries)
    }

    /// With the entry's size, or `None` at the mark that ends a tar.
    fn header_at(
        &self,
        position: u64,
        previous: Option<&str>,
    ) -> Result<Option<(Header, u64)>, Error> {
        let refuse = |problem| match previous {
            Some(previous) => Error::damaged(previous, &[], problem),
            None => self.foreign("it is not an uncompressed tar"),
        };
        let size = self.source.size;
        let blocks = self
            .source
            .read(position.min(size)..size.min(position + TRAILER))?;
        let is_blank = blocks.iter().all(|&byte| byte == 0);
        let needed = if is_blank { TRAILER } else { BLOCK };
        if position + needed > size {
            return Err(refuse("is the last whole entry: the file is truncated"));
        }
        if is_blank {
            return Ok(None);
        }
        let header = Header::from_byte_slice(&blocks[..BLOCK as usize]).clone();
        let mut summed = header.clone();
        summed.set_cksum();
        match (header.cksum(), summed.cksum(), header.entry_size()) {
            (Ok(stated), Ok(actual), Ok(size)) if stated == actual => Ok(Some((header, size))),
            _ => Err(refuse("is followed by a broken header")),
        }
    }

    fn add(&mut self, name: &str, header: &Header, range: Range<u64>) -> Result<(), Error> {
        let kind = header.entry_type();
        let refuse = |problem| Err(Error::damaged(name, &[], problem));
        if kind.is_dir() && range.is_empty() && FOLDERS.contains(&name) {
            return Ok(());
        }
        if kind.is_symlink() || kind.is_hard_link() {
            return refuse("is a link");
        }
        match name.strip_prefix(BLOBS).and_then(Digest::from_hex) {
            Some(digest) if kind.is_file() => self.blobs.insert(digest, range),
            None if kind.is_file() && [LOCK, MARKER, INDEX].contains(&name) => {
                self.documents.insert(name.to_owned(), range)
            }
            _ => return refuse("has no place in a bundle"),
        };
        // At once, so that a newer format's entries are not called damage.
        if name == LOCK {
            Lock::parse(&self.document(LOCK)?)?;
        }
        Ok(())
    }

    fn foreign(&self, problem: impl ToString) -> Error {
        Error::NotABundle {
            path: self.source.path.clone(),
            problem: problem.to_string(),
        }
    }

    pub(super) fn document(&self, name: &str) -> Result<Bytes, Error> {
        let range = self
            .documents
            .get(name)
            .ok_or_else(|| Error::damaged(name, &[], MISSING))?;
        self.read(name, range.clone(), MAX_DOCUMENT_BYTES, &[])
    }

    pub(super) fn small_blob(
        &self,
        digest: &Digest,
        limit: u64,
        owners: &[String],
    ) -> Result<Bytes, Error> {
        let name = blob_name(digest);
        let bytes = self.read(&name, self.range(digest, owners)?, limit, owners)?;
        if Digest::of(&bytes) != *digest {
            return Err(Error::damaged(&name, owners, MISMATCH));
        }
        Ok(bytes)
    }

    /// Its digest is checked as it is read.
    pub(super) fn blob(&self, digest: &Digest, owners: &[String]) -> Result<Content, Error> {
        let range = self.range(digest, owners)?;
        let mismatch = Error::damaged(&blob_name(digest), owners, MISMATCH);
        Ok(Content {
            size: range.end - range.start,
            chunks: self.source.clone().checked(range, digest.clone(), mismatch),
        })
    }

    pub(super) fn require(
        &self,
        digest: &Digest,
        size: u64,
        owners: &[String],
    ) -> Result<(), Error> {
        let range = self.range(digest, owners)?;
        let actual = range.end - range.start;
        if actual != size {
            let problem = format!("has {actual} bytes rather than {size}");
            return Err(Error::damaged(&blob_name(digest), owners, problem));
        }
        Ok(())
    }

    fn range(&self, digest: &Digest, owners: &[String]) -> Result<Range<u64>, Error> {
        let range = self.blobs.get(digest).cloned();
        range.ok_or_else(|| Error::damaged(&blob_name(digest), owners, MISSING))
    }

    fn read(
        &self,
        name: &str,
        range: Range<u64>,
        limit: u64,
        owners: &[String],
    ) -> Result<Bytes, Error> {
        if range.end - range.start > limit {
            let problem = format!("exceeds its limit of {} MiB", limit >> 20);
            return Err(Error::damaged(name, owners, problem));
        }
        self.source.read(range)
    }
}
