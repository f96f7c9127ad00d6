//! `up` on a cluster that manages itself: compares DIR with it, asks, applies and waits.

mod addons;
mod agenda;
mod apply;
mod objects;
mod repair;

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::Duration;

use capi::change::Present;
use capi::readiness::Servers;
use capi::{ApiClient, ObjectRef, providers};
use config::{Object, Site, Stage};
use jiff::Timestamp;
use openstack::Cloud;
use tokio::time::timeout;

use self::agenda::Agenda;
pub(super) use self::agenda::Extent;
use super::Run;
use crate::access::{Access, Admin};
use crate::change::{Change, Refused};
use crate::directory::Auth;
use crate::ledger::Ledger;
use crate::record::{self, Record};
use crate::recovery::Recovery;
use crate::{Error, Step};

/// The providers' webhooks judge every edit, so a comparison that takes this long lacks them.
const WEBHOOK_PATIENCE: Duration = Duration::from_secs(20);

/// A cluster that manages itself, and the run that works on it.
pub(super) struct Operation<'a> {
    run: &'a Run<'a>,
    cloud: &'a Cloud,
    api: ApiClient,
    kubeconfig: String,
    /// The cluster's copy.
    record: Record,
    /// What has been agreed to so far.
    changes: Vec<Change>,
    warnings: RefCell<HashSet<String>>,
}

impl<'a> Operation<'a> {
    pub(super) fn new(run: &'a Run<'a>, cloud: &'a Cloud, access: Access) -> Self {
        Self {
            run,
            cloud,
            api: access.api.reporting(run.progress.report(Step::Change)),
            kubeconfig: access.kubeconfig,
            record: access.record,
            changes: Vec::new(),
            warnings: RefCell::default(),
        }
    }

    /// Writes nothing.
    pub(super) async fn preview(&self) -> Result<Vec<Change>, Error> {
        let ledger = Ledger::load(&self.api).await?;
        let agenda = self.agenda(&ledger, self.first_extent(&ledger)).await?;
        self.check(&agenda).await?;
        Ok(agenda.changes)
    }

    /// Ends with a settled cluster that is as DIR says, as far as `extent` reaches.
    pub(super) async fn carry_out(
        mut self,
        extent: Extent,
    ) -> Result<(Servers, Vec<Change>), Error> {
        // Another run's half-made change must not be mistaken for the cluster's state.
        self.run.lease.take_if_held(&self.api).await?;
        self.renew_expired_webhooks().await?;
        if self.first_extent(&Ledger::load(&self.api).await?) == Extent::Repair {
            let (agenda, ledger) = self.agree_on(Extent::Repair).await?;
            self.repair(&agenda, ledger).await?;
        }
        let (agenda, mut ledger) = self.agree_on(extent).await?;
        let servers = self.apply(&agenda, &mut ledger).await?;
        Ok((servers, self.changes))
    }

    fn first_extent(&self, ledger: &Ledger) -> Extent {
        match self.run.options.repair || ledger.repairing {
            true => Extent::Repair,
            false => Extent::Everything,
        }
    }

    /// If there is work, this ends with the user's consent and the Lease.
    async fn agree_on(&mut self, extent: Extent) -> Result<(Agenda, Ledger), Error> {
        let ledger = Ledger::load(&self.api).await?;
        let shown = self.agenda(&ledger, extent).await?;
        if extent == Extent::Everything {
            self.check(&shown).await?;
        }
        if shown.changes.is_empty() {
            return Ok((shown, ledger));
        }
        if extent != Extent::Addons {
            let review = (self.run.options.review)(shown.changes.clone());
            review.await.map_err(Refused::Consent)?;
        }
        self.run.lease.take(&self.api).await?;
        let ledger = Ledger::load(&self.api).await?;
        let mut agreed = self.agenda(&ledger, extent).await?;
        let mut risky = agreed.changes.iter().filter(|it| it.risk.is_some());
        if risky.any(|change| !shown.changes.contains(change)) {
            return Err(Refused::Overtaken.into());
        }
        self.run.may_have_written.set(true);
        self.changes.extend_from_slice(&agreed.changes);
        if let Some(address) = self.allocate_bastion_address(&agreed).await? {
            agreed.present.bastion_floating_ip = Some(address);
            agreed = self.compare(agreed.present, &ledger, extent).await?;
        }
        Ok((agreed, ledger))
    }

