//! Makes the changes that were agreed to, in an order that the cluster survives.

use capi::change::Edit;
use capi::readiness::{self, Servers};
use capi::{ObjectRef, mend, pivot, providers};

use super::Operation;
use super::agenda::Agenda;
use super::objects::cost_of_removing;
use crate::ledger::Ledger;
use crate::record::Record;
use crate::{Error, Step, machine_image};

impl Operation<'_> {
    /// Ends once they have taken effect, and so have those of a run that was cut short.
    pub(super) async fn apply(
        &self,
        agenda: &Agenda,
        ledger: &mut Ledger,
    ) -> Result<Servers, Error> {
        let (run, edits) = (self.run, &agenda.objects.edits);
        self.renew(&agenda.renewals).await?;
        // A bundle may bring only `extraImages`, which no object shows.
        run.options.supply.stock_mirror(&run.progress).await?;
        let delivery = run
            .delivery(&self.site(&agenda.present))?
            .filter(|_| agenda.has_delivery);
        if let Some(delivery) = &delivery {
            delivery.begin(&self.api, &self.api).await?;
        }
        providers::upgrade(
            &self.api,
            &agenda.older_providers,
            &self.fit(&agenda.present),
        )
        .await?;
        for older in &agenda.older_providers {
            let provider = older.provider;
            self.done(format!(
                "upgraded {} to {}",
                provider.name, provider.version
            ));
        }
        if !edits.is_empty() {
            machine_image::provide(run.plan, &self.record.id, self.cloud, &run.progress).await?;
            self.widen_claim().await?;
            let wanted = agenda.objects.wanted.iter().cloned();
            wanted.for_each(|object| ledger.note_object(object));
            ledger.save(&self.api).await?;
        }
        let first = edits.iter().filter(|edit| !edit.sets_workers_version());
        self.apply_edits(first).await?;
        if !mend::failed_servers(&self.api, &run.cluster)
            .await
            .is_empty()
        {
            run.lease.take(&self.api).await?;
            run.replace_failed(&self.api).await?;
        }
        let servers = tokio::select! {
            servers = self.see_through(agenda, ledger) => servers?,
            error = run.watch_over(&self.api, self.cloud, &self.record.id) => return Err(error),
        };
        run.progress.moving();
        if let Some(delivery) = &delivery {
            delivery.finish(&self.api).await?;
        }
        self.prune(&agenda.objects.leaving, ledger).await?;
        self.done("the cluster is as the files describe it".to_owned());
        Ok(servers)
    }

    pub(super) async fn apply_edits(
        &self,
        edits: impl IntoIterator<Item = &Edit>,
    ) -> Result<(), Error> {
        for edit in edits {
            if edit.object.kind == "Cluster" {
                readiness::until_classes_observed(&self.api, &self.run.cluster).await;
            }
            self.api.ensure_namespace(&edit.object.namespace).await?;
            self.api.apply(&edit.wanted).await?;
            self.done(format!("applied {}", edit.object));
        }
        Ok(())
    }

    async fn see_through(&self, agenda: &Agenda, ledger: &mut Ledger) -> Result<Servers, Error> {
        let (api, cluster, edits) = (&self.api, &self.run.cluster, &agenda.objects.edits);
        // An add-on's version may follow the control plane's. But no new node gets ready until
        // the cloud controller has working credentials.
        let are_addons_first = agenda.addons.changes_credentials();
        if are_addons_first {
            self.apply_addons(&agenda.addons, ledger).await?;
        }
        readiness::until_control_plane_version(api, cluster).await;
        if !are_addons_first {
            self.apply_addons(&agenda.addons, ledger).await?;
        }
        let workers = edits.iter().filter(|edit| edit.sets_workers_version());
        self.apply_edits(workers).await?;
        self.remove_groups(agenda).await?;
        Ok(readiness::until_rolled_out(api, cluster).await)
    }

    /// The groups that stay must be whole first, so that the pods have somewhere to go.
    async fn remove_groups(&self, agenda: &Agenda) -> Result<(), Error> {
        let work = &agenda.objects;
        let costly = work
            .leaving
            .iter()
            .filter(|it| cost_of_removing(it).is_some());
        for object in costly {
            let groups = work
                .wanted
                .iter()
                .filter(|it| it.kind == "MachineDeployment");
            let groups = Vec::from_iter(groups.map(|group| group.name.as_str()));
            readiness::until_groups(&self.api, &self.run.cluster, &groups).await;
            self.remove(object).await?;
        }
        Ok(())
    }

    /// Removes what nothing refers to any more. The rest stays in the ledger, for a later run.
    async fn prune(&self, leaving: &[ObjectRef], ledger: &mut Ledger) -> Result<(), Error> {
        let in_use = pivot::in_use(&self.api, leaving).await?;
        let unused = Vec::from_iter(leaving.iter().filter(|it| !in_use.contains(it)));
        if unused.is_empty() {
            return Ok(());
        }
        self.run.lease.take(&self.api).await?;
        // This run may have waited without the Lease, while another made changes.
        if Ledger::load(&self.api).await? != *ledger {
            return Ok(());
        }
        let is_passive = |object: &&&ObjectRef| cost_of_removing(object).is_none();
        for object in unused.iter().filter(is_passive) {
            if self.may_remove(object) {
                self.remove(object).await?;
            }
        }
        ledger.objects.retain(|known| !unused.contains(&known));
        ledger.save(&self.api).await
    }

    async fn remove(&self, object: &ObjectRef) -> Result<(), Error> {
        if self.api.remove_applied(object).await? {
            self.run
                .progress
                .done(Step::Change, format!("deleted {object}"));
        }
        Ok(())
    }

    /// So that `down` knows a new group's disks, which carry no tag.
    async fn widen_claim(&self) -> Result<(), Error> {
        let prefixes = self.run.plan.server_prefixes();
        let mut copy = self.record.clone();
        if copy.claim_also(prefixes.clone()) {
            self.api.apply(&copy.config_map()).await?;
        }
        if let Some(mut own) = Record::load(&self.run.store).await?
            && own.claim_also(prefixes)
        {
            own.save(&self.run.store).await?;
        }
        Ok(())
    }
}
