//! Makes the cluster its own manager.

use std::sync::Arc;

use capi::pivot::Cargo;
use capi::{ApiClient, readiness};

use super::Run;
use crate::local::LocalPlane;
use crate::record::{Record, Stage};
use crate::recovery::Recovery;
use crate::{Error, Step, watch};

impl<'a> Run<'a> {
    /// Does what is left of the hand-over, and then retires the local objects.
    pub(super) async fn pivot(
        &self,
        record: &mut Record,
        slot: &mut Option<LocalPlane<'a>>,
    ) -> Result<(), Error> {
        if record.stage < Stage::Retiring {
            self.may_have_written.set(true);
            let local = match slot {
                Some(local) => local,
                None => slot.insert(self.open(None).await?),
            };
            local.stop_controllers().await;
            let kubeconfig = readiness::until_kubeconfig(&local.api, &self.cluster).await;
            let hand_over = self.hand_over(&local.api, record);
            watch::minding_the_way(&kubeconfig, self.egress(), &self.progress, hand_over).await?;
        }
        if record.stage == Stage::Retiring {
            LocalPlane::stop(slot).await?;
            self.store.wipe(apiserver::KEY_PREFIX).await?;
            self.directory.remove_pki()?;
            record.advance(Stage::Retired, &self.store).await?;
            self.progress.done(Step::Retire, "wiped the local objects");
        }
        Ok(())
    }

    /// The local controllers must be stopped. Ends with the record at [`Stage::Retiring`].
    async fn hand_over(&self, local: &ApiClient, record: &mut Record) -> Result<(), Error> {
        let (cluster, _) = self.reach_cluster(local, Step::Pivot).await?;
        // Before the wait, so that a cluster that never settles can still be got into.
        let recovery = Recovery::gather(local, record, cluster.url()).await?;
        recovery.write(self.directory)?;
        self.directory.share_auth(&self.store).await?;

        let was_unpaused = record.stage == Stage::Unpaused;
        if !was_unpaused {
            let cargo = Cargo::collect(local).await?;
            if record.stage == Stage::Copying {
                self.progress.waiting(Step::Pivot, "the copies".into());
                cargo.copy(&cluster).await?;
                record.advance(Stage::HandedOver, &self.store).await?;
                self.progress
                    .done(Step::Pivot, format!("copied {} objects", cargo.count()));
            }
            cluster.apply(&record.config_map()).await?;
            cargo.resume(&cluster).await?;
            record.advance(Stage::Unpaused, &self.store).await?;
        }

        // The copies have no status, so everything looks broken until it has been looked at.
        let report = self.progress.report(Step::Pivot);
        let cluster = cluster.reporting(Arc::new(move |awaited| {
            report(format!(
                "the cluster's controllers to take stock: {awaited}"
            ));
        }));
        let servers = readiness::until_settled(&cluster, &self.cluster, &record.servers).await?;
        let recorded = record.servers.keys();
        let vanished: Vec<_> = recorded
            .filter(|name| !servers.contains_key(*name))
            .cloned()
            .collect();
        // After an interruption the cluster has had a life of its own, and may have been scaled.
        if !vanished.is_empty() && !was_unpaused {
            return Err(Error::VanishedServers(vanished));
        }
        for name in vanished {
            self.progress
                .warn(format!("the cluster has removed {name} since the pivot"));
        }
        record.servers = servers;
        record.advance(Stage::Retiring, &self.store).await?;
        self.progress
            .done(Step::Pivot, "the cluster manages itself, and is Available");
        Ok(())
    }
}
