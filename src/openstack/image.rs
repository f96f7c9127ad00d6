//! Puts a machine image into Glance.
//!
//! Each run uploads a copy of its own, under another name. Once that is verified, the run deletes
//! all other copies, and then renames and protects the last in one request. So the name never
//! leads to unverified data, and of two runs at most one can publish.

mod copies;
mod error;
mod owned;
mod source;

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) use self::copies::is_unfinished;
pub use self::error::ImageError;
pub use self::owned::Owned;
pub use self::source::Source;
use self::source::{Digest, Reader, Reading};
use crate::item::Item;
use crate::transport::Retries;
use crate::{Cloud, ResourceKind, Route};

/// Each may read the whole source.
const TRIES: u32 = 4;
/// Where we and openstacksdk note an image's SHA-256. Glance itself keeps a SHA-512, as a rule.
const SHA256_PROPERTIES: [&str; 2] = [copies::PROPERTY, "owner_specified.openstack.sha256"];

#[derive(Clone, Debug)]
pub struct Content {
    pub source: Source,
    /// In lower-case hex.
    pub sha256: String,
    /// Without one, the first bytes decide.
    pub disk_format: Option<String>,
    pub properties: BTreeMap<String, Value>,
}

pub struct Upload<'a> {
    pub cloud: &'a Cloud,
    pub name: &'a str,
    pub content: &'a Content,
    /// The installation's. No other run may have it.
    pub id: &'a str,
    /// For the download.
    pub route: Route,
    pub report: &'a (dyn Fn(Transfer) + Sync),
}

/// How far the source has been read.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// False if it is only compared with an image that Glance has.
    pub is_upload: bool,
    pub bytes: u64,
    pub total: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provided {
    Found,
    Uploaded,
}

impl Upload<'_> {
    /// Ends with exactly one image of the name, which has the content. It may be dropped at any time.
    pub async fn provide(&self) -> Result<Provided, ImageError> {
        let (mut tries, mut retries) = (1..TRIES, Retries::new());
        loop {
            self.discard_own_copies().await?;
            if let Some(image) = self.published().await? {
                self.compare(&image).await?;
                return Ok(Provided::Found);
            }
            match self.upload().await {
                Ok(()) => return Ok(Provided::Uploaded),
                Err(error) if error.may_pass() && tries.next().is_some() => {
                    retries.pause(None).await;
                }
                Err(error) => {
                    // What stays is removed by the next run, or by `down`.
                    let _ = self.discard_own_copies().await;
                    return Err(error);
                }
            }
        }
    }

    /// What CAPO will find under the name.
    async fn published(&self) -> Result<Option<Item>, ImageError> {
        let mut images = self.named(self.name).await?;
        if images.len() > 1 {
            let ids: Vec<_> = images.iter().map(Item::id).collect();
            return Err(ImageError::Ambiguous {
                name: self.name.to_owned(),
                ids: ids.join(", "),
            });
        }
        Ok(images.pop())
    }

    async fn named(&self, name: &str) -> Result<Vec<Item>, ImageError> {
        let query = [("name", name)];
        Ok(self.cloud.items(ResourceKind::Image, &query).await?)
    }

    /// The source is read only if nothing says what the image's SHA-256 is.
    async fn compare(&self, image: &Item) -> Result<(), ImageError> {
        let namesake = |problem: String| ImageError::Namesake {
            image: image.resource(),
            problem,
        };
        if image.status() != "active" {
            return Err(namesake(format!("is {}, not active", image.status())));
        }
        let mut noted = SHA256_PROPERTIES.iter().map(|key| image.text(key));
        let sha256 = hash(image, "sha256").or_else(|| noted.find(|it| !it.is_empty()));
        let is_same = match (sha256, hash(image, "sha512")) {
            (Some(sha256), _) => sha256.eq_ignore_ascii_case(&self.content.sha256),
            (None, Some(_)) => {
                let reader = self.read(false).await?;
                let size = image.fields["size"].as_u64();
                reader.length().is_none_or(|length| Some(length) == size)
                    && holds(image, &reader.digest().await?)
            }
            (None, None) => return Err(namesake("has no digest to compare".to_owned())),
        };
        match is_same {
            true => Ok(()),
            false => Err(namesake("has other content".to_owned())),
        }
    }

    async fn upload(&self) -> Result<(), ImageError> {
        let reader = self.read(true).await?;
        let sniffed = reader.disk_format()?;
        let format = self.content.disk_format.as_deref().unwrap_or(sniffed);
        let id = self.create_copy(format).await?;
        let digest = self.cloud.fill_image(&id, reader).await?;
        self.publish(&id, &digest).await
    }

    async fn read(&self, is_upload: bool) -> Result<Reader<'_>, ImageError> {
        let reading = Reading {
            source: &self.content.source,
            sha256: Some(&self.content.sha256),
            report: self.report,
        };
        Reader::open(reading, &self.route, is_upload).await
    }
}

/// Glance's own digest of the data.
fn hash<'a>(image: &'a Item, algorithm: &str) -> Option<&'a str> {
    let value = Some(image.text("os_hash_value")).filter(|value| !value.is_empty());
    value.filter(|_| image.text("os_hash_algo") == algorithm)
}

/// Whether all that Glance says of the image's data agrees with the digest.
fn holds(image: &Item, digest: &Digest) -> bool {
    image.status() == "active"
        && image.fields["size"] == digest.size
        && hash(image, "sha256").is_none_or(|value| value == digest.sha256)
        && hash(image, "sha512").is_none_or(|value| value == digest.sha512)
}
