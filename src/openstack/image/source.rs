//! Reads an image from a file or a URL, a piece at a time, and checks its digest on the way.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::{fmt, io, mem};

use async_compression::tokio::bufread::{GzipDecoder, XzDecoder};
use futures::{TryStreamExt, stream};
use reqwest::Body;
use sha2::{Digest as _, Sha256, Sha512};
use tokio::fs::{self, File};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncSeekExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::io::{InspectReader, StreamReader};
use url::{Position, Url};

use super::{ImageError, Transfer};
use crate::{Route, transport};

const PIECE_BYTES: usize = 1 << 20;

const DISK_FORMATS: [(&[u8], &str); 4] = [
    (b"QFI\xfb", "qcow2"),
    (b"KDMV", "vmdk"),
    (b"vhdxfile", "vhdx"),
    (b"conectix", "vhd"),
];
/// Glance would take these for raw disks, which then do not boot.
const PACKERS: [(&[u8], &str); 5] = [
    (b"\x1f\x8b\x08", "gzip"),
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh", "bzip2"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"PK\x03\x04", "zip"),
];

/// It is shown without a URL's password or query, which may be a signature.
#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    /// These bytes of a file, such as a bundle.
    Within(PathBuf, Range<u64>),
    Url(Url),
    /// What another source holds, packed with gzip.
    Gzip(Box<Source>),
    Xz(Box<Source>),
    Memory(Vec<u8>),
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) | Self::Within(path, _) => path.display().fmt(formatter),
            Self::Gzip(packed) | Self::Xz(packed) => packed.fmt(formatter),
            Self::Memory(_) => formatter.write_str("the data"),
            Self::Url(url) => {
                let place = &url[Position::BeforeHost..Position::AfterPath];
                write!(formatter, "{}://{place}", url.scheme())
            }
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

type Data = Pin<Box<dyn AsyncRead + Send>>;

impl Source {
    /// For an `http`, `https` or `file` URL, which is unpacked if it ends in `.gz` or `.xz`.
    pub fn unpacking(url: &Url) -> Option<Self> {
        let source = match url.scheme() {
            "http" | "https" => Self::Url(url.clone()),
            "file" => Self::File(url.to_file_path().ok()?),
            _ => return None,
        };
        Some(match url.path().rsplit('.').next() {
            Some("gz") => Self::Gzip(Box::new(source)),
            Some("xz") => Self::Xz(Box::new(source)),
            _ => source,
        })
    }

    /// With the length, if it is known.
    async fn open(&self, route: &Route) -> Result<(Data, Option<u64>), ImageError> {
        let url = match self {
            Self::File(path) => return open_file(path).await.map_err(|it| self.unusable(it)),
            Self::Within(path, part) => {
                return open_part(path, part).await.map_err(|it| self.unusable(it));
            }
            Self::Memory(bytes) => {
                let length = bytes.len() as u64;
                return Ok((Box::pin(io::Cursor::new(bytes.clone())), Some(length)));
            }
            Self::Gzip(packed) | Self::Xz(packed) => {
                let (data, _) = Box::pin(packed.open(route)).await?;
                let data = BufReader::with_capacity(PIECE_BYTES, data);
                return Ok(match self {
                    Self::Gzip(_) => (Box::pin(GzipDecoder::new(data)), None),
                    _ => (Box::pin(XzDecoder::new(data)), None),
                });
            }
            Self::Url(url) => url,
        };
        let response = transport::download(url, route).await;
        let response = response.map_err(|cause| self.unavailable(cause))?;
        let (status, length) = (response.status(), response.content_length());
        let refusal = format!("the server answered {status}");
        match status.as_u16() {
            200 => {
                let pieces = response.bytes_stream();
                let pieces = pieces
                    .map_err(|error| io::Error::other(transport::root_cause(&error.without_url())));
                Ok((Box::pin(StreamReader::new(pieces)), length))
            }
            408 | 429 | 500.. => Err(self.unavailable(refusal)),
            _ => Err(self.unusable(refusal)),
        }
    }

    /// Copies it into a file, and returns its SHA-256.
    pub async fn save(&self, route: &Route, path: &Path) -> Result<String, ImageError> {
        let (data, _) = self.open(route).await?;
        let mut hasher = Sha256::new();
        let mut data = BufReader::with_capacity(
            PIECE_BYTES,
            InspectReader::new(data, |it| hasher.update(it)),
        );
        let copy = async {
            let mut file = File::create(path).await?;
            tokio::io::copy_buf(&mut data, &mut file).await?;
            file.sync_all().await
        };
        copy.await.map_err(|error| self.unavailable(error))?;
        drop(data);
        Ok(hex::encode(hasher.finalize()))
    }

    fn unusable(&self, problem: impl ToString) -> ImageError {
        let (place, problem) = (self.to_string(), problem.to_string());
        ImageError::Unusable { place, problem }
    }

