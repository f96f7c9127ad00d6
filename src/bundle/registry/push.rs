//! Writes to a repository.

use std::io;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Body, Client, StatusCode};
use tokio::sync::mpsc;
use url::Url;

use super::Repository;
use super::retry::retrying;
use crate::Error;
use crate::blob::Chunks;
use crate::digest::Digest;
use crate::manifest::{Descriptor, Manifest};
use crate::progress::Gauge;

const PUSH: &str = "pull,push";
/// After the last byte, a registry may take minutes to move a large blob into place.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(600);

impl Repository {
    pub(crate) async fn put_manifest(
        &self,
        version: &str,
        manifest: &Manifest,
    ) -> Result<(), Error> {
        let url = self.url(&format!("manifests/{version}"));
        let request = |client: &Client| {
            let put = client.put(url.clone()).body(manifest.bytes.clone());
            put.header(CONTENT_TYPE, &manifest.descriptor.media_type)
        };
        let response = retrying(|| async {
            let response = self.send(&self.scope(PUSH), request).await?;
            self.exchange.successful(response).await
        })
        .await?;
        let stored = response.headers().get("docker-content-digest");
        match stored.and_then(|stored| Digest::parse(stored.to_str().ok()?)) {
            Some(stored) if stored != *manifest.digest() => {
                let problem = format!("{stored} as the digest of {}", manifest.digest());
                Err(self.exchange.bad_reply(problem))
            }
            _ => Ok(()),
        }
    }

    /// Does nothing if the blob is there. `holder`, of the same registry, may spare the upload.
    pub(crate) async fn put_blob(
        &self,
        blob: &Descriptor,
        holder: Option<&Repository>,
        read: impl Fn() -> Result<Chunks, Error>,
        gauge: &Gauge,
    ) -> Result<(), Error> {
        retrying(|| async {
            if !self.has_blob(&blob.digest).await?
                && let Some(location) = self.begin_upload(&blob.digest, holder).await?
            {
                self.upload(location, blob, read()?, gauge.clone()).await?;
            }
            gauge.reach(blob.size);
            Ok(())
        })
        .await
    }

    async fn has_blob(&self, digest: &Digest) -> Result<bool, Error> {
        let url = self.url(&format!("blobs/{digest}"));
        let response = self
            .send(&self.scope(PUSH), |client| client.head(url.clone()))
            .await?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(false);
        }
        self.exchange.successful(response).await.map(|_| true)
    }

    /// Where to send the blob, or `None` if the registry has taken it from `holder`.
    async fn begin_upload(
        &self,
        digest: &Digest,
        holder: Option<&Repository>,
    ) -> Result<Option<Url>, Error> {
        let (mut url, mut scope) = (self.url("blobs/uploads/"), self.scope(PUSH));
        if let Some(holder) = holder {
            url.query_pairs_mut()
                .append_pair("mount", &digest.to_string())
                .append_pair("from", &holder.path);
            scope = format!("{scope} {}", holder.scope("pull"));
        }
        let request = |client: &Client| client.post(url.clone()).header(CONTENT_LENGTH, 0);
        let response = self
            .exchange
            .successful(self.send(&scope, request).await?)
            .await?;
        if response.status() == StatusCode::CREATED {
            return Ok(None);
        }
        let location = response.headers().get(LOCATION);
        let location =
            location.and_then(|location| response.url().join(location.to_str().ok()?).ok());
        let mut location =
            location.ok_or_else(|| self.exchange.bad_reply("no place for an upload"))?;
        location
            .query_pairs_mut()
            .append_pair("digest", &digest.to_string());
        Ok(Some(location))
    }

    /// In one request, as containerd does, so that every registry takes it.
    async fn upload(
        &self,
        location: Url,
        blob: &Descriptor,
        chunks: Chunks,
        gauge: Gauge,
    ) -> Result<(), Error> {
        let registry = &self.registry;
        let mut request = registry.client.put(location.clone());
        if location.origin() == registry.url.origin() {
            let pass = registry
                .authenticator
                .pass(&self.scope(PUSH), &self.exchange)
                .await?;
            request = pass.show(request);
        }
        // The body tells of each chunk and of its own failure, which reqwest would hide.
        let (teller, mut news) = mpsc::unbounded_channel();
        let body = chunks.map(move |chunk| {
            let (told, sent) = match chunk {
                Ok(chunk) => (Ok(chunk.len() as u64), Ok(chunk)),
                Err(error) => (Err(error), Err(io::Error::other("the blob cannot be read"))),
            };
            let _ = teller.send(told);
            sent
        });
        let request = request
            .header(CONTENT_TYPE, "application/octet-stream")
            .header(CONTENT_LENGTH, blob.size)
            .body(Body::wrap_stream(body));
        let exchange = self.exchange.with(&location);
        let (mut sending, mut position) = (pin!(request.send()), 0);
        let outcome = loop {
            tokio::select! {
                biased;
                Some(length) = news.recv() => {
                    position += length?;
                    gauge.reach(position);
                }
                outcome = &mut sending => break outcome,
                () = tokio::time::sleep(UPLOAD_PATIENCE) => return Err(exchange.silence()),
            }
        };
        while let Ok(length) = news.try_recv() {
            length?;
        }
        let response = outcome.map_err(|error| exchange.connection_error(error))?;
        exchange.successful(response).await.map(drop)
    }
}
