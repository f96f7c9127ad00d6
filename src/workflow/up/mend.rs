//! Gets the controllers out of what a kill, a fault or a since-fixed mistake has left them in.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use capi::mend::{self, FailedServer, Failure};
use capi::{ApiClient, readiness};
use config::Object;
use openstack::Cloud;
use tokio::time::sleep;

use super::Run;
use crate::{Error, Step, watch};

const RETRIES_PER_SERVER: u32 = 8;
const RETRY_PAUSE: Duration = Duration::from_millis(500);
/// Tokens run out by the cluster's clock, also while this machine sleeps.
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(10);

impl Run<'_> {
    /// For a resumed run, once `objects` are applied. What failed before gets one more try, since
    /// the user may have removed the cause.
    pub(super) async fn clear_up(
        &self,
        local: &ApiClient,
        objects: &[Object],
    ) -> Result<(), Error> {
        let wanted: Vec<_> = objects.iter().map(|object| &object.value).collect();
        for leftover in mend::leftovers(local, &self.cluster, &wanted).await {
            let gone = format!("the files no longer have the {leftover}");
            if leftover.has_nodes {
                self.progress
                    .warn(format!("{gone}, but it has nodes, so it stays"));
            } else {
                leftover.delete(local, &self.cluster).await?;
                self.progress
                    .done(Step::Create, format!("{gone}; removed it"));
            }
        }
        for machine in mend::made_before_an_edit(local, &self.cluster).await {
            self.replace(local, &machine, "its template was edited")
                .await?;
        }
        self.replace_failed(local).await
    }

    pub(super) async fn replace_failed(&self, local: &ApiClient) -> Result<(), Error> {
        for server in mend::failed_servers(local, &self.cluster).await {
            if !matches!(server.failure, Failure::Passing(_)) {
                self.replace_server(local, &server).await?;
            }
        }
        Ok(())
    }

    async fn replace_server(&self, local: &ApiClient, server: &FailedServer) -> Result<(), Error> {
        server.replace(local, &self.cluster).await?;
        let done = format!("replacing {}, which had failed", server.name);
        self.progress.done(Step::Create, done);
        Ok(())
    }

    /// Runs beside the controllers, and ends only with a failure that cannot heal.
    pub(super) async fn watch_over(&self, local: &ApiClient, cloud: &Cloud, id: &str) -> Error {
        let Err(error) = tokio::select! {
            error = self.follow(local, cloud, id) => Err(error),
            result = self.retry_servers(local, cloud, id) => result,
            result = self.replace_outdated(local) => result,
            result = self.replace_stranded(local) => result,
        };
        error
    }

    pub(super) async fn follow(&self, management: &ApiClient, cloud: &Cloud, id: &str) -> Error {
        let subject = watch::Subject {
            management,
            cluster: &self.cluster,
            plan: self.plan,
            cloud,
            id,
            egress: self.egress(),
            logs: &self.directory.logs(),
        };
        watch::follow(&subject, &self.progress).await
    }

    pub(super) async fn retry_servers(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        installation: &str,
    ) -> Result<Infallible, Error> {
        let mut retries: HashMap<String, u32> = HashMap::new();
        // An earlier run may have ended before CAPO saw one of its servers fail.
        let inherited = cloud.servers_tagged(installation).await.unwrap_or_default();
        loop {
            let server = mend::until_failed_server(local, &self.cluster).await;
            // Nova quotes what it refuses.
            let scrubber = watch::Redactor::of_plan(self.plan).scrubber();
            let retries = retries.entry(server.name.clone()).or_default();
            let cause = match &server.failure {
                Failure::Passing(cause) if *retries < RETRIES_PER_SERVER => {
                    *retries += 1;
                    let cause = scrubber.text(cause);
                    let warning = format!("asking again for the server {}: {cause}", server.name);
                    self.progress.warn(warning);
                    sleep(RETRY_PAUSE * *retries).await;
                    server.retry(local, &self.cluster).await?;
                    continue;
                }
                Failure::Passing(cause) | Failure::Refused(cause) => cause.clone(),
                Failure::NotBuilt { id } if inherited.iter().any(|it| it.id == *id) => {
                    self.replace_server(local, &server).await?;
                    continue;
                }
                Failure::NotBuilt { id } => {
                    let mut servers = cloud.servers_tagged(installation).await?.into_iter();
                    let fault = servers.find(|s| s.id == *id).and_then(|s| s.fault);
                    fault.unwrap_or_else(|| "Nova has it in ERROR, and gives no reason".into())
                }
            };
            let (name, cause) = (server.name, scrubber.text(&cause));
            return Err(Error::ServerFailed { name, cause });
        }
    }

    async fn replace_outdated(&self, local: &ApiClient) -> Result<Infallible, Error> {
        loop {
            let (machine, edited) = tokio::select! {
                machine = mend::until_outdated(local, &self.cluster) => (machine, "spec"),
                machine = mend::until_stale(local, &self.cluster) => (machine, "template"),
            };
            let reason = format!("its {edited} was edited");
            self.replace(local, &machine, &reason).await?;
        }
    }

    async fn replace_stranded(&self, local: &ApiClient) -> Result<Infallible, Error> {
        let local = local.silent();
        let kubeconfig = readiness::until_kubeconfig(&local, &self.cluster).await;
        let cluster = ApiClient::new(&kubeconfig, self.egress(), Arc::new(drop))?;
        loop {
            for machine in mend::stranded_machines(&local, &cluster, &self.cluster).await? {
                self.replace(&local, &machine, "its join token has expired")
                    .await?;
            }
            sleep(TOKEN_CHECK_INTERVAL).await;
        }
    }

    async fn replace(&self, local: &ApiClient, machine: &str, reason: &str) -> Result<(), Error> {
        mend::replace_machine(local, &self.cluster, machine).await?;
        let done = format!("replacing {machine}, which never joined: {reason}");
        self.progress.done(Step::Create, done);
        Ok(())
    }
}
