//! All that must exist before the first machine boots.

use std::collections::BTreeMap;

use capi::ApiClient;
use capi::readiness::{self, Infrastructure};
use config::Installation;
use config::openshift::Endpoint;
use futures::future::try_join_all;
use openstack::image::{ImageError, Owned, Source};
use openstack::openshift::{Estate, Subnet};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::Install;
use crate::openshift::{Error as Failed, Release, has_image};
use crate::record::Record;
use crate::{Error, Step, machine_image};

pub(super) struct Foundation(pub(super) Infrastructure);

impl Foundation {
    pub(super) fn subnet(&self) -> Result<Subnet<'_>, Failed> {
        let ids = self
            .0
            .network_id
            .as_deref()
            .zip(self.0.subnet_id.as_deref());
        let (network_id, id) = ids.ok_or_else(|| Failed::Unplaced("the subnet".to_owned()))?;
        Ok(Subnet { network_id, id })
    }
}

impl Install<'_> {
    pub(super) async fn found(
        &self,
        local: &ApiClient,
        record: &Record,
        release: &Release,
    ) -> Result<Foundation, Error> {
        let (foundation, groups, ()) = tokio::try_join!(
            self.network(local, record),
            self.groups(),
            self.machine_image(release),
        )?;
        if self.openshift.endpoint() == Endpoint::VirtualAddresses {
            for (purpose, address, role) in [
                ("api", self.openshift.api(), "master"),
                ("ingress", self.openshift.ingress(), "worker"),
            ] {
                let place = (foundation.subnet()?, address.fixed.as_str());
                let group = groups.get(role).map_or("", String::as_str);
                let port = self.estate.virtual_address(purpose, place, group).await?;
                if let Some(floating) = &address.floating {
                    self.estate.lead(floating, &port).await?;
                }
            }
        }
        self.run
            .progress
            .done(Step::Create, "the network and the API endpoint exist");
        Ok(foundation)
    }

    /// The plan's objects of these kinds, but for the bootstrap machine's Secret.
    pub(super) async fn apply(&self, local: &ApiClient, kinds: &[&str]) -> Result<(), Error> {
        let objects = self.run.plan.objects(&Installation::placeholder())?;
        let is_shim = |it: &Value| {
            it["kind"] == "Secret" && it["metadata"]["name"] == self.openshift.bootstrap_name()
        };
        for object in objects.iter().map(|object| &object.value) {
            if kinds.iter().any(|kind| object["kind"] == *kind) && !is_shim(object) {
                local.apply(object).await?;
            }
        }
        Ok(())
    }

    async fn network(&self, local: &ApiClient, record: &Record) -> Result<Foundation, Error> {
        let run = &self.run;
        self.apply(local, &["Secret", "OpenStackCluster", "Cluster"])
            .await?;
        let infrastructure = readiness::until_infrastructure(local, &run.cluster).await;
        // Machine API finds the subnet by its tag.
        run.renew_claim(local, self.estate.cloud, record).await?;
        Ok(Foundation(infrastructure))
    }

    /// Returns the security groups' IDs by role.
    async fn groups(&self) -> Result<BTreeMap<&'static str, String>, Error> {
        let (security, servers) = (
            self.openshift.security_groups(),
            self.openshift.server_groups(),
        );
        let security = security.iter().map(async |(role, rules)| {
            self.estate
                .security_group(role, rules)
                .await
                .map(|id| (*role, id))
        });
        let servers = servers
            .iter()
            .map(|(name, policy)| self.estate.server_group(name, policy));
        let (ids, _) = tokio::try_join!(try_join_all(security), try_join_all(servers))?;
        self.run
            .progress
            .about("groups")
            .done(Step::Create, "the security groups and server groups exist");
        Ok(ids.into_iter().collect())
    }

    async fn machine_image(&self, release: &Release) -> Result<(), Error> {
        let Some(name) = self.openshift.image_to_upload() else {
            return Ok(());
        };
        if has_image(self.estate.cloud, &name).await? {
            return Ok(());
        }
        let download = release.download(self.openshift);
        let download = download.ok_or_else(|| Failed::NoImage(name.clone()))?;
        let content = (&download.source, download.sha256.as_deref());
        self.upload(&name, content, self.openshift.image_properties())
            .await?;
        let done = format!("uploaded the image {name} from {}", download.source);
        self.run.progress.about(&name).done(Step::Create, done);
        Ok(())
    }

    /// Gives the bootstrap machine its user data, with a new token if its config is in Glance.
    pub(super) async fn write_shim(
        &self,
        local: &ApiClient,
        release: &mut Release,
    ) -> Result<(), Error> {
        let (run, mut token) = (&self.run, None);
        if self.openshift.uses_glance() {
            let (name, source) = (
                self.ignition_image(),
                Source::Memory(release.assets.bootstrap.clone().into()),
            );
            let image = self
                .upload(&name, (&source, None), &BTreeMap::new())
                .await?;
            let issued = token.insert(self.estate.cloud.token_for_image(&image).await?);
            release
                .tokens
                .push(issued.secret.expose_secret().to_owned());
            release.save(&run.store).await?;
            run.progress.about(&name).done(
                Step::Create,
                format!("Glance has the bootstrap machine's config, as {name}"),
            );
        }
        let secret = self
            .openshift
            .bootstrap_secret(&run.plan.credentials, token.as_ref());
        Ok(local.apply(&secret).await?)
    }

    pub(super) fn ignition_image(&self) -> String {
        format!("{}-ignition", self.estate.id)
    }

    async fn upload(
        &self,
        name: &str,
        content: (&Source, Option<&str>),
        properties: &BTreeMap<String, Value>,
    ) -> Result<String, Failed> {
        let (Estate { cloud, id }, progress) = (self.estate, self.run.progress.about(name));
        let report =
            |transfer| progress.waiting(Step::Create, machine_image::describe(name, transfer));
        let route = self.run.plan.credentials.route();
        let provided = Owned { cloud, id, name }
            .provide(content, properties, &route, &report)
            .await;
        provided.map_err(|error: ImageError| Failed::Image {
            name: name.to_owned(),
            source: Box::new(error),
        })
    }
}
