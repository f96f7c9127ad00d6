//! `up --repair`: our controllers stand in for the cluster's own until it is whole again.

use capi::change::{Edit, Present};
use capi::{Controllers, Launch, mend, providers, readiness};
use config::Object;

use super::Operation;
use super::agenda::Agenda;
use crate::ledger::Ledger;
use crate::{Error, Step, machine_image};

impl Operation<'_> {
    /// The Lease must be held. Any later `up` finishes a repair that was cut short.
    pub(super) async fn repair(&self, agenda: &Agenda, mut ledger: Ledger) -> Result<(), Error> {
        let (run, progress) = (self.run, &self.run.progress);
        let api = self.api.reporting(progress.report(Step::Repair));
        ledger.repairing = true;
        let wanted = agenda.objects.wanted.iter().cloned();
        wanted.for_each(|object| ledger.note_object(object));
        ledger.save(&api).await?;
        providers::suspend(&api).await?;
        progress.done(Step::Repair, "the cluster's own providers are stopped");
        providers::prepare_for_ours(&api, &agenda.older_providers).await?;
        if agenda
            .objects
            .edits
            .iter()
            .any(|it| it.replaces_machines(&agenda.present))
        {
            machine_image::provide(run.plan, &self.record.id, self.cloud, progress).await?;
        }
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
        progress.moving();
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

    /// What stands between the cluster and new workers: its credentials, and a group whose flavor,
    /// image or count the cloud can no longer provide. No webhook is there to judge them.
    pub(super) async fn repairing_edits(
        &self,
        objects: Vec<Object>,
        present: &Present,
    ) -> Result<Vec<Edit>, Error> {
        let (secrets, others): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|it| it.value["kind"] == "Secret");
        let mut edits = self.edits(&secrets, present).await?;
        edits.retain(|edit| edit.is_new() || edit.changes_credentials());

        let (mut templates, mut groups) = (Vec::new(), Vec::new());
        for object in others.iter().filter(|it| mend::shapes_a_group(&it.value)) {
            match Edit::unjudged(&self.api, &object.value).await? {
                Some(edit) if edit.object.kind != "MachineDeployment" => {
                    templates.extend(edit.is_new().then_some(edit));
                }
                Some(edit) if edit.risk(present).is_some() && !edit.sets_workers_version() => {
                    groups.push(edit);
                }
                _ => {}
            }
        }
        if !groups.is_empty() {
            edits.extend(templates.into_iter().chain(groups));
        }
        Ok(edits)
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
