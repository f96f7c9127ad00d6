//! What stands between the input and the first write to the cloud.

use std::collections::BTreeSet;

use capi::{ApiClient, ApiError, census};
use config::{Installation, Object};
use openstack::{Cloud, Resource};

use super::Run;
use crate::record::{Binding, Record};
use crate::{Error, Step};

impl Run<'_> {
    /// Proves that the objects are acceptable and their names unused, for [`Self::bind`].
    /// CAPO finds resources by name, and would retag and take over a namesake's.
    pub(super) async fn claim(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        id: String,
    ) -> Result<Record, Error> {
        let installation = Installation {
            id,
            ..Installation::placeholder()
        };
        for object in self.plan.objects(&installation)? {
            admit(local, &object).await?;
        }
        let names = openstack::Names {
            namespace: self.plan.namespace.clone(),
            cluster: self.plan.name.clone(),
            server_prefixes: self.plan.server_prefixes(),
        };
        self.progress
            .waiting(Step::Plan, "the project's resources".into());
        let (namesakes, closed) = tokio::join!(cloud.namesakes(&names), cloud.closed_services());
        let namesakes = namesakes?;
        if !namesakes.is_empty() {
            return Err(Error::Namesakes(describe(&namesakes)));
        }
        let mut record = Record::new(
            installation.id,
            Binding::of(self.plan, cloud),
            names.server_prefixes,
            cloud.now(),
        );
        record.closed_services = closed;
        record.directory = self.directory.place();
        record.is_sealed = self.options.supply.for_nodes().is_some();
        Ok(record)
    }

    /// From here on, DIR belongs to the installation.
    pub(super) async fn bind(&self, record: Record) -> Result<Record, Error> {
        record.save(&self.store).await?;
        self.progress.done(
            Step::Plan,
            format!("the installation's ID is {}", record.id),
        );
        Ok(record)
    }

    /// Tags what a kill or a failed call has left bare, which CAPO never does later. Refuses to go
    /// on if someone else has taken the cluster's names meanwhile.
    pub(super) async fn renew_claim(
        &self,
        local: &ApiClient,
        cloud: &Cloud,
        record: &Record,
    ) -> Result<(), Error> {
        let spec = census::infrastructure_spec(local, &self.cluster).await?;
        let mended = cloud.mend(&record.claim(spec), &record.id).await?;
        if !mended.strangers.is_empty() {
            return Err(Error::Contested(describe(&mended.strangers)));
        }
        for resource in describe(&mended.tagged) {
            self.progress
                .done(Step::Create, format!("tagged the {resource}"));
        }
        Ok(())
    }

    /// The network to allocate floating IPs from, if any are to be.
    pub(super) async fn floating_network(&self, cloud: &Cloud) -> Result<Option<String>, Error> {
        let needs = self.plan.floating_ips();
        if !(needs.api || needs.bastion) {
            return Ok(None);
        }
        let networks = match &needs.external_network {
            Some(named) => cloud.find_networks(named).await?,
            None => cloud.external_networks().await?,
        };
        match networks.as_slice() {
            [only] => Ok(Some(only.id.clone())),
            _ => Err(Error::ExternalNetwork(describe(&networks))),
        }
    }

    /// Allocates the floating IPs that the user did not name. Left to CAPO, one would be marked
    /// as ours only some seconds after its creation, and be lost by a kill in between.
    pub(super) async fn installation(
        &self,
        cloud: &Cloud,
        record: &Record,
        floating_network: Option<&str>,
    ) -> Result<Installation, Error> {
        let id = &record.id;
        let allocate = async |needed: bool, purpose: &str| match floating_network {
            Some(network) if needed => self
                .floating_ip(cloud, id, network, purpose)
                .await
                .map(Some),
            _ => Ok(None),
        };
        let needs = self.plan.floating_ips();
        Ok(Installation {
            id: id.to_owned(),
            api_floating_ip: allocate(needs.api, "api").await?,
            bastion_floating_ip: allocate(needs.bastion, "bastion").await?,
            flavor_ids: self.flavor_ids(cloud).await?,
            is_sealed: record.is_sealed,
        })
    }

    pub(super) async fn floating_ip(
        &self,
        cloud: &Cloud,
        id: &str,
        network: &str,
        purpose: &str,
    ) -> Result<String, Error> {
        let label = openstack::FloatingIpLabel {
            id,
            purpose,
            namespace: &self.plan.namespace,
            cluster: &self.plan.name,
        };
        Ok(cloud.ensure_floating_ip(network, label).await?)
    }

    /// Those of the plan's flavors that are given by ID. A name wins, as it does for CAPO.
    pub(super) async fn flavor_ids(&self, cloud: &Cloud) -> Result<BTreeSet<String>, Error> {
        let offered = cloud.flavors().await?;
        let mut flavors = self.plan.flavors();
        flavors.retain(|written| {
            offered.iter().any(|flavor| flavor.id == *written)
                && offered.iter().all(|flavor| flavor.name != *written)
        });
        Ok(flavors)
    }
}

/// Puts an object before the real schema and webhooks, without storing it.
pub(super) async fn admit(local: &ApiClient, object: &Object) -> Result<(), Error> {
    if let Some(namespace) = object.value["metadata"]["namespace"].as_str() {
        local.ensure_namespace(namespace).await?;
    }
    match local.dry_run(&object.value).await {
        Err(source @ (ApiError::Refused { .. } | ApiError::UnknownKind { .. })) => {
            let origin = object.origin.to_string();
            Err(Error::Rejected { origin, source })
        }
        result => Ok(result?),
    }
}

fn describe(resources: &[Resource]) -> Vec<String> {
    resources.iter().map(Resource::to_string).collect()
}
