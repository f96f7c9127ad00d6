//! `down`. It needs neither control plane: it sweeps the project by the ID and the claim.
//!
//! A [`Teardown`] is surveyed first, which only reads, so that the caller can ask the user.

mod contact;
mod dependants;
#[cfg(test)]
mod fixtures;
mod kept;
mod state;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use config::Request;
use config::openshift::Metadata;
use openstack::{Cloud, Credentials, Inventory, ResourceKind, Search, Service, Swept, Target};

use self::contact::Contact;
use self::state::State;
use crate::openshift::Release;
use crate::progress::Progress;
use crate::{Error, Sink, Step};

pub struct DownOptions {
    pub delete_volumes: bool,
    /// Go on even if the cluster manages other Clusters.
    pub orphan_clusters: bool,
    /// What has not gone by then is left, and named.
    pub timeout: Duration,
    /// Leads to the cluster, which has the record if DIR does not.
    pub kubeconfig: Option<PathBuf>,
}

pub struct Teardown {
    cloud: Cloud,
    target: Target,
    inventory: Inventory,
    /// Absent when DIR is lost.
    state: Option<State>,
    contact: Contact,
    timeout: Duration,
    progress: Progress,
}

impl Teardown {
    /// `None` if DIR has no installation. Otherwise DIR stays locked.
    pub async fn of_directory(
        request: &Request,
        options: &DownOptions,
        sink: Sink,
    ) -> Result<Option<Self>, Error> {
        let progress = Progress::new(sink);
        let state = State::open(&request.dir, options.kubeconfig.as_deref(), &progress).await?;
        if state.as_ref().and_then(State::record).is_none()
            && let Some(metadata) = Metadata::in_directory(&request.dir)?
            && state
                .as_ref()
                .is_none_or(|former| former.id() != metadata.infra_id)
        {
            let credentials = config::premises::credentials_without_a_plan(request)?;
            let cloud = log_in(&credentials, &progress).await?;
            return Self::without_a_record(cloud, &metadata.infra_id, options, progress)
                .await
                .map(Some);
        }
        let Some(state) = state else {
            return Ok(None);
        };
        let cloud = state.connect(request, &progress).await?;
        let local = state.local_objects(&progress).await?;
        let target = Target {
            id: state.id().to_owned(),
            claim: state.claim(local.cluster_spec),
            disowned: state.disowned_volumes(),
            may_be_closed: state.unused_services(),
            delete_volumes: options.delete_volumes,
        };
        let inventory = survey(&cloud, &target, &progress).await?;
        let contact = Contact::make(&state, &inventory).await?;
        if !options.orphan_clusters {
            dependants::refuse_any(local.other_clusters, &contact, &progress)?;
        }
        Ok(Some(Self {
            cloud,
            target,
            inventory,
            state: Some(state),
            contact,
            timeout: options.timeout,
            progress,
        }))
    }

    /// Without DIR there is no claim, so only the ID proves anything.
    pub async fn of_id(
        id: &str,
        search: &Search<'_>,
        options: &DownOptions,
        sink: Sink,
    ) -> Result<Self, Error> {
        if !openstack::is_id(id) && !openstack::is_infra_id(id) {
            return Err(Error::NoId(id.to_owned()));
        }
        let progress = Progress::new(sink);
        let credentials = config::premises::credentials(search)?;
        let cloud = log_in(&credentials, &progress).await?;
        // Any cluster's name may have that shape.
        if openstack::is_infra_id(id) && !cloud.has_openshift(id).await? {
            return Err(Error::NoId(id.to_owned()));
        }
        Self::without_a_record(cloud, id, options, progress).await
    }

