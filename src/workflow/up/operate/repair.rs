//! `up --repair`: our controllers stand in for the cluster's own until it is whole again.

use capi::{Controllers, Launch, mend, providers, readiness};

use super::Operation;
use super::agenda::Agenda;
use crate::ledger::Ledger;
use crate::{Error, Step};

impl Operation<'_> {
    /// The Lease must be held. Any later `up` finishes a repair that was cut short.
    pub(super) async fn repair(&self, agenda: &Agenda, mut ledger: Ledger) -> Result<(), Error> {
        let (run, progress) = (self.run, &self.run.progress);
        let api = self.api.reporting(progress.report(Step::Repair));
        ledger.repairing = true;
        ledger.save(&api).await?;
        providers::suspend(&api).await?;
        progress.done(Step::Repair, "the cluster's own providers are stopped");
        providers::prepare_for_ours(&api, &agenda.older_providers).await?;
        self.apply_edits(&agenda.objects.edits).await?;
        self.apply_addons(&agenda.addons, &mut ledger).await?;
        self.give_up_vanished().await?;
        run.replace_failed(&api).await?;

        let logs = run.directory.logs();
        let mut controllers = Controllers::spawn(&logs, run.egress(), &progress.warnings());
        progress.waiting(Step::Repair, "the controllers".into());
        let launch = Launch {
            kubeconfig: self.kubeconfig.clone(),
            certificates: vec![providers::unused_certificate()?],
        };
        controllers.launch(launch).await?;
        progress.done(Step::Repair, "our controllers stand in for them");
        let outcome = tokio::select! {
            _ = readiness::until_rolled_out(&api, &run.cluster) => Ok(()),
            error = run.watch_over(&api, self.cloud, &self.record.id) => Err(error),
            error = controllers.failure() => Err(error.into()),
        };
        controllers.stop().await;
        outcome?;
        progress.done(Step::Repair, "the cluster is whole, and ours are stopped");

        providers::resume(&api).await?;
        ledger.repairing = false;
        ledger.save(&api).await?;
        progress.done(
            Step::Repair,
            "the cluster's own providers are in charge again",
        );
        Ok(())
    }

    async fn give_up_vanished(&self) -> Result<(), Error> {
        let cluster = &self.run.cluster;
        for machine in mend::placed_machines(&self.api, cluster).await {
            if !self.cloud.has_server(&machine.server).await? {
                machine.give_up(&self.api, cluster).await?;
                let done = format!("replacing {}, whose server is gone", machine.name);
                self.run.progress.done(Step::Repair, done);
            }
        }
        Ok(())
    }
}
