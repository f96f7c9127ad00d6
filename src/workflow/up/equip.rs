//! Fills the new cluster with add-ons and providers, while its machines are still joining.

use std::collections::HashSet;

use capi::readiness::{self, Infrastructure};
use capi::{ApiClient, providers};
use config::premises::PodEdits;
use config::{Addon, Release, Site, Stage};
use futures::future::{FutureExt, try_join_all};
use openstack::{Cloud, Service};
use serde_json::Value;
use tokio::sync::watch;

use super::Run;
use crate::directory::Auth;
use crate::record::Record;
use crate::{Error, Step, helm};

/// The surveyed `site`, with what is known only once the cluster's network exists.
pub(crate) fn located(site: Site, record: &Record, infrastructure: &Infrastructure) -> Site {
    Site {
        id: record.id.clone(),
        is_sealed: record.is_sealed,
        subnets: infrastructure.subnets.clone(),
        network_name: infrastructure.network_name.clone(),
        external_network_id: infrastructure.external_network_id.clone(),
        api_endpoint: infrastructure.api_endpoint.clone(),
        ..site
    }
}

pub(super) fn fit(edits: PodEdits) -> providers::Fit {
    providers::Fit {
        digest: edits.digest(),
        edit: Box::new(move |namespace, objects: &mut Vec<Value>| {
            objects.iter_mut().for_each(|object| edits.apply(object));
            objects.extend(edits.secret(namespace));
        }),
    }
}

/// OVN, if Octavia has nothing else: the cloud controller would ask for Amphora.
async fn only_balancer_provider(cloud: &Cloud) -> Result<Option<String>, openstack::Error> {
    if !cloud.offers(Service::LoadBalancer) {
        return Ok(None);
    }
    match cloud.balancer_providers().await {
        Err(openstack::Error::Status {
            status: 403 | 404, ..
        }) => Ok(None),
        providers => Ok((providers? == ["ovn"]).then(|| "ovn".to_owned())),
    }
}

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
        let identity = cloud.identity();
        let site = Site {
            keystone_url: identity.keystone_url.clone(),
            project_id: identity.project_id.clone(),
            region: identity.region.clone(),
            has_load_balancers: cloud.offers(Service::LoadBalancer),
            load_balancer_provider: only_balancer_provider(cloud).await?,
            has_volumes: volume_zones.is_some(),
            volume_zones: volume_zones.unwrap_or_default(),
            ..Site::default()
        };
        let fitting = self.plan.addons(&site)?.len();
        let with_volumes = Site {
            has_volumes: true,
            ..site.clone()
        };
        if !cloud.offers(Service::Volume) && self.plan.addons(&with_volumes)?.len() > fitting {
            let warning =
                "the cloud has no Cinder, so its CSI driver and StorageClasses are left out";
            self.progress.warn(warning.to_owned());
        }
        Ok(site)
    }

    pub(super) async fn equip(&self, local: &ApiClient, site: &Site) -> Result<(), Error> {
        let mut addons = self.plan.addons(site)?;
        addons.retain(|addon| addon.stage != Stage::AfterPivot);
        let (cluster, kubeconfig) = self.reach_cluster(local, Step::Equip).await?;
        if let Some(delivery) = self.delivery(site)? {
            delivery.begin(&cluster, local).await?;
        }
        let providers = async {
            readiness::until_first_node(&cluster).await;
            self.progress.done(Step::Equip, "the first node is Ready");
            self.install_providers(&cluster, site).await
        };
        tokio::try_join!(self.install_all(&addons, &cluster, &kubeconfig), providers)?;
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

    /// Installs these together, each once those among them that it comes after are done.
    pub(super) async fn install_all(
        &self,
        addons: &[Addon],
        cluster: &ApiClient,
        kubeconfig: &str,
    ) -> Result<(), Error> {
        let names = addons.iter().map(|addon| addon.name.as_str());
        let pending = &watch::Sender::new(names.collect::<HashSet<_>>());
        let silent = cluster.silent();
        let first_node = &readiness::until_first_node(&silent).shared();
        try_join_all(addons.iter().map(|addon| async move {
            if addon.stage != Stage::First {
                // Until then its pods could not start, and would only crowd the API server.
                first_node.clone().await;
            }
            let is_free = |pending: &HashSet<&str>| {
                let mut earlier = addon.after.iter();
                earlier.all(|name| !pending.contains(name.as_str()))
            };
            // It fails only without a sender.
            drop(pending.subscribe().wait_for(is_free).await);
            self.install(addon, cluster, kubeconfig).await?;
            pending.send_modify(|pending| _ = pending.remove(addon.name.as_str()));
            Ok(())
        }))
        .await
        .map(drop)
    }

    pub(super) async fn install(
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
                let at_hand = self.options.supply.chart(&release.chart).await?;
                let release = Release {
                    chart: at_hand.chart.clone(),
                    ..release.clone()
                };
                let installed =
                    helm::install(&release, kubeconfig, &log, self.egress(), &report).await;
                installed.map_err(|error| failed(error.into()))?
            }
        };
        progress.done(Step::Equip, format!("{}: {outcome}", addon.name));
        Ok(())
    }

    async fn install_providers(&self, cluster: &ApiClient, site: &Site) -> Result<(), Error> {
        if self.options.pivot {
            let cluster = cluster.reporting(self.progress.report(Step::Providers));
            self.progress
                .waiting(Step::Providers, "their objects to be applied".into());
            providers::install(&cluster, &fit(self.plan.pod_edits(site, true))).await?;
            providers::until_running(&cluster).await;
            self.progress
                .done(Step::Providers, "they are running in the cluster");
        }
        Ok(())
    }
}