    fn unavailable(&self, cause: impl ToString) -> ImageError {
        let (place, cause) = (self.to_string(), cause.to_string());
        ImageError::Unavailable { place, cause }
    }
}

async fn open_file(path: &Path) -> io::Result<(Data, Option<u64>)> {
    let metadata = fs::metadata(path).await?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is no regular file"));
    }
    Ok((Box::pin(File::open(path).await?), Some(metadata.len())))
}

async fn open_part(path: &Path, part: &Range<u64>) -> io::Result<(Data, Option<u64>)> {
    let (mut file, length) = (File::open(path).await?, part.end - part.start);
    file.seek(io::SeekFrom::Start(part.start)).await?;
    Ok((Box::pin(file.take(length)), Some(length)))
}

pub(super) struct Digest {
    pub(super) size: u64,
    pub(super) sha256: String,
    pub(super) sha512: String,
}

pub(super) struct Reading<'a> {
    pub(super) source: &'a Source,
    pub(super) sha256: Option<&'a str>,
    pub(super) report: &'a (dyn Fn(Transfer) + Sync),
}

pub(super) struct Reader<'a> {
    reading: Reading<'a>,
    data: Data,
    transfer: Transfer,
    hashers: (Sha256, Sha512),
    /// Read, and not yet passed on.
    held: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub(super) async fn open(
        reading: Reading<'a>,
        route: &Route,
        is_upload: bool,
    ) -> Result<Self, ImageError> {
        let source = reading.source;
        let (data, total) = source.open(route).await?;
        let mut reader = Self {
            reading,
            data,
            transfer: Transfer {
                is_upload,
                bytes: 0,
                total,
            },
            hashers: (Sha256::new(), Sha512::new()),
            held: Vec::new(),
        };
        let first = reader.piece().await?;
        reader.held = first.ok_or_else(|| source.unusable("it is empty"))?;
        Ok(reader)
    }

    pub(super) fn length(&self) -> Option<u64> {
        self.transfer.total
    }

    pub(super) fn disk_format(&self) -> Result<&'static str, ImageError> {
        let among = |signs: &[(&[u8], &'static str)]| {
            let found = signs.iter().find(|(sign, _)| self.held.starts_with(sign));
            found.map(|(_, name)| *name)
        };
        match among(&PACKERS) {
            Some(packer) => Err(self.reading.source.unusable(format!(
                "it is packed with {packer}; unpack it, and name that file and its SHA-256"
            ))),
            None => Ok(among(&DISK_FORMATS).unwrap_or("raw")),
        }
    }

    /// Reads to the end.
    pub(super) async fn digest(mut self) -> Result<Digest, ImageError> {
        while self.piece().await?.is_some() {}
        self.verify()
    }

    /// The body, and what feeds it. The last piece is passed on only if the digest is right.
    pub(super) fn into_body(
        mut self,
    ) -> (Body, impl Future<Output = Result<Digest, ImageError>> + 'a) {
        let (sender, receiver) = mpsc::channel::<Option<Vec<u8>>>(1);
        // A feeder that just stops must not pass for the end of the image.
        let pieces = stream::try_unfold(receiver, async |mut receiver| {
            let piece = receiver.recv().await.ok_or(io::ErrorKind::UnexpectedEof)?;
            io::Result::Ok(piece.map(|piece| (piece, receiver)))
        });
        // If the request has ended, its own result says why.
        let feed = async move {
            while let Some(next) = self.piece().await? {
                let _ = sender.send(Some(mem::replace(&mut self.held, next))).await;
            }
            let last = mem::take(&mut self.held);
            let digest = self.verify()?;
            let _ = sender.send(Some(last)).await;
            let _ = sender.send(None).await;
            Ok(digest)
        };
        (Body::wrap_stream(pieces), feed)
    }

    async fn piece(&mut self) -> Result<Option<Vec<u8>>, ImageError> {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        let mut limited = (&mut self.data).take(PIECE_BYTES as u64);
        let read = limited.read_to_end(&mut piece).await;
        read.map_err(|error| self.reading.source.unavailable(error))?;
        self.hashers.0.update(&piece);
        self.hashers.1.update(&piece);
        self.transfer.bytes += piece.len() as u64;
        (self.reading.report)(self.transfer);
        Ok(Some(piece).filter(|piece| !piece.is_empty()))
    }

    fn verify(self) -> Result<Digest, ImageError> {
        let digest = Digest {
            size: self.transfer.bytes,
            sha256: hex::encode(self.hashers.0.finalize()),
            sha512: hex::encode(self.hashers.1.finalize()),
        };
        if let Some(expected) = self.reading.sha256.filter(|it| *it != digest.sha256) {
            return Err(ImageError::WrongDigest {
                place: self.reading.source.to_string(),
                found: digest.sha256,
                expected: expected.to_owned(),
            });
        }
        Ok(digest)
    }
}
