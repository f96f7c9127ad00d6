//! An image that belongs to one installation, and goes with it. No other run uploads it, so it has
//! its name from the start.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::source::{Reader, Reading};
use super::{ImageError, Source, TRIES, Transfer};
use crate::transport::Retries;
use crate::{Cloud, Error, Route, Service, mark};

pub struct Owned<'a> {
    pub cloud: &'a Cloud,
    /// The installation's.
    pub id: &'a str,
    pub name: &'a str,
}

impl Owned<'_> {
    /// Its ID, if it is whole. Deletes what unfinished uploads have left.
    pub async fn find(&self) -> Result<Option<String>, Error> {
        self.keep_one(true).await
    }

    pub async fn delete(&self) -> Result<(), Error> {
        self.keep_one(false).await.map(drop)
    }

    async fn keep_one(&self, is_wanted: bool) -> Result<Option<String>, Error> {
        let mut kept = None;
        let images = self.cloud.images_of(self.id).await?;
        for image in images.iter().filter(|image| image.name() == self.name) {
            match is_wanted && kept.is_none() && image.status() == "active" {
                true => kept = Some(image.id().to_owned()),
                false => {
                    self.cloud
                        .remove(Service::Image, "images", &image.fields)
                        .await?
                }
            }
        }
        Ok(kept)
    }

    /// Uploads it unless it is whole, and returns its ID. It may be dropped at any time.
    pub async fn provide(
        &self,
        (source, sha256): (&Source, Option<&str>),
        properties: &BTreeMap<String, Value>,
        route: &Route,
        report: &(dyn Fn(Transfer) + Sync),
    ) -> Result<String, ImageError> {
        let upload = async || {
            let reading = Reading {
                source,
                sha256,
                report,
            };
            let reader = Reader::open(reading, route, true).await?;
            let (tag, format) = (mark::tag(self.id), reader.disk_format()?);
            let fields = json!({"name": self.name, "tags": [tag], "disk_format": format});
            let id = self.cloud.create_image(&fields, properties).await?;
            self.cloud.fill_image(&id, reader).await.map(|_| id)
        };
        let (mut tries, mut retries) = (1..TRIES, Retries::new());
        loop {
            if let Some(id) = self.find().await? {
                return Ok(id);
            }
            match upload().await {
                Err(error) if error.may_pass() && tries.next().is_some() => {
                    retries.pause(None).await;
                }
                outcome => return outcome,
            }
        }
    }
}
