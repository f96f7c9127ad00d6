//! Finds the installation that a run is about, and the cloud that it is in.

use capi::kubeconfig;
use openstack::Cloud;

use super::Run;
use crate::access::Access;
use crate::record::{Binding, Record, Stage};
use crate::supply::SupplyError;
use crate::{Error, Step, watch};

pub(super) struct Outset {
    pub(super) cloud: Cloud,
    /// DIR's own, or else the one in the cluster that `--kubeconfig` leads to.
    pub(super) record: Option<Record>,
    /// By `--kubeconfig`.
    pub(super) access: Option<Access>,
}

impl Run<'_> {
    /// Logs in, and refuses any place but the one that the record is bound to.
    pub(super) async fn outset(&self) -> Result<Outset, Error> {
        self.refuse_options_for_openshift()?;
        for note in &self.plan.notes {
            self.progress.done(Step::Plan, note);
        }
        let mut record = Record::load(&self.store).await?;
        if record.as_ref().map(|record| record.stage) == Some(Stage::Deleting) {
            return Err(Error::Deleting);
        }
        let mut access = None;
        if let Some(path) = &self.options.kubeconfig {
            let opened = self
                .reach(kubeconfig::read(path)?, record.as_ref(), Step::Plan)
                .await?;
            record.get_or_insert_with(|| opened.record.clone());
            access = Some(opened);
        }

        if let Some(record) = &record {
            self.require_the_right_supply(record)?;
        }

        let credentials = &self.plan.credentials;
        self.progress
            .waiting(Step::Plan, credentials.auth_url().to_owned());
        let cloud = Cloud::connect(credentials).await?;
        if let Some(record) = &record {
            record.binding.require(&Binding::of(self.plan, &cloud))?;
        }
        let identity = cloud.identity();
        self.progress.done(
            Step::Plan,
            format!(
                "cluster {} in project {}, region {}",
                self.plan.own_name(),
                identity.project_name,
                identity.region
            ),
        );
        Ok(Outset {
            cloud,
            record,
            access,
        })
    }

    fn require_the_right_supply(&self, record: &Record) -> Result<(), SupplyError> {
        let supply = &self.options.supply;
        if supply.for_nodes().is_some() && !record.is_sealed {
            let warning = "this cluster pulls from registries, so with no `mirror` the bundle's \
                           images are not used";
            self.progress.warn(warning.to_owned());
        }
        match record.is_sealed && record.stage == Stage::Creating && supply.is_empty() {
            true => Err(SupplyError::NoBundle),
            false => Ok(()),
        }
    }

    /// Waits for a running cluster, and says so if it cannot be reached.
    pub(super) async fn reach(
        &self,
        kubeconfig: String,
        recorded: Option<&Record>,
        step: Step,
    ) -> Result<Access, Error> {
        let report = self.progress.report(step);
        let access = Access::open(kubeconfig.clone(), recorded, self.egress(), report);
        watch::minding_the_way(&kubeconfig, self.egress(), &self.progress, access).await
    }
}
