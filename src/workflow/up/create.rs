//! Has the local controllers build the cluster.

use capi::readiness::{self, Servers};
use capi::{ApiClient, Controllers, mend, pivot};
use config::{Object, Site};
use openstack::Cloud;
use serde_json::json;

use super::{Run, claim, equip};
use crate::local::LocalPlane;
use crate::record::{Record, Stage};
use crate::{Error, Step, check, machine_image};

impl<'a> Run<'a> {
    /// The control plane is left running in `slot`.
    pub(super) async fn create_locally(
        &self,
        cloud: &Cloud,
        mut recorded: Option<Record>,
        slot: &mut Option<LocalPlane<'a>>,
    ) -> Result<Record, Error> {
        check::before_up(
            &self.check_subject(cloud, recorded.as_ref()),
            &self.progress,
        )
        .await?;
        let site = self.survey(cloud).await?;
        let (logs, warn) = (self.directory.logs(), self.progress.warnings());
        let controllers = Controllers::spawn(&logs, self.egress(), &warn);
        let local = slot.insert(self.open(Some(controllers)).await?);
        if let Some(record) = &mut recorded {
            let is_wider = record.claim_also(self.plan.server_prefixes());
            self.renew_claim(&local.api, cloud, record).await?;
            if is_wider {
                record.save(&self.store).await?;
            }
            // The controllers carry on with what they were doing.
            self.may_have_written.set(true);
        }
        local.launch(&self.progress).await?;
        let api = local.api.reporting(self.progress.report(Step::Create));
        tokio::select! {
            record = self.create(&api, cloud, site, recorded) => record,
            error = local.failure() => Err(error),
        }
    }

    /// Ends with a settled, equipped cluster, which is paused if it is to be pivoted.
    async fn create(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        site: Site,
        recorded: Option<Record>,
    ) -> Result<Record, Error> {
        let floating_network = self.floating_network(cloud).await?;
        let is_resumed = recorded.is_some();
        let mut record = match recorded {
            Some(record) => record,
            None => {
                self.bind(self.claim(local, cloud, openstack::mint_id()).await?)
                    .await?
            }
        };
        machine_image::provide(self.plan, &record.id, cloud, &self.progress).await?;
        self.options.supply.stock_mirror(&self.progress).await?;
        self.may_have_written.set(true);
        let installation = self.installation(cloud, &record, floating_network.as_deref());
        let objects = self.plan.objects(&installation.await?)?;
        self.generate_secrets(local).await?;
        if is_resumed {
            self.apply_again(local, &objects).await?;
        } else {
            for object in &objects {
                local.apply(&object.value).await?;
            }
        }
        self.progress
            .done(Step::Create, format!("applied {} objects", objects.len()));

        let (servers, site) = tokio::select! {
            built = self.build(local, cloud, site, &record) => built?,
            error = self.watch_over(local, cloud, &record.id) => return Err(error),
        };
        self.progress.moving();
        record.servers = servers;
        self.progress.done(Step::Create, "all machines are ready");

        if self.options.pivot {
            self.begin_ledger(objects, &site).await?;
            record.advance(Stage::Copying, &self.store).await?;
            self.progress
                .done(Step::Pivot, "pausing the local controllers");
            pivot::pause(local).await?;
        }
        Ok(record)
    }

    /// A second key could not read what the first has encrypted, so one that exists stays.
    async fn generate_secrets(&self, api: &ApiClient) -> Result<(), Error> {
        for secret in self.plan.generated_secrets()? {
            let name = secret.value["metadata"]["name"].as_str();
            let existing = api.secret(&self.plan.namespace, name.unwrap_or_default());
            if existing.await?.is_none() {
                api.apply(&secret.value).await?;
            }
        }
        Ok(())
    }

    /// The files may have been edited since the last run. None is applied unless all can be.
    async fn apply_again(&self, local: &ApiClient, objects: &[Object]) -> Result<(), Error> {
        let mut to_replace = Vec::new();
        for object in objects {
            let (origin, source) = match claim::admit(local, object).await {
                Err(Error::Rejected { origin, source }) => (origin, source),
                admitted => {
                    admitted?;
                    continue;
                }
            };
            // If it passes as a new object, only the one in the store was in the way.
            let mut renamed = object.clone();
            let name = json!({"metadata": {"name": "capo-boot-trial"}});
            machinery::patch::merge(&mut renamed.value, &name);
            if claim::admit(local, &renamed).await.is_err() {
                return Err(Error::Rejected { origin, source });
            }
            match object.value["kind"] == "OpenStackMachineTemplate" {
                true => to_replace.push(&object.value),
                false => return Err(Error::Immutable { origin, source }),
            }
        }
        for object in objects {
            match to_replace.contains(&&object.value) {
                true => mend::replace_template(local, &self.cluster, &object.value).await?,
                false => local.apply(&object.value).await?,
            }
        }
        self.clear_up(local, objects).await
    }

    async fn build(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        site: Site,
        record: &Record,
    ) -> Result<(Servers, Site), Error> {
        let infrastructure = readiness::until_infrastructure(local, &self.cluster).await;
        self.progress
            .done(Step::Create, "the network and the API endpoint exist");
        self.renew_claim(local, cloud, record).await?;
        let machines = self.until_settled(local);
        let site = equip::located(site, record, &infrastructure);
        let equipped = self.equip(local, &site);
        tokio::try_join!(machines, equipped)?;
        // Time has passed if the equipping ended last.
        Ok((self.until_settled(local).await?, site))
    }

    async fn until_settled(&self, local: &ApiClient) -> Result<Servers, Error> {
        Ok(readiness::until_settled(local, &self.cluster, &Servers::new()).await?)
    }
}
