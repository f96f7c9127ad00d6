//! Fills the new cluster with add-ons and providers, while its machines are still joining.

use capi::{ApiClient, providers, readiness};
use config::{Addon, Site, Stage};
use futures::future::try_join_all;
use openstack::{Cloud, Service};

use super::Run;
use crate::directory::Auth;
use crate::{Error, Step, helm};

impl Run<'_> {
    /// What the add-ons need to know of the cloud. Refuses those that do not fit it.
    pub(super) async fn survey(&self, cloud: &Cloud) -> Result<Site, Error> {
        let volume_zones = match cloud.offers(Service::Volume) {
            false => None,
            true => match cloud.volume_zones().await {
                Err(error @ openstack::Error::Status { status: 403, .. }) => {
                    let warning = format!("going on without Cinder and its CSI driver: {error}");
                    self.progress.warn(warning);
                    None
                }
                zones => Some(zones?),
            },
        };
        let site = Site {
            has_load_balancers: cloud.offers(Service::LoadBalancer),
            has_volumes: volume_zones.is_some(),
            volume_zones: volume_zones.unwrap_or_default(),
            ..Site::default()
        };
        self.plan.addons(&site)?;
        Ok(site)
    }

    pub(super) async fn equip(&self, local: &ApiClient, site: &Site) -> Result<(), Error> {
        let addons = self.plan.addons(site)?;
        let (cluster, kubeconfig) = self.reach_cluster(local, Step::Equip).await?;
        let install_stage = |stage: Stage| {
            let addons = addons.iter().filter(move |addon| addon.stage == stage);
            try_join_all(addons.map(|addon| self.install(addon, &cluster, &kubeconfig)))
        };

        install_stage(Stage::First).await?;
        // Until then the other pods could not start, and would only crowd the API server.
        readiness::until_first_node(&cluster).await;
        self.progress.done(Step::Equip, "the first node is Ready");
        tokio::try_join!(
            install_stage(Stage::Later),
            self.install_providers(&cluster)
        )?;
        if self.options.pivot {
            // Last, because an add-on may have brought a cert-manager.
            providers::mark_cert_manager(&cluster).await?;
        }
        Ok(())
    }

    /// Waits for the new cluster's API, writes `auth/kubeconfig`, and returns its text too.
    pub(super) async fn reach_cluster(
        &self,
        local: &ApiClient,
        step: Step,
    ) -> Result<(ApiClient, String), Error> {
        let report = self.progress.report(step);
        let local = local.reporting(report.clone());
        let kubeconfig = readiness::until_kubeconfig(&local, &self.cluster).await;
        let cluster = ApiClient::new(&kubeconfig, self.egress(), report)?;
        cluster.until_answering().await?;
        self.directory.write(Auth::Kubeconfig, &kubeconfig)?;
        self.progress.done(
            step,
            format!("the cluster's API answers at {}", cluster.url()),
        );
        Ok((cluster, kubeconfig))
    }

    async fn install(
        &self,
        addon: &Addon,
        cluster: &ApiClient,
        kubeconfig: &str,
    ) -> Result<(), Error> {
        let failed = |source| Error::Addon {
            name: addon.name.clone(),
            source,
        };
        let progress = self.progress.about(&addon.name);
        let report = progress.report(Step::Equip);
        let cluster = cluster.reporting(report.clone());
        let applied = cluster.apply_all(&addon.objects).await;
        applied.map_err(|error| failed(error.into()))?;
        let outcome = match &addon.release {
            None => format!("applied {} objects", addon.objects.len()),
            Some(release) => {
                report(format!("Helm to install {}", release.name));
                let log = self.directory.logs().join("helm.log");
                let installed =
                    helm::install(release, kubeconfig, &log, self.egress(), &report).await;
                installed.map_err(|error| failed(error.into()))?
            }
        };
        progress.done(Step::Equip, format!("{}: {outcome}", addon.name));
        Ok(())
    }

    async fn install_providers(&self, cluster: &ApiClient) -> Result<(), Error> {
        if self.options.pivot {
            let cluster = cluster.reporting(self.progress.report(Step::Providers));
            providers::install(&cluster).await?;
            providers::until_running(&cluster).await;
            self.progress
                .done(Step::Providers, "they are running in the cluster");
        }
        Ok(())
    }
}
