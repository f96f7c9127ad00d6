//! `up`. Every step observes first and then does what is missing, so a first run and a resumed
//! one take the same path.

mod claim;
mod create;
mod deliver;
mod equip;
mod hand_over;
mod mend;
mod openshift;
mod operate;
mod outset;
mod preview;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use capi::readiness::Servers;
use capi::{ApiClient, ClusterRef, Controllers, Egress, Lease, providers};
use config::Plan;
use openstack::Cloud;
use serde::Serialize;
use store::Store;

pub use self::openshift::Installed;
use self::operate::{Extent, Operation};
use self::outset::Outset;
pub use self::preview::preview;
use crate::change::{Change, Refused, Review};
use crate::directory::{Auth, Directory};
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::supply::Supply;
use crate::{Error, Sink, access, check};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(45 * 60);
/// The sum of what the installer allows its stages.
const OPENSHIFT_TIMEOUT: Duration = Duration::from_secs(135 * 60);

pub struct UpOptions {
    /// Where the state and `auth/` are kept: DIR, as a rule.
    pub state: PathBuf,
    pub egress: Egress,
    pub supply: Supply,
    pub pivot: bool,
    /// Overrides the one in `capo-boot.yaml`.
    pub timeout: Option<Duration>,
    /// The names of checks that may fail.
    pub skip_checks: Vec<String>,
    /// Leads to a cluster that manages itself, in place of the files of `auth/`.
    pub kubeconfig: Option<PathBuf>,
    pub repair: bool,
    pub review: Review,
}

/// The cluster that `up` leaves.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub namespace: String,
    pub id: String,
    pub endpoint: String,
    #[serde(serialize_with = "crate::inert::path")]
    pub kubeconfig: PathBuf,
    /// Whether the cluster manages itself.
    pub pivoted: bool,
    /// Nova's ID by server name.
    pub servers: Servers,
    /// What this run changed in a cluster that was running before. Absent for a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openshift: Option<Installed>,
}

/// Brings the planned cluster into being, from whatever state it is in.
pub async fn up(
    plan: &Plan,
    options: &UpOptions,
    sink: Sink,
    interrupt: impl Future<Output = ()>,
) -> Result<Summary, Error> {
    plan.validate(&providers::crds()?)?;
    let directory = Directory::lock(&options.state)?;
    let run = Run::new(plan, options, &directory, sink).await?;
    let mut local = None;
    let result = run.bounded(run.steps(&mut local), interrupt).await;
    let (stopped, ()) = tokio::join!(LocalPlane::stop(&mut local), run.lease.release());
    run.store.close().await;
    match result {
        Err(error) if run.may_have_written.get() => Err(error.midway()),
        result => result.and_then(|summary| stopped.map(|()| summary)),
    }
}

/// What every step has at hand.
struct Run<'a> {
    cluster: ClusterRef,
    directory: &'a Directory,
    plan: &'a Plan,
    options: &'a UpOptions,
    progress: Progress,
    may_have_written: Cell<bool>,
    store: Store,
    lease: Lease,
}

impl<'a> Run<'a> {
    async fn new(
        plan: &'a Plan,
        options: &'a UpOptions,
        directory: &'a Directory,
        sink: Sink,
    ) -> Result<Self, Error> {
        Ok(Self {
            cluster: ClusterRef {
                namespace: plan.namespace.clone(),
                name: plan.name.clone(),
            },
            store: directory.open_store().await?,
            lease: access::lease(directory),
            directory,
            plan,
            options,
            progress: Progress::new(sink),
            may_have_written: Cell::new(false),
        })
    }

    async fn bounded<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
        interrupt: impl Future<Output = ()>,
    ) -> Result<T, Error> {
        let timeout = self.options.timeout.or(self.plan.timeout);
        let default = self
            .plan
            .openshift
            .as_ref()
            .map_or(DEFAULT_TIMEOUT, |_| OPENSHIFT_TIMEOUT);
        let timeout = timeout.unwrap_or(default);
        tokio::select! {
            result = Box::pin(work) => result,
            () = tokio::time::sleep(timeout) => {
                Err(Error::Timeout(timeout, self.progress.open_waits()))
            }
            error = self.store.failure() => Err(error.into()),
            error = self.lease.keep() => Err(error.into()),
            () = interrupt => Err(Error::Interrupted),
        }
    }

    /// The control plane is kept in `slot`, so that it is stopped in order even if this is dropped.
    async fn steps(&self, slot: &mut Option<LocalPlane<'a>>) -> Result<Summary, Error> {
        let Outset {
            cloud,
            record,
            access,
        } = self.outset().await?;
        self.directory.adopt(&self.store).await?;
        if let Some(openshift) = &self.plan.openshift {
            return Box::pin(self.install_openshift(openshift, &cloud, record, slot)).await;
        }
        let found_at = record.as_ref().map(|record| record.stage);
        if self.options.repair && found_at < Some(Stage::Unpaused) {
            return Err(Refused::NotHandedOver("--repair").into());
        }
        let (mut record, extent) = match record {
            Some(record) if record.stage > Stage::Creating => (record, Extent::Everything),
            record => (
                self.create_locally(&cloud, record, slot).await?,
                Extent::Addons,
            ),
        };
        if record.stage == Stage::Creating {
            let kubeconfig = self.directory.read(Auth::Kubeconfig)?;
            let cluster = ApiClient::new(&kubeconfig, self.egress(), self.progress.warnings())?;
            return Ok(self.summary(record, cluster.url(), None));
        }
        // The hand-over's last proof needs the very controllers that a repair stands in for.
        if !self.is_repairing(&record).await? {
            self.pivot(&mut record, slot).await?;
        }
        let access = match access {
            Some(access) => access,
            None => self.access_as_admin(&record).await?,
        };
        let endpoint = access.api.url().to_owned();
        let (servers, changes) = Operation::new(self, &cloud, access)
            .carry_out(extent)
            .await?;
        self.pivot(&mut record, slot).await?;
        record.servers = servers;
        let was_running = found_at == Some(Stage::Retired) || !changes.is_empty();
        let changes = (was_running && extent == Extent::Everything).then_some(changes);
        Ok(self.summary(record, &endpoint, changes))
    }

    fn summary(&self, record: Record, endpoint: &str, changes: Option<Vec<Change>>) -> Summary {
        let kubeconfig = self.options.kubeconfig.clone();
        Summary {
            name: record.binding.name,
            namespace: record.binding.namespace,
            id: record.id,
            endpoint: endpoint.to_owned(),
            kubeconfig: kubeconfig.unwrap_or_else(|| self.directory.path(Auth::Kubeconfig)),
            pivoted: record.stage == Stage::Retired,
            servers: record.servers,
            changes,
            openshift: None,
        }
    }

    fn egress(&self) -> &Egress {
        &self.options.egress
    }

    async fn open(&self, controllers: Option<Controllers>) -> Result<LocalPlane<'a>, Error> {
        LocalPlane::open(self.directory, &self.store, controllers, &self.progress).await
    }

    fn check_subject<'b>(
        &'b self,
        cloud: &'b Cloud,
        record: Option<&'b Record>,
    ) -> check::Subject<'b> {
        check::Subject {
            dir: &self.options.state,
            plan: self.plan,
            cloud,
            id: record.map(|record| record.id.as_str()),
            skip: &self.options.skip_checks,
            supply: &self.options.supply,
            is_sealed: record.is_some_and(|record| record.is_sealed),
            egress: self.egress(),
        }
    }
}
