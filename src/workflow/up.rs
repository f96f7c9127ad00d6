//! `up`. Every step observes first and then does what is missing, so a first run and a resumed
//! one take the same path.

mod claim;
mod create;
mod equip;
mod hand_over;
mod mend;
mod recovery;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use capi::readiness::{self, Servers};
use capi::{ApiClient, ClusterRef, Controllers, Egress, providers};
use config::Plan;
use openstack::Cloud;
use serde::Serialize;
use store::Store;

use crate::directory::{Auth, Directory};
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Record, Stage};
use crate::{Error, Failure, Sink, Step, check};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(45 * 60);

pub struct UpOptions {
    /// Where the state and `auth/` are kept: DIR, as a rule.
    pub state: PathBuf,
    pub egress: Egress,
    pub pivot: bool,
    /// Overrides the one in `capo-boot.yaml`.
    pub timeout: Option<Duration>,
    /// The names of checks that may fail.
    pub skip_checks: Vec<String>,
}

/// The cluster that `up` leaves.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub namespace: String,
    pub id: String,
    pub endpoint: String,
    pub kubeconfig: PathBuf,
    /// Whether the cluster manages itself.
    pub pivoted: bool,
    /// Nova's ID by server name.
    pub servers: Servers,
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
    let run = Run {
        cluster: ClusterRef {
            namespace: plan.namespace.clone(),
            name: plan.name.clone(),
        },
        store: directory.open_store().await?,
        directory: &directory,
        plan,
        options,
        progress: Progress::new(sink),
        may_have_written: Cell::new(false),
    };

    let timeout = options.timeout.or(plan.timeout).unwrap_or(DEFAULT_TIMEOUT);
    let mut local = None;
    let result = tokio::select! {
        result = run.steps(&mut local) => result,
        () = tokio::time::sleep(timeout) => Err(Error::Timeout(timeout, run.progress.open_waits())),
        error = run.store.failure() => Err(error.into()),
        () = interrupt => Err(Error::Interrupted),
    };
    let stopped = LocalPlane::stop(&mut local).await;
    run.store.close().await;
    match result {
        Err(error) if error.failure() == Failure::BadInput && run.may_have_written.get() => {
            Err(Error::Midway(Box::new(error)))
        }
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
}

impl<'a> Run<'a> {
    /// The control plane is kept in `slot`, so that it is stopped in order even if this is dropped.
    async fn steps(&self, slot: &mut Option<LocalPlane<'a>>) -> Result<Summary, Error> {
        for note in &self.plan.notes {
            self.progress.done(Step::Plan, note);
        }
        let recorded = Record::load(&self.store).await?;
        if recorded.as_ref().map(|record| record.stage) == Some(Stage::Deleting) {
            return Err(Error::Deleting);
        }
        let cloud = self.connect(recorded.as_ref()).await?;
        self.directory.adopt(&self.store).await?;

        let mut record = match recorded {
            Some(record) if record.stage > Stage::Creating => {
                self.progress.warn(
                    "the pivot has been made or begun, and this version applies no changes to \
                     the directory's files from then on; change the cluster with kubectl"
                        .into(),
                );
                record
            }
            mut recorded => {
                self.check(&cloud, recorded.as_ref()).await?;
                let site = self.survey(&cloud).await?;
                let (logs, warn) = (self.directory.logs(), self.progress.warnings());
                let controllers = Controllers::spawn(&logs, self.egress(), &warn);
                let local = slot.insert(self.open(Some(controllers)).await?);
                if let Some(record) = &mut recorded {
                    let is_wider = record.claim_also(self.plan.server_prefixes());
                    self.renew_claim(&local.api, &cloud, record).await?;
                    if is_wider {
                        record.save(&self.store).await?;
                    }
                    // The controllers carry on with what they were doing.
                    self.may_have_written.set(true);
                }
                local.launch(&self.progress).await?;
                let api = local.api.reporting(self.progress.report(Step::Create));
                tokio::select! {
                    record = self.create(&api, &cloud, site, recorded) => record?,
                    error = local.failure() => return Err(error),
                }
            }
        };
        let proven_now = record.stage < Stage::Retiring;
        if proven_now && record.stage > Stage::Creating {
            let local = match slot {
                Some(local) => local,
                None => slot.insert(self.open(None).await?),
            };
            local.stop_controllers().await;
            self.hand_over(&local.api, &mut record).await?;
        }
        if record.stage == Stage::Retiring {
            LocalPlane::stop(slot).await?;
            self.store.wipe(apiserver::KEY_PREFIX).await?;
            self.directory.remove_pki()?;
            record.advance(Stage::Retired, &self.store).await?;
            self.progress.done(Step::Retire, "wiped the local objects");
        }

        let kubeconfig = self.directory.read(Auth::Kubeconfig)?;
        let report = self.progress.report(Step::Pivot);
        let cluster = ApiClient::new(&kubeconfig, self.egress(), report)?;
        let servers = match proven_now {
            true => record.servers,
            false => self.until_settled(&cluster).await?,
        };
        Ok(Summary {
            name: record.binding.name,
            namespace: record.binding.namespace,
            id: record.id,
            endpoint: cluster.url().to_owned(),
            kubeconfig: self.directory.path(Auth::Kubeconfig),
            pivoted: record.stage == Stage::Retired,
            servers,
        })
    }

    async fn until_settled(&self, api: &ApiClient) -> Result<Servers, Error> {
        Ok(readiness::until_settled(api, &self.cluster, &Servers::new()).await?)
    }

    fn egress(&self) -> &Egress {
        &self.options.egress
    }

    async fn open(&self, controllers: Option<Controllers>) -> Result<LocalPlane<'a>, Error> {
        LocalPlane::open(self.directory, &self.store, controllers, &self.progress).await
    }

    async fn check(&self, cloud: &Cloud, recorded: Option<&Record>) -> Result<(), Error> {
        let subject = check::Subject {
            dir: &self.options.state,
            plan: self.plan,
            cloud,
            id: recorded.map(|record| record.id.as_str()),
            skip: &self.options.skip_checks,
        };
        check::before_up(&subject, &self.progress).await
    }

    /// Logs in, and refuses any place but the one that the record is bound to.
    async fn connect(&self, recorded: Option<&Record>) -> Result<Cloud, Error> {
        let credentials = &self.plan.credentials;
        self.progress
            .waiting(Step::Plan, credentials.auth_url().to_owned());
        let cloud = check::log_in(credentials).await?;
        if let Some(record) = recorded {
            record.binding.require(&self.binding(&cloud))?;
        }
        let identity = cloud.identity();
        self.progress.done(
            Step::Plan,
            format!(
                "cluster {} in project {}, region {}",
                self.plan.name, identity.project_name, identity.region
            ),
        );
        Ok(cloud)
    }
}
