//! What `down` reads and writes in DIR.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use capi::{ClusterRef, Egress, census};
use config::{Plan, Request};
use openstack::{Claim, Cloud, Credentials, Entry, ResourceKind, Service};
use serde_json::Value;
use store::Store;

use super::kept::Kept;
use super::{contact, log_in};
use crate::directory::Directory;
use crate::local::LocalPlane;
use crate::progress::Progress;
use crate::record::{Binding, Record, Stage};
use crate::{Error, egress, openshift};

pub(super) struct State {
    pub(super) store: Store,
    installation: Installation,
    /// The user's, in place of the one in `auth/`.
    pub(super) kubeconfig: Option<String>,
    pub(super) egress: Egress,
    // Last, so that the lock outlasts the store.
    pub(super) directory: Directory,
}

enum Installation {
    Present(Record),
    /// Removed, but for its data.
    Former(Kept),
}

#[derive(Default)]
pub(super) struct LocalObjects {
    /// Of the OpenStackCluster, while the local controllers were the last to work on it.
    pub(super) cluster_spec: Option<Value>,
    pub(super) other_clusters: Vec<String>,
}

impl State {
    /// Creates nothing in a directory that capo-boot has not worked in, unless it is to take the
    /// record from the cluster. It keeps that from [`Self::begin_deleting`] on.
    pub(super) async fn open(
        dir: &Path,
        kubeconfig: Option<&Path>,
        progress: &Progress,
    ) -> Result<Option<Self>, Error> {
        let unreadable = |reason| config::Error::Unreadable {
            path: dir.to_owned(),
            reason,
        };
        fs::read_dir(dir).map_err(unreadable)?;
        let kubeconfig = kubeconfig.map(capi::kubeconfig::read).transpose()?;
        if kubeconfig.is_none() && !Directory::has_store(dir)? {
            return Ok(None);
        }
        let directory = Directory::lock(dir)?;
        let store = directory.open_store().await?;
        let egress = egress::of_directory(dir, progress).await?;
        let installation = match (Record::load(&store).await?, &kubeconfig) {
            (Some(record), _) => Some(Installation::Present(record)),
            (None, Some(kubeconfig)) => Some(Installation::Present(
                contact::record(kubeconfig, &egress, progress).await?,
            )),
            (None, None) => Kept::load(&store).await?.map(Installation::Former),
        };
        if installation.is_none() {
            // An `up` that was killed before its record may have left secrets.
            directory.remove_scratch()?;
            if openshift::Release::is_in(&store).await? {
                store.wipe(openshift::KEY_PREFIX).await?;
            }
        }
        Ok(installation.map(|installation| Self {
            store,
            installation,
            kubeconfig,
            egress,
            directory,
        }))
    }

    pub(super) fn record(&self) -> Option<&Record> {
        match &self.installation {
            Installation::Present(record) => Some(record),
            Installation::Former(_) => None,
        }
    }

    pub(super) fn id(&self) -> &str {
        match &self.installation {
            Installation::Present(record) => &record.id,
            Installation::Former(kept) => &kept.id,
        }
    }