    async fn agenda(&self, ledger: &Ledger, extent: Extent) -> Result<Agenda, Error> {
        let present = Present::read(&self.api, &self.run.cluster).await;
        if present.is_paused {
            return Err(Refused::Paused.into());
        }
        let mut comparison = std::pin::pin!(self.compare(present, ledger, extent));
        if let Ok(agenda) = timeout(WEBHOOK_PATIENCE, &mut comparison).await {
            return agenda;
        }
        self.run.progress.warn(
            "the cluster's providers do not answer; if they cannot run, use `up --repair`".into(),
        );
        comparison.await
    }

    /// Nothing can be compared until this is done, so it is not put to the user.
    async fn renew_expired_webhooks(&self) -> Result<(), Error> {
        let mut expired = providers::renewals(&self.api).await?;
        expired.retain(|renewal| renewal.expiry < Timestamp::now());
        if !expired.is_empty() {
            self.run.lease.take(&self.api).await?;
            self.run.may_have_written.set(true);
        }
        self.renew(&expired).await
    }

    async fn renew(&self, renewals: &[providers::Renewal]) -> Result<(), Error> {
        for renewal in renewals {
            renewal.carry_out(&self.api).await?;
            self.done(format!(
                "renewed the webhook certificate of {}",
                renewal.provider()
            ));
        }
        Ok(())
    }

    /// The cluster is compared again once the Lease is held.
    fn warn_once(&self, warning: String) {
        if self.warnings.borrow_mut().insert(warning.clone()) {
            self.run.progress.warn(warning);
        }
    }

    fn done(&self, what: String) {
        self.run.progress.done(Step::Change, what);
    }
}

impl Run<'_> {
    /// Tells a new cluster what it is given, before the hand-over.
    pub(super) async fn begin_ledger(
        &self,
        objects: Vec<Object>,
        site: &Site,
    ) -> Result<(), Error> {
        let kubeconfig = self.directory.read(Auth::Kubeconfig)?;
        let cluster = ApiClient::new(
            &kubeconfig,
            self.egress(),
            self.progress.report(Step::Pivot),
        )?;
        let mut ledger = Ledger::load(&cluster).await?;
        for object in objects::carried(objects) {
            ledger.note_object(ObjectRef::of(&object.value));
        }
        let addons = self.plan.addons(site)?;
        for addon in addons.iter().filter(|it| it.stage != Stage::AfterPivot) {
            ledger.note_addon(addon, true);
        }
        ledger.save(&cluster).await
    }

    /// Whether this run is a repair, or finds one unfinished in the midst of the hand-over.
    pub(super) async fn is_repairing(&self, record: &Record) -> Result<bool, Error> {
        if self.options.repair || record.stage != record::Stage::Unpaused {
            return Ok(self.options.repair);
        }
        let access = self.access_as_admin(record).await?;
        Ok(Ledger::load(&access.api).await?.repairing)
    }

    /// Connects with the files of `auth/`, and keeps them whole and current.
    pub(super) async fn access_as_admin(&self, record: &Record) -> Result<Access, Error> {
        let kubeconfig = self.renew_admin(record).await?;
        let access = self.reach(kubeconfig, Some(record), Step::Change).await?;
        if !self.directory.path(Auth::Recovery).exists() {
            let recovery = Recovery::gather(&access.api, record, access.api.url()).await?;
            recovery.write(self.directory)?;
            self.directory.share_auth(&self.store).await?;
            self.progress
                .done(Step::Change, "wrote auth/recovery.yaml again");
            self.renew_admin(record).await?;
        }
        Ok(access)
    }

    async fn renew_admin(&self, record: &Record) -> Result<String, Error> {
        let admin = Admin::find(self.directory, record)?;
        if let Admin::Issued(kubeconfig) = &admin {
            self.directory.write(Auth::Kubeconfig, kubeconfig)?;
            self.directory.share_auth(&self.store).await?;
            let done = "issued a new auth/kubeconfig, which lasts a year";
            self.progress.done(Step::Change, done);
        }
        Ok(admin.into_text())
    }
}
