//! Has the local controllers build the cluster.

use capi::{ApiClient, pivot, readiness};
use openstack::Cloud;

use super::{Run, claim};
use crate::record::{Record, Stage};
use crate::{Error, Step};

impl Run<'_> {
    /// Ends with a settled, equipped cluster, which is paused if it is to be pivoted.
    pub(super) async fn create(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        recorded: Option<Record>,
    ) -> Result<Record, Error> {
        let floating_network = self.floating_network(cloud).await?;
        let is_resumed = recorded.is_some();
        let mut record = match recorded {
            Some(record) => record,
            None => self.claim(local, cloud).await?,
        };
        let installation = self.installation(cloud, &record.id, floating_network.as_deref());
        let objects = self.plan.objects(&installation.await?)?;
        if is_resumed {
            // The files may have been edited since.
            claim::admit(local, &objects).await?;
        }
        for object in &objects {
            local.apply(&object.value).await?;
        }
        self.progress
            .done(Step::Create, format!("applied {} objects", objects.len()));

        let infrastructure = readiness::until_infrastructure(local, &self.cluster).await;
        self.progress
            .done(Step::Create, "the network and the API endpoint exist");
        let machines = async { Ok(readiness::until_settled(local, &self.cluster).await) };
        let equipped = self.equip(local, cloud, &record.id, infrastructure);
        tokio::try_join!(machines, equipped)?;
        // Time has passed if the equipping ended last.
        record.servers = readiness::until_settled(local, &self.cluster).await;
        self.progress.done(Step::Create, "all machines are ready");

        if self.pivot {
            record.advance(Stage::Copying, &self.store).await?;
            pivot::pause(local).await?;
        }
        Ok(record)
    }
}