    fn binding(&self) -> &Binding {
        match &self.installation {
            Installation::Present(record) => &record.binding,
            Installation::Former(kept) => &kept.binding,
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.record().map_or(Stage::Deleting, |record| record.stage)
    }

    pub(super) fn claim(&self, cluster_spec: Option<Value>) -> Option<Claim> {
        self.record().map(|record| record.claim(cluster_spec))
    }

    pub(super) fn disowned_volumes(&self) -> BTreeSet<String> {
        let recorded = self.record().map(|record| record.disowned_volumes.clone());
        recorded.unwrap_or_default()
    }

    /// The services in which the installation can have nothing.
    pub(super) fn unused_services(&self) -> Vec<Service> {
        match &self.installation {
            Installation::Present(record) => record.closed_services.clone(),
            Installation::Former(_) => vec![Service::LoadBalancer],
        }
    }

    pub(super) fn cluster(&self) -> ClusterRef {
        ClusterRef {
            namespace: self.binding().namespace.clone(),
            name: self.binding().name.clone(),
        }
    }

    /// Logs in, and refuses any cluster or place but the one that DIR is bound to.
    pub(super) async fn connect(
        &self,
        request: &Request,
        progress: &Progress,
    ) -> Result<Cloud, Error> {
        let (cluster, credentials) = match Plan::load(request) {
            Ok(plan) => {
                let (name, namespace) = (plan.own_name().to_owned(), plan.namespace);
                (ClusterRef { namespace, name }, plan.credentials)
            }
            Err(fault) => self.without_a_plan(request, fault, progress)?,
        };
        let cloud = log_in(&credentials, progress).await?;
        let found = Binding::new(&cloud, &cluster.namespace, &cluster.name);
        self.binding().require(&found)?;
        self.directory.adopt(&self.store).await?;
        Ok(cloud)
    }

    /// Broken files cannot show that DIR is no copy that is being edited into another cluster.
    /// Its place or its name must, or else the user.
    fn without_a_plan(
        &self,
        request: &Request,
        fault: config::Error,
        progress: &Progress,
    ) -> Result<(ClusterRef, Credentials), Error> {
        let credentials = config::premises::credentials_without_a_plan(request)?;
        let mut cluster = self.cluster();
        let place = self.directory.place();
        let is_original = self
            .record()
            .is_some_and(|record| record.directory == place)
            || place.is_some_and(|place| Path::new(&place).ends_with(&cluster.name));
        match &request.name {
            Some(name) => cluster.name.clone_from(name),
            None if is_original => {}
            None => return Err(Error::Unconfirmed(cluster.name, fault)),
        }
        progress.warn(format!("going by the record alone, since: {fault}"));
        Ok((cluster, credentials))
    }

    pub(super) async fn local_objects(&self, progress: &Progress) -> Result<LocalObjects, Error> {
        let objects = self.store.list(apiserver::KEY_PREFIX).await?;
        if objects.entries.is_empty() {
            return Ok(LocalObjects::default());
        }
        let local = LocalPlane::open(&self.directory, &self.store, None, progress).await?;
        let cluster = self
            .record()
            .map_or_else(|| self.cluster(), Record::cluster);
        let read = tokio::try_join!(
            census::infrastructure_spec(&local.api, &cluster),
            census::other_clusters(&local.api, &cluster),
        );
        LocalPlane::stop(&mut Some(local)).await?;
        let (cluster_spec, other_clusters) = read?;
        Ok(LocalObjects {
            cluster_spec: cluster_spec.filter(|_| self.stage() == Stage::Creating),
            other_clusters,
        })
    }

    pub(super) async fn begin_deleting(
        &mut self,
        disowned: &BTreeSet<String>,
    ) -> Result<(), Error> {
        match &mut self.installation {
            Installation::Present(record) => {
                record.disowned_volumes.extend(disowned.iter().cloned());
                record.advance(Stage::Deleting, &self.store).await
            }
            Installation::Former(_) => Ok(()),
        }
    }

    /// The record goes last, so that `down` finishes this if it is cut short.
    pub(super) async fn forget(mut self, kept: &[Entry]) -> Result<(), Error> {
        if self.record().is_some() {
            self.begin_deleting(&BTreeSet::new()).await?;
            self.store.wipe(apiserver::KEY_PREFIX).await?;
            self.store.wipe(openshift::KEY_PREFIX).await?;
            self.directory.remove_pki()?;
            self.directory.remove_scratch()?;
        }
        let openshift = self.record().and_then(|record| record.openshift.as_ref());
        let has_users = openshift.is_some_and(|it| it.has_users_auth);
        self.directory.remove_auth(&self.store, has_users).await?;
        let is_data = |kind| matches!(kind, ResourceKind::Volume | ResourceKind::Snapshot);
        match kept.iter().any(|entry| is_data(entry.resource.kind)) {
            true => {
                Kept::new(self.id(), self.binding())
                    .save(&self.store)
                    .await?
            }
            false => Kept::remove(&self.store).await?,
        }
        Record::remove(&self.store).await?;
        self.store.close().await;
        Ok(())
    }
}
