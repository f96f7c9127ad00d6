//! `up --dry-run`.

use capi::{ObjectRef, providers};
use config::{Installation, Plan};
use openstack::Cloud;

use super::operate::Operation;
use super::{Outset, Run, UpOptions};
use crate::access::Admin;
use crate::change::{Action, Change, Refused};
use crate::directory::Directory;
use crate::record::Stage;
use crate::{Error, Sink, Step, check};

/// What `up` would change. Writes nothing to the cloud, the cluster or `auth/`.
pub async fn preview(
    plan: &Plan,
    options: &UpOptions,
    sink: Sink,
    interrupt: impl Future<Output = ()>,
) -> Result<Vec<Change>, Error> {
    plan.validate(&providers::crds()?)?;
    let directory = Directory::lock(&options.state)?;
    let run = Run::new(plan, options, &directory, sink).await?;
    let changes = run.bounded(run.foresee(), interrupt).await;
    run.store.close().await;
    changes
}

impl Run<'_> {
    async fn foresee(&self) -> Result<Vec<Change>, Error> {
        let Outset {
            cloud,
            record,
            access,
        } = self.outset().await?;
        let access = match (access, record) {
            (Some(access), _) => access,
            (None, Some(record))
                if record.stage == Stage::Retired && record.openshift.is_some() =>
            {
                return Ok(Vec::new());
            }
            (None, Some(record)) if record.stage >= Stage::Unpaused => {
                let kubeconfig = Admin::find(self.directory, &record)?.into_text();
                self.reach(kubeconfig, Some(&record), Step::Plan).await?
            }
            (None, None) if !self.options.repair => return self.additions(&cloud).await,
            (None, None) => return Err(Refused::NotHandedOver("--repair").into()),
            (None, Some(_)) => return Err(Refused::NotHandedOver("--dry-run").into()),
        };
        Operation::new(self, &cloud, access).preview().await
    }

    /// For a cluster that does not exist yet.
    async fn additions(&self, cloud: &Cloud) -> Result<Vec<Change>, Error> {
        check::before_up(&self.check_subject(cloud, None), &self.progress).await?;
        let objects = self.plan.objects(&Installation::placeholder())?;
        let objects = objects.iter().map(|object| ObjectRef::of(&object.value));
        let mut changes =
            Vec::from_iter(objects.map(|it| Change::new(Action::Add, &it.kind, &it.name)));
        let addons = self.plan.addons(&self.survey(cloud).await?)?;
        changes.extend(
            addons
                .iter()
                .map(|it| Change::of_addon(Action::Add, &it.name)),
        );
        Ok(changes)
    }
}
