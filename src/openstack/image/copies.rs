//! Unfinished uploads: making, proving, deleting and publishing them.

use std::collections::BTreeMap;

use futures::future::try_join;
use reqwest::Method;
use serde_json::{Value, json};

use super::source::{Digest, Reader};
use super::{ImageError, Upload, holds};
use crate::item::Item;
use crate::{Cloud, Error, ResourceKind, Service, mark};

/// Holds the SHA-256 that the image is meant to have.
pub(super) const PROPERTY: &str = "capo_boot_sha256";
const SUFFIX: &str = ".unfinished";

/// Whether an image of our project is a copy that some `up` made and did not publish.
pub(crate) fn is_unfinished(image: &Item) -> bool {
    image.name().ends_with(SUFFIX)
        && !image.text(PROPERTY).is_empty()
        && !mark::ids(image).is_empty()
        && image.fields["protected"] != true
}

impl Cloud {
    /// The images, finished or not, that this installation has uploaded.
    pub(crate) async fn images_of(&self, id: &str) -> Result<Vec<Item>, Error> {
        if !self.offers(Service::Image) {
            return Ok(Vec::new());
        }
        let tag = mark::tag(id);
        let mut images = match self.items(ResourceKind::Image, &[("tag", &tag)]).await {
            // Credentials that cannot list images have uploaded none.
            Err(Error::Status { status: 403, .. }) => Vec::new(),
            images => images?,
        };
        images.retain(|image| self.owns_image(image));
        Ok(images)
    }

    /// Returns its ID.
    pub(super) async fn create_image(
        &self,
        fields: &Value,
        properties: &BTreeMap<String, Value>,
    ) -> Result<String, Error> {
        let mut image = Value::from_iter(properties.clone());
        let fixed = json!({"container_format": "bare", "visibility": "private"});
        machinery::patch::merge(&mut image, &fixed);
        machinery::patch::merge(&mut image, fields);
        let request = self.request(Service::Image, "images", &[])?;
        let mut request = request.with(Method::POST, Some(image));
        request.is_repeatable = false;
        self.fetch(&request, "id").await
    }

    /// The image becomes active only if the digest is right.
    pub(super) async fn fill_image(
        &self,
        id: &str,
        reader: Reader<'_>,
    ) -> Result<Digest, ImageError> {
        let request = self.request(Service::Image, &format!("images/{id}/file"), &[])?;
        let (request, length) = (request.with(Method::PUT, None), reader.length());
        let (body, pumped) = reader.into_body();
        let sent = async { Ok(self.send_data(&request, body, length).await?) };
        Ok(try_join(pumped, sent).await?.0)
    }

    fn owns_image(&self, image: &Item) -> bool {
        image.text("owner") == self.identity().project_id
    }
}

impl Upload<'_> {
    fn name_of_copies(&self) -> String {
        format!("{}{SUFFIX}", self.name)
    }

    /// The oldest comes first.
    async fn copies(&self) -> Result<Vec<Item>, ImageError> {
        let mut copies = self.named(&self.name_of_copies()).await?;
        copies.retain(|image| self.cloud.owns_image(image) && is_unfinished(image));
        copies.sort_by_key(|image| (image.created(), image.id().to_owned()));
        Ok(copies)
    }

    /// Returns its ID.
    pub(super) async fn create_copy(&self, disk_format: &str) -> Result<String, ImageError> {
        let own = json!({
            "name": self.name_of_copies(), "tags": [self.id], PROPERTY: self.content.sha256,
            "disk_format": disk_format,
        });
        let properties = &self.content.properties;
        Ok(self.cloud.create_image(&own, properties).await?)
    }

    /// Runs that finish together agree on the oldest copy, and so do not delete each other's choice.
    pub(super) async fn publish(&self, own: &str, digest: &Digest) -> Result<(), ImageError> {
        // In this order, a copy that is published meanwhile is in one of the two lists.
        let copies = self.copies().await?;
        if self.published().await?.is_some() {
            return Err(ImageError::Overtaken);
        }
        let is_whole = |copy: &&Item| copy.text(PROPERTY) == digest.sha256 && holds(copy, digest);
        let Some(chosen) = copies.iter().find(is_whole) else {
            return Err(match copies.iter().any(|copy| copy.id() == own) {
                true => ImageError::Damaged,
                false => ImageError::Overtaken,
            });
        };
        for copy in copies.iter().filter(|copy| copy.id() != chosen.id()) {
            if !self.discard(copy).await? {
                return Err(ImageError::Overtaken);
            }
        }
        let change = json!([
            {"op": "replace", "path": "/name", "value": self.name},
            {"op": "replace", "path": "/protected", "value": true},
        ]);
        let request = self
            .cloud
            .request_to(chosen, Method::PATCH, "", Some(change))?;
        self.cloud.send(&request).await?;
        Ok(())
    }

    /// Those of another installation may be under way.
    pub(super) async fn discard_own_copies(&self) -> Result<(), ImageError> {
        for copy in self.copies().await? {
            if mark::ids(&copy).contains(self.id) {
                self.discard(&copy).await?;
            }
        }
        Ok(())
    }

    /// False if it stays, as it does when it has been published since it was listed.
    async fn discard(&self, copy: &Item) -> Result<bool, ImageError> {
        let request = self.cloud.request_to(copy, Method::DELETE, "", None)?;
        match self.cloud.send(&request).await {
            Ok(_) | Err(Error::Status { status: 404, .. }) => Ok(true),
            Err(Error::Status { status: 403, .. }) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}
