//! Gets a bundle's images to the nodes of a cluster that has no registry.

use std::time::Duration;

use bundle::Bundle;
use capi::ApiClient;
use capi::delivery::{self, DeliveryError};
use config::Site;
use tokio::time::sleep;

use super::Run;
use crate::{Error, Step};

const ATTEMPTS: u32 = 6;
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// A bundle whose images are to go straight to the nodes.
pub(super) struct Delivery<'a> {
    run: &'a Run<'a>,
    bundle: &'a Bundle,
    endpoint: (String, u16),
    pub(super) id: String,
}

impl Run<'_> {
    pub(super) fn delivery(&self, site: &Site) -> Result<Option<Delivery<'_>>, Error> {
        let bundle = self.options.supply.for_nodes().filter(|_| site.is_sealed);
        let Some((bundle, endpoint)) = bundle.zip(site.api_endpoint.clone()) else {
            return Ok(None);
        };
        let id = bundle.images_archive()?.id;
        Ok(Some(Delivery {
            run: self,
            bundle,
            endpoint,
            id,
        }))
    }
}

impl Delivery<'_> {
    pub(super) async fn is_finished(&self, cluster: &ApiClient) -> Result<bool, Error> {
        let is_alone = delivery::archives(cluster).await? == [self.id.as_str()];
        Ok(is_alone && delivery::is_held(cluster, &self.id).await)
    }

    /// Earlier archives stay, since a new node needs the old add-ons until those are upgraded.
    pub(super) async fn begin(
        &self,
        cluster: &ApiClient,
        management: &ApiClient,
    ) -> Result<(), Error> {
        let progress = &self.run.progress;
        let cluster = cluster.reporting(progress.report(Step::Bundle));
        let mut archives = delivery::archives(&cluster).await?;
        if !archives.contains(&self.id) {
            delivery::forget(&cluster, &self.id).await?;
            archives.push(self.id.clone());
        }
        delivery::pass_on(&cluster, &archives, &self.endpoint).await?;
        if !delivery::is_held(&cluster, &self.id).await {
            self.hand_in(&cluster, management).await?;
        }
        progress.done(
            Step::Bundle,
            "a control plane has the images, and passes them on",
        );
        Ok(())
    }

    async fn hand_in(&self, cluster: &ApiClient, management: &ApiClient) -> Result<(), Error> {
        let (progress, mut attempts) = (&self.run.progress, 1..ATTEMPTS);
        loop {
            let archive = self.bundle.images_archive()?;
            let size = format!("{} MiB", archive.size.div_ceil(1 << 20));
            progress.waiting(
                Step::Bundle,
                format!("a control plane to take {size} of images"),
            );
            let (place, name) = (
                (management, &self.run.cluster),
                (self.id.as_str(), archive.size),
            );
            match (
                delivery::hand_in(cluster, place, name, archive.content).await,
                attempts.next(),
            ) {
                (Err(DeliveryError::Broken { .. }), Some(attempt)) => {
                    sleep(RETRY_PAUSE * attempt).await
                }
                (result, _) => return Ok(result?),
            }
        }
    }

    /// For when nothing needs the earlier archives any more.
    pub(super) async fn finish(&self, cluster: &ApiClient) -> Result<(), Error> {
        let cluster = cluster.reporting(self.run.progress.report(Step::Bundle));
        delivery::until_everywhere(&cluster, &self.id).await;
        delivery::pass_on(&cluster, std::slice::from_ref(&self.id), &self.endpoint).await?;
        self.run
            .progress
            .done(Step::Bundle, "every node has the images");
        Ok(())
    }
}