    async fn without_a_record(
        cloud: Cloud,
        id: &str,
        options: &DownOptions,
        progress: Progress,
    ) -> Result<Self, Error> {
        let is_openshift = openstack::is_infra_id(id);
        let target = Target {
            id: id.to_owned(),
            claim: is_openshift.then(|| crate::openshift::claim_by_name(id)),
            disowned: BTreeSet::new(),
            // There is no record to say what the cluster could use, nor one to keep.
            may_be_closed: vec![Service::LoadBalancer, Service::Volume],
            delete_volumes: options.delete_volumes,
        };
        let inventory = survey(&cloud, &target, &progress).await?;
        if !options.orphan_clusters && !is_openshift && contact::has_servers(&inventory) {
            dependants::warn(&progress, "there is no kubeconfig without the directory");
        }
        Ok(Self {
            cloud,
            target,
            inventory,
            state: None,
            contact: Contact::Needless,
            timeout: options.timeout,
            progress,
        })
    }

    pub fn id(&self) -> &str {
        &self.target.id
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// Whether anything would be lost: a resource, or DIR's keys to servers that stay.
    pub fn needs_consent(&self) -> bool {
        let mut kept = self.inventory.keep.iter();
        self.inventory.has_work() || kept.any(|entry| entry.resource.kind == ResourceKind::Server)
    }

    /// Sweeps, and frees DIR for a new cluster once nothing can be left. It may be dropped at
    /// any time.
    pub async fn carry_out(self) -> Result<Swept, Error> {
        if let Some(state) = &self.state {
            self.contact.take_lease(state, &self.progress).await?;
        }
        match self.inventory.has_work() {
            true => self.sweep().await.map_err(Error::midway),
            false => self.sweep().await,
        }
    }

    async fn sweep(mut self) -> Result<Swept, Error> {
        let (cloud, progress) = (&self.cloud, &self.progress);
        if self.inventory.has_work() {
            while_held(
                self.state.as_ref(),
                cloud.pin(&self.inventory, &self.target.id),
            )
            .await?;
            if let Some(state) = &mut self.state {
                state.begin_deleting(&self.inventory.disowned).await?;
            }
        }
        let report = |event| match event {
            openstack::Progress::Deleted(it) => progress.done(Step::Delete, it.to_string()),
            openstack::Progress::Detached(it) => progress.done(Step::Detach, it.to_string()),
            openstack::Progress::Waiting(all) => {
                let names: Vec<_> = all.iter().map(ToString::to_string).collect();
                progress.waiting(Step::Delete, names.join(", "));
            }
        };
        let swept = cloud.sweep(&self.target, self.inventory, self.timeout, &report);
        let swept = while_held(self.state.as_ref(), swept).await?;
        if let Some(state) = self.state.filter(|_| swept.is_complete()) {
            if Release::is_in(&state.store).await? {
                let release = Release::load(&state.store).await?;
                release.revoke_tokens(cloud, progress).await?;
            }
            state.forget(&swept.kept).await?;
        }
        Ok(swept)
    }
}

/// Once etcd's lease is lost, another run may be at work on the cluster.
async fn while_held<T>(
    state: Option<&State>,
    work: impl Future<Output = Result<T, openstack::Error>>,
) -> Result<T, Error> {
    let Some(state) = state else {
        return Ok(work.await?);
    };
    tokio::select! {
        biased;
        error = state.store.failure() => Err(error.into()),
        done = work => Ok(done?),
    }
}

pub(crate) async fn log_in(credentials: &Credentials, progress: &Progress) -> Result<Cloud, Error> {
    progress.waiting(Step::Plan, credentials.auth_url().to_owned());
    let cloud = Cloud::connect(credentials).await?;
    let (identity, source) = (cloud.identity(), credentials.source());
    let (project, region) = (&identity.project_name, &identity.region);
    let place = format!("project {project}, region {region}, by {source}");
    progress.done(Step::Plan, place);
    Ok(cloud)
}

async fn survey(cloud: &Cloud, target: &Target, progress: &Progress) -> Result<Inventory, Error> {
    progress.waiting(Step::Plan, "the project's resources".into());
    let inventory = cloud.inventory(target).await?;
    for service in &inventory.closed {
        progress.warn(format!(
            "{service} does not let these credentials in, so anything there is not seen"
        ));
    }
    if openstack::is_infra_id(&target.id) {
        crate::openshift::warn_of_unswept(cloud, &target.id, progress);
    }
    Ok(inventory)
}
