//! Reads from a repository.

use reqwest::header::{ACCEPT, CONTENT_RANGE, RANGE};
use reqwest::{Client, Response, StatusCode};

use super::Repository;
use super::retry::retrying;
use crate::Error;
use crate::digest::Digest;
use crate::manifest::{Descriptor, MAX_MANIFEST_BYTES, MEDIA_TYPES, Manifest};

impl Repository {
    /// `version` is a tag, or a digest, which is checked.
    pub(crate) async fn manifest(&self, version: &str) -> Result<Option<Manifest>, Error> {
        let Some(bytes) = retrying(|| self.manifest_bytes(version)).await? else {
            return Ok(None);
        };
        if Digest::parse(version).is_some_and(|digest| digest != Digest::of(&bytes)) {
            return Err(self.wrong_content(version));
        }
        let unreadable = |error| format!("a manifest that cannot be read: {error}");
        let manifest = Manifest::parse(bytes.into());
        manifest
            .map(Some)
            .map_err(|error| self.exchange.bad_reply(unreadable(error)))
    }

    async fn manifest_bytes(&self, version: &str) -> Result<Option<Vec<u8>>, Error> {
        let url = self.url(&format!("manifests/{version}"));
        let request = |client: &Client| {
            client
                .get(url.clone())
                .header(ACCEPT, MEDIA_TYPES.join(", "))
        };
        let response = self.send(&self.scope("pull"), request).await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let response = self.exchange.successful(response).await?;
        self.exchange
            .body(response, MAX_MANIFEST_BYTES)
            .await
            .map(Some)
    }

    /// One try at a blob from `offset`. Also gives where the reply starts, since a registry may
    /// ignore the range.
    pub(crate) async fn blob_from(
        &self,
        digest: &Digest,
        offset: u64,
    ) -> Result<(Response, u64), Error> {
        let url = self.url(&format!("blobs/{digest}"));
        let request = |client: &Client| match offset {
            0 => client.get(url.clone()),
            _ => client
                .get(url.clone())
                .header(RANGE, format!("bytes={offset}-")),
        };
        let response = self.send(&self.scope("pull"), request).await?;
        let response = self.exchange.successful(response).await?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            return Ok((response, 0));
        }
        let expected = format!("bytes {offset}-");
        match response.headers().get(CONTENT_RANGE) {
            Some(range) if range.as_bytes().starts_with(expected.as_bytes()) => {
                Ok((response, offset))
            }
            _ => Err(self
                .exchange
                .bad_reply(format!("the wrong part of {digest}"))),
        }
    }

    pub(crate) async fn small_blob(&self, blob: &Descriptor, limit: u64) -> Result<Vec<u8>, Error> {
        let bytes = retrying(|| async {
            let (response, _) = self.blob_from(&blob.digest, 0).await?;
            self.exchange.body(response, limit).await
        })
        .await?;
        if Digest::of(&bytes) != blob.digest {
            return Err(self.wrong_content(&blob.digest));
        }
        Ok(bytes)
    }

    pub(crate) fn wrong_content(&self, digest: impl std::fmt::Display) -> Error {
        self.exchange
            .bad_reply(format!("content that does not match {digest}"))
    }
}
