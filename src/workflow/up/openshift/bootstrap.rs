//! The machines, from their first boot until the bootstrap machine is gone.

use std::cell::RefCell;
use std::convert::Infallible;

use capi::ApiClient;
use capi::standalone::Machines;
use config::openshift::Endpoint;
use openstack::image::Owned;
use openstack::openshift::{Estate, Member};

use super::foundation::Foundation;
use super::{Install, is_bootstrapped, signals};
use crate::directory::Auth;
use crate::openshift::{Error as Failed, Release, Ways};
use crate::record::Record;
use crate::{Error, Step};

impl Install<'_> {
    pub(super) async fn through_bootstrap(
        &self,
        local: &ApiClient,
        record: &mut Record,
        release: &mut Release,
    ) -> Result<(), Error> {
        let (run, Estate { cloud, id }) = (&self.run, self.estate);
        if !is_bootstrapped(record) {
            run.replace_failed(local).await?;
            tokio::select! {
                done = Box::pin(self.until_bootstrapped(local, record, release)) => done?,
                error = run.follow(local, cloud, id) => return Err(error),
                Err(error) = run.retry_servers(local, cloud, id) => return Err(error),
            }
            run.progress.moving();
            self.note_bootstrapped(record).await?;
        }
        self.remove_bootstrap(
            &local.reporting(run.progress.report(Step::Bootstrap)),
            release,
        )
        .await
    }

    async fn until_bootstrapped(
        &self,
        local: &ApiClient,
        record: &Record,
        release: &mut Release,
    ) -> Result<(), Error> {
        let foundation = self.found(local, record, release).await?;
        let name = self.openshift.bootstrap_name();
        if !self.openshift.uses_glance()
            || local
                .secret(&self.run.cluster.namespace, &name)
                .await?
                .is_none()
        {
            self.write_shim(local, release).await?;
        }
        let ssh_address = RefCell::default();
        let signalled = async {
            let (ways, progress) = (self.ways(release)?, &self.run.progress);
            let names = self.openshift.machine_names();
            self.machines(&local.silent(), &names).until_running().await;
            let api = signals::until_answering(&ways, &ssh_address, progress).await;
            self.write_auth(record, release).await?;
            signals::until_bootstrapped(&api, &ssh_address, progress).await;
            Ok(())
        };
        tokio::select! {
            done = signalled => done,
            Err(error) = self.keep_machines(local, &foundation, &ssh_address) => Err(error),
        }
    }

    pub(super) fn ways(&self, release: &Release) -> Result<Ways, Error> {
        let kubeconfig = release.assets.kubeconfig.as_deref().unwrap_or_default();
        Ways::new(kubeconfig, Some(self.openshift), self.run.egress())
    }

    pub(super) async fn write_auth(&self, record: &Record, release: &Release) -> Result<(), Error> {
        let (directory, assets) = (self.run.directory, &release.assets);
        if !record
            .openshift
            .as_ref()
            .is_some_and(|it| it.has_users_auth)
        {
            for (file, text) in [
                (Auth::Kubeconfig, &assets.kubeconfig),
                (Auth::Password, &assets.password),
            ] {
                text.iter().try_for_each(|it| directory.write(file, it))?;
            }
        }
        directory.share_auth(&self.run.store).await
    }

    pub(super) async fn note_bootstrapped(&self, record: &mut Record) -> Result<(), Error> {
        record.openshift.get_or_insert_default().is_bootstrapped = true;
        record.save(&self.run.store).await?;
        let progress = &self.run.progress;
        progress.done(Step::Bootstrap, "the bootstrap is complete");
        Ok(())
    }

    fn machines<'b>(&'b self, api: &'b ApiClient, names: &'b [String]) -> Machines<'b> {
        let cluster = &self.run.cluster;
        Machines {
            api,
            cluster,
            names,
        }
    }

    /// They have no owner that would make one again after it has failed.
    async fn keep_machines(
        &self,
        local: &ApiClient,
        foundation: &Foundation,
        ssh_address: &RefCell<String>,
    ) -> Result<Infallible, Error> {
        let names = self.openshift.machine_names();
        let machines = self.machines(local, &names);
        loop {
            machines.until_none_is_leaving().await;
            self.apply(local, &["OpenStackMachine", "Machine"]).await?;
            let connected = async {
                machines.until_running().await;
                ssh_address.replace(self.connect(foundation).await?);
                let done = format!(
                    "the servers are running; the bootstrap machine is at {}",
                    ssh_address.borrow()
                );
                self.run.progress.done(Step::Create, done);
                std::future::pending::<Result<(), Error>>().await
            };
            tokio::select! {
                Err(error) = connected => return Err(error),
                () = machines.until_one_leaves() => {}
            }
        }
    }

    /// Makes the running machines reachable. Returns the bootstrap machine's address.
    async fn connect(&self, foundation: &Foundation) -> Result<String, Error> {
        let (bootstrap, subnet) = (self.openshift.bootstrap_name(), foundation.subnet()?);
        self.balance(foundation, self.openshift.machine_names())
            .await?;
        let port = self.estate.port_of(&bootstrap, subnet).await?;
        let (port, address) = port.ok_or(Failed::Unplaced(bootstrap))?;
        Ok(match &foundation.0.external_network_id {
            Some(network) => {
                self.estate
                    .expose_bootstrap(&self.run.cluster.namespace, network, &port)
                    .await?
            }
            None => address,
        })
    }

    /// With Octavia, has exactly these machines serve the nodes' configs.
    async fn balance(&self, foundation: &Foundation, names: Vec<String>) -> Result<(), Error> {
        if self.openshift.endpoint() != Endpoint::Octavia {
            return Ok(());
        }
        let mut members = Vec::new();
        for name in names {
            let port = self.estate.port_of(&name, foundation.subnet()?).await?;
            members.extend(port.map(|(_, address)| Member { name, address }));
        }
        let nodes = self.openshift.machine_networks();
        let port = self.estate.serve_machine_configs(&nodes, &members).await?;
        if let Some(floating) = self.openshift.api().floating {
            self.estate.lead(&floating, &port).await?;
        }
        Ok(())
    }

    async fn remove_bootstrap(&self, local: &ApiClient, release: &Release) -> Result<(), Error> {
        let (run, Estate { cloud, id }) = (&self.run, self.estate);
        release.revoke_tokens(cloud, &run.progress).await?;
        if self.openshift.endpoint() == Endpoint::Octavia {
            // No controller will do it later.
            let masters = self.openshift.master_names();
            self.machines(local, &masters).until_balanced().await;
        }
        let name = &self.ignition_image();
        Owned { cloud, id, name }.delete().await?;
        let foundation =
            Foundation(capi::readiness::until_infrastructure(local, &run.cluster).await);
        self.balance(&foundation, self.openshift.master_names())
            .await?;
        self.machines(local, &[self.openshift.bootstrap_name()])
            .remove()
            .await?;
        self.estate.clear_bootstrap().await?;
        run.progress.done(
            Step::Bootstrap,
            "removed the bootstrap machine, and all that was only for it",
        );
        Ok(())
    }
}
